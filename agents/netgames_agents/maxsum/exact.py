"""Messages up the junction tree, and backtracking down it."""

from typing import Any

import numpy as np

from netgames_agents.maxsum.plan import ONE, Plan, Workspace, cell_of, local_floats, size_of
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import below, draw


@inline
def pass_up(plan: Plan, work: Workspace, tables: np.ndarray) -> None:
    """Merge the flat `tables`, and eliminate. What is left in `work.merged` are the core's tables."""
    for cell in span(0, len(work.merged)):
        work.merged[cell] = 0
    for cell in span(0, len(plan.merge)):
        work.merged[plan.merge[cell]] += tables[cell]
    _eliminate(plan, work)


@inline
def _eliminate(plan: Plan, work: Workspace) -> None:
    """Sum each clique's tables a row at a time, and add the row's maximum to the separator's table."""
    cliques = plan.cliques
    merged = work.merged
    total = local_floats(plan.uniform_size, work.scores[0])
    cell = coarse = fine = np.uint64(0)  # places in `work.cliques`, `cliques.coarse` and `cliques.fine`
    for clique in span(0, len(cliques.variable)):
        size = size_of(plan, cliques.variable[clique])
        inputs = cliques.inputs[clique]
        target = np.uint64(cliques.target[clique])
        for _block in span(0, cliques.blocks[clique]):
            place = fine
            for _row in span(0, cliques.rows[clique]):
                for value in span(0, size):
                    total[value] = 0.0
                for table in span(0, inputs):
                    first = np.uint64(cliques.coarse[coarse + table]) + cliques.fine[place + table]
                    for value in span(0, size):
                        total[value] += merged[first + value]
                best = total[0]
                for value in span(0, size):
                    work.cliques[cell + value] = total[value]
                    best = max(best, total[value])
                merged[target] += best
                target += ONE
                place += inputs
                cell += size
            coarse += inputs
        fine += np.uint64(cliques.rows[clique]) * inputs


@inline
def pass_down(plan: Plan, work: Workspace, values: np.ndarray, key: Any) -> None:
    """Give each eliminated variable its best value, given those eliminated after it and the core.

    If each took its own argmax instead (Oudah 2012, rule 7), two equal optima would be mixed.
    """
    cliques = plan.cliques
    for back in span(0, len(cliques.variable)):
        clique = np.uint64(len(cliques.variable)) - ONE - back
        variable = np.uint64(cliques.variable[clique])
        size = size_of(plan, variable)
        row = cliques.cell_start[clique] + size * cell_of(plan, cliques.separators, clique, values)
        values[variable] = best_value(work.cliques, row, size, key, variable)


@inline
def best_value(scores: Any, first: Any, size: Any, key: Any, variable: Any) -> Any:
    """Return the argmax of the `size` scores from `first` on, with ties broken at random."""
    best = scores[np.uint64(first)]
    chosen = np.uint64(0)
    ties = 1
    for value in span(1, size):
        score = scores[np.uint64(first) + value]
        if score == best:
            ties += 1
            if below(draw(draw(key, variable), value), ties) == 0:
                chosen = value
        elif score > best:
            best = score
            chosen = value
            ties = 1
    return chosen
