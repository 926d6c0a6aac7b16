"""What is written down during one call of `train`."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.training.samples import PROBES, Samples
from netgames_agents.training.stops import Stops
from netgames_env.runner import Record, Runner


class Log(NamedTuple):
    """Its arrays have a row for each step or sample, and the runs as their last axis."""

    record: Record
    samples: Samples | None
    stops: Stops
    steps_before: int  # taken in earlier pieces of the same training, which `stops` counts too

    def sample_after(self, step: int) -> int:
        """Return the number of the first sample that is taken after this step."""
        return 0 if self.samples is None else int(np.searchsorted(self.samples.steps, step, "right"))

    def stop(self, runs: np.ndarray, step: int, agreed: Any) -> None:
        self.stops.stop(runs, self.steps_before + step, agreed)

    def like(self, runs: int) -> "Log":
        """Return an empty log of the same steps, for this many runs. It takes memory only where it is written."""
        record = Record(*(np.empty((*figures.shape[:-1], runs)) for figures in self.record))
        samples = self.samples
        if samples is not None:
            arrays = (getattr(samples, name) for name in PROBES)
            samples = Samples(samples.steps, *(np.empty((*array.shape[:-1], runs), array.dtype) for array in arrays))
        return self._replace(record=record, samples=samples)

    def copy_from(self, other: "Log", taken: range, columns: np.ndarray, runs: np.ndarray) -> None:
        """Fill some steps of these `runs` from those `columns` of another log."""
        for own, theirs in zip(self._rows(taken), other._rows(taken), strict=True):
            own[..., runs] = theirs[..., columns]

    def _rows(self, taken: range) -> list[np.ndarray]:
        rows = [figures[taken.start : taken.stop] for figures in self.record]
        if self.samples is not None:
            sampled = slice(self.sample_after(taken.start), self.sample_after(taken.stop))
            rows += [getattr(self.samples, name)[sampled] for name in PROBES]
        return rows

    def repeat_last_rounds(self, runner: Runner) -> None:
        """Fill in each stopped run's later rows with its last round, which the environment still holds."""
        if not self.stops.stopped.any():
            return
        steps = len(self.record.payoff)
        last_step = np.where(self.stops.stopped, self.stops.at - self.steps_before, steps)
        last_round = Record(*(np.empty_like(figures, shape=(1, *figures.shape[1:])) for figures in self.record))
        runner.summarise(last_round, 0)
        for figures, last in zip(self.record, last_round, strict=True):
            _repeat(figures, np.arange(1, len(figures) + 1), last_step, last)
        if self.samples is not None:
            stats = runner.stats
            for name in PROBES:
                if len(recorded := getattr(self.samples, name)):
                    _repeat(recorded, self.samples.steps, last_step, np.atleast_2d(getattr(stats, name)).T)


def _repeat(array: np.ndarray, steps: np.ndarray, last_step: np.ndarray, last: np.ndarray) -> None:
    """Write the row `last` into `array` (steps, ..., runs) wherever a step is past its run's `last_step` (runs,)."""
    is_later = np.expand_dims(steps, tuple(range(1, array.ndim))) > last_step
    np.copyto(array, last, where=is_later, casting="unsafe")
