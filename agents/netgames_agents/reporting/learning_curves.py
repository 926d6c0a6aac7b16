"""The payoff against the step: what was learned, above what was played."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from netgames_agents.reporting.figures import (
    LINES,
    PANELS,
    Titled,
    add_legend,
    draw_curve,
    grouped,
    is_env_column,
    log_steps,
    pages,
    set_title,
)
from netgames_agents.reporting.labels import caption, varying
from netgames_agents.studies.tables import Summary

_STACKS_ACROSS = 4
_STACK_TITLE = 32  # characters in a line
_LEARNED = "Learned\ngreedy payoff per game"
_PLAYED = "Played\npayoff while exploring"


def learning_curves(summaries: Sequence[Summary]) -> Iterator[Titled]:
    """For each environment, a panel of what was learned above one of what was played, with a line for each learner."""
    keys = varying(summaries)
    env_keys = list(dict.fromkeys(["game", "network", *filter(is_env_column, keys)]))
    learner_keys = list(dict.fromkeys(["learner", *(key for key in keys if not is_env_column(key))]))
    for lines in pages(grouped(summaries, learner_keys).items(), LINES):
        styled = {id(summary): style for style, (_, group) in enumerate(lines) for summary in group}
        for page in pages(grouped([s for s in summaries if id(s) in styled], env_keys).values(), PANELS):
            has_learned = any(
                np.isfinite(summary.curve("greedy_payoff")[0]).any() for group in page for summary in group
            )
            kinds = {_LEARNED: _draw_learned, _PLAYED: _draw_played} if has_learned else {_PLAYED: _draw_played}
            figure, stacks = _stacks([group[0].cell.columns.get("game") for group in page], len(kinds), len(lines))
            handles, best = {}, dict[str, Any]()
            for stack, group in zip(stacks, page, strict=True):
                set_title(stack[0], caption(group[0].cell.columns, env_keys), _STACK_TITLE)
                for panel, (kind, draw) in zip(stack, kinds.items(), strict=True):
                    for summary in group:  # the legend shows the last of a learner's lines, which has no markers
                        handles[caption(summary.cell.columns, learner_keys)] = draw(panel, summary, styled[id(summary)])
                    best |= _draw_optimum(panel, group[0])
                    if panel.get_subplotspec().is_first_col():
                        panel.set_ylabel(kind)
                log_steps(stack[-1], np.array([group[0].middles[0], group[0].ends[-1]]))
                stack[-1].minorticks_off()  # laying them out takes half of the figure's time
                for upper in stack[:-1]:
                    upper.set_xlabel("")
                    upper.tick_params(labelbottom=False)
            add_legend(figure, handles | best)
            yield "Learning curves", figure


def _stacks(games: list[Any], depth: int, lines: int) -> tuple[Figure, list[list[Any]]]:
    """Return a stack of `depth` panels for each environment, given its game. The panels of a game have one scale."""
    bands = -(-len(games) // _STACKS_ACROSS)
    columns = -(-len(games) // bands)
    legend_height = (0.1 if columns > 2 else 0.25) * lines
    size = max(4.8, 2.7 * columns), (1.9 * depth + 0.7) * bands + legend_height
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.add_gridspec(depth * bands, columns)
    stacks, first_of_game = [], dict[Any, Any]()
    for place, game in enumerate(games):
        band, column = divmod(place, columns)
        stack: list[Any] = []
        for row in range(depth * band, depth * (band + 1)):
            panel = figure.add_subplot(
                grid[row, column], sharex=next(iter(stack), None), sharey=first_of_game.get(game)
            )
            panel.spines[["top", "right"]].set_visible(False)
            panel.tick_params(labelleft=column == 0 or game != games[place - 1])
            first_of_game.setdefault(game, panel)
            stack.append(panel)
        stacks.append(stack)
    return figure, stacks


def _draw_learned(panel: Any, summary: Summary, style: int) -> Any:
    mean, low, high = summary.curve("greedy_payoff")
    scored = np.isfinite(mean)
    if not scored.any():
        return None
    line = draw_curve(panel, summary.ends[scored], mean[scored], (high - low)[scored] / 2, style)
    if not summary.cell.protocol["greedy_curve"]:  # nothing was measured between the points
        line.set(marker="o", markersize=3, clip_on=False, in_layout=False)
    return line


def _draw_played(panel: Any, summary: Summary, style: int) -> Any:
    mean, low, high = summary.curve("payoff")
    return draw_curve(panel, summary.middles, mean, (high - low) / 2, style)


def _draw_optimum(panel: Any, summary: Summary) -> dict[str, Any]:
    label, dots = ("optimum", ":") if summary.figures["optimum_proved"] else ("best found", (0, (1, 4)))
    return {label: panel.axhline(summary.figures["optimum"], color="0.35", linestyle=dots, linewidth=1.1, zorder=1.5)}
