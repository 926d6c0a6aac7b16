"""Choosing which variables to eliminate exactly, and in what order."""

import math
from typing import NamedTuple

import numpy as np

from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.ragged import Ragged
from netgames_env.kernels.compiler import inline, kernel

_END = -1
_IDLE, _QUEUED, _ELIMINATED = range(3)  # a variable's status
_WORTH_COMPILING = 120  # variables and places in scopes. Plain Python orders fewer in a few milliseconds.
_CHEAP = 4096  # cells below which a better order is not worth seeking


class Elimination(NamedTuple):
    order: np.ndarray  # the eliminated variables
    separators: Ragged  # for each, the other variables of its clique
    cost: float  # the cells of the cliques that are larger than any table in them


class _Graph(NamedTuple):
    """The factors as elimination goes on. The separator of step k becomes factor number `factors + k`."""

    sizes: np.ndarray  # (variables,)
    start: np.ndarray  # (factors + variables + 1,) into the entries
    cells: np.ndarray  # (factors + variables,) 0 once the factor is used up
    variable: np.ndarray  # (entries,)
    factor: np.ndarray  # (entries,)
    next: np.ndarray  # (entries,) the same variable's next entry
    head: np.ndarray  # (variables,) its first entry
    largest: np.ndarray  # (variables,) no factor of the variable has had more cells
    seen: np.ndarray  # (variables,)


def choose_order(scopes: Ragged, sizes: np.ndarray, budget: int) -> Elimination:
    """Eliminate everything if that fits the budget, and otherwise whatever is cheap: trees, chains and the like."""
    n = len(sizes)
    best = _try(scopes, sizes, np.arange(n), budget, budget, compiled=n + len(scopes.items) > _WORTH_COMPILING)
    if best.cost > _CHEAP or len(best.order) < n:
        rng = np.random.default_rng(0)
        for _ in range(min(64, 20_000 // (n + len(scopes.items)))):
            other = _try(scopes, sizes, rng.permutation(n), budget, budget)
            best = min(best, other, key=lambda elimination: (-len(elimination.order), elimination.cost))
    if len(best.order) == n:
        return best
    widest = min(int(sizes.max()) ** 3, 64)
    return _try(scopes, sizes, np.arange(n), widest * n, widest)


def _try(
    scopes: Ragged, sizes: np.ndarray, queue: np.ndarray, budget: int, widest: int, compiled: bool = True
) -> Elimination:
    """Eliminate what the budget allows, in cliques of up to `widest` cells, preferring the order of the `queue`."""
    n = len(sizes)
    factors = ragged.count(scopes)
    entries = len(scopes.items)
    cells = ragged.table_cells(scopes, sizes)
    # A clique of c cells has at most log2(c) variables, and all cliques together have fewer cells than this.
    room = entries + (n + 1) * math.ceil(math.log2(2 * (cells.sum() + budget + sizes.sum()) / n) + 2) + 64
    graph = _Graph(
        sizes=sizes.astype(float),
        start=np.concatenate([scopes.start, np.zeros(n, np.int64)]),
        cells=np.concatenate([cells, np.zeros(n)]),
        variable=np.empty(room, np.int32),
        factor=np.empty(room, np.int32),
        next=np.empty(room, np.int32),
        head=np.full(n, _END),
        largest=sizes.astype(float),
        seen=np.zeros(n, bool),
    )
    graph.variable[:entries] = scopes.items
    order = np.empty(n, np.int64)
    status = np.full(n, _QUEUED, np.int8)
    eliminate = kernel(_eliminate) if compiled else _eliminate
    done, cost = eliminate(graph, factors, queue, status, order, float(budget), float(widest))
    start = graph.start[factors : factors + done + 1]
    return Elimination(
        order[:done], Ragged(start - entries, graph.variable[entries : start[-1]].astype(np.int64)), cost
    )


def _eliminate(
    graph: _Graph, factors: int, queue: np.ndarray, status: np.ndarray, order: np.ndarray, budget: float, widest: float
) -> tuple[int, float]:
    """Take the variables whose cliques have at most `limit` cells, and raise the limit when there are none.

    A clique that is no larger than one of its tables is free, and taken at any limit, so a forest costs nothing.
    `queue` is a ring of all variables at first.
    """
    n = len(queue)
    for factor in range(factors):
        _link(graph, factor)
    done = 0
    cost = 0.0
    limit = 0.0
    front, back = 0, n
    while done < n:
        least_refused = np.inf
        while front < back:
            variable = queue[front % n]
            front += 1
            status[variable] = _IDLE
            new = factors + done
            cells, free = _gather_clique(graph, variable, new, limit)
            if not free and cells > limit:
                least_refused = min(least_refused, cells)
                continue
            cost += 0.0 if free else cells
            if cost > budget:
                return done, cost
            entry = graph.head[variable]
            while entry != _END:
                graph.cells[graph.factor[entry]] = 0
                entry = graph.next[entry]
            graph.cells[new] = cells / graph.sizes[variable]
            _link(graph, new)
            order[done] = variable
            status[variable] = _ELIMINATED
            done += 1
            for entry in range(graph.start[new], graph.start[new + 1]):
                neighbor = graph.variable[entry]
                if status[neighbor] == _IDLE:
                    queue[back % n] = neighbor
                    status[neighbor] = _QUEUED
                    back += 1
        if limit >= widest:
            break
        limit = min(max(least_refused, 1.2 * limit), widest)
        for variable in range(n):
            if status[variable] == _IDLE:
                queue[back % n] = variable
                status[variable] = _QUEUED
                back += 1
    return done, cost


@inline
def _link(graph: _Graph, factor: int) -> None:
    """Put a factor on its variables' lists. One of a single variable joins nothing, and would only clog a hub's."""
    if graph.start[factor + 1] - graph.start[factor] > 1:
        for entry in range(graph.start[factor], graph.start[factor + 1]):
            variable = graph.variable[entry]
            graph.factor[entry] = factor
            graph.next[entry] = graph.head[variable]
            graph.head[variable] = entry
            graph.largest[variable] = max(graph.largest[variable], graph.cells[factor])


@inline
def _gather_clique(graph: _Graph, variable: int, new: int, limit: float) -> tuple[float, bool]:
    """Write a variable's neighbors as the scope of factor `new`, and return its clique's cells and if it is free.

    Gives up as soon as the clique is too large, so that a hub is not walked again for each of its neighbors.
    """
    cells = largest = graph.sizes[variable]
    too_many = max(limit, graph.largest[variable])
    end = graph.start[new]
    previous = _END
    entry = graph.head[variable]
    while entry != _END and cells <= too_many:
        factor = graph.factor[entry]
        if graph.cells[factor] > 0:
            previous = entry
            largest = max(largest, graph.cells[factor])
            for place in range(graph.start[factor], graph.start[factor + 1]):
                other = graph.variable[place]
                if other != variable and not graph.seen[other]:
                    graph.seen[other] = True
                    graph.variable[end] = other
                    cells *= graph.sizes[other]
                    end += 1
        elif previous == _END:
            graph.head[variable] = graph.next[entry]
        else:
            graph.next[previous] = graph.next[entry]
        entry = graph.next[entry]
    graph.start[new + 1] = end
    for place in range(graph.start[new], end):
        graph.seen[graph.variable[place]] = False
    return cells, cells == largest
