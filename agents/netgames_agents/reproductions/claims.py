"""A paper's claims, and verdicts that follow from 95% intervals."""

import math
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.evaluation.intervals import t_quantile
from netgames_agents.reporting.figures import draw_band
from netgames_agents.training.wilson import wilson_interval

HOLDS = "holds"
FAILS = "does not hold"
OPEN = "not shown"


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def mean(samples: Any) -> Estimate:
    values = np.asarray(samples, float)
    return _around(values.mean(), values.var(ddof=1) / len(values), len(values) - 1)


def contrast(*weighted: tuple[float, Any]) -> Estimate:
    """Return a weighted sum of the means of independent samples, with Welch's interval."""
    samples = [(weight, np.asarray(values, float)) for weight, values in weighted]
    variances = np.array([weight**2 * values.var(ddof=1) / len(values) for weight, values in samples])
    spread = sum(variance**2 / (len(values) - 1) for variance, (_, values) in zip(variances, samples, strict=True))
    value = sum(weight * values.mean() for weight, values in samples)
    freedom = variances.sum() ** 2 / spread if spread else 1
    return _around(value, variances.sum(), freedom)


def difference(first: Any, second: Any) -> Estimate:
    return contrast((1, first), (-1, second))


def proportion(successes: Any) -> Estimate:
    """Return the share of successes, with Wilson's interval."""
    count = int(np.sum(successes))
    return Estimate(count / len(successes), *wilson_interval(count, len(successes)))


def _around(value: float, variance: float, freedom: float) -> Estimate:
    margin = t_quantile(freedom) * math.sqrt(variance)
    return Estimate(float(value), float(value - margin), float(value + margin))


class Claim(NamedTuple):
    """It holds if the whole interval lies between `above` and `below`, and fails if none of it does."""

    where: str
    claim: str
    measure: str
    estimate: Estimate
    above: float = -math.inf
    below: float = math.inf
    reason: str = ""  # shown if it fails
    reading: str = ""  # of the paper's learner, where there are several and the claim is about it

    @property
    def verdict(self) -> str:
        if self.above < self.estimate.low and self.estimate.high < self.below:
            return HOLDS
        return FAILS if self.estimate.high <= self.above or self.estimate.low >= self.below else OPEN

    @property
    def needs(self) -> str:
        bounds = []
        if self.above > -math.inf:
            bounds.append(f"> {self.above:g}")
        if self.below < math.inf:
            bounds.append(f"< {self.below:g}")
        return " and ".join(bounds)

    @property
    def row(self) -> dict[str, Any]:
        return {
            "where": self.where,
            "claim": self.claim,
            "reading": self.reading,
            "measure": self.measure,
            **self.estimate._asdict(),
            "needs": self.needs,
            "verdict": self.verdict,
            "reason": self.reason if self.verdict == FAILS else "",
        }


def draw_pooled(panel: Any, curves: Any, style: int, column: str = "payoff") -> Any:
    """Draw the mean of all the runs in a table of curves, with its band."""
    by_step = curves.groupby("step")[column]
    means = by_step.mean()
    runs = int(by_step.size().min())
    margin = t_quantile(runs - 1) * by_step.sem().to_numpy()
    middle = means.to_numpy()
    return draw_band(panel, means.index.to_numpy(), (middle, middle - margin, middle + margin), style)
