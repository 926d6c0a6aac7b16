"""The shares of all the actions against the step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from netgames_agents.reporting.figures import (
    PANELS,
    Titled,
    add_legend,
    grouped,
    is_env_column,
    log_steps,
    pages,
    panels,
    set_title,
)
from netgames_agents.reporting.labels import caption, varying
from netgames_agents.studies.tables import Summary
from netgames_env.runner import palette


def action_shares(summaries: Sequence[Summary]) -> Iterator[Titled]:
    keys, by_actions = list(dict.fromkeys(["learner", "game", *varying(summaries)])), defaultdict(list)
    for summary in summaries:
        by_actions[tuple(summary.cell.actions)].append(summary)
    for actions, group in by_actions.items():
        lines = len(grouped(group, [key for key in keys if not is_env_column(key)]))
        columns = lines if 1 < lines <= 5 and len(group) % lines == 0 else None  # a column for each learner
        for page in pages(group, PANELS - PANELS % (columns or 1)):
            figure, axes = panels(len(page), columns, extra_height=0.2, sharey=True)
            for panel, summary in zip(axes, page, strict=True):
                shares = [summary.curve(f"share_{action}")[0] for action in range(len(actions))]
                areas = panel.stackplot(summary.middles, shares, colors=palette(len(actions)) / 255, linewidth=0)
                log_steps(panel, summary.middles)
                panel.set(ylim=(0, 1), ylabel="Share of agents" if panel.get_subplotspec().is_first_col() else "")
                set_title(panel, caption(summary.cell.columns, keys))
            add_legend(figure, dict(zip(actions, areas, strict=True)))
            yield "Action shares", figure
