"""A quantity against one setting, as points with error bars."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from netgames_agents.reporting.arrangement import arrange, having, in_step_with, values_of
from netgames_agents.reporting.figures import (
    DASHES,
    MARKERS,
    MOST_SINGLE_RUNS,
    SINGLE_RUNS,
    add_legend,
    add_note,
    draw_dots,
    key_of_single_dots,
    key_of_single_lines,
    line_color,
)
from netgames_agents.reporting.labels import setting_name
from netgames_agents.reporting.line_plots import Line, LinePlot, fit_y, line_plots
from netgames_agents.reporting.readings import Readings
from netgames_agents.reporting.scales import Scale, log_ticks, spans_decades
from netgames_agents.studies.summaries import Summary

_MANY_POINTS = 30  # on a line, from which markers are small
_CORNERS = ((-4, -4), (4, -4), (-4, 4), (4, 4))  # points from a marker. Lines take turns, since markers may meet


def against_setting(readings: Readings, cells: Sequence[Summary], key: str) -> Iterator[Figure]:
    """Draw a quantity against the setting `key`. A cell that lacks it, such as another learner's, is a level line."""
    scale = Scale(key, values_of(cells, key))
    in_step = [setting_name(other) for other in in_step_with(cells, key)]
    for plot in line_plots(readings, cells, arrange(cells, [key]), readings.label, [key]):
        handles: dict[Any, Any] = {}
        for line in plot.lines:
            handles |= _draw_points(readings, line, scale, key)
            handles |= _draw_level(readings, line, key)
        for line in plot.lines:
            handles |= _draw_split_runs(readings, line, scale, key)
        _set_axes(readings, plot, scale)
        add_legend(plot.figure, handles)
        notes = [readings.unfinished_note(plot.cells, "Fractions count them."), readings.stopped_note()]
        notes += [f"{name} changes with {setting_name(key)}." for name in in_step]
        add_note(plot.figure, *notes)
        yield plot.figure


def _points(line: Line, scale: Scale, key: str) -> list[tuple[float, Summary]]:
    """Return the line's cells with their places. Over a name, the lines' points stand side by side."""
    shift = 0 if scale.is_numeric else 0.6 * ((line.style + 0.5) / line.styles - 0.5)
    points = [(scale.place(summary.cell.columns[key]) + shift, summary) for summary in having(line.cells, [key])]
    return sorted(points, key=lambda point: point[0])


def _draw_points(readings: Readings, line: Line, scale: Scale, key: str) -> dict[Any, Any]:
    points = _points(line, scale, key)
    if not points:
        return {}
    places = [place for place, _ in points]
    mean, low, high = np.array([readings.estimate(summary) for _, summary in points]).T
    color = line_color(line.style, line.styles)
    marker = {"marker": MARKERS[line.style % len(MARKERS)], "markersize": 4 if len(points) < _MANY_POINTS else 2}
    dashes = DASHES[line.style % len(DASHES)] if scale.is_numeric else ""
    line.panel.errorbar(places, mean, [mean - low, high - mean], fmt="none", ecolor=color, elinewidth=0.9, capsize=2)
    (drawn,) = line.panel.plot(places, mean, color=color, linestyle=dashes, linewidth=1.3, **marker)
    for place, summary in points:
        _mark_unfinished(readings, line, place, summary, marker)
    return {line.label: drawn}


def _mark_unfinished(readings: Readings, line: Line, place: float, summary: Summary, marker: dict[str, Any]) -> None:
    """Write beside a point how many of its runs reached no consensus. If none did, it is a cross at the last step."""
    unfinished = readings.unfinished(summary)
    runs = summary.figures["runs"]
    if not unfinished:
        return
    color = line_color(line.style, line.styles)
    if unfinished == runs:
        height = summary.figures["steps"]
        marker = {"marker": "x", "markersize": 5}
    else:
        height = readings.estimate(summary).mean
    line.panel.plot(place, height, color=color, markerfacecolor="white", zorder=3, **marker)
    right, up = _CORNERS[line.style % len(_CORNERS)]
    line.panel.annotate(
        f"{unfinished}/{runs}",
        (place, height),
        (right, up),
        textcoords="offset points",
        ha="left" if right > 0 else "right",
        va="bottom" if up > 0 else "top",
        fontsize=7,
        color=color,
        bbox={"facecolor": "white", "linewidth": 0, "pad": 0.5},
    )


def _draw_level(readings: Readings, line: Line, key: str) -> dict[Any, Any]:
    handles: dict[Any, Any] = {}
    for summary in line.cells:
        if summary.cell.columns.get(key) is None:
            mean, low, high = readings.estimate(summary)
            color = line_color(line.style, line.styles)
            if np.isfinite(low):
                line.panel.axhspan(low, high, color=color, alpha=0.2, linewidth=0)
            for final in readings.split_runs(summary)[:MOST_SINGLE_RUNS]:
                line.panel.axhline(final, color=color, linewidth=0.5, alpha=0.4)
                handles[SINGLE_RUNS] = key_of_single_lines()
            label = (*line.label, f"no {setting_name(key)}")
            if unfinished := readings.unfinished(summary):
                label += (f"{unfinished}/{summary.figures['runs']} without consensus",)
            handles[label] = line.panel.axhline(mean, color=color, linestyle=":", linewidth=1.3)
    return handles


def _draw_split_runs(readings: Readings, line: Line, scale: Scale, key: str) -> dict[Any, Any]:
    dots = [(place, final) for place, summary in _points(line, scale, key) for final in readings.split_runs(summary)]
    if not dots:
        return {}
    draw_dots(line.panel, np.array(dots), line_color(line.style, line.styles))
    return {SINGLE_RUNS: key_of_single_dots()}


def _set_axes(readings: Readings, plot: LinePlot, scale: Scale) -> None:

    for panel in plot.figure.axes:
        scale.apply(panel)
        if not scale.is_numeric:
            panel.set_xlim(-0.5, len(scale.values) - 0.5)
    if readings.is_time:
        _fit_times(readings, plot)
    else:
        fit_y(readings, plot)


def _fit_times(readings: Readings, plot: LinePlot) -> None:
    """Set the limits for times to consensus, on a log axis if they span decades."""
    means = np.array([readings.estimate(summary).mean for summary in plot.cells])
    for panel in plot.figure.axes:
        panel.set_xmargin(0.1)  # for the fractions
    means = np.nan_to_num(means, nan=plot.cells[0].figures["steps"])  # where the crosses are
    panel = plot.figure.axes[0]
    if spans_decades(means):
        # An interval that is cut off at step 1 would take up most of the axis, so it runs off the bottom.
        ends = [end for summary in plot.cells for end in readings.estimate(summary) if end > 1]
        panel.set(yscale="log", ylim=(min([*means, *ends]) / 1.4, max([*means, *ends]) * 1.4))
        log_ticks(panel.yaxis, *panel.get_ylim())
    else:
        panel.set_ylim(0, 1.05 * panel.get_ylim()[1])
