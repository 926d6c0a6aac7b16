"""95% intervals of means."""

from functools import cache

import numpy as np


@cache
def t_quantile(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def margin_of_ratio(totals: np.ndarray, counts: np.ndarray) -> float:
    """Return half of the t-interval of `totals.sum() / counts.sum()`, from independent pairs, or NaN for one pair.

    It comes from the delta method. With equal counts it is the usual interval of a mean.
    """
    if len(totals) < 2:
        return np.nan
    residuals = totals - counts * (totals.sum() / counts.sum())
    error = residuals.std(ddof=1) / np.sqrt(len(totals)) / counts.mean()
    return float(t_quantile(len(totals) - 1) * error)
