"""Counting every agent's neighbors on each action, where most of a round's time goes.

Adding and subtracting the links' weights is exact, so the counts do not depend on which way they are taken.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.state import Setup, World
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import hot_span, lane_of, span
from netgames_env.networks.network import Network, check_size
from netgames_env.networks.own_networks import joined
from netgames_env.networks.topology import Topology, topology_of

BLOCK = 512  # agents that are paid at a time, so that their counts stay in the fastest cache
_WIDE = 4  # replicas, from which it pays to vectorise across them
_SHORTEST_RUN = 16  # agents


class Runs(NamedTuple):
    """Consecutive agents with consecutive neighbors, as on rings and lattices. Counting along a run vectorises."""

    start: np.ndarray  # (blocks + 1,)
    agent: np.ndarray  # (runs,) the first,
    neighbor: np.ndarray  # (runs,) and its neighbor
    side: np.ndarray  # (runs,)
    length: np.ndarray  # (runs,)


class Ends(NamedTuple):
    """Both ends of every link, by blocks of agents. A mechanism that counts keeps them as `constants.ends`.

    Within a block all first neighbors come before all second ones, since adding to one agent twice in a row is slow.
    """

    start: np.ndarray  # (blocks + 1,)
    agent: np.ndarray  # (2 × links,)
    neighbor: np.ndarray  # (2 × links,)
    side: np.ndarray  # (2 × links,)
    weight: np.ndarray  # (2 × links,)
    runs: Any = None  # the same ends again, as `Runs`,
    singles: Any = None  # and as the `Ends` that are in no run
    are_lanes: bool = False  # `agent` and `neighbor` are lanes, since each replica has a network of its own


def ends_of(network: Network) -> Ends:
    check_size(network.n_agents, network.n_links)
    return _ends_by_block(network, BLOCK)


def ends_in_lanes(networks: Sequence[Network]) -> Ends:
    """Return the ends of all these replicas' networks, with the blocks that a shared network would have."""
    return _ends_by_block(joined(networks), BLOCK * len(networks))._replace(are_lanes=True)


def _ends_by_block(network: Network, block: int) -> Ends:
    topology = topology_of(network, listed=True)
    agent = topology.agent
    place_in_list = np.arange(len(agent)) - topology.start[agent]
    block_of_end = (agent // block).astype(np.int64)
    order = np.argsort(block_of_end << 32 | place_in_list, kind="stable")  # by block, and then by place
    weight = _rounded(topology.weight, network, agent)
    start = np.append(topology.start[:-1:block], topology.start[-1])
    ends = Ends(start, agent[order], topology.neighbor[order], topology.side[order], weight[order])
    return _with_runs(ends, is_weighted=network.weights is not None)


def _with_runs(ends: Ends, is_weighted: bool) -> Ends:
    """Fill in `runs` and `singles`."""
    first, length = _find_runs(ends, is_weighted)
    runs = Runs(np.searchsorted(first, ends.start), ends.agent[first], ends.neighbor[first], ends.side[first], length)
    singles = _outside_runs(ends, first, length) if len(first) else ends
    return ends._replace(runs=runs, singles=singles)


def _find_runs(ends: Ends, is_weighted: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the first end and the length of each run that is long enough. Weighted links make no runs."""
    follows = np.zeros(len(ends.agent) + 1, bool)  # whether an end goes on with the run of the one before it
    if not is_weighted:
        follows[1:-1] = (np.diff(ends.agent) == 1) & (np.diff(ends.neighbor) == 1) & (np.diff(ends.side) == 0)
        follows[ends.start] = False
    first, last = np.flatnonzero(np.diff(follows)).reshape(-1, 2).T
    length = last + 1 - first
    is_long = length >= _SHORTEST_RUN
    return first[is_long], length[is_long]


def _outside_runs(ends: Ends, first: np.ndarray, length: np.ndarray) -> Ends:
    """Return the ends that are in none of these runs."""
    run_borders = np.column_stack([first, first + length]).ravel()
    borders = np.concatenate([[0], run_borders, [len(ends.agent)]])
    is_gap = np.arange(len(borders) - 1) % 2 == 0  # between the borders, gaps and runs alternate
    single = np.flatnonzero(np.repeat(is_gap, np.diff(borders)))
    start = np.searchsorted(single, ends.start)
    return Ends(start, ends.agent[single], ends.neighbor[single], ends.side[single], ends.weight[single])


def topology_for_events(network: Network, *, by_number: bool = True) -> Topology:
    """Return each agent's neighbors, with the weight that it has in their counts.

    Events read the lists at random, so narrow types, which take less of the cache, are faster.
    """
    topology = topology_of(network, by_number=by_number, listed=True)
    return topology._replace(
        start=topology.start.astype(np.int32),
        neighbor=topology.neighbor.astype(np.uint16 if network.n_agents <= 2**16 else np.uint32),
        weight=_rounded(topology.weight, network, topology.neighbor),
    )


def _rounded(weights: np.ndarray, network: Network, counted_by: np.ndarray) -> np.ndarray:
    """Round each agent's weights to multiples of the last bit of twice their total. Their sums are then exact."""
    if network.weights is None:
        return weights
    unit = np.spacing(2 * network.strengths)[counted_by]
    return np.rint(weights / unit) * unit


def strengths_of(ends: Ends, n_agents: int, sides: int, replicas: int) -> np.ndarray:
    """Return (sides, lanes), the weight of each agent's links. A mechanism keeps it as `state.strengths`."""
    places = ends.side.astype(np.int64) % sides * n_agents + ends.agent
    strengths = np.bincount(places, ends.weight, sides * n_agents).reshape(sides, -1)
    if ends.weight.dtype.kind != "f":
        strengths = strengths.astype(np.int32)
    return np.repeat(strengths, replicas, axis=1)


@inline
def count_opponents(setup: Setup, world: World, block: int) -> tuple[int, int]:
    """Fill `state.opponents` for one block of agents, and return the block's range of lanes."""
    n_actions = len(setup.actions)
    replicas = len(world.keys)
    sides, counts = world.mechanism.opponents
    first = block * BLOCK * replicas
    last = min((block + 1) * BLOCK, setup.n_agents) * replicas
    for side in range(len(sides)):
        for action in range(1, n_actions):
            for lane in span(first, last):
                counts[side * n_actions + action, lane] = 0
    sharing = 1 if setup.mechanism.ends.are_lanes else replicas  # the replicas that have each end
    _count_runs(setup, world, block, sharing)
    if n_actions == 2 and sharing == 1:
        _count_by_action(setup, world, block, 1)  # as a constant, the loop over replicas compiles away
    elif n_actions == 2 or sharing >= max(_WIDE, n_actions):
        _count_by_action(setup, world, block, sharing)
    else:
        _count_by_replica(setup, world, block, sharing)
    for side in range(len(sides)):  # the rest are on action 0
        for lane in span(first, last):
            rest = world.mechanism.strengths[side, lane]
            for action in range(1, n_actions):
                rest -= counts[side * n_actions + action, lane]
            counts[side * n_actions, lane] = rest
    return first, last


@inline
def _count_runs(setup: Setup, world: World, block: int, replicas: int) -> None:
    """Count along a block's runs, on every action but the first."""
    runs = setup.mechanism.ends.runs
    counts = world.mechanism.opponents.counts
    for action in span(1, len(setup.actions)):
        for run in span(runs.start[block], runs.start[block + 1]):
            own = lane_of(runs.agent[run], 0, replicas)
            other = lane_of(runs.neighbor[run], 0, replicas)
            plane = _plane(setup, world, runs.side[run], action)
            for place in span(0, runs.length[run] * replicas):
                counts[plane, own + place] += np.uint8(world.actions[other + place] == np.uint8(action))


@inline
def _count_by_action(setup: Setup, world: World, block: int, replicas: int) -> None:
    """Count a block's other ends, in a pass for each action but the first. It vectorises across replicas."""
    ends = setup.mechanism.ends.singles
    counts = world.mechanism.opponents.counts
    for action in span(1, len(setup.actions)):
        for end in span(ends.start[block], ends.start[block + 1]):
            own = lane_of(ends.agent[end], 0, replicas)
            other = lane_of(ends.neighbor[end], 0, replicas)
            plane = _plane(setup, world, ends.side[end], action)
            weight = ends.weight[end] if len(setup.weighted) else 1
            for replica in span(0, replicas):
                played = world.actions[other + replica]
                takes_it = played if len(setup.actions) == 2 else np.uint8(played == np.uint8(action))
                counts[plane, own + replica] += weight * takes_it


@inline
def _count_by_replica(setup: Setup, world: World, block: int, replicas: int) -> None:
    """Count the same ends in a pass for each replica, which is faster with few replicas and many actions."""
    ends = setup.mechanism.ends.singles
    counts = world.mechanism.opponents.counts
    for replica in span(0, replicas):
        for end in hot_span(ends.start[block], ends.start[block + 1]):
            plane = _plane(setup, world, ends.side[end], world.actions[lane_of(ends.neighbor[end], replica, replicas)])
            counts[plane, lane_of(ends.agent[end], replica, replicas)] += ends.weight[end]


@inline
def _plane(setup: Setup, world: World, side: Any, action: Any) -> Any:
    """Return the row of `Opponents.counts` for this side and action."""
    by_side = len(world.mechanism.opponents.sides) > 1
    return np.uint64(side * len(setup.actions) if by_side else 0) + action


@inline
def changes_any(world: World, agent: Any, first: Any, width: int, chosen: np.ndarray) -> bool:
    """Whether `chosen` (R,) differs from the agent's action in any of `width` replicas, from the `first` on."""
    changes = np.uint8(0)
    for replica in span(first, first + np.uint64(width)):
        change = np.uint8(chosen[replica] ^ world.actions[lane_of(agent, replica, len(world.keys))])
        changes = np.uint8(max(changes, change))
    return changes != 0


@inline
def switch_action(
    setup: Setup, world: World, topology: Topology, agent: Any, first: Any, width: int, chosen: np.ndarray
) -> None:
    """Give an agent its `chosen` actions (R,) in `width` replicas from the `first` on. Update its neighbors' counts."""
    counts = world.mechanism.opponents.counts
    replicas = len(world.keys)
    n_actions = len(setup.actions)
    own = lane_of(agent, 0, replicas)
    if not changes_any(world, agent, first, width, chosen):
        return
    old = world.actions[own + first]  # in the first of those replicas
    new = chosen[first]
    for end in span(topology.start[agent], topology.start[agent + np.uint64(1)]):
        other = lane_of(topology.neighbor[end], 0, replicas)
        weight = topology.weight[end] if len(setup.weighted) else 1
        is_column = len(world.mechanism.opponents.sides) > 1 and topology.side[end] == 0
        planes = np.uint64(n_actions if is_column else 0)
        if width == 1:
            counts[planes + old, other + first] -= weight
            counts[planes + new, other + first] += weight
            continue
        for action in span(0, n_actions):
            for replica in span(first, first + np.uint64(width)):
                takes_it = chosen[replica] == np.uint8(action)
                took_it = world.actions[own + replica] == np.uint8(action)
                counts[planes + action, other + replica] += weight * (np.int64(takes_it) - np.int64(took_it))
    for replica in span(first, first + np.uint64(width)):
        world.actions[own + replica] = chosen[replica]
