"""One cell's runs, summed up as means with their 95% intervals."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.studies.quantities import quantities
from netgames_agents.studies.results import Result, curve_in, share_names
from netgames_agents.studies.statistics import RANGE_FOR_SHARES, Moments, coarsened, steps_to_converge
from netgames_agents.studies.store import Store
from netgames_agents.studies.stored_cells import StoredCell

Row = dict[str, Any]
_SPLIT = 0.5  # runs have split if the final share of some action differs by more between two of them
_AVERAGED = ("optimum", "upper_bound", "agents", "links", "payoff_range")


class Summary(NamedTuple):
    """One cell, over its finished runs.

    The figures of `time_to_consensus` are over only the runs that reached one, and NaN if none did.
    `runs_without_consensus` counts the others.
    """

    cell: StoredCell
    figures: Row
    curves: dict[str, np.ndarray]  # (3, bins) each: the mean, and its interval's ends
    ends: np.ndarray  # the last step of each bin, counting from 1. The greedy policy is scored at some of them

    @property
    def row(self) -> Row:
        return self.cell.columns | self.figures

    @property
    def middles(self) -> np.ndarray:
        return self.ends - (np.diff(self.ends, prepend=0) - 1) / 2

    def curve(self, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return a column's mean, low and high by bin. They are NaN where it was not measured."""
        mean, low, high = curve_in(self.curves, name)
        return mean, low, high


class _Runs:
    """Takes in one run at a time."""

    def __init__(self, cell: StoredCell) -> None:
        self._columns = [*_AVERAGED, *(one.column for one in quantities(cell))]
        self.figures = defaultdict[str, list[float]](list)  # each without the runs that have no value for it
        self.measures = defaultdict[str, list[float]](list)  # the learner's own
        self.curves = Moments()
        self.curve_names: list[str] = []
        self.limits: list[float] = []  # the least and the most that each run's game can pay
        self.variance = 0.0  # the sum of the runs' squared noise
        self.proved = True  # whether every run's optimum is
        self.estimated = False  # whether any run's score is

    def add(self, result: Result) -> None:
        figures = result.figures
        for column in self._columns:
            if column in figures:
                values = self.figures[column]  # the column exists from now on, even if it stays empty
                if figures[column] is not None:
                    values.append(figures[column])
        for column, value in result.measures.items():
            self.measures[column].append(value)
        self.curves.add(np.array(list(result.curves.values())))
        self.curve_names = list(result.curves)
        self.limits += figures.get("payoff_limits", [-math.inf, math.inf])
        if "optimum" in figures:
            self.variance += figures["noise"] ** 2
            self.proved &= figures["optimum_proved"]
            self.estimated |= figures["estimated"]


def summary_of(cell: StoredCell, results: Iterable[Result], edges: np.ndarray) -> Summary | None:
    """Sum up a cell's runs, or return None if it has none."""
    runs = _Runs(cell)
    for result in results:
        runs.add(result)
    count = runs.curves.count
    if not count:
        return None
    cell = cell._replace(payoff_limits=(min(runs.limits), max(runs.limits)), measures=tuple(runs.measures))
    ranges = {one.column: one.range for one in quantities(cell)}

    limits = np.array([ranges[name] for name in runs.curve_names])
    low, high = runs.curves.interval(limits[:, :1], limits[:, 1:])
    curves = dict(zip(runs.curve_names, np.stack([runs.curves.mean, low, high], axis=1), strict=True))

    row: Row = {}
    # A mean over only the runs that have a measure would pass for one over all.
    measures = {column: values if len(values) == count else [] for column, values in runs.measures.items()}
    samples = runs.figures | measures
    for column, possible in ranges.items():
        if column in samples:
            estimate = Moments.of(samples[column])
            low, high = estimate.interval(*possible)
            row |= {column: float(estimate.mean), f"{column}_low": float(low), f"{column}_high": float(high)}
    if "time_to_consensus" in runs.figures:
        row["runs_without_consensus"] = count - len(runs.figures["time_to_consensus"])
        row["consensus_share"] = cell.consensus

    mean = {column: float(Moments.of(runs.figures[column]).mean) for column in _AVERAGED if column in runs.figures}
    if cell.has_game:
        row |= _of_a_game(cell, runs, curves, edges, row | mean)
    row["agents"] = round(mean["agents"])
    if "links" in mean:
        row |= {"links": mean["links"], "actual_degree": 2 * mean["links"] / mean["agents"]}
    if cell.has_game:
        row |= {"optimum_proved": runs.proved, "estimated": runs.estimated}
    row |= {"runs": count, "planned_runs": cell.runs}
    row |= {key: cell.protocol[key] for key in ("steps", "final_steps", "seed")}
    return Summary(cell, row, curves, edges[1:])


def _of_a_game(cell: StoredCell, runs: _Runs, curves: dict[str, np.ndarray], edges: np.ndarray, mean: Row) -> Row:
    """Return the figures that need a payoff table, given the means over the runs."""
    count = runs.curves.count
    converged = actions_converged = None  # a run that is stopped cannot show that it stays
    if cell.protocol["until_consensus"] is None:
        noise = math.sqrt(runs.variance) / count
        curve, coarse = coarsened(curves["payoff"][0], edges)
        converged = steps_to_converge(curve, coarse, mean["payoff"], noise, mean["payoff_range"])
        actions_converged = _actions_converge(cell, curves, edges, mean, mean["agents"] * count)
    return {
        "steps_to_converge": converged,
        "steps_to_converge_actions": actions_converged,
        "runs_split": any(np.ptp(runs.figures[share]) > _SPLIT for share in share_names(len(cell.actions))),
        "optimum": mean["optimum"],
        "upper_bound": mean["upper_bound"],
    }


def _actions_converge(
    cell: StoredCell, curves: dict[str, np.ndarray], edges: np.ndarray, final: Row, samples: float
) -> int | None:
    """Return the step from which all shares of actions stay level, or None if that cannot be told.

    A payoff can be level while the whole population changes its action. Even the mean shares can be level while each
    run goes its own way. The majority's share shows that.
    """
    noise = 0.5 / math.sqrt(samples)
    latest = 0
    for name in (*share_names(len(cell.actions)), "majority_share"):
        if name not in final:  # 0.1.0 did not keep the majority's share
            continue
        curve, coarse = coarsened(curves[name][0], edges)
        step = steps_to_converge(curve, coarse, final[name], noise, RANGE_FOR_SHARES)
        if step is None:
            return None
        latest = max(latest, step)
    return latest


def summaries(store: Store) -> Iterator[Summary]:
    """Yield one for each cell that has a finished run."""
    for cell in store.cells():
        if summary := summary_of(cell, store.results(cell), store.edges(cell)):
            yield summary
