"""The shares of all the actions against the step."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from netgames_agents.reporting.against_step import has_curve, stopped_note
from netgames_agents.reporting.arrangement import PANELS, PLAYED, by_actions, grouped, is_env_column
from netgames_agents.reporting.figures import (
    MOST_SINGLE_RUNS,
    add_legend,
    add_note,
    draw_runs,
    pages,
    panels,
    set_titles,
    share_y,
    whole_run,
)
from netgames_agents.reporting.labels import caption, varying
from netgames_agents.studies.results import share_names
from netgames_agents.studies.store import Store
from netgames_agents.studies.summaries import Summary
from netgames_env.runner import palette

_MOST_KEYS = 12  # in a legend
_MOST_COLUMNS = 5
_SPLIT = "Where runs end differently, each thin line is one run, and shows the share of the action that it ends on."


def action_shares(store: Store, summaries: Sequence[Summary]) -> Iterator[Figure]:
    """Draw each cell's mean shares as stacked areas, or its single runs where the mean is a mix that none plays."""
    keys = list(dict.fromkeys(["learner", *PLAYED, *varying(summaries)]))
    for actions, group in by_actions(summaries).items():
        learners = len(grouped(group, [key for key in keys if not is_env_column(key)]))
        has_a_column_each = 1 < learners <= _MOST_COLUMNS and len(group) % learners == 0
        columns = learners if has_a_column_each else None
        for page in pages(group, PANELS - PANELS % (columns or 1)):
            figure, axes = panels(len(page), columns, extra_height=0.2)
            share_y(axes, [None] * len(axes), "Share of agents")
            set_titles(axes, [caption(summary.cell.columns, keys) for summary in page])
            handles = action_keys(actions)
            split = [summary.figures["runs_split"] for summary in page]
            for panel, summary, is_split in zip(axes, page, split, strict=True):
                if is_split:
                    handles |= _draw_single_runs(store, panel, summary)
                else:
                    shares = [summary.curve(name)[0] for name in share_names(len(actions))]
                    panel.stackplot(summary.middles, shares, colors=palette(len(actions)) / 255, linewidth=0)
                whole_run(panel, summary.middles[0], summary.middles[-1])
                panel.set_ylim(0, 1.01)
            add_legend(figure, handles)
            add_note(figure, _SPLIT if any(split) else "", stopped_note(page[0]))
            yield figure


def action_keys(actions: Sequence[str]) -> dict[str, Any]:
    """Return a legend's entries. Many actions have a ramp of colors, of which a few tell enough."""
    colors = palette(len(actions)) / 255
    shown = np.unique(np.linspace(0, len(actions) - 1, _MOST_KEYS).round().astype(int))
    return {actions[action]: Patch(color=colors[action], linewidth=0) for action in shown}


def _final_shares(store: Store, summary: Summary) -> np.ndarray:
    """Return (runs, actions)."""
    names = share_names(len(summary.cell.actions))
    return np.array([[result.figures[name] for name in names] for result in store.results(summary.cell)])


def _draw_single_runs(store: Store, panel: Any, summary: Summary) -> dict[str, Any]:
    winners = _final_shares(store, summary).argmax(axis=1)[:MOST_SINGLE_RUNS]
    results = islice(store.results(summary.cell), len(winners))
    curves = [result.curve(f"share_{action}") for result, action in zip(results, winners, strict=True)]
    draw_runs(panel, summary.middles, curves, palette(len(summary.cell.actions))[winners] / 255, alpha=0.7)
    if not has_curve(summary, "majority_share"):
        return {}
    (line,) = panel.plot(summary.middles, summary.curve("majority_share")[0], color="black", linewidth=1.8)
    return {"the majority, on average": line}
