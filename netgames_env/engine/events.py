"""Random sequential updating: one agent at a time revises its action, and a sweep is as many events as agents.

Each agent's counts of its opponents are kept current, and a payoff is worked out from them only when it is asked for.
Replicas with the same key have the same events, so an event takes `width` of them together, from the `first` on.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.state import PAYOFF, PAYOFFS, REWARDS_PAID, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.engine.totals import add_rows, count_actions
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.fetching import prefetch
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.kernels.randomness import below, draw, logistic
from netgames_env.networks.topology import Topology, degree_in, neighbor_in

QUEUED = 256  # events that are drawn at a time, so that none waits for its own draw
MOST_TALLIED_ACTIONS = 4  # up to here, a mechanism's own `tally` is faster, and the queue has room for its sums
_FETCHED = 8  # neighbors whose counts are fetched ahead, at most
_SUMMED = 600  # lanes at a time. Rows of 4 kB would push each other out of the cache.


class EventKernels(NamedTuple):
    """What a mechanism needs for events. `play` must leave all that these read."""

    payoff: Callable[..., float]  # (setup, world, topology, lane, replica), from everyone's current actions
    switch: Callable[..., None]  # (setup, world, topology, agent, first, width, chosen) sets the agent's actions
    part_of_total: Any  # like `payoff`, and with the same sum over the agents. None to play a round after each sweep.
    tally: Any = None  # stands in for `tally_now`, where the mechanism knows a faster way
    vectorises: bool = False  # whether a loop of `payoff` over replicas does


class Queue(NamedTuple):
    """One thread's working space."""

    agents: np.ndarray  # (QUEUED,)
    neighbors: np.ndarray  # (QUEUED,) a random one of each, or the agent itself if it has none
    logistics: np.ndarray  # (QUEUED,) logistic variates
    chosen: np.ndarray  # (R,) the agent's new actions
    sums: np.ndarray  # (rows, a multiple of R) for a mechanism's own `tally`


def empty_queue(replicas: int, n_agents: int, n_actions: int) -> Queue:
    agents, neighbors = np.zeros((2, QUEUED), np.uint32)
    agents_at_a_time = min(n_agents, math.ceil(_SUMMED / max(replicas, 1)))
    rows_per_action = 1 + 2 * min(n_actions, MOST_TALLIED_ACTIONS)  # its agents, and their opponents by side and action
    sums = np.zeros((n_actions * rows_per_action, replicas * agents_at_a_time), np.int32)
    return Queue(agents, neighbors, np.zeros(QUEUED), np.zeros(replicas, np.uint8), sums)


@inline
def key_of_sweep(world: World, replica: Any, clock: int, learners_key: Any) -> Any:
    """Mix the environment's key with the learner's, so that runs which differ in either seed have other events."""
    return draw(draw(world.keys[replica], 2 * clock + 1), learners_key)


@inline
def draw_events(topology: Topology, queue: Queue, key: Any, first: int, count: int, in_full: bool) -> None:
    """Queue `count` events of the sweep with this key, from its `first` on.

    Each gets its agent. With `in_full`, it also gets its neighbor and its logistic variate.
    """
    for place in span(0, count):
        bits = draw(key, np.uint64(first) + place)
        queue.agents[place] = below(bits, topology.n_agents)
        queue.neighbors[place] = np.uint32(bits)  # the half that `below` has not used
    if in_full:
        for place in span(0, count):
            queue.logistics[place] = np.uint32(draw(~key, np.uint64(first) + place))
        for place in span(0, count):  # as one loop, each step would wait for the one before
            queue.logistics[place] = logistic(np.uint64(np.uint32(queue.logistics[place])))
        for place in span(0, count):
            bits = np.uint64(queue.neighbors[place]) << np.uint64(32)
            queue.neighbors[place] = any_neighbor(topology, np.uint64(queue.agents[place]), bits)


@inline
def fetch_around(world: World, topology: Topology, agent: Any, neighbor: Any) -> None:
    """Begin to fetch what an event of all the replicas will read, while the event before it is taken."""
    counts = world.mechanism.opponents.counts
    replicas = len(world.keys)
    prefetch(world.actions, lane_of(agent, 0, replicas), replicas)
    prefetch(world.actions, lane_of(neighbor, 0, replicas), replicas)
    first = topology.start[agent]
    for plane in range(len(counts)):
        prefetch(counts[plane], lane_of(agent, 0, replicas), replicas)
        for end in span(first, min(first + _FETCHED, topology.start[agent + np.uint64(1)])):
            prefetch(counts[plane], lane_of(topology.neighbor[end], 0, replicas), replicas)


@inline
def any_neighbor(topology: Topology, agent: Any, bits: Any) -> Any:
    """Return a random neighbor, or the agent itself if it has none."""
    degree = degree_in(topology, agent)
    return neighbor_in(topology, agent, below(bits, degree)) if degree else agent


payoff: Any = None  # the templates' callees, which `bind` supplies
part_of_total: Any = None
reward: Any = None
advance: Any = None


def summed_reward(now: tuple[Setup, World, Topology, Any], lane: Any) -> float:
    """Return a lane's reward under `reward="sum"`. The last part of `now` is the lane's replica."""
    setup, world, topology, replica = now
    return payoff(setup, world, topology, np.uint64(lane), replica)


def mean_reward(now: tuple[Setup, World, Topology, Any], lane: Any) -> float:
    """Like `summed_reward`, under `reward="mean"`."""
    setup, world, topology, replica = now
    games = world.games[np.uint64(lane)]
    return payoff(setup, world, topology, np.uint64(lane), replica) / (games if games > 0 else 1.0)


def pay_everyone(setup: Setup, world: World, topology: Topology, clock: int, portion: Portion) -> None:
    """Write the payoffs and the rewards that the current actions give, as a round would.

    Adding 0.0 turns −0.0 into 0.0.
    """
    replicas = len(world.keys)
    for agent in span(0, setup.n_agents):
        for replica in span(0, replicas):
            lane = lane_of(agent, replica, replicas)
            world.paid[PAYOFFS, lane] = payoff(setup, world, topology, lane, replica) + 0.0
            world.paid[REWARDS_PAID, lane] = reward((setup, world, topology, replica), lane) + 0.0


def tally_now(setup: Setup, world: World, topology: Topology, clock: int, portion: Portion, sums: Any) -> None:
    """Total what the current actions pay, in the order in which `tally` does, and count the agents on each."""
    partial = world.partial_sums
    lanes = len(world.actions)
    replicas = len(world.keys)
    partial[:] = 0
    if replicas == 1:
        for first in range(0, lanes, len(partial)):
            for place in span(0, min(len(partial), lanes - first)):
                partial[place] += part_of_total(setup, world, topology, np.uint64(first) + place, np.uint64(0))
    else:
        for first in range(0, lanes, replicas):
            row = np.uint64(first % len(partial))
            for replica in span(0, replicas):
                partial[row + replica] += part_of_total(setup, world, topology, np.uint64(first) + replica, replica)
    add_rows(partial, world.totals[PAYOFF], None, True)
    count_actions(setup, world)


def play_round(setup: Setup, world: World, topology: Topology, clock: int, portion: Portion, sums: Any = None) -> None:
    """Replace `pay_everyone` and `tally_now` where payoffs are drawn, so that a sweep's figures come from one draw."""
    advance(setup, world, clock, portion, False, True)
