"""From a lane to its agent and its neighbors. Lanes are numbered anew for each thread, so only these can tell."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from netgames_agents.core.turn import EventInLane, Turn, bits_of_call, note_chance
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of
from netgames_env.kernels.randomness import below, draw
from netgames_env.runner import Topology, degree_in, neighbor_in, topology_in, weight_in


@inline
def place_of(turn: Turn, lane: Any) -> tuple[Any, Any]:
    """Return a lane's agent and replica."""
    return _place(turn.event, turn.replicas, lane)


@inline
def _place(event: EventInLane | None, replicas: int, lane: Any) -> tuple[Any, Any]:
    if event is not None and (lane == event.lane or replicas == 1):
        return (event.agent if lane == event.lane else np.uint64(lane)), event.replica
    agent = np.uint64(np.uint32(lane) // np.uint32(replicas))  # in 32 bits, which is several times faster
    return agent, np.uint64(lane) - lane_of(agent, 0, replicas)


@inline
def agent_of(turn: Turn, lane: Any) -> Any:
    """Return the number of the agent in this lane: i for `agent_i`."""
    return np.int64(place_of(turn, lane)[0])


@inline
def degree_of(turn: Turn, lane: Any) -> int:
    """Return the agent's number of neighbors."""
    agent, replica = place_of(turn, lane)
    return degree_in(topology_in(turn.neighbors, replica), agent)


@inline
def neighbors_of(turn: Turn, lane: Any) -> Iterator[Any]:
    """Yield the lanes of the agent's neighbors in its replica, in the order of their numbers."""
    agent, replica = place_of(turn, lane)
    return _lanes_around(topology_in(turn.neighbors, replica), agent, replica, turn.replicas, degree_of(turn, lane))


@inline
def _lanes_around(neighbors: Topology, agent: Any, replica: Any, replicas: int, degree: int) -> Iterator[Any]:
    """A generator keeps a copy of its arguments, so this one is not given the whole turn."""
    for place in range(degree):
        yield lane_of(neighbor_in(neighbors, agent, place), replica, replicas)


@inline
def links_of(turn: Turn, lane: Any) -> Iterator[tuple[Any, float]]:
    """Like `neighbors_of`, but yield each lane with the weight of the link to it."""
    agent, replica = place_of(turn, lane)
    return _links_around(topology_in(turn.neighbors, replica), agent, replica, turn.replicas, degree_of(turn, lane))


@inline
def _links_around(neighbors: Topology, agent: Any, replica: Any, replicas: int, degree: int) -> Iterator[Any]:
    for place in range(degree):
        yield lane_of(neighbor_in(neighbors, agent, place), replica, replicas), weight_in(neighbors, agent, place)


@inline
def random_neighbor(turn: Turn, lane: Any, number: int = 0) -> Any:
    """Return a random neighbor's lane, or the agent's own if it has none. Each `number` gives an independent one."""
    return _random_neighbor(turn.event, turn, lane, number)


@inline
def _random_neighbor(event: EventInLane | None, turn: Turn, lane: Any, number: int) -> Any:
    if event is not None and turn.learning and lane == event.lane and number == 0:
        return event.neighbor
    agent, replica = place_of(turn, lane)
    degree = degree_of(turn, lane)
    bits = bits_of_call(turn, lane)
    note_chance(turn, lane, degree > 1)
    place = below(draw(bits, number) if number else bits, degree)
    neighbor = neighbor_in(topology_in(turn.neighbors, replica), agent, place) if degree else agent
    return lane_of(neighbor, replica, turn.replicas)
