"""Summing up learning curves."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import numpy as np

from netgames_agents.evaluation.intervals import t_quantile

TOLERANCE = 0.02  # of the game's range of payoffs, within which a curve counts as converged
RANGE_FOR_SHARES = 5.0  # in place of that range, so that a share of the agents may miss by 0.1
SHORTEST = 2_000  # steps, in fewer of which convergence cannot be told
CONSENSUS = 0.9  # the share of one action that counts as a consensus, unless a study states another
_POINTS = 200
_COARSE = 10  # steps


class Moments:
    """The mean of samples that come one at a time, and its 95% t-interval, by Welford's method."""

    def __init__(self) -> None:
        self.count = 0
        self.mean: np.ndarray = np.zeros(())
        self._squares: np.ndarray = np.zeros(())

    @classmethod
    def of(cls, samples: Sequence[float]) -> Self:
        """Take numbers all at once. Without any, the mean is NaN."""
        moments = cls()
        moments.count = len(samples)
        if not samples:
            moments.mean = np.array(np.nan)
            return moments
        first = samples[0]  # offsets from it give equal samples exactly their value
        mean = first + math.fsum(sample - first for sample in samples) / len(samples)
        moments.mean = np.array(mean, float)
        moments._squares = np.array(math.fsum((sample - mean) ** 2 for sample in samples))
        return moments

    def add(self, sample: np.ndarray) -> None:
        self.count += 1
        before = sample - self.mean
        self.mean = self.mean + before / self.count
        self._squares = self._squares + before * (sample - self.mean)

    @property
    def margin(self) -> np.ndarray:
        """Half of the interval, or NaN for a single sample."""
        if self.count < 2:
            return np.full(self.mean.shape, np.nan)
        return t_quantile(self.count - 1) * np.sqrt(self._squares / (self.count - 1) / self.count)

    def interval(self, lowest: Any, highest: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the interval's ends, within the possible range. They hold a mean that rounding has put outside it."""
        margin = self.margin
        low = np.maximum(self.mean - margin, np.minimum(lowest, self.mean))
        high = np.minimum(self.mean + margin, np.maximum(highest, self.mean))
        return low, high


@cache
def bin_edges(steps: int) -> np.ndarray:
    """Return the edges of at most 200 bins of steps, evenly spaced on a log axis. The first hold one step each."""
    per_decade = int((_POINTS - 1) / max(1, math.log10(steps)))
    count = round(per_decade * math.log10(steps))  # so that the last bin is about as wide as the one before
    edges = np.round(10 ** (np.arange(count) / per_decade)).astype(np.int64)
    return np.unique([0, *edges, steps])


@cache
def coarse_edges(steps: int) -> np.ndarray:
    """Return the edges of bins that are no narrower than 10 steps in a long run. Folders of 0.1.0 rely on them.

    Convergence is judged on such bins. With a window from every single step, noise would more often pass for a change.
    """
    unit = min(_COARSE, max(1, steps // 100))
    edges = unit * np.geomspace(1, steps / unit, _POINTS - 1).round().astype(np.int64)
    return np.unique([0, *edges[edges < steps], steps])


def coarsened(curve: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a stored curve and its edges, with its narrow bins merged to about the width of the coarse ones."""
    _, firsts = np.unique(edges[:-1] // _COARSE, return_index=True)
    wider = np.append(edges[firsts], edges[-1])
    return np.add.reduceat(curve * np.diff(edges), firsts) / np.diff(wider), wider


def consensus_share(until_consensus: float | None) -> float:
    return CONSENSUS if until_consensus is None else until_consensus


def steps_to_converge(
    curve: np.ndarray, edges: np.ndarray, final: float, noise: float, payoff_range: float
) -> int | None:
    """Return the step from which a binned curve stays at its final level, or None if it is too soon to tell.

    The window from step t is at least max(20, t / 5) steps long. Its mean may miss the final payoff by the tolerance,
    plus three standard errors of the step-to-step `noise`. It must stay for as long again, and for at least 1,000
    steps, since independent learners rest on a plateau for their first few hundred.
    """
    steps = int(edges[-1])
    if steps < SHORTEST:
        return None
    # One window starts at each bin, and stops before the bin `end`.
    starts = edges[:-1]
    end = np.searchsorted(edges, starts + np.maximum(20, starts // 5)).clip(max=len(curve))
    lengths = edges[end] - starts
    sums = np.append(0, np.cumsum((curve - final) * np.diff(edges)))
    misses = np.abs(sums[end] - sums[:-1]) / lengths
    allowed = TOLERANCE * payoff_range + 3 * noise / np.sqrt(lengths) + 1e-12 * math.fabs(final)
    away = (misses > allowed) & (end < len(curve))
    step = int(edges[np.flatnonzero(away)[-1] + 1]) if away.any() else 0
    return step if steps - step >= max(step, 1_000) else None
