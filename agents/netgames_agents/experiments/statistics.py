"""Summing up learning curves."""

import math

import numpy as np

FINAL_SHARE = 0.1  # of the steps, over which the final payoff is taken
TOLERANCE = 0.02  # of the game's range of payoffs, within which a curve counts as converged
_POINTS = 200


def final_steps(steps: int) -> slice:
    return slice(steps - math.ceil(FINAL_SHARE * steps), steps)


def half_width(samples: np.ndarray) -> np.ndarray:
    """Return half of the 95% t-interval of the mean over axis 0, or NaN for a single sample."""
    from scipy.special import stdtrit

    if len(samples) < 2:
        return np.full(samples.shape[1:], np.nan)
    return stdtrit(len(samples) - 1, 0.975) * samples.std(axis=0, ddof=1) / math.sqrt(len(samples))


def bin_edges(steps: int) -> np.ndarray:
    """Return the edges of at most 200 bins of steps, evenly spaced on a log axis but no narrower than 10 steps."""
    unit = min(10, max(1, steps // 100))
    edges = unit * np.geomspace(1, steps / unit, _POINTS - 1).round().astype(np.int64)
    return np.unique([0, *edges[edges < steps], steps])


def binned(curve: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.add.reduceat(curve, edges[:-1]) / np.diff(edges)


def steps_to_converge(curve: np.ndarray, payoff_range: float) -> int | None:
    """Return the step from which the smoothed curve stays at its final level, or None if it is too soon to tell.

    The window from step t is max(20, t / 5) steps long. Its mean may miss the final payoff by the tolerance, plus
    three standard errors of the step-to-step noise. It must stay for as long again, and for at least 1,000 steps,
    since independent learners rest on a plateau for their first few hundred.
    """
    final, start = curve[final_steps(len(curve))], np.arange(len(curve))
    end = np.minimum(start + np.maximum(20, start // 5), len(curve))
    sums = np.append(0, np.cumsum(curve - final.mean()))
    noise = np.diff(final).std() / math.sqrt(2) if len(final) > 1 else 0.0
    allowed = TOLERANCE * payoff_range + 3 * noise / np.sqrt(end - start) + 1e-12 * np.abs(curve).max()
    away = (np.abs(sums[end] - sums[start]) / (end - start) > allowed) & (end < len(curve))
    step = int(np.flatnonzero(away)[-1]) + 1 if away.any() else 0
    return step if len(curve) - step >= max(step, 1_000) else None
