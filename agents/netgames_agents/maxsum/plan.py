"""What the solver's kernels read: a factor graph, laid out once.

Tables over the same variables are merged into one flat array, `Workspace.merged`. Eliminating a variable sums its
tables into a clique, and adds the clique's maximum over that variable to the table of the clique's other variables.
These are the messages of a junction tree. Variables that cannot be eliminated within the budget form the core.
"""

from typing import Any, NamedTuple

import numpy as np

from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SCRATCH, laid_out
from netgames_env.kernels.shortcuts import USE_INTERNALS

if USE_INTERNALS:
    from netgames_env.kernels.registers import local_floats as local_floats
else:

    @inline
    def local_floats(length: tuple[int, ...], spare: np.ndarray) -> Any:
        return spare


ONE = np.uint64(1)  # Numba would make a signed sum of an unsigned index and a plain 1


class Scopes(NamedTuple):
    """Lists of variables, as kernels read them. List k is `items[start[k] : start[k + 1]]`."""

    uniform_length: tuple[int, ...]  # a compile-time constant: the length of every list, or () if it is left open
    start: np.ndarray
    items: np.ndarray


class Cliques(NamedTuple):
    """One clique per eliminated variable, in order. That variable is the last axis of the clique and of its inputs.

    A row is a clique's cells along that axis. The rows come in blocks, so that a large clique needs few indices: row r
    of block b reads input i from `coarse[b, i] + fine[r, i]` in `merged`.
    """

    variable: np.ndarray  # (cliques,)
    separators: Scopes  # the other axes
    cell_start: np.ndarray  # (cliques + 1,) into `Workspace.cliques`
    target: np.ndarray  # (cliques,) where the separator's table starts in `merged`
    inputs: np.ndarray  # (cliques,) how many tables it sums
    blocks: np.ndarray  # (cliques,) how many blocks it has
    rows: np.ndarray  # (cliques,) in each block
    coarse: np.ndarray  # each clique's (blocks, inputs), end to end
    fine: np.ndarray  # each clique's (rows, inputs), end to end


class Core(NamedTuple):
    """The loopy rest. An edge joins a variable to a factor, and variables are numbered in the order of a sweep."""

    uniform_size: tuple[int, ...]  # compile-time constants: every domain's size, or () if they differ
    uniform_others: tuple[int, ...]  # likewise, the number of other variables in each factor
    variable: np.ndarray  # (core,) the solver's number for each
    sizes: np.ndarray  # (core,)
    prior: np.ndarray  # (core,) where its own table starts in `merged`
    edge_start: np.ndarray  # (core + 1,)
    table: np.ndarray  # (edges,) where the factor's table starts in `merged`
    stride: np.ndarray  # (edges,) of the variable in that table
    message: np.ndarray  # (edges + 1,) where the edge's message starts
    other_start: np.ndarray  # (edges + 1,) into the three arrays on the factor's other edges:
    other_variable: np.ndarray
    other_stride: np.ndarray
    other_message: np.ndarray


class Plan(NamedTuple):
    uniform_size: tuple[int, ...]  # as in `Core`, for all the variables
    sizes: np.ndarray  # (variables,)
    merge: np.ndarray  # (cells of the given tables,) where each goes in `merged`, whose cell 0 is the constant term
    cliques: Cliques
    core: Any  # a Core, or None where the plan is exact


@laid_out(SCRATCH)
class Workspace(NamedTuple):
    merged: np.ndarray
    cliques: np.ndarray
    heard: np.ndarray  # one variable's incoming messages
    scores: np.ndarray  # (3, largest size) a few numbers for each of its values, where they cannot be in registers
    candidate: np.ndarray  # (core,)
    best: np.ndarray  # (core,)
    previous: np.ndarray  # (core,)
    region: np.ndarray  # (core,)


@inline
def size_of(graph: Plan | Core, variable: Any) -> Any:
    """Return a variable's number of values, as a constant where there is one."""
    return np.uint64(len(graph.uniform_size)) if len(graph.uniform_size) else np.uint64(graph.sizes[variable])


@inline
def places_of(scopes: Scopes, scope: Any) -> Any:
    """Return the range of a list's places in `scopes.items`, whose length is a constant where there is one."""
    length = np.uint64(len(scopes.uniform_length))
    if length:
        return range(scope * length, scope * length + length)
    return range(np.uint64(scopes.start[scope]), np.uint64(scopes.start[scope + ONE]))


@inline
def cell_of(plan: Plan, scopes: Scopes, scope: Any, values: np.ndarray) -> Any:
    """Return the cell that `values` select in a scope's table."""
    cell = np.uint64(0)
    for place in places_of(scopes, scope):
        variable = np.uint64(scopes.items[place])
        cell = cell * size_of(plan, variable) + values[variable]
    return cell
