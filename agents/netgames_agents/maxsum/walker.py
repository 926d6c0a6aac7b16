"""An assignment of the core that changes one variable at a time, and knows what each change would gain."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.loopy import cell_at, local_sum, others_of
from netgames_agents.maxsum.plan import ONE, Core, Workspace
from netgames_env.kernels.compiler import constant, inline, routine
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import below, draw

_WIDEST_ROW = 16
_EXPONENTIALS = -np.log((np.arange(1024) + 0.5) / 1024)  # quantiles, which are quicker to look up than to draw
_GREEDY_PASSES = 20


class Walker(NamedTuple):
    width: tuple[int, ...]  # a compile-time constant: the size of all domains if there are `rows`, or else ()
    rows: np.ndarray  # (edges, width, width - 1) each edge's table, less its first column, in the order of reading
    start: np.ndarray  # (core + 1,) into `scores`
    values: np.ndarray  # (core,)
    scores: np.ndarray  # the sum of a variable's tables at each of its values, up to a constant for each variable
    quenched_scores: np.ndarray  # the same for `work.candidate`, after a quench
    gaps: np.ndarray  # (core,)
    exponentials: np.ndarray


def make_walker(core: Core) -> Walker:
    """Factors over two variables with equal and small domains get `rows`, which make a move several times faster."""
    size = int(core.sizes[0])
    has_rows = len(core.uniform_others) > 0 and size <= _WIDEST_ROW and np.all(core.sizes == size)
    width = size if has_rows else 0
    start = ragged.starts(core.sizes).astype(np.uint32)
    return Walker(
        width=constant(width),
        rows=np.empty(len(core.table) * width * (width - 1)),
        start=start,
        values=np.empty(len(core.sizes), np.uint32),
        scores=np.empty(start[-1]),
        quenched_scores=np.empty(start[-1]),
        gaps=np.empty(len(core.sizes)),
        exponentials=_EXPONENTIALS,
    )


@inline
def fill_rows(core: Core, work: Workspace, walker: Walker) -> None:
    width = np.uint64(len(walker.width))
    place = np.uint64(0)
    for edge in span(0, len(core.table)):
        for value in span(0, width):
            first = core.table[edge] + value * core.stride[edge]
            for its_value in span(1, width):
                walker.rows[place] = work.merged[first + its_value * core.other_stride[edge]] - work.merged[first]
                place += ONE


@routine
def start_from_best(core: Core, work: Workspace, walker: Walker) -> None:
    for variable in span(0, len(walker.values)):
        walker.values[variable] = work.best[variable]
        first, size = _scores_of(walker, variable)
        for value in span(0, size):
            walker.scores[first + value] = local_sum(core, work, work.best, variable, value)


@inline
def wander(core: Core, work: Workspace, walker: Walker, temperature: float, key: Any) -> int:
    """Offer each variable a move, and return the work done.

    A variable draws a loss that it will bear, and moves to any other value that loses no more. With two values this is
    the Metropolis rule. With more, it tries them all for the price of one draw, as a slice sampler does.
    """
    scores = walker.scores
    values = walker.values
    spent = len(walker.scores) + 2 * len(walker.values)
    for variable in span(0, len(values)):
        first, size = _scores_of(walker, variable)
        old = np.uint64(values[variable])
        bits = draw(key, variable)
        least = scores[first + old] - temperature * walker.exponentials[bits % np.uint64(len(_EXPONENTIALS))]
        if size == 2:
            if scores[first + ONE - old] >= least:
                spent += _move(core, work, walker, scores, values, variable, ONE - old)
            continue
        bearable = -1  # the old value is one of them
        for value in span(0, size):
            bearable += scores[first + value] >= least
        if bearable > 0:
            chosen = below(bits, bearable)
            seen = 0
            new = np.uint64(0)
            for value in span(0, size):
                seen += (scores[first + value] >= least) & (value != old)
                new += np.uint64(seen <= chosen)
            spent += _move(core, work, walker, scores, values, variable, new)
    return spent


@routine
def quench(core: Core, work: Workspace, walker: Walker) -> int:
    """Climb greedily from the walker's values into `work.candidate`, and return the work done. The walker stays."""
    scores = walker.quenched_scores
    values = work.candidate
    spent = 0
    for place in span(0, len(scores)):
        scores[place] = walker.scores[place]
    for variable in span(0, len(values)):
        values[variable] = walker.values[variable]
    for _ in range(_GREEDY_PASSES):
        moving = 0
        for variable in span(0, len(values)):
            first, size = _scores_of(walker, variable)
            new = np.uint64(values[variable])
            top = scores[first + new]
            for value in span(0, size):
                if scores[first + value] > top:
                    new = value
                    top = scores[first + value]
            if new != values[variable]:
                moving += _move(core, work, walker, scores, values, variable, new)
        spent += 2 * len(scores) + moving
        if not moving:
            break
    return spent


@inline
def measure_gaps(walker: Walker, scores: np.ndarray, values: np.ndarray) -> None:
    """Note each variable's least loss from a move, among moves that lose. It is infinite if none does."""
    for variable in span(0, len(walker.values)):
        first, size = _scores_of(walker, variable)
        gap = np.inf
        for value in span(0, size):
            loss = scores[first + values[variable]] - scores[first + value]
            gap = min(gap, loss if loss > 0 else np.inf)
        walker.gaps[variable] = gap


@inline
def _move(
    core: Core, work: Workspace, walker: Walker, scores: np.ndarray, values: np.ndarray, variable: Any, new: Any
) -> int:
    """Give a variable a new value, update its neighbors' scores, and return the work done."""
    old = np.uint64(values[variable])
    width = np.uint64(len(walker.width))
    first_edge, last_edge = core.edge_start[variable], core.edge_start[variable + ONE]
    values[variable] = new
    spent: Any = 30  # for the branch that the processor did not foresee
    if width:
        for edge in span(first_edge, last_edge):
            second = core.other_variable[edge] * width + ONE
            old_row, new_row = (edge * width + old) * (width - ONE), (edge * width + new) * (width - ONE)
            for place in span(0, width - ONE):
                scores[second + place] += walker.rows[new_row + place] - walker.rows[old_row + place]
        return spent + np.int64(last_edge - first_edge) * (len(walker.width) + 1)
    for edge in span(first_edge, last_edge):
        old_cell, new_cell = cell_at(core, values, edge, old), cell_at(core, values, edge, new)
        first_other, last_other = others_of(core, edge)
        for other in span(first_other, last_other):
            neighbor = np.uint64(core.other_variable[other])
            stride = np.uint64(core.other_stride[other])
            first, size = _scores_of(walker, neighbor)
            old_row, new_row = old_cell - values[neighbor] * stride, new_cell - values[neighbor] * stride
            for value in span(0, size):
                scores[first + value] += work.merged[new_row + value * stride] - work.merged[old_row + value * stride]
            spent += 2 * np.int64(size) + 6
    return spent


@inline
def _scores_of(walker: Walker, variable: Any) -> tuple[Any, Any]:
    """Return where a variable's scores start, and how many there are."""
    width = np.uint64(len(walker.width))
    if width:
        return variable * width, width
    first = np.uint64(walker.start[variable])
    return first, walker.start[variable + ONE] - first
