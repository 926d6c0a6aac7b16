"""The best payoff per game of any joint action, proved where that can be done."""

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


def optimum_of(expectation: Expectation) -> Optimum:
    """Search with Max-Sum, unless what the mechanism knows already settles it."""
    rounding = ROUNDING * expectation.scale
    value, bound = expectation.bracket()
    if bound - value > rounding and (factors := expectation.factors(_SEARCH_CELLS)):
        scopes, sizes, tables = factors
        solver = MaxSum(scopes, sizes)
        value = max(value, solver.solve(tables).value)
        bound = value if solver.exact else min(bound, solver.upper_bound(tables))
    bound = bound if bound - value > rounding else value
    return Optimum(float(value / expectation.seats), float(bound / expectation.seats))
