"""Anytime Max-Sum on the core (Oudah 2012, rules 5 and 6). `messages` holds those from variables to factors."""

from typing import Any

import numpy as np

from netgames_agents.maxsum.exact import best_value
from netgames_agents.maxsum.plan import ONE, Core, Workspace, local_floats, size_of
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import draw, uniform

_BELIEF, _GIVEN, _MESSAGE = range(3)  # the rows of `Workspace.scores`
_NO_VARIABLES = np.uint64(0)


@inline
def sweep(core: Core, work: Workspace, messages: np.ndarray, key: Any, damping: float, bounding: bool) -> None:
    """Update each variable's messages in turn, and decode it into `work.candidate` given those before it.

    With `bounding`, a variable divides its belief among its factors, which never raises `upper_bound`.
    A variable's `belief` sums its factors' messages. `given` does too, with the variables before it held as decoded.
    """
    belief = local_floats(core.uniform_size, work.scores[_BELIEF])
    given = local_floats(core.uniform_size, work.scores[_GIVEN])
    message = local_floats(core.uniform_size, work.scores[_MESSAGE])
    for variable in span(0, len(core.variable)):
        size = size_of(core, variable)
        first, last = core.edge_start[variable], core.edge_start[variable + ONE]

        for value in span(0, size):
            belief[value] = given[value] = work.merged[core.prior[variable] + value]
        for edge in span(first, last):
            decoded, undecoded = _count_decoded(core, edge, variable)
            for value in span(0, size):
                message[value] = _from_factor(core, work, messages, edge, value, _NO_VARIABLES)
                belief[value] += message[value]
            if not decoded:
                for value in span(0, size):
                    given[value] += message[value]
            elif not undecoded:
                for value in span(0, size):
                    given[value] += work.merged[cell_at(core, work.candidate, edge, value)]
            else:
                for value in span(0, size):
                    given[value] += _from_factor(core, work, messages, edge, value, variable)
            for value in span(0, size):  # last, since after a store the edge's indices would be read again
                work.heard[(edge - first) * size + value] = message[value]
        work.candidate[variable] = best_value(given, 0, size, key, variable)
        if bounding:
            for value in span(0, size):
                belief[value] /= max(last - first, 1)

        # Rule 5: tell each factor what all the others have said, with a maximum of 0.
        start = np.uint64(core.message[first])
        for place in span(0, last - first):
            highest = -np.inf
            for value in span(0, size):
                message[value] = belief[value] - work.heard[place * size + value]
                highest = max(message[value], highest)
            for value in span(0, size):
                cell = start + place * size + value
                messages[cell] = damping * messages[cell] + (1 - damping) * (message[value] - highest)


@inline
def _count_decoded(core: Core, edge: Any, variable: Any) -> tuple[Any, Any]:
    """Return how many of a factor's other variables come before this one in a sweep, and how many after."""
    first, last = others_of(core, edge)
    before = np.uint64(0)
    for other in span(first, last):
        before += np.uint64(core.other_variable[other] < variable)
    return before, last - first - before


@inline
def _from_factor(core: Core, work: Workspace, messages: np.ndarray, edge: Any, value: Any, held: Any) -> float:
    """Rule 6 for one value, with the first `held` variables of the sweep held at their decoded values."""
    first, last = others_of(core, edge)
    joint_values = ONE
    for other in span(first, last):
        joint_values *= size_of(core, core.other_variable[other])
    best = -np.inf
    for joint in span(0, joint_values):
        cell = core.table[edge] + value * core.stride[edge]
        rest = joint
        heard = -0.0  # the compiler can leave out an addition to this, but not one to 0.0
        for other in span(first, last):
            neighbor = core.other_variable[other]
            size = size_of(core, neighbor)
            its_value = rest % size
            rest //= size
            cell += its_value * core.other_stride[other]
            if neighbor >= held:
                heard += messages[core.other_message[other] + its_value]
            elif its_value != work.candidate[neighbor]:
                heard = -np.inf
        score = work.merged[cell] + heard
        best = max(best, score) if joint else score
    return best


@inline
def disturb(core: Core, work: Workspace, messages: np.ndarray, key: Any) -> None:
    """Start from random messages, on the scale of their tables, since zeros would only repeat the first search."""
    for variable in span(0, len(core.variable)):
        for edge in span(core.edge_start[variable], core.edge_start[variable + ONE]):
            table = core.table[edge]
            for value in span(0, size_of(core, variable)):
                place = core.message[edge] + value
                scale = work.merged[table + value * core.stride[edge]] - work.merged[table]
                messages[place] = 2 * scale * (uniform(draw(key, place)) - 0.5)


@inline
def keep_better(core: Core, work: Workspace) -> None:
    """Adopt each connected region in which the candidate differs from the best assignment, unless that is a loss.

    Choosing region by region keeps the good parts of every sweep, however large the graph is.
    """
    best, candidate, region = work.best, work.candidate, work.region
    for seed in span(0, len(best)):
        if candidate[seed] == best[seed]:
            continue
        region[0] = seed
        gain = _adopt(core, work, seed)
        size = 1
        explored = 0
        while explored < size:
            member = np.uint64(region[explored])
            explored += 1
            first_edge, last_edge = core.edge_start[member], core.edge_start[member + ONE]
            for other in span(core.other_start[first_edge], core.other_start[last_edge]):
                neighbor = np.uint64(core.other_variable[other])
                if candidate[neighbor] != best[neighbor]:
                    gain += _adopt(core, work, neighbor)
                    region[size] = neighbor
                    size += 1
        if gain < 0:
            for place in span(0, size):
                best[region[place]] = candidate[region[place]] = work.previous[region[place]]


@inline
def _adopt(core: Core, work: Workspace, variable: Any) -> float:
    old, new = work.best[variable], work.candidate[variable]
    work.previous[variable] = old
    work.best[variable] = new
    return local_sum(core, work, work.best, variable, new) - local_sum(core, work, work.best, variable, old)


@inline
def polish(core: Core, work: Workspace, key: Any) -> None:
    """Move each variable of the candidate to its best value, given all the others."""
    scores = work.scores[_GIVEN]
    for variable in span(0, len(core.variable)):
        size = size_of(core, variable)
        for value in span(0, size):
            scores[value] = local_sum(core, work, work.candidate, variable, value)
        work.candidate[variable] = best_value(scores, 0, size, key, variable)


@inline
def local_sum(core: Core, work: Workspace, values: np.ndarray, variable: Any, value: Any) -> float:
    """Return the sum of a variable's tables, were it to take `value`."""
    total = work.merged[core.prior[variable] + value]
    for edge in span(core.edge_start[variable], core.edge_start[variable + ONE]):
        total += work.merged[cell_at(core, values, edge, value)]
    return total


@inline
def cell_at(core: Core, values: np.ndarray, edge: Any, value: Any) -> Any:
    """Return the cell of an edge's factor in which its variable takes `value`, and the others their `values`."""
    cell = core.table[edge] + np.uint64(value) * core.stride[edge]
    first, last = others_of(core, edge)
    for other in span(first, last):
        cell += np.uint64(values[core.other_variable[other]]) * core.other_stride[other]
    return cell


@inline
def upper_bound(core: Core, work: Workspace, messages: np.ndarray) -> float:
    """Move any messages out of the variables' tables and into the factors', and let every table take its maximum."""
    bound = work.merged[0]
    for variable in span(0, len(core.variable)):
        size = size_of(core, variable)
        best = -np.inf
        for value in span(0, size):
            rest = work.merged[core.prior[variable] + value]
            for edge in span(core.edge_start[variable], core.edge_start[variable + ONE]):
                rest -= messages[core.message[edge] + value]
            best = max(best, rest)
        bound += best
        for edge in span(core.edge_start[variable], core.edge_start[variable + ONE]):
            best = -np.inf
            for value in span(0, size):
                message = _from_factor(core, work, messages, edge, value, _NO_VARIABLES)
                best = max(best, message + messages[core.message[edge] + value])
            first, last = others_of(core, edge)
            bound += best / (last - first + ONE)  # each of the factor's edges finds the same maximum
    return bound


@inline
def others_of(core: Core, edge: Any) -> tuple[Any, Any]:
    """Return the first and last place of an edge in the arrays on its factor's other variables."""
    if len(core.uniform_others):
        return edge, edge + ONE
    return np.uint64(core.other_start[edge]), np.uint64(core.other_start[edge + ONE])
