"""What all figures are made of. Users' labels are drawn as they are, and never read as mathematics."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from netgames_agents.core.files import replacing
from netgames_agents.reporting.arrangement import LINES
from netgames_agents.reporting.labels import TEXT, Caption, wrapped, wrapped_label
from netgames_env.runner import COLORS

T = TypeVar("T")
Titled = tuple[str, Figure]

DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.5, 1, 1.5)))  # these tell lines apart in print
MARKERS = "os^Dv<>"
SINGLE_RUNS = "single runs, where they split"
MOST_SINGLE_RUNS = 40  # curves of one cell
_LINE_HEIGHT = 0.18  # inches, of text
_CHARACTERS_PER_INCH = 12
_BESIDE_TITLES = 1.0  # inches of a figure's width, for the y axis and the gaps between panels
_KEY_WIDTH = 7  # characters, that a line or patch in a legend takes up


def save(figure: Figure, path: Path, dpi: int = 300) -> None:
    """Write a figure. Fonts are embedded as TrueType, which journals ask for."""
    with replacing(path) as temporary, rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
        figure.savefig(temporary, dpi=dpi)


def save_with_pdf(figure: Figure, png: Path, dpi: int = 300) -> None:
    """Lay the figure out once for both. While it has any layout engine, each save draws it twice."""
    if engine := figure.get_layout_engine():
        figure.set_dpi(dpi)
        engine.execute(figure)
    with rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)  # which asks these settings, whereas "none" would leave a placeholder
        save(figure, png, dpi)
        save(figure, png.with_suffix(".pdf"))


def pages(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while page := list(islice(remaining, size)):
        yield page


def panels(
    count: int, columns: int | None = None, extra_height: float = 0.0, **sharing: Any
) -> tuple[Figure, list[Any]]:
    """Return a new figure and its `count` panels. `sharing` goes to Matplotlib's `subplots`."""
    columns = columns or (2 if count == 4 else min(count, 3))
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(4.8, 3.5 * columns), 2.4 * rows + 0.4 + extra_height), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **sharing).ravel()
    for spare in grid[count:]:
        spare.remove()
    for panel in grid[:count]:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, list(grid[:count])


def share_y(axes: Sequence[Any], scales: Sequence[Any], label: str) -> None:
    """Give the panels that have equal `scales` one y axis, and label it at the left."""
    first: dict[Any, Any] = {}
    for place, (panel, scale) in enumerate(zip(axes, scales, strict=True)):
        if scale in first:
            panel.sharey(first[scale])
        first.setdefault(scale, panel)
        if panel.get_subplotspec().is_first_col():
            panel.set_ylabel(wrapped_label(label), **TEXT)
        elif scale == scales[place - 1]:
            panel.tick_params(labelleft=False)


def add_grid(panel: Any) -> None:
    panel.set_axisbelow(True)
    panel.grid(color="0.92", linewidth=0.6)


def set_title(panel: Any, label: str | Caption, width: int = 40) -> None:
    text = wrapped(label, width)
    longest = max(map(len, text.split("\n")))
    panel.set_title(text, fontsize=10 * min(1, (width + 1) / max(1, longest)), **TEXT)


def set_titles(axes: Sequence[Any], labels: Sequence[Caption], width: int = 40) -> None:
    """Title the panels, and make the figure taller where that takes several lines."""
    lines: dict[int, int] = {}
    for panel, label in zip(axes, labels, strict=True):
        set_title(panel, label, width)
        row = panel.get_subplotspec().rowspan.start
        lines[row] = max(lines.get(row, 0), panel.get_title().count("\n"))
    add_lines(axes[0].figure, sum(lines.values()))
    _fit_titles(axes)


def _fit_titles(axes: Sequence[Any]) -> None:
    """Make all the titles smaller if one is wider than its column. Letters differ too much in width to count them."""
    room = 72 * (axes[0].figure.get_figwidth() - _BESIDE_TITLES) / axes[0].get_gridspec().ncols  # in points
    widest = max(_width_of(panel.title) for panel in axes)
    if widest > room:
        for panel in axes:
            panel.title.set_fontsize(panel.title.get_fontsize() * room / widest)


def _width_of(text: Any) -> float:
    """Return the width of its longest line, in points."""
    font = text.get_fontproperties()
    lines = text.get_text().split("\n")
    return max(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines)


def add_lines(figure: Figure, count: int) -> None:
    figure.set_figheight(figure.get_figheight() + _LINE_HEIGHT * count)


def add_legend(figure: Figure, handles: Mapping[Any, Any]) -> None:
    """Put a legend above the panels. Its keys are text or captions, and an empty one is left out."""
    handles = {label: handle for label, handle in handles.items() if label}
    if not handles:
        return
    room = int(figure.get_figwidth() * _CHARACTERS_PER_INCH)
    labels = [wrapped(label, min(60, room - 10)) for label in handles]
    columns = _legend_columns(labels, int(1.25 * room))
    # A label that starts with an underscore would be left out.
    legend = figure.legend(
        handles.values(),
        ["-"] * len(labels),
        loc="outside upper center",
        ncols=len(columns),
        frameon=False,
        fontsize=9,
        columnspacing=1.4,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **TEXT)
    add_lines(figure, max(map(len, columns)) - 1)


def _legend_columns(labels: Sequence[str], room: int) -> list[list[str]]:
    """Return the lines of text in each column, for the fewest rows that fit into `room` characters."""
    for rows in range(1, len(labels) + 1):
        parts = np.array_split(np.array(labels, object), math.ceil(len(labels) / rows))  # as Matplotlib fills them
        columns = ["\n".join(part).split("\n") for part in parts]
        if sum(max(map(len, column)) + _KEY_WIDTH for column in columns) <= room:
            break
    return columns


def add_note(figure: Figure, *sentences: str) -> None:
    """Write what a reader must know under the panels."""
    if note := " ".join(filter(None, sentences)):
        text = wrapped(note, int(1.25 * figure.get_figwidth() * _CHARACTERS_PER_INCH))
        figure.supxlabel(text, fontsize=8, color="0.25", **TEXT)
        add_lines(figure, 1 + text.count("\n"))


def line_color(style: int, lines: int = LINES) -> Any:
    """More lines than there are colors run from dark to light."""
    return COLORS[style % LINES] if lines <= LINES else colormaps["viridis"](0.9 * style / (lines - 1))


def draw_band(panel: Any, steps: np.ndarray, curve: Sequence[np.ndarray], style: int, lines: int = LINES) -> Any:
    """Draw a (mean, low, high) against the step."""
    mean, low, high = curve
    color = line_color(style, lines)
    panel.fill_between(steps, low, high, color=color, alpha=0.2, linewidth=0)
    log_steps(panel, steps)
    add_grid(panel)
    return panel.plot(steps, mean, color=color, linestyle=DASHES[style % len(DASHES)], linewidth=1.4)[0]


def draw_runs(panel: Any, steps: np.ndarray, curves: Sequence[np.ndarray], colors: Any, alpha: float = 0.45) -> Any:
    lines = [np.column_stack([steps, curve]) for curve in curves]
    return panel.add_collection(LineCollection(lines, colors=colors, linewidths=0.5, alpha=alpha, zorder=1.8))


def draw_dots(panel: Any, dots: np.ndarray, color: Any) -> None:
    """Draw single runs as faint dots, at (dots, 2) places."""
    panel.scatter(*dots.T, s=10, color=color, alpha=0.4, linewidths=0)


def key_of_single_lines() -> Line2D:
    """Return what stands in a legend for single runs that are drawn as lines."""
    return Line2D([], [], color="0.6", linewidth=0.6)


def key_of_single_dots() -> Line2D:
    """Return what stands in a legend for single runs that are drawn as dots."""
    return Line2D([], [], linestyle="", marker=".", color="0.6")


def log_steps(panel: Any, steps: np.ndarray) -> None:
    panel.set(xscale="log", xlabel="Step", xlim=(steps[0], max(steps[-1], steps[0] + 1)))
    panel.tick_params(axis="x", which="minor", labelbottom=False)


def whole_run(panel: Any, first: float, last: float) -> None:
    """Let the step axis span these steps. Minor ticks would take half of the figure's time."""
    log_steps(panel, np.array([first, last]))
    panel.minorticks_off()
