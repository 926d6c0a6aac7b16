"""One quantity, as a figure reads it from the cells of a stored study."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.reporting.figures import MOST_SINGLE_RUNS
from netgames_agents.reporting.labels import Caption, caption, varying
from netgames_agents.studies.quantities import Quantity, quantity
from netgames_agents.studies.store import Store
from netgames_agents.studies.summaries import Summary

_GAP = 0.25  # of the possible range, between two camps of runs
_SPREAD = 0.5  # likewise, between the lowest run and the highest


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def far_apart(finals: np.ndarray, possible: tuple[float, float]) -> bool:
    """Whether a mean would hide what the runs did: they end in camps far apart, or all over the possible range."""
    width = possible[1] - possible[0]
    if len(finals) < 2 or not width:
        return False
    return bool(np.diff(np.sort(finals)).max() >= _GAP * width or np.ptp(finals) > _SPREAD * width)


def _label_across_games(name: str, cells: Sequence[Summary]) -> str:
    """Return one label for a share that the cells' games word differently. It was asked for by name or by number."""
    action = name.removeprefix("share").removeprefix(":").removeprefix("_")
    is_named = all(action in summary.cell.actions for summary in cells)
    return f"Share playing {action}" if is_named else f"Share playing action {action}"


class Readings:
    """A quantity of these cells. Each must have it, though an action's number may differ between their games."""

    def __init__(self, store: Store, name: str, cells: Sequence[Summary]) -> None:
        self.store = store
        self.cells = cells
        self._name = name
        self._varying = varying(cells)
        first = self.quantity(cells[0])
        labels = {self.quantity(summary).label for summary in cells}
        self.label = first.label if len(labels) == 1 else _label_across_games(name, cells)
        self.is_time = first.column == "time_to_consensus"
        self.is_share = first.name == "majority" or first.name.startswith("share:")

    def quantity(self, summary: Summary) -> Quantity:
        return quantity(self._name, summary.cell)

    def estimate(self, summary: Summary) -> Estimate:
        column = self.quantity(summary).column
        return Estimate(*(summary.figures[column + end] for end in ("", "_low", "_high")))

    def split_runs(self, summary: Summary) -> np.ndarray:
        """Return each run's final value if the runs split, and otherwise nothing."""
        measured = self.quantity(summary)
        if self.is_time or math.isinf(measured.range[1]):
            return np.zeros(0)
        finals = np.array([result.figures[measured.column] for result in self.store.results(summary.cell)])
        return finals if far_apart(finals, measured.range) else np.zeros(0)

    def split_curves(self, summary: Summary) -> list[np.ndarray]:
        """Return the first runs' curves if the runs split, and otherwise nothing."""
        count = min(len(self.split_runs(summary)), MOST_SINGLE_RUNS)
        column = self.quantity(summary).column
        return [result.curve(column) for result in islice(self.store.results(summary.cell), count)]

    def unfinished(self, summary: Summary) -> int:
        """Return how many runs the estimate leaves out, since they never reached a consensus."""
        return summary.figures["runs_without_consensus"] if self.is_time else 0

    def unfinished_note(self, cells: Sequence[Summary], marked: str) -> str:
        """Say how many of these cells' runs have no time to consensus, and how the figure marks them."""
        if not self.is_time:
            return ""
        runs = sum(summary.figures["runs"] for summary in cells)
        unfinished = sum(map(self.unfinished, cells))
        steps = cells[0].figures["steps"]
        if not unfinished:
            return f"All {runs:,} runs reached a consensus." if runs > 1 else "The only run reached a consensus."
        count = f"{unfinished:,} of {runs:,} runs reached no consensus in {steps:,} steps"
        return f"{count}, and are left out of the means. {marked}"

    def stopped_note(self) -> str:
        """Return a note if runs stop, so that final values that only reflect that rule do not pass for a result."""
        share = self.cells[0].cell.protocol["until_consensus"]
        if share is None or self.is_time:
            return ""
        return f"Each run stops at its consensus, once one action has {100 * share:.10g}%, and keeps its last values."

    def scale_of(self, cells: Sequence[Summary]) -> Any:
        """Return what panels must have in common to share an axis. Each game's payoffs have a scale of their own."""
        return None if self.is_share or self.is_time else frozenset(summary.cell.played for summary in cells)

    def caption_of(self, cells: Sequence[Summary], but: Sequence[str] = ()) -> Caption:
        """Return what sets these cells apart from the others: the settings that vary, but not among them."""
        own = varying(cells)
        return caption(cells[0].cell.columns, [key for key in self._varying if key not in (*own, *but)])
