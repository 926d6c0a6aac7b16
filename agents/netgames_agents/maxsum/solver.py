"""`MaxSum`, the solver that users call."""

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.exact import pass_up
from netgames_agents.maxsum.loopy import sweep, upper_bound
from netgames_agents.maxsum.plan import Core, Plan, Workspace, cell_of
from netgames_agents.maxsum.planner import make_plan
from netgames_agents.maxsum.ragged import Ragged
from netgames_agents.maxsum.search import blank_messages, search
from netgames_env import checks
from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import SOLVER, replica_keys

MAX_CELLS = 2**27  # in all the given tables, and likewise in the budget
MAX_ENTRY = 1e200
SWEEPS = 50
Tables = Sequence[ArrayLike] | np.ndarray


class Solution(NamedTuple):
    """`actions` by variable, the tables' sum `value` there, and whether it is `exact`, and so a certain optimum."""

    actions: np.ndarray  # (variables,)
    value: float  # the sum of the tables at `actions`
    exact: bool  # whether the method guarantees that no assignment is better


class MaxSum:
    """Finds the values of discrete variables that maximise a sum of tables (Oudah 2012, §3.1.3).

    It is exact on forests, and on any graph whose junction tree fits the budget. On other graphs it still eliminates
    trees and chains exactly, passes messages around the loops that remain, and keeps the best assignment it sees.

    Args:
        scopes: Each factor's variables, numbered from 0, in the order of its table's axes.
        sizes: Each variable's number of values.
        budget: The cells that the junction tree may spend on joining tables.
        seed: For breaking ties, which happens anew in each solve.
    """

    @checks.known_arguments
    def __init__(
        self,
        scopes: Sequence[Sequence[int]] | np.ndarray,
        sizes: Sequence[int] | np.ndarray,
        *,
        budget: int = 2**24,
        seed: int | None = 0,
    ) -> None:
        self._sizes = _checked_sizes(sizes)
        self._scopes = checked_scopes(scopes, len(self._sizes))
        cells = ragged.table_cells(self._scopes, self._sizes)
        if cells.sum() > MAX_CELLS:
            raise ValueError(
                f"The tables have {cells.sum():.3g} cells, past the limit of {MAX_CELLS:,}. Split the largest."
            )
        budget = checks.integer("budget", budget, 0, MAX_CELLS)
        self._rng = np.random.default_rng(replica_keys(seed, 1, SOLVER))
        self._table_start = ragged.starts(cells.astype(np.int64))
        self._shapes = ragged.to_lists(Ragged(self._scopes.start, self._sizes[self._scopes.items]))
        self._distinct_shapes = set(self._shapes)
        self._plan, self._work = make_plan(self._scopes, self._sizes, budget)
        self._scopes = ragged.compact(self._scopes)

    @property
    def exact(self) -> bool:
        """Whether every solution will be exact."""
        return self._plan.core is None

    def solve(self, tables: Tables, *, sweeps: int = SWEEPS) -> Solution:
        """Return the best assignment found.

        Args:
            tables: One array per factor, or one stacked array where all have one shape. −inf forbids a cell.
            sweeps: Rounds of messages, where the solver is not exact.
        """
        sweeps = checks.integer("sweeps", sweeps, 1, 2**31)
        flat, finite = self._flatten(tables)
        values, key = np.zeros(len(self._sizes), np.uint32), self._rng.integers(2**64, dtype=np.uint64)
        _solve(self._plan, self._workspace(), finite, blank_messages(self._plan), values, key, sweeps)
        value = _value(self._scopes, self._plan.sizes, self._table_start, flat, values)
        return Solution(values.astype(np.int64), value, self.exact)

    def upper_bound(self, tables: Tables) -> float:
        """Return a value that no assignment exceeds: the optimum where the solver is exact."""
        if self.exact:
            return self.solve(tables).value
        finite = self._flatten(tables)[1]
        return _bound(self._plan, self._plan.core, self._workspace(), finite, blank_messages(self._plan), SWEEPS)

    def _workspace(self) -> Workspace:
        """Kernels release the GIL, so each call works in its own memory."""
        return Workspace(*map(np.empty_like, self._work))

    def _flatten(self, tables: Tables) -> tuple[np.ndarray, np.ndarray]:
        """Return the tables end to end, and the same with a finite penalty for −inf, which messages can subtract."""
        if not hasattr(tables, "__len__") or len(tables) != len(self._shapes):
            count = len(tables) if hasattr(tables, "__len__") else type(tables).__name__
            raise ValueError(f"There are {len(self._shapes)} scopes, so give a list of as many tables, not {count}.")
        if type(tables) is np.ndarray and self._distinct_shapes == {tables.shape[1:]}:
            flat = tables.ravel()
        else:
            flat = np.concatenate([np.zeros(0), *map(self._checked_table, range(len(tables)), tables)])
        if flat.dtype.kind not in "biuf":
            raise TypeError(f"Tables must hold real numbers, not {flat.dtype}.")
        flat = np.require(flat, float, ["C", "W", "A"])
        if flat.min(initial=0) >= -MAX_ENTRY and flat.max(initial=0) <= MAX_ENTRY:
            return flat, flat
        allowed = flat != -np.inf
        for cell in np.flatnonzero(allowed & ~(np.abs(flat) <= MAX_ENTRY)):
            raise ValueError(
                f"Table {np.searchsorted(self._table_start, cell, 'right') - 1} holds {flat[cell]}. Entries must be "
                f"numbers within ±{MAX_ENTRY:g}, not NaN, or -inf for a forbidden cell."
            )
        reach = np.maximum.reduceat(np.where(allowed, np.abs(flat), 0), self._table_start[:-1]).sum()
        return flat, np.where(allowed, flat, -4 * reach or -1.0)

    def _checked_table(self, factor: int, table: ArrayLike) -> np.ndarray:
        if np.ma.is_masked(table):
            raise TypeError(f"Table {factor} is masked. To forbid its masked cells, pass table.filled(-np.inf).")
        try:
            array = np.asarray(table)
        except ValueError:
            raise ValueError(f"Table {factor} is ragged. Its scope needs shape {self._shapes[factor]}.") from None
        if array.shape != self._shapes[factor]:
            raise ValueError(f"Table {factor} has shape {array.shape}, but its scope needs {self._shapes[factor]}.")
        return array.ravel()


def _checked_sizes(sizes: Any) -> np.ndarray:
    array = np.asarray(sizes)
    if array.ndim != 1 or not len(array) or array.dtype.kind not in "iu":
        raise ValueError(f"sizes must list one integer for each variable, not {sizes!r:.80}.")
    for variable in np.flatnonzero((array < 1) | (array > MAX_CELLS)):
        checks.integer(f"The size of variable {variable}", array[variable], 1, MAX_CELLS)
    checks.integer("The sum of the sizes", array.sum(dtype=np.int64), 1, MAX_CELLS)
    return array.astype(np.int64)


def checked_scopes(scopes: Any, n_variables: int) -> Ragged:
    if isinstance(scopes, np.ndarray) and scopes.ndim == 2 and scopes.dtype.kind in "iu":
        lists = ragged.from_rows(scopes)
    else:
        scopes = list(scopes)
        for factor, scope in enumerate(scopes):
            if not isinstance(scope, Sequence | np.ndarray) or not all(isinstance(v, numbers.Integral) for v in scope):
                raise TypeError(f"Scope {factor} must be a tuple of variables' numbers, such as (0, 1), not {scope!r}.")
        lists = ragged.from_lists(scopes)
    owner = ragged.owners(lists)
    for place in np.flatnonzero((lists.items < 0) | (lists.items >= n_variables)):
        raise ValueError(
            f"Scope {owner[place]} has variable {lists.items[place]}, but the variables are 0 to {n_variables - 1}."
        )
    ordered = ragged.sort_each(lists).items
    for place in np.flatnonzero((ordered[1:] == ordered[:-1]) & (owner[1:] == owner[:-1])):
        raise ValueError(f"Scope {owner[place]} has variable {ordered[place]} twice. List each variable once.")
    return lists


@kernel
def _solve(
    plan: Plan, work: Workspace, tables: np.ndarray, messages: np.ndarray, values: np.ndarray, key: Any, sweeps: int
) -> None:
    search(plan, work, tables, messages, values, key, 0, sweeps)


@kernel
def _bound(plan: Plan, core: Core, work: Workspace, tables: np.ndarray, messages: np.ndarray, sweeps: int) -> float:
    pass_up(plan, work, tables)
    bound = upper_bound(core, work, messages)
    for _ in range(sweeps):
        sweep(core, work, messages, np.uint64(0), 0.0, True)
    return min(bound, upper_bound(core, work, messages))


@kernel
def _value(scopes: Ragged, sizes: np.ndarray, table_start: np.ndarray, tables: np.ndarray, values: np.ndarray) -> float:
    total = 0.0
    for scope in span(0, len(table_start) - 1):
        total += tables[np.uint64(table_start[scope]) + cell_of(scopes, scope, sizes, values)]
    return total
