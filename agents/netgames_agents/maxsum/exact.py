"""Messages up the junction tree, and backtracking down it."""

from typing import Any

import numpy as np

from netgames_agents.maxsum.plan import Plan, Workspace, cell_of
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import below, draw

ONE = np.uint64(1)


@inline
def pass_up(plan: Plan, work: Workspace, tables: np.ndarray) -> None:
    """Merge the flat `tables`, and eliminate. What is left in `work.merged` are the core's tables."""
    cliques, merged, sums = plan.cliques, work.merged, work.cliques
    coarse, fine = cliques.coarse, cliques.fine
    merged[:] = 0
    sums[:] = 0
    for cell in span(0, len(plan.merge)):
        merged[plan.merge[cell]] += tables[cell]
    for clique in span(0, len(cliques.variable)):
        first, last = np.uint64(cliques.cell_start[clique]), np.uint64(cliques.cell_start[clique + ONE])
        for table in span(cliques.input_start[clique], cliques.input_start[clique + ONE]):
            cell = first
            for block in span(coarse.start[table], coarse.start[table + ONE]):
                offset = np.uint64(coarse.items[block])
                for place in span(fine.start[table], fine.start[table + ONE]):
                    sums[cell] += merged[offset + fine.items[place]]
                    cell += ONE
        size, target = plan.sizes[cliques.variable[clique]], cliques.target[clique]
        stride = np.uint64(np.uint32(last - first) // size)
        for cell in span(0, stride):
            best, other = sums[first + cell], first + cell + stride
            while other < last:
                best = max(best, sums[other])
                other += stride
            merged[target + cell] += best


@inline
def pass_down(plan: Plan, work: Workspace, values: np.ndarray, key: Any) -> None:
    """Give each eliminated variable its best value, given those eliminated after it and the core.

    If each took its own argmax instead (Oudah 2012, rule 7), two equal optima would be mixed.
    """
    cliques = plan.cliques
    for back in span(0, len(cliques.variable)):
        clique = np.uint64(len(cliques.variable)) - ONE - back
        variable, first = cliques.variable[clique], cliques.cell_start[clique]
        stride = np.uint32(cliques.cell_start[clique + ONE] - first) // plan.sizes[variable]
        cell = first + cell_of(cliques.separators, clique, plan.sizes, values)
        values[variable] = best_value(work.cliques, cell, stride, plan.sizes[variable], key, variable)


@inline
def best_value(scores: np.ndarray, first: Any, stride: Any, size: Any, key: Any, variable: Any) -> Any:
    """Return the argmax of `size` scores that lie `stride` apart, with ties broken at random."""
    best, chosen, ties = scores[np.uint64(first)], np.uint64(0), 1
    for value in span(1, size):
        score = scores[np.uint64(first) + value * np.uint64(stride)]
        if score == best:
            ties += 1
            if below(draw(draw(key, variable), value), ties) == 0:
                chosen = value
        elif score > best:
            best, chosen, ties = score, value, 1
    return chosen
