"""Each agent's neighbors, as kernels read them."""

from typing import Any, NamedTuple

import numpy as np

from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SHARED, laid_out
from netgames_env.networks.network import Network


@laid_out(SHARED)
class Topology(NamedTuple):
    """Agent i's ends of links are those from `start[i]` to `start[i + 1]`."""

    n_agents: int
    complete: bool  # then everyone is a neighbor, and the lists are empty
    start: np.ndarray  # (agents + 1,)
    neighbor: np.ndarray  # (2 × links,)
    side: np.ndarray  # (2 × links,) 0 where the agent is the link's row player, else 1
    weight: np.ndarray  # (2 × links,)

    @property
    def agent(self) -> np.ndarray:
        """(2 × links,) the agent at each end."""
        return np.repeat(np.arange(self.n_agents, dtype=np.uint32), np.diff(self.start))


def topology_of(network: Network, *, by_number: bool = False, listed: bool = False) -> Topology:
    """Return the neighbors in their links' order, or `by_number`. `listed` lists a complete network's too."""
    complete = network.complete and not listed
    links = np.zeros((2, 0), np.uint32) if complete else network.links
    agent = links.ravel()
    neighbor = links[::-1].ravel()
    sort_key = (agent.astype(np.int64) << 32) | neighbor if by_number else agent
    order = np.argsort(sort_key, kind="stable")
    start = np.concatenate([[0], np.cumsum(np.bincount(agent, minlength=network.n_agents), dtype=np.int64)])
    side = (order >= links.shape[1]).astype(np.uint8)
    weight = np.ones(len(order), np.uint8) if network.weights is None else np.tile(network.weights, 2)[order]
    return Topology(network.n_agents, complete, start, neighbor[order], side, weight)


class Topologies(NamedTuple):
    """The topology of every replica."""

    lists: Topology  # the one that they share, or theirs end to end
    first: np.ndarray | None  # (R,) where each one's own begins in `lists.start`


def topologies_of(network: Network) -> Topologies:
    """Return each replica's neighbors by number."""
    own = [topology_of(part, by_number=True) for part in network.parts]
    if len(own) == 1:
        return Topologies(own[0], None)
    ends_before = np.cumsum([0] + [len(topology.neighbor) for topology in own[:-1]])
    lists = own[0]._replace(
        start=np.concatenate([topology.start + before for topology, before in zip(own, ends_before, strict=True)]),
        neighbor=np.concatenate([topology.neighbor for topology in own]),
        side=np.concatenate([topology.side for topology in own]),
        weight=np.concatenate([topology.weight for topology in own]),
    )
    return Topologies(lists, np.arange(len(own), dtype=np.uint64) * np.uint64(network.n_agents + 1))


@inline
def topology_in(topologies: Topologies, replica: Any) -> Topology:
    """Return one replica's topology."""
    return _topology_from(topologies.first, topologies.lists, replica)


@inline
def _topology_from(first: np.ndarray | None, lists: Topology, replica: Any) -> Topology:
    """Numba drops the branch that cannot be taken only where the None is an argument of its own."""
    if first is None:
        return lists
    start = lists.start[first[replica] :]
    return Topology(lists.n_agents, lists.complete, start, lists.neighbor, lists.side, lists.weight)


@inline
def degree_in(topology: Topology, agent: Any) -> int:
    if topology.complete:
        return topology.n_agents - 1
    return topology.start[np.uint64(agent) + np.uint64(1)] - topology.start[agent]


@inline
def neighbor_in(topology: Topology, agent: Any, place: Any) -> Any:
    """Return the agent's neighbor at this place in its list."""
    if topology.complete:
        return np.uint64(place + (np.uint64(place) >= np.uint64(agent)))
    return np.uint64(topology.neighbor[np.uint64(topology.start[agent] + place)])


@inline
def weight_in(topology: Topology, agent: Any, place: Any) -> float:
    """Return the weight of the link to that neighbor."""
    if topology.complete:
        return 1.0
    return np.float64(topology.weight[np.uint64(topology.start[agent] + place)])


@inline
def side_in(topology: Topology, agent: Any, place: Any) -> Any:
    """Return 0 if the agent is the row player of the link to that neighbor, else 1."""
    if topology.complete:
        return np.uint8(np.uint64(place) < np.uint64(agent))
    return topology.side[np.uint64(topology.start[agent] + place)]
