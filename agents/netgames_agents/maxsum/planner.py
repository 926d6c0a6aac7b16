"""Laying out a `Plan` for given scopes."""

import numpy as np

from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.ordering import choose_order
from netgames_agents.maxsum.plan import Cliques, Core, Plan, Scopes, Workspace
from netgames_agents.maxsum.ragged import Ragged
from netgames_env.kernels.compiler import constant, kernel

_BLOCK_ROWS = 128  # the most rows in one block of a clique
_WORTH_COMPILING = 2_000  # cells. Plain Python lists fewer in about a millisecond.
_LARGEST_CONSTANT = 4  # domains up to this size get kernels of their own, in which loops over values unroll


class _Tables:
    """Distinct sorted scopes, and where their tables lie in `merged`: in the order in which elimination uses them.

    `step` (variables,) says when each variable is eliminated. For those of the core it is `steps`.
    """

    def __init__(self, scopes: Ragged, sizes: np.ndarray, step: np.ndarray, steps: int) -> None:
        self.scopes = scopes
        self.sizes = sizes
        self.used_at = np.full(ragged.count(scopes), steps)
        np.minimum.at(self.used_at, ragged.owners(scopes), step[scopes.items])

        cells = ragged.table_cells(scopes, sizes).astype(np.int64)
        is_constant = ragged.lengths(scopes) == 0  # that term is cell 0
        in_order = np.argsort(np.where(is_constant, -1, self.used_at), kind="stable")
        self.n_cells = cells.sum()
        self.start = np.empty(len(cells), np.int64)
        self.start[in_order] = ragged.starts(cells[in_order])[:-1]

        axes = _in_order_of_axes(scopes, step)
        self.strides = np.empty(len(axes), np.int64)
        self.strides[axes] = ragged.strides_after(Ragged(scopes.start, scopes.items[axes]), sizes)
        self._keys = ragged.owners(scopes) * len(sizes) + scopes.items

    def index(self, tables: np.ndarray, axes: Ragged, first: np.ndarray) -> Ragged:
        """For each table, list the cell that each joint value of its `axes` selects, counting from its `first`.

        An axis that the table does not have selects nothing.
        """
        keys = tables[ragged.owners(axes)] * len(self.sizes) + axes.items
        place = np.searchsorted(self._keys, keys)
        strides = np.where(np.append(self._keys, -1)[place] == keys, np.append(self.strides, 0)[place], 0)
        return _grids(Ragged(axes.start, self.sizes[axes.items]), strides, first)


def _grids(shapes: Ragged, strides: np.ndarray, first: np.ndarray) -> Ragged:
    """For each shape, list `first` plus the sum of index times stride over its axes, for every index in C order."""
    start = ragged.starts(ragged.products(shapes).astype(np.int64))
    cells = np.zeros(start[-1], np.uint32)
    cells[start[:-1]] = first
    spread = kernel(_spread) if len(cells) > _WORTH_COMPILING else _spread
    spread(shapes.start, shapes.items, strides, start, cells)
    return Ragged(start, cells)


def _spread(axis_start: np.ndarray, size: np.ndarray, stride: np.ndarray, start: np.ndarray, cells: np.ndarray) -> None:
    """Fill each list of `cells` from its first item, one axis at a time."""
    for table in range(len(start) - 1):
        filled = 1
        for axis in range(axis_start[table + 1] - 1, axis_start[table] - 1, -1):
            for place in range(start[table] + filled, start[table] + filled * size[axis]):
                cells[place] = cells[place - filled] + stride[axis]
            filled *= size[axis]


def _in_order_of_axes(scopes: Ragged, step: np.ndarray) -> np.ndarray:
    """Return the places of the items, with each scope's variables from the last eliminated to the first."""
    return np.argsort(ragged.owners(scopes) * (len(step) + 1) - step[scopes.items], kind="stable")


def for_kernels(scopes: Ragged, constant_length: int = 0) -> Scopes:
    """Return the lists as kernels read them. If all have `constant_length` items, kernels are compiled for that."""
    is_uniform = np.all(ragged.lengths(scopes) == constant_length)
    return Scopes(constant(constant_length if is_uniform else 0), *ragged.compact(scopes))


def make_plan(scopes: Ragged, sizes: np.ndarray, budget: int) -> tuple[Plan, Workspace]:
    """Return the plan for tables over these scopes, laid end to end, and room for one solve."""
    scopes = ragged.keep(scopes, sizes[scopes.items] > 1)  # an axis of size 1 changes no table's layout
    given, merged_into = ragged.distinct(ragged.sort_each(scopes))
    order, separators, _ = choose_order(given, sizes, budget)
    separators = ragged.sort_each(separators)
    step = np.full(len(sizes), len(order))
    step[order] = np.arange(len(order))
    in_core = np.flatnonzero(step == len(order))

    parts = [given, separators, ragged.from_rows(in_core[:, None]), ragged.from_lists([()])]
    distinct, table_of = ragged.distinct(ragged.join(*parts))
    of_given, of_separator, of_prior, _ = np.split(table_of, np.cumsum([ragged.count(part) for part in parts[:-1]]))
    tables = _Tables(distinct, sizes, step, len(order))

    separators = Ragged(separators.start, separators.items[_in_order_of_axes(separators, step)])
    cliques = _cliques(tables, order, separators, tables.start[of_separator])
    left = np.flatnonzero((tables.used_at == len(order)) & (ragged.lengths(distinct) > 1))
    core = _core(tables, in_core, tables.start[of_prior], left) if len(in_core) else None
    of_scope = of_given[merged_into]
    merge = tables.index(of_scope, scopes, tables.start[of_scope]).items
    heard = 0 if core is None else np.diff(core.message[core.edge_start]).max()
    workspace = Workspace(
        np.zeros(tables.n_cells),
        np.zeros(cliques.cell_start[-1]),
        np.zeros(heard),
        np.zeros((3, sizes.max())),
        *(np.zeros(len(in_core), np.uint32) for _ in range(4)),
    )
    return Plan(_uniform_size(sizes), sizes.astype(np.uint32), merge, cliques, core), workspace


def _cliques(tables: _Tables, order: np.ndarray, separators: Ragged, target: np.ndarray) -> Cliques:
    sizes = tables.sizes
    used = np.flatnonzero(tables.used_at < len(order))
    inputs = ragged.from_owners(tables.used_at[used], used, len(order))
    is_fine = ragged.strides_after(separators, sizes) * sizes[separators.items] <= _BLOCK_ROWS
    coarse_axes = ragged.keep(separators, ~is_fine)
    fine_axes = ragged.keep(separators, is_fine)
    blocks = ragged.table_cells(coarse_axes, sizes).astype(np.int64)
    rows = ragged.table_cells(fine_axes, sizes).astype(np.int64)
    return Cliques(
        variable=order.astype(np.uint32),
        separators=for_kernels(separators),
        cell_start=ragged.starts(blocks * rows * sizes[order]).astype(np.uint32),
        target=target.astype(np.uint32),
        inputs=ragged.lengths(inputs).astype(np.uint32),
        blocks=blocks.astype(np.uint32),
        rows=rows.astype(np.uint32),
        coarse=_offsets(tables, inputs, coarse_axes, tables.start[inputs.items]),
        fine=_offsets(tables, inputs, fine_axes, np.zeros_like(inputs.items)),
    )


def _offsets(tables: _Tables, inputs: Ragged, axes: Ragged, first: np.ndarray) -> np.ndarray:
    """Return, clique after clique, the cell of each input for each joint value of the `axes`: (values, inputs)."""
    clique = ragged.owners(inputs)
    by_input = tables.index(inputs.items, ragged.take(axes, clique), first)
    # Transpose each clique's (inputs, values): an input's cells go to a column.
    first_input = inputs.start[clique]
    column_tops = by_input.start[first_input] + np.arange(len(clique)) - first_input
    column_heights = ragged.from_rows(ragged.lengths(by_input)[:, None])
    columns = _grids(column_heights, ragged.lengths(inputs)[clique], column_tops)
    offsets = np.empty_like(by_input.items)
    offsets[columns.items] = by_input.items
    return offsets


def _core(tables: _Tables, variables: np.ndarray, priors: np.ndarray, factors: np.ndarray) -> Core:
    """Lay out the `factors` that elimination left. An entry is a place in one of their scopes, and becomes an edge."""
    entries = ragged.places(tables.scopes, factors)
    factor = ragged.owners(entries)
    stride = tables.strides[entries.items]
    local = np.searchsorted(variables, tables.scopes.items[entries.items])
    order = _breadth_first(Ragged(entries.start, local), len(variables))
    rank = np.argsort(order)[local]  # of each entry's variable, in a sweep
    sizes = tables.sizes[variables[order]]

    edges = ragged.from_owners(rank, np.arange(len(rank)), len(variables))  # each variable's entries
    edge_of = np.argsort(edges.items)
    message = ragged.starts(sizes[rank[edges.items]])
    others = ragged.places(entries, factor[edges.items])
    others = ragged.keep(others, others.items != edges.items[ragged.owners(others)])
    arrays = {
        "variable": variables[order],
        "sizes": sizes,
        "prior": priors[order],
        "edge_start": edges.start,
        "table": tables.start[factors[factor[edges.items]]],
        "stride": stride[edges.items],
        "message": message,
        "other_start": others.start,
        "other_variable": rank[others.items],
        "other_stride": stride[others.items],
        "other_message": message[edge_of[others.items]],
    }
    is_pairwise = bool(np.all(ragged.lengths(others) == 1))
    unsigned = {name: array.astype(np.uint32) for name, array in arrays.items()}
    return Core(uniform_size=_uniform_size(sizes), uniform_others=constant(is_pairwise), **unsigned)


def _uniform_size(sizes: np.ndarray) -> tuple[int, ...]:
    is_uniform = np.all(sizes == sizes[0]) and 2 <= sizes[0] <= _LARGEST_CONSTANT
    return constant(int(sizes[0]) if is_uniform else 0)


def _breadth_first(scopes: Ragged, n: int) -> np.ndarray:
    """Order variables so that each follows one of its neighbors. Decoding then grows one region, not several."""
    from scipy.sparse import csgraph, csr_array

    incidence = csr_array((np.ones(len(scopes.items), bool), scopes.items, scopes.start), (ragged.count(scopes), n))
    return csgraph.reverse_cuthill_mckee((incidence.T @ incidence).tocsr(), symmetric_mode=True)[::-1]
