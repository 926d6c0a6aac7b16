"""Drawing the peers that a social learner observes."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.neighbors import place_of
from netgames_agents.core.turn import SAMPLING, Turn, chance, plays, role_of
from netgames_agents.core.view import View
from netgames_env import checks
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SCRATCH, laid_out, lane_of, span
from netgames_env.kernels.randomness import below, draw
from netgames_env.runner import topology_in


@laid_out(SCRATCH)
class Sample(NamedTuple):
    lanes: np.ndarray  # (observed + 1,) the agent's own, then those that it observes
    candidates: np.ndarray  # (highest degree,) the lanes of its neighbors in the same role


class Peers(NamedTuple):
    """Whom an agent can observe: its neighbors that played the same role in this round."""

    sample: Sample
    by_role: np.ndarray  # (roles, lanes) on a complete network, the lanes in each role, listed for each replica
    in_role: np.ndarray  # (roles, replicas) how many there are


def peers_in(view: View, observed: int) -> Peers:
    """Return the arrays with which each agent draws up to `observed` peers."""
    assert view.description is not None
    network = view.description.network
    observed = min(checks.integer("observed", observed, 0), view.n_agents - 1)
    candidates = 0 if network.complete else max(part.degrees.max() for part in network.parts)
    sample = Sample(np.zeros(observed + 1, np.uint32), np.zeros(candidates, np.uint32))
    by_role = np.zeros((view.roles, view.lanes if network.complete else 0), np.uint32)
    return Peers(sample, by_role, np.zeros((view.roles, view.replicas), np.int64))


@inline
def list_peers(state: Any, turn: Turn, first_lane: Any) -> None:
    """On a complete network, list the lanes in each role. It is the `prepare` rule of a state with a field `peers`."""
    peers = state.peers
    if not turn.neighbors.lists.complete:
        return
    for replica in span(0, turn.replicas):
        for role in range(len(turn.role_set)):
            peers.in_role[role, replica] = 0
        for agent in span(0, turn.neighbors.lists.n_agents):
            lane = lane_of(agent, replica, turn.replicas)
            own = role_of(turn, lane)
            peers.by_role[own, lane_of(peers.in_role[own, replica], replica, turn.replicas)] = lane
            peers.in_role[own, replica] += plays(turn, lane)


@inline
def observe_peers(peers: Peers, turn: Turn, lane: Any) -> int:
    """Fill `peers.sample.lanes` with the agent and some peers, drawn without replacement, and return how many."""
    agent, replica = place_of(turn, lane)
    role = role_of(turn, lane)
    neighbors = topology_in(turn.neighbors, replica)
    # There are `size` candidates in `pool`, at every `stride`-th place from `first` on.
    if neighbors.complete:
        pool = peers.by_role[role]
        first = replica
        stride = turn.replicas
        size = peers.in_role[role, replica]
    else:
        pool = peers.sample.candidates
        first = np.uint64(0)
        stride = 1
        size = 0
        for place in span(neighbors.start[agent], neighbors.start[agent + np.uint64(1)]):
            other = lane_of(neighbors.neighbor[place], replica, turn.replicas)
            pool[size] = other
            size += plays(turn, other) & (role_of(turn, other) == role)
    key = chance(turn, lane, SAMPLING, turn.updates)
    sample = peers.sample.lanes
    sample[0] = lane
    count = 1
    drawn = 0
    while count < len(sample) and drawn < size:  # a Fisher-Yates shuffle that stops early
        here = lane_of(drawn, first, stride)
        there = lane_of(drawn + below(draw(key, drawn), size - drawn), first, stride)
        pool[here], pool[there] = pool[there], pool[here]
        sample[count] = pool[here]
        count += pool[here] != lane  # on a complete network, the agent is in the pool itself
        drawn += 1
    return count
