"""A quantity against the step, as a mean with its band."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from netgames_agents.reporting.arrangement import arrange
from netgames_agents.reporting.figures import (
    SINGLE_RUNS,
    add_grid,
    add_legend,
    add_note,
    draw_band,
    draw_runs,
    key_of_single_dots,
    key_of_single_lines,
    line_color,
    log_steps,
    whole_run,
)
from netgames_agents.reporting.line_plots import fit_y, line_plots
from netgames_agents.reporting.readings import Readings
from netgames_agents.studies.summaries import Summary

_SCORED = ("greedy_payoff", "nash_gap")  # at the ends of some bins, where the others are means over every bin
_FEWEST_JOINED = 5  # scores
_DOTS = "single runs as dots"


def against_step(readings: Readings, cells: Sequence[Summary]) -> Iterator[Figure]:
    for plot in line_plots(readings, cells, arrange(cells, []), readings.label):
        handles: dict[Any, Any] = {}
        for line in plot.lines:
            for summary in line.cells:
                handles[line.label] = draw_over_time(readings, line.panel, summary, line.style, line.styles)
        for panel in plot.figure.axes:
            whole_run(panel, cells[0].middles[0], cells[0].ends[-1])
        fit_y(readings, plot)
        add_legend(plot.figure, handles | single_runs_key(plot.figure))
        add_note(plot.figure, stopped_note(cells[0]))
        yield plot.figure


def stopped_note(summary: Summary) -> str:
    """Return a note if runs stop, so that a curve that is level from there does not pass for a measurement."""
    if summary.cell.protocol["until_consensus"] is None:
        return ""
    return "Each run stops at its consensus, and keeps its last values from there."


def has_curve(summary: Summary, column: str) -> bool:
    return column in summary.curves and bool(np.isfinite(summary.curve(column)[0]).any())


def draw_over_time(readings: Readings, panel: Any, summary: Summary, style: int, styles: int) -> Any:
    """Draw the mean, its band, and single runs if they split. Return the mean's line."""
    column = readings.quantity(summary).column
    curve = np.array(summary.curve(column))
    measured = np.isfinite(curve[0])
    steps = (summary.ends if column in _SCORED else summary.middles)[measured]
    if not measured.all() and len(steps) < _FEWEST_JOINED:
        return _draw_apart(readings, panel, summary, measured, line_color(style, styles))
    line = draw_band(panel, steps, list(curve[:, measured]), style, styles)
    if not measured.all() or len(steps) == 1:  # nothing was measured between the points
        line.set(marker="o", markersize=3, clip_on=False, in_layout=False)
    if runs := readings.split_curves(summary):
        draw_runs(panel, steps, [run[measured] for run in runs], line.get_color()).set_label(SINGLE_RUNS)
        panel.autoscale_view(scalex=False)
    return line


def _draw_apart(readings: Readings, panel: Any, summary: Summary, measured: np.ndarray, color: Any) -> Any:
    """Draw a few scores as dots with error bars. A line between them would suggest a steady change."""
    steps = summary.ends[measured]
    mean, low, high = np.array(summary.curve(readings.quantity(summary).column))[:, measured]
    at_the_edge: dict[str, Any] = {"clip_on": False, "in_layout": False, "zorder": 2.6}  # above the axes' lines
    panel.vlines(steps, low, high, color=color, linewidth=2.5, alpha=0.4, **at_the_edge)
    for run in readings.split_curves(summary):
        panel.scatter(steps, run[measured], s=5, color=color, alpha=0.4, linewidths=0, label=_DOTS, **at_the_edge)
    log_steps(panel, steps)
    add_grid(panel)
    return panel.plot(steps, mean, color=color, linestyle="", marker="o", markersize=4, **at_the_edge)[0]


def single_runs_key(figure: Figure) -> dict[str, Any]:
    """Return the legend's entry for single runs, if the figure shows any."""
    labels = {drawn.get_label() for panel in figure.axes for drawn in panel.collections}
    if SINGLE_RUNS in labels:
        return {SINGLE_RUNS: key_of_single_lines()}
    return {SINGLE_RUNS: key_of_single_dots()} if _DOTS in labels else {}
