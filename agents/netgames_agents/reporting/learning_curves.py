"""The payoff against the step: what was learned, above what was played."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.figure import Figure

from netgames_agents.reporting.against_step import draw_over_time, has_curve, single_runs_key, stopped_note
from netgames_agents.reporting.arrangement import LINES, PANELS, PLAYED, grouped, is_env_column
from netgames_agents.reporting.figures import add_legend, add_note, pages, set_titles, whole_run
from netgames_agents.reporting.labels import caption, varying
from netgames_agents.reporting.readings import Readings
from netgames_agents.studies.store import Store
from netgames_agents.studies.summaries import Summary

_STACKS_ACROSS = 4
_STACK_TITLE = 32  # characters in a line
_ROWS = {"greedy_payoff": "Learned\ngreedy payoff per game", "payoff": "Played\npayoff while exploring"}
_REWARD_ROWS = {
    "greedy_payoff": "Learned, greedy\nreward per agent and round",
    "payoff": "Played, exploring\nreward per agent and round",
}


def learning_curves(store: Store, summaries: Sequence[Summary]) -> Iterator[Figure]:
    """For each environment, a panel of what was learned above one of what was played, with a line for each learner."""
    keys = varying(summaries)
    env_keys = list(dict.fromkeys([*PLAYED, "network", *filter(is_env_column, keys)]))
    learner_keys = list(dict.fromkeys(["learner", *(key for key in keys if not is_env_column(key))]))
    rows = {column: Readings(store, column, summaries) for column in _ROWS if has_curve(summaries[0], column)}
    for lines in pages(grouped(summaries, learner_keys).values(), LINES):
        styles = {summary.cell.key: style for style, group in enumerate(lines) for summary in group}
        shown = [summary for summary in summaries if summary.cell.key in styles]
        for page in pages(grouped(shown, env_keys).values(), PANELS):
            figure, stacks = _stacks([group[0].cell.played for group in page], len(rows))
            titles = [caption(group[0].cell.columns, env_keys) for group in page]
            set_titles([stack[0] for stack in stacks], titles, _STACK_TITLE)
            handles: dict[Any, Any] = {}
            best: dict[Any, Any] = {}
            for stack, group in zip(stacks, page, strict=True):
                for panel, (column, readings) in zip(stack, rows.items(), strict=True):
                    for summary in group:  # the legend shows the last of a learner's lines, which has no markers
                        line = draw_over_time(readings, panel, summary, styles[summary.cell.key], LINES)
                        handles[caption(summary.cell.columns, learner_keys)] = line
                    best |= _draw_optimum(panel, group[0])
                    if panel.get_subplotspec().is_first_col():
                        _label_row(panel, column, group[0])
                whole_run(stack[-1], group[0].middles[0], group[0].ends[-1])
                for upper in stack[:-1]:
                    upper.set_xlabel("")
                    upper.tick_params(labelbottom=False)
            add_legend(figure, handles | best | single_runs_key(figure))
            add_note(figure, stopped_note(shown[0]))
            yield figure


def _stacks(games: list[Any], depth: int) -> tuple[Figure, list[list[Any]]]:
    """Return a stack of `depth` panels for each environment, given its game. The panels of a game have one scale."""
    bands = math.ceil(len(games) / _STACKS_ACROSS)
    columns = math.ceil(len(games) / bands)
    size = max(4.8, 2.7 * columns), (1.9 * depth + 0.7) * bands + 0.2
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.add_gridspec(depth * bands, columns)
    stacks = []
    first_of_game: dict[Any, Any] = {}
    for place, game in enumerate(games):
        band, column = divmod(place, columns)
        stack: list[Any] = []
        for row in range(depth * band, depth * (band + 1)):
            top = stack[0] if stack else None
            panel = figure.add_subplot(grid[row, column], sharex=top, sharey=first_of_game.get(game))
            panel.spines[["top", "right"]].set_visible(False)
            panel.tick_params(labelleft=column == 0 or game != games[place - 1])
            first_of_game.setdefault(game, panel)
            stack.append(panel)
        stacks.append(stack)
    return figure, stacks


def _label_row(panel: Any, column: str, summary: Summary) -> None:
    if summary.cell.has_game:
        panel.set_ylabel(_ROWS[column])
    else:
        panel.set_ylabel(_REWARD_ROWS[column], fontsize=9)


def _draw_optimum(panel: Any, summary: Summary) -> dict[str, Any]:
    if not summary.cell.has_game:
        return {}
    is_proved = summary.figures["optimum_proved"]
    label = "optimum" if is_proved else "best found"
    dots = ":" if is_proved else (0, (1, 4))
    return {label: panel.axhline(summary.figures["optimum"], color="0.35", linestyle=dots, linewidth=1.1, zorder=1.5)}
