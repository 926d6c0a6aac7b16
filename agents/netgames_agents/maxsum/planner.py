"""Laying out a `Plan` for given scopes."""

import numpy as np

from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.ordering import choose_order
from netgames_agents.maxsum.plan import Cliques, Core, Plan, Workspace
from netgames_agents.maxsum.ragged import Ragged
from netgames_env.kernels.compiler import constant, kernel

_FINE_CELLS = 256  # a clique's last axes are indexed cell by cell, up to this many cells, and the others by block


class _Tables:
    """Distinct sorted scopes, and where their tables lie in `merged`."""

    def __init__(self, scopes: Ragged, sizes: np.ndarray) -> None:
        self.scopes, self.sizes = scopes, sizes
        self.start = ragged.starts(ragged.table_cells(scopes, sizes).astype(np.int64))
        self.strides = ragged.strides_after(scopes, sizes)
        self._keys = ragged.owners(scopes) * len(sizes) + scopes.items

    def index(self, tables: np.ndarray, axes: Ragged, from_start: bool) -> Ragged:
        """For each table, list the cell that each joint value of its `axes` selects. Foreign axes select nothing."""
        keys = tables[ragged.owners(axes)] * len(self.sizes) + axes.items
        place = np.searchsorted(self._keys, keys)
        strides = np.where(np.append(self._keys, -1)[place] == keys, np.append(self.strides, 0)[place], 0)
        start = ragged.starts(ragged.table_cells(axes, self.sizes).astype(np.int64))
        cells = np.zeros(start[-1], np.uint32)
        cells[start[:-1]] = self.start[tables] * from_start
        _spread(axes.start, self.sizes[axes.items], strides, start, cells)
        return Ragged(start.astype(np.uint32), cells)


@kernel
def _spread(axis_start: np.ndarray, size: np.ndarray, stride: np.ndarray, start: np.ndarray, cells: np.ndarray) -> None:
    """Fill each list of `cells` from its first item, one axis at a time."""
    for table in range(len(start) - 1):
        filled = 1
        for axis in range(axis_start[table + 1] - 1, axis_start[table] - 1, -1):
            for place in range(start[table] + filled, start[table] + filled * size[axis]):
                cells[place] = cells[place - filled] + stride[axis]
            filled *= size[axis]


def make_plan(scopes: Ragged, sizes: np.ndarray, budget: int) -> tuple[Plan, Workspace]:
    scopes = ragged.keep(scopes, sizes[scopes.items] > 1)  # an axis of size 1 changes no table's layout
    given, merged_into = ragged.distinct(ragged.sort_each(scopes))
    order, separators, _ = choose_order(given, sizes, budget)
    separators = ragged.sort_each(separators)
    step = np.full(len(sizes), len(order))
    step[order] = np.arange(len(order))
    in_core = np.flatnonzero(step == len(order))

    # The empty scope sorts first, so the constant term is cell 0.
    parts = [given, separators, ragged.from_rows(in_core[:, None]), ragged.from_lists([()])]
    distinct, table_of = ragged.distinct(ragged.join(*parts))
    of_given, of_separator, of_prior, _ = np.split(table_of, np.cumsum([ragged.count(part) for part in parts[:-1]]))
    tables = _Tables(distinct, sizes)
    used_at = np.full(ragged.count(distinct), len(order))
    np.minimum.at(used_at, ragged.owners(distinct), step[distinct.items])

    cliques = _cliques(tables, order, separators, tables.start[of_separator], used_at)
    left = np.flatnonzero((used_at == len(order)) & (ragged.lengths(distinct) > 1))
    core = _core(tables, in_core, tables.start[of_prior], left) if len(in_core) else None
    merge = tables.index(of_given[merged_into], scopes, True).items
    heard = 0 if core is None else np.diff(core.message[core.edge_start]).max()
    workspace = Workspace(
        np.zeros(tables.start[-1]),
        np.zeros(cliques.cell_start[-1]),
        np.zeros(heard),
        np.zeros((2, sizes.max())),
        *(np.zeros(len(in_core), np.uint32) for _ in range(4)),
    )
    return Plan(sizes.astype(np.uint32), merge, cliques, core), workspace


def _cliques(
    tables: _Tables, order: np.ndarray, separators: Ragged, target: np.ndarray, used_at: np.ndarray
) -> Cliques:
    steps, sizes = len(order), tables.sizes
    axes = Ragged(separators.start + np.arange(steps + 1), np.insert(separators.items, separators.start[:-1], order))
    is_fine = ragged.strides_after(axes, sizes) * sizes[axes.items] <= _FINE_CELLS
    is_fine[axes.start[1:] - 1] = True
    used = np.flatnonzero(used_at < steps)
    inputs = ragged.from_owners(used_at[used], used, steps)
    clique = ragged.owners(inputs)
    return Cliques(
        variable=order.astype(np.uint32),
        separators=ragged.compact(separators),
        cell_start=ragged.starts(ragged.table_cells(axes, sizes).astype(np.int64)).astype(np.uint32),
        target=target.astype(np.uint32),
        input_start=inputs.start.astype(np.uint32),
        coarse=tables.index(inputs.items, ragged.take(ragged.keep(axes, ~is_fine), clique), True),
        fine=tables.index(inputs.items, ragged.take(ragged.keep(axes, is_fine), clique), False),
    )


def _core(tables: _Tables, variables: np.ndarray, priors: np.ndarray, factors: np.ndarray) -> Core:
    entries = ragged.places(tables.scopes, factors)
    local, factor = np.searchsorted(variables, tables.scopes.items[entries.items]), ragged.owners(entries)
    order = _breadth_first(Ragged(entries.start, local), len(variables))
    rank = np.argsort(order)[local]  # of each entry's variable, in a sweep
    edges = ragged.from_owners(rank, np.arange(len(rank)), len(variables))
    edge_of, size, stride = np.argsort(edges.items), tables.sizes[variables[order]], tables.strides[entries.items]
    message = ragged.starts(size[rank[edges.items]])
    others = ragged.places(entries, factor[edges.items])
    others = ragged.keep(others, others.items != edges.items[ragged.owners(others)])
    arrays = (
        variables[order],
        size,
        priors[order],
        edges.start,
        tables.start[factors[factor[edges.items]]],
        stride[edges.items],
        message,
        others.start,
        rank[others.items],
        stride[others.items],
        message[edge_of[others.items]],
    )
    pairwise = bool(np.all(ragged.lengths(others) == 1))
    uniform_size = int(size[0]) if np.all(size == size[0]) and size[0] <= 4 else 0
    return Core(constant(uniform_size), constant(pairwise), *(array.astype(np.uint32) for array in arrays))


def _breadth_first(scopes: Ragged, n: int) -> np.ndarray:
    """Order variables so that each follows one of its neighbors. Decoding then grows one region, not several."""
    from scipy.sparse import csgraph, csr_array

    incidence = csr_array((np.ones(len(scopes.items), bool), scopes.items, scopes.start), (ragged.count(scopes), n))
    return csgraph.reverse_cuthill_mckee((incidence.T @ incidence).tocsr(), symmetric_mode=True)[::-1]
