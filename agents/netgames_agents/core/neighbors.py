"""From a lane to its agent and its neighbors. Lanes are numbered anew for each thread, so only these can tell."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.turn import Turn, note_chance, rule_bits
from netgames_agents.maxsum import ragged
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SHARED, laid_out, lane_of
from netgames_env.kernels.randomness import below
from netgames_env.networks.network import Network


@laid_out(SHARED)
class Neighbors(NamedTuple):
    n_agents: int
    complete: bool  # then there are no lists
    start: np.ndarray  # (agents + 1,)
    agent: np.ndarray  # (2 × links,)


def neighbors_in(network: Network) -> Neighbors:
    tails, heads = np.zeros((2, 0), np.int64) if network.complete else network.edge_index
    lists = ragged.sort_each(ragged.from_owners(tails, heads, network.n_agents))
    return Neighbors(network.n_agents, network.complete, lists.start, lists.items.astype(np.uint32))


@inline
def place_of(turn: Turn, lane: Any) -> tuple[Any, Any]:
    """Return a lane's agent and replica. Dividing in 32 bits is several times faster."""
    agent = np.uint64(np.uint32(lane) // np.uint32(turn.replicas))
    return agent, np.uint64(lane) - lane_of(agent, 0, turn.replicas)


@inline
def agent_of(turn: Turn, lane: Any) -> Any:
    """Return the number of the agent in this lane: i for `agent_i`."""
    return np.int64(place_of(turn, lane)[0])


@inline
def degree_of(turn: Turn, lane: Any) -> int:
    """Return the agent's number of neighbors."""
    neighbors, agent = turn.neighbors, place_of(turn, lane)[0]
    if neighbors.complete:
        return neighbors.n_agents - 1
    return neighbors.start[agent + np.uint64(1)] - neighbors.start[agent]


@inline
def neighbors_of(turn: Turn, lane: Any) -> Iterator[Any]:
    """Yield the lanes of the agent's neighbors in its replica, in the order of their numbers."""
    agent, replica = place_of(turn, lane)
    return _lanes_around(turn.neighbors, agent, replica, turn.replicas, degree_of(turn, lane))


@inline
def _lanes_around(neighbors: Neighbors, agent: Any, replica: Any, replicas: int, degree: int) -> Iterator[Any]:
    """A generator keeps a copy of its arguments, so this one is not given the whole turn."""
    for place in range(degree):
        yield lane_of(_neighbor_at(neighbors, agent, place), replica, replicas)


@inline
def random_neighbor(turn: Turn, lane: Any, number: int = 0) -> Any:
    """Return a random neighbor's lane, or the agent's own if it has none. Each `number` gives an independent one."""
    note_chance(turn, lane, degree_of(turn, lane) > 1)
    return neighbor_drawn(turn, lane, rule_bits(turn, lane, number))


@inline
def neighbor_drawn(turn: Turn, lane: Any, bits: Any) -> Any:
    agent, replica = place_of(turn, lane)
    degree = degree_of(turn, lane)
    other = _neighbor_at(turn.neighbors, agent, below(bits, degree)) if degree else agent
    return lane_of(other, replica, turn.replicas)


@inline
def _neighbor_at(neighbors: Neighbors, agent: Any, place: Any) -> Any:
    if neighbors.complete:
        return np.uint64(place + (np.uint64(place) >= agent))
    return np.uint64(neighbors.agent[np.uint64(neighbors.start[agent] + place)])
