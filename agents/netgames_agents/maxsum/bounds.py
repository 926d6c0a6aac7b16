"""An upper bound on the core: messages that shift value between tables, and then mini-buckets (Dechter and Rish 2003).

Exact elimination sums all of a variable's tables, its bucket, and maximises over the variable. Here a bucket is split
into parts that fit a limit, and each part is maximised alone, which can only give more.
"""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.exact import pass_up
from netgames_agents.maxsum.loopy import others_of, sweep, upper_bound
from netgames_agents.maxsum.plan import ONE, Core, Plan, Workspace
from netgames_agents.maxsum.search import blank_messages
from netgames_env.kernels.compiler import inline, kernel
from netgames_env.kernels.lanes import span

_SWEEPS = 50
_PART_CELLS = 2**10  # in one part of a bucket
_ALL_CELLS = 2**22  # in as many parts as there are factors, which keeps the time within tens of milliseconds
_PATIENCE = 32  # tables that do not fit before a part is closed, so that a hub's bucket is not read again and again
_END = -1


class _Buckets(NamedTuple):
    """Tables wait in the bucket of their last variable. A part's result takes the place of its first table."""

    head: np.ndarray  # (core,) a bucket's first table
    next: np.ndarray  # (tables,) in the same bucket
    arity: np.ndarray  # (tables,)
    scope: np.ndarray  # (tables, most axes) the fastest axis first
    start: np.ndarray  # (tables + 1,) into `cells`, where each table has room for any result
    cells: np.ndarray
    members: np.ndarray  # (tables,) of the part in hand
    axes: np.ndarray  # (most axes,) its variables, starting with the bucket's
    in_part: np.ndarray  # (core,) whether a variable is among those
    stride: np.ndarray  # (core,) of each variable in the table in hand, or 0
    lookup: np.ndarray  # (most cells,) the cell of that table for each cell of the part
    sums: np.ndarray  # (most cells,) the part


def bound(plan: Plan, work: Workspace, tables: np.ndarray) -> float:
    """Return a value that no assignment exceeds, for flat and finite tables and a plan with a core."""
    core = plan.core
    messages = blank_messages(plan)
    by_messages = _shift(plan, core, work, tables, messages)
    last_axes = np.flatnonzero(core.stride == 1)  # one edge of each factor
    limit = min(_PART_CELLS, _ALL_CELLS // len(last_axes))
    if limit < int(core.sizes.min()) ** 3:  # no part could hold a loop
        return by_messages
    buckets = _make_buckets(core, last_axes, limit)
    return min(by_messages, _eliminate(core, work, messages, buckets, limit))


def _make_buckets(core: Core, last_axes: np.ndarray, limit: int) -> _Buckets:
    # A table's cells are its first axis's stride times that axis's size.
    cells = np.maximum.reduceat(core.other_stride * core.sizes[core.other_variable], core.other_start[:-1])[last_axes]
    room = np.maximum(cells, limit // int(core.sizes.min()))
    tables = len(last_axes)
    most_cells = max(int(cells.max()), limit)
    return _Buckets(
        head=np.full(len(core.sizes), _END),
        next=np.empty(tables, np.int64),
        arity=np.empty(tables, np.int64),
        scope=np.empty((tables, most_cells.bit_length()), np.int64),
        start=ragged.starts(room),
        cells=np.empty(room.sum(dtype=np.int64)),
        members=np.empty(tables, np.int64),
        axes=np.empty(most_cells.bit_length(), np.int64),
        in_part=np.zeros(len(core.sizes), bool),
        stride=np.zeros(len(core.sizes), np.int64),
        lookup=np.empty(most_cells, np.uint32),
        sums=np.empty(most_cells),
    )


@kernel
def _shift(plan: Plan, core: Core, work: Workspace, tables: np.ndarray, messages: np.ndarray) -> float:
    pass_up(plan, work, tables)
    unshifted = upper_bound(core, work, messages)
    for _ in range(_SWEEPS):
        sweep(core, work, messages, np.uint64(0), 0.0, True)
    return min(unshifted, upper_bound(core, work, messages))


@kernel
def _eliminate(core: Core, work: Workspace, messages: np.ndarray, buckets: _Buckets, limit: int) -> float:
    """Return the mini-bucket bound on the shifted tables, which is never above the sum of their maxima."""
    total = work.merged[0]
    _fill_buckets(core, work, messages, buckets)
    sums = buckets.sums
    for variable in range(len(core.sizes) - 1, -1, -1):
        size = np.int64(core.sizes[variable])
        for value in span(0, size):  # the variable's own table joins its first part
            sums[value] = work.merged[core.prior[variable] + value]
            for edge in span(core.edge_start[variable], core.edge_start[variable + 1]):
                sums[value] -= messages[core.message[edge] + value]
        if buckets.head[variable] == _END:
            total += _maximum(sums, 0, size)
        while buckets.head[variable] != _END:
            members, arity, cells = _take_part(core, buckets, variable, limit)
            for cell in span(size, cells):
                sums[cell] = sums[cell - np.uint64(size)]
            for member in range(members):
                _add_to_part(core, buckets, buckets.members[member], arity)
            result = buckets.members[0]
            for cell in range(cells // size):
                buckets.cells[buckets.start[result] + cell] = _maximum(sums, cell * size, size)
            buckets.arity[result] = arity - 1
            for axis in range(1, arity):
                buckets.scope[result, axis - 1] = buckets.axes[axis]
            if arity == 1:
                total += buckets.cells[buckets.start[result]]
            else:
                _put_in_bucket(buckets, result)
            sums[:size] = 0
    return total


@inline
def _fill_buckets(core: Core, work: Workspace, messages: np.ndarray, buckets: _Buckets) -> None:
    """Copy each factor's table, plus the messages into it."""
    table = 0
    for variable in span(0, len(core.sizes)):
        for edge in span(core.edge_start[variable], core.edge_start[variable + ONE]):
            if core.stride[edge] != 1:
                continue
            first, last = others_of(core, edge)
            buckets.scope[table, 0] = variable
            buckets.arity[table] = last - first + ONE
            size = cells = np.uint64(core.sizes[variable])
            for other in span(first, last):
                buckets.scope[table, other - first + ONE] = core.other_variable[other]
                cells *= core.sizes[core.other_variable[other]]
            for joint in span(0, cells):
                value = joint % size
                rest = joint // size
                cell = core.table[edge] + value
                heard = messages[core.message[edge] + value]
                for other in span(first, last):
                    its_size = core.sizes[core.other_variable[other]]
                    value = rest % its_size
                    rest = rest // its_size
                    cell += value * core.other_stride[other]
                    heard += messages[core.other_message[other] + value]
                buckets.cells[np.uint64(buckets.start[table]) + joint] = work.merged[cell] + heard
            _put_in_bucket(buckets, table)
            table += 1


@inline
def _put_in_bucket(buckets: _Buckets, table: int) -> None:
    last = 0
    for axis in range(buckets.arity[table]):
        last = max(last, buckets.scope[table, axis])
    buckets.next[table] = buckets.head[last]
    buckets.head[last] = table


@inline
def _take_part(core: Core, buckets: _Buckets, variable: int, limit: int) -> tuple[int, int, int]:
    """Take a bucket's first table and those that fit with it. Return how many, and their joint arity and cells."""
    buckets.axes[0] = variable
    buckets.in_part[variable] = True
    members = 0
    arity = 1
    refused = 0
    cells: Any = np.int64(core.sizes[variable])
    previous = _END
    table = buckets.head[variable]
    while table != _END and refused < _PATIENCE:
        joined = cells
        for other in buckets.scope[table, : buckets.arity[table]]:
            joined *= 1 if buckets.in_part[other] else core.sizes[other]
        if members > 0 and joined > limit and joined > cells:
            previous = table
            refused = refused + 1
        else:
            for other in buckets.scope[table, : buckets.arity[table]]:
                if not buckets.in_part[other]:
                    buckets.axes[arity] = other
                    buckets.in_part[other] = True
                    arity += 1
            buckets.members[members] = table
            cells = joined
            members += 1
            if previous == _END:
                buckets.head[variable] = buckets.next[table]
            else:
                buckets.next[previous] = buckets.next[table]
        table = buckets.next[table]
    for axis in range(arity):
        buckets.in_part[buckets.axes[axis]] = False
    return members, arity, cells


@inline
def _add_to_part(core: Core, buckets: _Buckets, table: int, arity: int) -> None:
    stride = 1
    for variable in buckets.scope[table, : buckets.arity[table]]:
        buckets.stride[variable] = stride
        stride *= core.sizes[variable]
    lookup = buckets.lookup
    filled = ONE
    lookup[0] = buckets.start[table]
    for variable in buckets.axes[:arity]:
        for cell in span(filled, filled * core.sizes[variable]):
            lookup[cell] = lookup[cell - filled] + buckets.stride[variable]
        filled *= core.sizes[variable]
        buckets.stride[variable] = 0
    for cell in span(0, filled):
        buckets.sums[cell] += buckets.cells[lookup[cell]]


@inline
def _maximum(sums: np.ndarray, first: Any, count: Any) -> float:
    best = -np.inf
    for cell in span(first, first + count):
        best = max(best, sums[cell])
    return best
