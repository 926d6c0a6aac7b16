"""What agents played or earned, against their degree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from netgames_agents.reporting.arrangement import Arrangement, arrange, other_keys
from netgames_agents.reporting.figures import (
    MARKERS,
    SINGLE_RUNS,
    add_legend,
    add_note,
    draw_dots,
    key_of_single_dots,
    line_color,
)
from netgames_agents.reporting.labels import title
from netgames_agents.reporting.line_plots import fit_y, line_plots
from netgames_agents.reporting.readings import Readings, far_apart
from netgames_agents.reporting.scales import log_ticks, spans_decades
from netgames_agents.studies.statistics import Moments
from netgames_agents.studies.store import Store
from netgames_agents.studies.summaries import Summary

_CLASSES = 12  # at most. More degrees are pooled, evenly on a log axis
_POOLED = "Nearby degrees are pooled, at their mean."
_RARE = "A hollow point rests on a single run, so it has no interval."
_LABELS = {"payoff": "An agent's payoff in a round", "greedy_payoff": "An agent's greedy payoff in a round"}

_Sample = tuple[float, float]  # the mean degree and the mean value of one run's agents in one class


class Points(NamedTuple):
    """One line's points, one for each class of degrees. The arrays are (classes,) unless stated."""

    degree: np.ndarray  # the mean of the class's agents
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    is_rare: np.ndarray  # the class occurs in only one of several runs
    split_runs: np.ndarray  # (dots, 2) each run's degree and value, in the classes where runs split


def against_degree(readings: Readings, cells: Sequence[Summary]) -> Iterator[Figure]:
    """Draw a quantity against the degree. With mixes, each cell has a panel, with a line for each of its members."""
    degrees = degrees_in(readings.store, cells)
    starts = degrees if len(degrees) <= _CLASSES else _class_starts(degrees)
    has_mix = any(summary.cell.members for summary in cells)
    members = list(dict.fromkeys(name for summary in cells for name in _members(summary)))
    arrangement = Arrangement([], other_keys(cells, [])) if has_mix else arrange(cells, [])
    label = _LABELS.get(readings.quantity(cells[0]).name, readings.label)
    for plot in line_plots(readings, cells, arrangement, label):
        handles: dict[Any, Any] = {}
        any_rare = any_split = False
        for line in plot.lines:
            for summary in line.cells:
                for name, points in _points_by_member(readings, summary, starts).items():
                    any_rare |= bool(points.is_rare.any())
                    any_split |= len(points.split_runs) > 0
                    if has_mix:
                        handles[name] = _draw(line.panel, points, members.index(name), len(members))
                    else:
                        handles[line.label] = _draw(line.panel, points, line.style, line.styles)
        for panel in plot.figure.axes:
            _degree_axis(panel, degrees)
        fit_y(readings, plot)
        if has_mix:
            handles = {name: handles[name] for name in members if name in handles}
        if any_split:
            handles[SINGLE_RUNS] = key_of_single_dots()
        add_legend(plot.figure, handles)
        notes = [_POOLED if len(starts) < len(degrees) else "", _RARE if any_rare else ""]
        add_note(plot.figure, *notes, readings.stopped_note())
        yield plot.figure


def degrees_in(store: Store, cells: Sequence[Summary]) -> np.ndarray:
    """Return the degrees that occur in any of the runs."""
    found: set[float] = set()
    for summary in cells:
        for result in store.results(summary.cell):
            found.update(np.unique(result.agents["degree"]).tolist())
    return np.array(sorted(found))


def kept_by_agent(store: Store, cells: Sequence[Summary]) -> list[str]:
    """Return the columns that all these cells have for each agent."""
    firsts = [next(store.results(summary.cell)).agents for summary in cells]
    return [name for name in firsts[0] if all(name in agents for agents in firsts)]


def _class_starts(degrees: np.ndarray) -> np.ndarray:
    starts = np.geomspace(max(1, degrees[0]), degrees[-1] + 1, _CLASSES + 1)[:-1]
    return np.unique([degrees[0], *np.ceil(starts.round(6))])


def _members(summary: Summary) -> list[str]:
    return [title(name) for name in summary.cell.members or [summary.cell.columns["learner"]]]


def _samples(readings: Readings, summary: Summary, starts: np.ndarray) -> dict[tuple[int, int], list[_Sample]]:
    """Return the samples by member and class. A run's agents are not independent, so it gives each class only one."""
    column = readings.quantity(summary).column
    samples = defaultdict(list)
    for result in readings.store.results(summary.cell):
        degree = result.agents["degree"]
        value = result.agents[column]
        members = result.agents.get("member", np.zeros(len(degree))).astype(int)
        classes = np.searchsorted(starts, degree, side="right") - 1
        groups = members * len(starts) + classes
        for group in np.unique(groups).tolist():
            agents = groups == group
            samples[divmod(group, len(starts))].append((degree[agents].mean(), value[agents].mean()))
    return samples


def _points_by_member(readings: Readings, summary: Summary, starts: np.ndarray) -> dict[str, Points]:
    samples = _samples(readings, summary, starts)
    possible = (0, 1) if readings.is_share else (-np.inf, np.inf)
    seen = [value for of_runs in samples.values() for _, value in of_runs]
    scale = (0, 1) if readings.is_share else (min(seen), max(seen))  # what an agent can earn depends on its degree
    rows = defaultdict(list)
    dots: dict[str, list[_Sample]] = defaultdict(list)
    for (member, _), of_runs in sorted(samples.items()):
        degrees, values = zip(*of_runs, strict=True)
        moments = Moments.of(values)
        name = _members(summary)[member]
        is_rare = len(values) == 1 and summary.figures["runs"] > 1
        rows[name].append([np.mean(degrees), moments.mean, *moments.interval(*possible), is_rare])
        if far_apart(np.array(values), scale):
            dots[name] += of_runs
    points = {}
    for name, of_member in rows.items():
        degree, mean, low, high, rare = np.array(of_member, float).T
        points[name] = Points(degree, mean, low, high, rare > 0, np.array(dots[name]))
    return points


def _draw(panel: Any, points: Points, style: int, styles: int) -> Any:
    color = line_color(style, styles)
    bars = [points.mean - points.low, points.high - points.mean]
    panel.errorbar(points.degree, points.mean, bars, fmt="none", ecolor=color, elinewidth=0.9, capsize=2)
    if len(points.split_runs):
        draw_dots(panel, points.split_runs, color)
    look = {"color": color, "marker": MARKERS[style % len(MARKERS)], "markersize": 4}
    rare = points.is_rare
    if rare.any():
        panel.plot(points.degree[rare], points.mean[rare], linestyle="", markerfacecolor="white", **look)
    return panel.plot(points.degree[~rare], points.mean[~rare], linewidth=1.1, **look)[0]


def _degree_axis(panel: Any, degrees: np.ndarray) -> None:
    panel.set_xlabel("Degree")
    if degrees[0] > 0 and len(degrees) > _CLASSES and spans_decades(degrees):
        panel.set_xscale("log")
        log_ticks(panel.xaxis, degrees[0], degrees[-1])
    else:
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
