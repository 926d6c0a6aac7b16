"""The frame of a figure that has a panel for some settings' values, and a line for the others'."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from netgames_agents.reporting.arrangement import PANELS, Arrangement, grouped, is_numeric
from netgames_agents.reporting.figures import add_grid, pages, panels, set_titles, share_y
from netgames_agents.reporting.labels import Caption, caption
from netgames_agents.reporting.readings import Readings
from netgames_agents.studies.summaries import Summary


class Line(NamedTuple):
    panel: Any
    cells: list[Summary]
    label: Caption
    style: int  # its place among the lines, which is the same in every panel
    styles: int


class LinePlot(NamedTuple):
    figure: Figure
    lines: list[Line]
    cells: list[Summary]


def line_plots(
    readings: Readings, cells: Sequence[Summary], arrangement: Arrangement, label: str, x: Sequence[str] = ()
) -> Iterator[LinePlot]:
    """Yield figures with titled panels that share their axes, and the lines that are to be drawn in them."""
    line_keys, panel_keys = arrangement
    styles = list(grouped(cells, line_keys))
    if len(line_keys) == 1 and is_numeric(cells, line_keys[0]) and (None,) not in styles:
        styles.sort()
    for page in pages(grouped(cells, panel_keys).values(), PANELS):
        figure, axes = panels(len(page), extra_height=0.6)
        share_y(axes, [readings.scale_of(group) for group in page], label)
        set_titles(axes, [readings.caption_of(group, but=[*line_keys, *x]) for group in page])
        lines = []
        for panel, group in zip(axes, page, strict=True):
            if panel is not axes[0]:
                panel.sharex(axes[0])
            add_grid(panel)
            for values, on_line in grouped(group, line_keys).items():
                named = caption(on_line[0].cell.columns, line_keys)
                if line_keys and not named:
                    named = ("default",)
                lines.append(Line(panel, on_line, named, styles.index(values), len(styles)))
        lines.sort(key=lambda line: line.style)
        yield LinePlot(figure, lines, [summary for group in page for summary in group])


def fit_y(readings: Readings, plot: LinePlot) -> None:
    """Show the whole range of a share, and the Nash gap from 0, with room for the markers at the ends."""
    for panel in plot.figure.axes:
        if readings.is_share:
            panel.set_ylim(-0.03, 1.03)
        elif readings.quantity(plot.cells[0]).column == "nash_gap":
            top = panel.get_ylim()[1]
            panel.set_ylim(-0.03 * top, top)
