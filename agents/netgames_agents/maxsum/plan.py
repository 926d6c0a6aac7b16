"""What the solver's kernels read: a factor graph, laid out once.

Tables over the same variables are merged into one flat array, `Workspace.merged`. Eliminating a variable sums its
tables into a clique, and adds the clique's maximum over that variable to the table of the clique's other variables.
These are the messages of a junction tree. Variables that cannot be eliminated within the budget form the core.
"""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.maxsum.ragged import Ragged
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SCRATCH, laid_out, span
from netgames_env.kernels.shortcuts import passed_whole


class Cliques(NamedTuple):
    """One clique per eliminated variable, in order. That variable is its first axis."""

    variable: np.ndarray  # (cliques,)
    separators: Ragged  # the other axes
    cell_start: np.ndarray  # (cliques + 1,) into `Workspace.cliques`
    target: np.ndarray  # (cliques,) where the separator's table starts in `merged`
    input_start: np.ndarray  # (cliques + 1,) into the two lists below
    coarse: Ragged  # for each table in a clique: the clique's cells, in order, read `merged[coarse + fine]`
    fine: Ragged


@passed_whole
class Core(NamedTuple):
    """The loopy rest. An edge joins a variable to a factor, and variables are numbered in the order of a sweep."""

    uniform_size: tuple[int, ...]  # compile-time constants: every domain's size, or () if they differ
    uniform_others: tuple[int, ...]  # likewise, the number of other variables in each factor
    variable: np.ndarray  # (core,) the solver's number for each
    size: np.ndarray  # (core,)
    prior: np.ndarray  # (core,) where its own table starts in `merged`
    edge_start: np.ndarray  # (core + 1,)
    table: np.ndarray  # (edges,) where the factor's table starts in `merged`
    stride: np.ndarray  # (edges,) of the variable in that table
    message: np.ndarray  # (edges + 1,) where the edge's message starts
    other_start: np.ndarray  # (edges + 1,) into the three arrays on the factor's other edges:
    other_variable: np.ndarray
    other_stride: np.ndarray
    other_message: np.ndarray


@passed_whole
class Plan(NamedTuple):
    sizes: np.ndarray  # (variables,)
    merge: np.ndarray  # (cells of the given tables,) where each goes in `merged`, whose cell 0 is the constant term
    cliques: Cliques
    core: Any  # a Core, or None where the plan is exact


@passed_whole
@laid_out(SCRATCH)
class Workspace(NamedTuple):
    merged: np.ndarray
    cliques: np.ndarray
    heard: np.ndarray  # one variable's incoming messages
    scores: np.ndarray  # (2, largest size) its belief, and its values given the variables before it
    candidate: np.ndarray  # (core,)
    best: np.ndarray  # (core,)
    previous: np.ndarray  # (core,)
    region: np.ndarray  # (core,)


@inline
def cell_of(scopes: Ragged, scope: Any, sizes: np.ndarray, values: np.ndarray) -> Any:
    """Return the cell that `values` select in a scope's table."""
    cell = np.uint64(0)
    for place in span(scopes.start[scope], scopes.start[scope + np.uint64(1)]):
        variable = scopes.items[place]
        cell = cell * sizes[variable] + values[variable]
    return cell
