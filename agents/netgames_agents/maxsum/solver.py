"""`MaxSum`, the solver that users call."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.annealing import improve, settle
from netgames_agents.maxsum.bounds import bound
from netgames_agents.maxsum.exact import pass_down, pass_up
from netgames_agents.maxsum.penalties import make_finite, soften
from netgames_agents.maxsum.plan import Plan, Scopes, Workspace, cell_of
from netgames_agents.maxsum.planner import for_kernels, make_plan
from netgames_agents.maxsum.ragged import Ragged
from netgames_agents.maxsum.search import blank_messages
from netgames_agents.maxsum.tables import TableLayout, Tables
from netgames_agents.maxsum.walker import Walker, make_walker
from netgames_env import checks
from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.cores import cores
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import SOLVER, replica_keys

MAX_CELLS = 2**27  # in all the given tables, and likewise in the budget
SWEEPS = 50
_WORTH_THREADS = 200_000  # cells in all the problems


class Solution(NamedTuple):
    """`actions` by variable, the tables' sum `value` there, and whether it is `exact`, and so a certain optimum.

    From `solve_many`, each field is an array with a leading axis over problems.
    """

    actions: np.ndarray  # (variables,)
    value: Any  # a float: the sum of the tables at `actions`
    exact: Any  # a bool: whether the method guarantees that no assignment is better


class MaxSum:
    """Finds the values of discrete variables that maximise a sum of tables (Oudah 2012, §3.1.3).

    It is exact on forests, and on any graph whose junction tree fits the budget. On other graphs it still eliminates
    trees and chains exactly, and searches the loops that remain by messages and by annealing.

    Args:
        scopes: Each factor's variables, numbered from 0, in the order of its table's axes.
        sizes: Each variable's number of values.
        budget: The cells that the junction tree may spend on joining tables.
        seed: For the search and for breaking ties, which happen anew in each solve.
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
        lists = _checked_scopes(scopes, len(self._sizes))
        cells = ragged.table_cells(lists, self._sizes)
        if cells.sum() > MAX_CELLS:
            raise ValueError(
                f"The tables have {cells.sum():.3g} cells, past the limit of {MAX_CELLS:,}. Split the largest."
            )
        budget = checks.integer("budget", budget, 0, MAX_CELLS)
        self._rng = np.random.default_rng(replica_keys(seed, 1, SOLVER))
        self._layout = TableLayout(lists, self._sizes)
        self._plan, self._work = make_plan(lists, self._sizes, budget)
        self._scopes = for_kernels(lists)

    @property
    def exact(self) -> bool:
        """Whether every solution will be exact."""
        return self._plan.core is None

    def solve(self, tables: Tables, *, sweeps: int = SWEEPS) -> Solution:
        """Return the best assignment found. No change of one variable improves it.

        Args:
            tables: One array per factor, or one stacked array where all have one shape. −inf forbids a cell.
            sweeps: The effort, where the solver is not exact: about the time of this many rounds of messages.
        """
        actions, values = self._solve(self._layout.one(tables), sweeps)
        return Solution(actions[0], float(values[0]), self.exact)

    def solve_many(self, tables: Tables, *, sweeps: int | None = None) -> Solution:
        """Solve many problems on this graph, as `solve` would in turn. Each field gets a leading axis over problems.

        Args:
            tables: One array of shape (problems, factors, ...), or a list with an array (problems, ...) per factor.
            sweeps: As in `solve`. By default it is what comes within about 1% of the optimum on small graphs: 3 for
                up to 11 variables on loops, rising to `solve`'s 50 at 40 variables.
        """
        if sweeps is None:
            looped = 0 if self.exact else len(self._plan.core.variable)
            sweeps = min(max(3, looped**2 // 32), SWEEPS)
        actions, values = self._solve(self._layout.many(tables), sweeps)
        return Solution(actions, values, np.full(len(values), self.exact))

    def upper_bound(self, tables: Tables) -> float:
        """Return a value that no assignment exceeds: the optimum where the solver is exact."""
        if self.exact:
            return self.solve(tables).value
        flat = self._layout.one(tables)[0]
        softened = np.empty_like(flat)
        shrank = _soften(flat, softened)
        softened_bound = bound(self._plan, self._workspace(), softened)
        if (softened != flat).any():  # even a softened penalty is large beside the other entries
            softened_bound += _rounding(softened)
        if not shrank:
            return float(softened_bound)
        # Shrinking a penalty only raises values, but shrinking a bonus takes this much away.
        taken = np.maximum.reduceat(flat - softened, self._layout.start[:-1]).sum()
        softened_bound += taken
        # Where penalties cannot be avoided, only the tables as given show their size.
        _make_finite(flat, softened)
        return float(min(softened_bound, bound(self._plan, self._workspace(), softened) + _rounding(softened)))

    def _solve(self, flat: np.ndarray, sweeps: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the actions (problems, variables) and their values, for flat tables (problems, cells)."""
        sweeps = checks.integer("sweeps", sweeps, 1, 2**31)
        plan = self._plan
        problems = len(flat)
        keys = self._rng.integers(2**64, size=problems, dtype=np.uint64)
        actions = np.zeros((problems, len(self._sizes)), np.uint32)
        shrank = np.empty(problems, bool)

        def search_part(part: slice) -> None:
            walker = None if plan.core is None else make_walker(plan.core)
            work = self._workspace()
            messages = blank_messages(plan)
            softened = np.empty(flat.shape[1])
            _search(plan, work, walker, messages, flat[part], softened, keys[part], sweeps, actions[part], shrank[part])

        _on_threads(search_part, problems, flat.size)
        if shrank.any():
            actions[shrank] = self._settled(flat[shrank], keys[shrank], actions[shrank])
        return actions.astype(np.int64), self._entries(flat, actions).sum(axis=1)

    def _settled(self, flat: np.ndarray, keys: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Return the actions, or better ones if the tables as given tell apart what the softened tables did not."""
        others = actions.copy()
        finite = np.empty_like(flat)
        _settle(self._plan, self._workspace(), flat, finite, keys, others)
        changes = self._entries(finite, others) - self._entries(finite, actions)
        better = changes.sum(axis=1) > _rounding(changes)
        return np.where(better[:, None], others, actions)

    def _entries(self, flat: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Return the entry that the actions select in each table, as (problems, factors)."""
        entries = np.empty((len(flat), len(self._layout.start) - 1))
        _select(self._plan, self._scopes, self._layout.start, flat, actions, entries)
        return entries

    def _workspace(self) -> Workspace:
        """Kernels release the GIL, so each call works in its own memory."""
        return Workspace(*map(np.empty_like, self._work))


def _rounding(entries: np.ndarray) -> Any:
    """Return more than a sum along the last axis can lose to rounding."""
    return 1e-13 * np.abs(entries).sum(axis=-1)


def _on_threads(work: Callable[[slice], None], problems: int, cells: int) -> None:
    """Divide the problems among the cores, if they are worth it. No answer depends on the division."""
    if problems < 2 or cells < _WORTH_THREADS:
        return work(slice(None))
    threads = min(cores(), problems, 2 * cells // _WORTH_THREADS)
    parts = [slice(problems * part // threads, problems * (part + 1) // threads) for part in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, parts))


def _checked_sizes(sizes: Any) -> np.ndarray:
    array = np.asarray(sizes)
    if array.ndim != 1 or not len(array) or array.dtype.kind not in "iu":
        raise ValueError(f"sizes must list one integer for each variable, not {sizes!r:.80}.")
    is_invalid = (array < 1) | (array > MAX_CELLS)
    if is_invalid.any():
        variable = is_invalid.argmax()
        checks.integer(f"The size of variable {variable}", array[variable], 1, MAX_CELLS)
    checks.integer("The sum of the sizes", array.sum(dtype=np.int64), 1, MAX_CELLS)
    return array.astype(np.int64)


def _checked_scopes(scopes: Any, n_variables: int) -> Ragged:
    if isinstance(scopes, np.ndarray) and scopes.ndim == 2 and scopes.dtype.kind in "iu":
        lists = ragged.from_rows(scopes)
    elif not isinstance(scopes, Iterable):
        raise TypeError(f"scopes must be a list of tuples of variables' numbers, such as [(0, 1)], not {scopes!r}.")
    else:
        scopes = list(scopes)
        for factor, scope in enumerate(scopes):
            if not isinstance(scope, Sequence | np.ndarray) or not all(isinstance(v, numbers.Integral) for v in scope):
                raise TypeError(f"Scope {factor} must be a tuple of variables' numbers, such as (0, 1), not {scope!r}.")
        lists = ragged.from_lists(scopes)
    owner = ragged.owners(lists)
    is_unknown = (lists.items < 0) | (lists.items >= n_variables)
    if is_unknown.any():
        place = is_unknown.argmax()
        raise ValueError(
            f"Scope {owner[place]} has variable {lists.items[place]}, but the variables are 0 to {n_variables - 1}."
        )
    ordered = ragged.sort_each(lists).items
    is_repeated = (ordered[1:] == ordered[:-1]) & (owner[1:] == owner[:-1])
    if is_repeated.any():
        place = is_repeated.argmax()
        raise ValueError(f"Scope {owner[place]} has variable {ordered[place]} twice. List each variable once.")
    return lists


@kernel
def _search(
    plan: Plan,
    work: Workspace,
    walker: Walker | None,
    messages: np.ndarray,
    tables: np.ndarray,
    softened: np.ndarray,
    keys: np.ndarray,
    sweeps: int,
    actions: np.ndarray,
    shrank: np.ndarray,
) -> None:
    """Fill `actions` (problems, variables) for `tables` (problems, cells), and note whose penalties `shrank`."""
    for problem in range(len(tables)):
        shrank[problem] = soften(tables[problem], softened)
        pass_up(plan, work, softened)
        improve(plan.core, work, walker, messages, actions[problem], keys[problem], sweeps)
        pass_down(plan, work, actions[problem], keys[problem])


@kernel
def _settle(
    plan: Plan, work: Workspace, tables: np.ndarray, finite: np.ndarray, keys: np.ndarray, actions: np.ndarray
) -> None:
    for problem in range(len(tables)):
        make_finite(tables[problem], finite[problem])
        pass_up(plan, work, finite[problem])
        settle(plan.core, work, actions[problem])
        pass_down(plan, work, actions[problem], keys[problem])


@kernel
def _select(
    plan: Plan, scopes: Scopes, start: np.ndarray, tables: np.ndarray, actions: np.ndarray, entries: np.ndarray
) -> None:
    for problem in range(len(tables)):
        for scope in span(0, len(start) - 1):
            cell = np.uint64(start[scope]) + cell_of(plan, scopes, scope, actions[problem])
            entries[problem, scope] = tables[problem, cell]


_soften = kernel(soften)
_make_finite = kernel(make_finite)
