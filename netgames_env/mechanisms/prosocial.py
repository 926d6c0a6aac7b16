"""Prosocial rewards, under any mechanism: (1 − w) × an agent's own reward + w × the mean of its neighbors'."""

from typing import NamedTuple

import numpy as np

from netgames_env.engine.state import PAYOFFS, REWARDS_PAID, SUM, Setup, World
from netgames_env.engine.threads import Portion, barrier
from netgames_env.engine.totals import add_up
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import hot_span, lane_of, span
from netgames_env.mechanisms.counting import BLOCK, Ends, ends_of
from netgames_env.networks.network import Network


class Blend(NamedTuple):
    """An agent's reward is `of_own` × its own + `of_neighbors` × the weighted sum of its neighbors'."""

    ends: Ends | None  # None on a complete network. If they have weights, each agent's add up to 1.
    of_own: np.ndarray  # (agents,)
    of_neighbors: np.ndarray  # (agents,)


class Unblended(NamedTuple):
    """The rewards as they would be without the blend."""

    own: np.ndarray  # (lanes,) unless they are the payoffs
    total: np.ndarray  # (R,) on a complete network


def blend_for(network: Network, prosocial: float) -> Blend:
    """An agent without neighbors keeps its own reward."""
    of_neighbors = prosocial * (network.degrees > 0)
    of_own = 1 - of_neighbors
    if network.weights is None:
        ends = None if network.complete else ends_of(network)
        return Blend(ends, of_own, of_neighbors / np.maximum(network.degrees, 1))
    ends = ends_of(network)
    shares = ends._replace(weight=ends.weight / network.strengths[ends.agent])
    singles = shares._replace(runs=None, singles=None)  # with weights, the ends are added one at a time
    return Blend(shares._replace(singles=singles), of_own, of_neighbors)


def blended(blend: Blend, values: np.ndarray) -> np.ndarray:
    """Return (agents,) the same blend of any values by agent."""
    ends = blend.ends
    if ends is None:
        around = values.sum() - values
    else:
        around = np.bincount(ends.agent, ends.weight * values[ends.neighbor], len(values))
    return blend.of_own * values + blend.of_neighbors * around


@inline
def blend_rewards(blend: Blend | None, setup: Setup, world: World, portion: Portion) -> None:
    """Blend the rewards of the blocks that begin in a portion. All the threads of a replica must call it."""
    if blend is None:
        return
    rewards = world.paid[REWARDS_PAID]
    replicas = len(world.keys)
    own = world.paid[PAYOFFS] if setup.reward == SUM else world.unblended.own
    if setup.reward != SUM:
        for lane in span(portion.first_lane, portion.last_lane):
            own[lane] = rewards[lane]
        barrier(portion)
    _total_for_all(blend.ends, world, own, portion)
    lanes_in_block = BLOCK * replicas
    first_block = (portion.first_lane + lanes_in_block - 1) // lanes_in_block  # rounded up
    last_block = (portion.last_lane + lanes_in_block - 1) // lanes_in_block
    for block in range(first_block, last_block):
        first, last = block * BLOCK, min((block + 1) * BLOCK, setup.n_agents)
        if replicas == 1:  # as a constant, the loops over replicas compile away
            _blend_block(blend, setup, world, own, block, first, last, 1)
        else:
            _blend_block(blend, setup, world, own, block, first, last, replicas)


@inline
def _total_for_all(ends: Ends | None, world: World, own: np.ndarray, portion: Portion) -> None:
    """On a complete network, total each replica's `own` rewards (lanes,)."""
    if ends is None:
        if portion.rank == 0:
            add_up(own, world.partial_sums, world.unblended.total)
        barrier(portion)


@inline
def _blend_block(
    blend: Blend, setup: Setup, world: World, own: np.ndarray, block: int, first: int, last: int, replicas: int
) -> None:
    rewards = world.paid[REWARDS_PAID]
    _sum_neighbors(blend.ends, setup, world, own, block, first, last, replicas)
    for agent in span(first, last):
        of_own = blend.of_own[agent]
        of_neighbors = blend.of_neighbors[agent]
        for replica in span(0, replicas):
            lane = lane_of(agent, replica, replicas)
            rewards[lane] = of_own * own[lane] + of_neighbors * rewards[lane]


@inline
def _sum_neighbors(
    ends: Ends | None, setup: Setup, world: World, own: np.ndarray, block: int, first: int, last: int, replicas: int
) -> None:
    """Write the sums for the agents from `first` to `last` where their rewards will be."""
    sums = world.paid[REWARDS_PAID]
    if ends is None:
        for agent in span(first, last):
            for replica in span(0, replicas):
                lane = lane_of(agent, replica, replicas)
                sums[lane] = world.unblended.total[replica] - own[lane]
    else:
        for lane in span(first * replicas, last * replicas):
            sums[lane] = 0.0
    _add_along_links(ends, setup, own, sums, block, replicas)


@inline
def _add_along_links(
    ends: Ends | None, setup: Setup, own: np.ndarray, sums: np.ndarray, block: int, replicas: int
) -> None:
    """Add to `sums` (lanes,) the neighbors' `own` rewards (lanes,), for the agents of one block."""
    if ends is None:
        return
    runs = ends.runs
    singles = ends.singles
    for run in span(runs.start[block], runs.start[block + 1]):
        here = lane_of(runs.agent[run], 0, replicas)
        there = lane_of(runs.neighbor[run], 0, replicas)
        for place in span(0, runs.length[run] * replicas):
            sums[here + place] += own[there + place]
    for end in hot_span(singles.start[block], singles.start[block + 1]):
        here = lane_of(singles.agent[end], 0, replicas)
        there = lane_of(singles.neighbor[end], 0, replicas)
        weight = singles.weight[end] if len(setup.weighted) else 1.0
        for replica in span(0, replicas):
            sums[here + replica] += weight * own[there + replica]
