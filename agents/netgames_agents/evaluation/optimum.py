"""The best total that a sum of tables allows, proved where that can be done."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from netgames_agents.maxsum.solver import MaxSum
from netgames_agents.maxsum.tables import Tables


class Optimum(NamedTuple):
    """The best value found, and one that nothing exceeds."""

    value: float
    bound: float

    @property
    def proved(self) -> bool:
        return self.value >= self.bound

    def given(self, seen: float) -> "Optimum":
        """Return what is known once a joint action has been seen to pay this much."""
        return Optimum(max(self.value, seen), max(self.bound, seen))


def bracket(value: float, bound: float, scale: float) -> Optimum:
    """Close a gap that is only rounding. `scale` is the size of the sums involved."""
    return Optimum(value, value if bound - value <= 1e-11 * scale else bound)


def improve(known: Optimum, scale: float, problem: Callable[[], tuple[MaxSum, Tables]]) -> Optimum:
    """Search with Max-Sum, unless what is known already settles it."""
    if known.proved:
        return known
    solver, tables = problem()
    value = max(known.value, solver.solve(tables).value)
    return bracket(value, value if solver.exact else min(known.bound, solver.upper_bound(tables)), scale)


def best_split(cell_totals: np.ndarray, n: int) -> float:
    """Return the best sum of `cell_totals[a, b]` over all ordered pairs of n agents, if they use two actions."""
    first = np.arange(n + 1.0)
    second = n - first
    return max(
        np.max(
            first * (first - 1) * cell_totals[a, a]
            + second * (second - 1) * cell_totals[b, b]
            + first * second * (cell_totals[a, b] + cell_totals[b, a])
        )
        for a in range(len(cell_totals))
        for b in range(a + 1)
    )
