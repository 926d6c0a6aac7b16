"""Figures of a study. Users' labels are drawn as they are, and never read as mathematics."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib import rc_context
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from netgames_agents.core.files import replacing
from netgames_agents.reporting.labels import caption, title, varying
from netgames_agents.studies.tables import Summary
from netgames_env.runner import ARGUMENTS, COLORS, palette

T = TypeVar("T")
Titled = tuple[str, Figure]

DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.5, 1, 1.5)))  # these tell lines apart in print
_LINES, _PANELS = 7, 12  # at most, in one figure
_STACKS_ACROSS = 4
_STACK_TITLE = 32  # characters in a line
_LEARNED = "Learned\ngreedy payoff per game"
_PLAYED = "Played\npayoff while exploring"
_TEXT = {"parse_math": False}


def save(figure: Figure, path: Path, dpi: int = 300) -> None:
    with replacing(path) as temporary, rc_context({"pdf.fonttype": 42}):
        figure.savefig(temporary, dpi=dpi)


def is_env_column(key: str) -> bool:
    return key.partition(".")[0] in ARGUMENTS


def grouped(summaries: Iterable[Summary], keys: Sequence[str]) -> dict[tuple[Any, ...], list[Summary]]:
    groups = defaultdict(list)
    for summary in summaries:
        groups[tuple(summary.cell.columns.get(key) for key in keys)].append(summary)
    return groups


def pages(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while page := list(islice(remaining, size)):
        yield page


def panels(
    count: int, columns: int | None = None, extra_height: float = 0.0, **sharing: Any
) -> tuple[Figure, list[Any]]:
    columns = columns or (2 if count == 4 else min(count, 3))
    rows = -(-count // columns)
    figure = Figure(figsize=(max(4.8, 3.5 * columns), 2.4 * rows + 0.4 + extra_height), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **sharing).ravel()
    for spare in grid[count:]:
        spare.remove()
    for panel in grid[:count]:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, list(grid[:count])


def set_title(panel: Any, text: str, width: int = 42) -> None:
    panel.set_title(textwrap.fill(text, width, max_lines=3), fontsize=10, **_TEXT)


def add_legend(figure: Figure, handles: dict[str, Any]) -> None:
    widest = max(map(len, handles))
    columns = max(1, min(len(handles), int(figure.get_figwidth() * 13 / (widest + 8))))
    # A label that starts with an underscore would be left out.
    legend = figure.legend(
        handles.values(), ["-"] * len(handles), loc="outside upper center", ncols=columns, frameon=False
    )
    for text, label in zip(legend.get_texts(), handles, strict=True):
        text.set(text=textwrap.shorten(label, 90, placeholder="…") or label[:90], **_TEXT)


def draw_curve(panel: Any, steps: np.ndarray, mean: np.ndarray, margin: np.ndarray, style: int) -> Any:
    color = COLORS[style % _LINES]
    panel.fill_between(steps, mean - margin, mean + margin, color=color, alpha=0.2, linewidth=0)
    log_steps(panel, steps)
    panel.set_axisbelow(True)
    panel.grid(color="0.92", linewidth=0.6)
    return panel.plot(steps, mean, color=color, linestyle=DASHES[style % len(DASHES)], linewidth=1.4)[0]


def log_steps(panel: Any, steps: np.ndarray) -> None:
    panel.set(xscale="log", xlabel="Step", xlim=(steps[0], max(steps[-1], steps[0] + 1)))
    panel.tick_params(axis="x", which="minor", labelbottom=False)


def learning_curves(summaries: Sequence[Summary]) -> Iterator[Titled]:
    """For each environment, a panel of what was learned above one of what was played, with a line for each learner."""
    keys = varying(summaries)
    env_keys = list(dict.fromkeys(["game", "network", *filter(is_env_column, keys)]))
    learner_keys = list(dict.fromkeys(["learner", *(key for key in keys if not is_env_column(key))]))
    for lines in pages(grouped(summaries, learner_keys).items(), _LINES):
        styled = {id(summary): style for style, (_, group) in enumerate(lines) for summary in group}
        for page in pages(grouped([s for s in summaries if id(s) in styled], env_keys).values(), _PANELS):
            has_learned = any(np.isfinite(summary.curves[-1]).any() for group in page for summary in group)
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
    scored = np.isfinite(summary.curves[-1])
    if not scored.any():
        return None
    line = draw_curve(panel, summary.ends[scored], summary.curves[-1, scored], summary.margins[-1, scored], style)
    if not summary.cell.protocol["greedy_curve"]:  # nothing was measured between the points
        line.set(marker="o", markersize=3, clip_on=False, in_layout=False)
    return line


def _draw_played(panel: Any, summary: Summary, style: int) -> Any:
    return draw_curve(panel, summary.middles, summary.curves[0], summary.margins[0], style)


def _draw_optimum(panel: Any, summary: Summary) -> dict[str, Any]:
    label, dots = ("optimum", ":") if summary.figures["optimum_proved"] else ("best found", (0, (1, 4)))
    return {label: panel.axhline(summary.figures["optimum"], color="0.35", linestyle=dots, linewidth=1.1, zorder=1.5)}


def action_shares(summaries: Sequence[Summary]) -> Iterator[Titled]:
    keys, by_actions = list(dict.fromkeys(["learner", "game", *varying(summaries)])), defaultdict(list)
    for summary in summaries:
        by_actions[tuple(summary.cell.actions)].append(summary)
    for actions, group in by_actions.items():
        lines = len(grouped(group, [key for key in keys if not is_env_column(key)]))
        columns = lines if 1 < lines <= 5 and len(group) % lines == 0 else None  # a column for each learner
        for page in pages(group, _PANELS - _PANELS % (columns or 1)):
            figure, axes = panels(len(page), columns, extra_height=0.2, sharey=True)
            for panel, summary in zip(axes, page, strict=True):
                shares = summary.curves[1 : 1 + len(actions)]
                areas = panel.stackplot(summary.middles, shares, colors=palette(len(actions)) / 255, linewidth=0)
                log_steps(panel, summary.middles)
                panel.set(ylim=(0, 1), ylabel="Share of agents" if panel.get_subplotspec().is_first_col() else "")
                set_title(panel, caption(summary.cell.columns, keys))
            add_legend(figure, dict(zip(actions, areas, strict=True)))
            yield "Action shares", figure


def heat_maps(summaries: Sequence[Summary]) -> Iterator[Titled]:
    """The final payoff over a learner's two most finely swept settings, with a panel for each choice of the others."""
    by_game = {game: [s.figures["payoff"] for s in group] for (game,), group in grouped(summaries, ["game"]).items()}
    for (learner,), group in grouped(summaries, ["learner"]).items():
        keys = sorted(varying(group), key=lambda key: (key == "game", -len(grouped(group, [key]))))
        if len(keys) < 2:
            continue
        in_title = [key for key in dict.fromkeys(["learner", "game", "network", *keys]) if key not in keys[:2]]
        for page in pages(grouped(group, keys[2:]).values(), _PANELS):
            figure, axes = panels(len(page), extra_height=0.8)
            for panel, cells in zip(axes, page, strict=True):
                # All the maps of one game have one scale, so that their colors can be compared.
                scale = [payoff for (game,) in grouped(cells, ["game"]) for payoff in by_game[game]]
                _heat_map(figure, panel, cells, keys[0], keys[1], Normalize(min(scale), max(scale)))
                set_title(panel, caption(cells[0].cell.columns, in_title))
            yield f"Final payoff per game: {title(learner)}", figure


def _heat_map(figure: Figure, panel: Any, cells: list[Summary], across: str, up: str, scale: Normalize) -> None:
    xs, ys = ({value: place for place, (value,) in enumerate(grouped(cells, [key]))} for key in (across, up))
    payoffs = np.full((len(ys), len(xs)), np.nan)
    for summary in cells:
        payoffs[ys[summary.cell.columns.get(up)], xs[summary.cell.columns.get(across)]] = summary.figures["payoff"]
    image = panel.imshow(payoffs, cmap="cividis", norm=scale, origin="lower", aspect="auto")
    figure.colorbar(image, ax=panel, label="Payoff per game")
    for axis, key, values in ((panel.xaxis, across, xs), (panel.yaxis, up, ys)):
        ticks = list(values.items())[:: -(-len(values) // 8)]
        labels = [
            "default" if value is None else f"{value:.4g}" if isinstance(value, float) else title(str(value))[:24]
            for value, _ in ticks
        ]
        slant = {"rotation": 30, "ha": "right"} if key == across and sum(map(len, labels)) > 26 else {}
        axis.set_ticks([place for _, place in ticks], labels, **slant, **_TEXT)
        axis.set_label_text(key.removeprefix("game."), **_TEXT)
    for (y, x), payoff in np.ndenumerate(payoffs) if len(xs) <= 6 and len(ys) <= 8 else ():
        if not np.isnan(payoff):
            color = "black" if image.norm(payoff) > 0.55 else "white"
            panel.text(x, y, f"{payoff:.3g}", ha="center", va="center", fontsize=8, color=color)


KINDS: dict[str, Callable[[Sequence[Summary]], Iterator[Titled]]] = {
    "curves": learning_curves,
    "actions": action_shares,
    "heat-map": heat_maps,
}
