"""The best payoff per game of any joint action, proved where that can be done."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from netgames_agents.maxsum.solver import MaxSum
from netgames_env.runner import Expectation

ROUNDING = 1e-11  # of a sum, as a share of the size of its terms
_SEARCH_CELLS = 2**25  # the most that the tables of a search may have


class Optimum(NamedTuple):
    """The best value found, and one that nothing exceeds."""

    value: float
    bound: float

    @property
    def proved(self) -> bool:
        return self.value >= self.bound

    def given(self, seen: float, rounding: float) -> "Optimum":
        """Return what is known once a joint action has been seen to pay this much."""
        return self if seen <= self.value + rounding else Optimum(seen, max(self.bound, seen))


def optima_by_replica(expectation: Expectation, seen: Sequence[float]) -> list[Optimum]:
    """Return each replica's optimum as it would have it alone, given the best payoff per game that it has `seen`."""
    parts = expectation.by_replica(len(seen))
    networks = {part: expectation.network_of(replica) for replica, part in enumerate(parts)}
    searched: dict[int, dict[bytes, _Found]] = {network: {} for network in networks.values()}
    optima = {part: optimum_of(part, searched[network]) for part, network in networks.items()}
    by_replica = []
    for part, own in zip(parts, seen, strict=True):
        rounding = ROUNDING * part.scale / part.seats
        by_replica.append(optima[part].given(own, rounding))
    return by_replica


class _Found(NamedTuple):
    """What a search says about the total payoff."""

    value: float
    bound: float


def optimum_of(expectation: Expectation, searched: dict[bytes, _Found] | None = None) -> Optimum:
    """Search with Max-Sum, unless what the mechanism knows already settles it.

    `searched` keeps the searches on one network, so that games which pay the same in total share one.
    """
    rounding = ROUNDING * expectation.scale
    value, bound = expectation.bracket()
    if bound - value > rounding:
        searched = {} if searched is None else searched
        if expectation.totals_key not in searched:
            searched[expectation.totals_key] = _search(expectation)
        found = searched[expectation.totals_key]
        value = max(value, found.value)
        bound = min(bound, found.bound)
    bound = bound if bound - value > rounding else value  # a gap that rounding explains is none
    return Optimum(float(value / expectation.seats), float(bound / expectation.seats))


def _search(expectation: Expectation) -> _Found:
    factors = expectation.factors(_SEARCH_CELLS)
    if factors is None:
        return _Found(-math.inf, math.inf)
    scopes, sizes, tables = factors
    solver = MaxSum(scopes, sizes)
    value = solver.solve(tables).value
    return _Found(value, value if solver.exact else solver.upper_bound(tables))
