"""Counting every agent's neighbors on each action, where most of a round's time goes.

Adding and subtracting the seats' weights is exact, so the counts do not depend on which way they are taken.
"""

from typing import Any

import numpy as np

from netgames_env.engine.state import BLOCK, Rules, World
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span

_WIDE = 4  # replicas, from which it pays to vectorise across them


@inline
def count_opponents(rules: Rules, world: World, block: int) -> tuple[int, int]:
    """Fill `world.opponents` for one block of agents, and return the block's range of lanes."""
    n_actions, replicas, opponents = len(rules.actions), len(world.keys), world.opponents
    first, last = block * BLOCK * replicas, min((block + 1) * BLOCK, rules.n_agents) * replicas
    for side in range(len(rules.sides)):
        for action in range(1, n_actions):
            for lane in span(first, last):
                opponents[side * n_actions + action, lane] = 0
    if n_actions == 2 and replicas == 1:
        _count_by_action(rules, world, block, 1)  # as a constant, the loop over replicas compiles away
    elif n_actions == 2 or replicas >= max(_WIDE, n_actions):
        _count_by_action(rules, world, block, replicas)
    else:
        _count_by_replica(rules, world, block, replicas)
    for side in range(len(rules.sides)):  # the rest are on action 0
        for lane in span(first, last):
            rest = world.strengths[side, lane]
            for action in range(1, n_actions):
                rest -= opponents[side * n_actions + action, lane]
            opponents[side * n_actions, lane] = rest
    return first, last


@inline
def _count_by_action(rules: Rules, world: World, block: int, replicas: int) -> None:
    seats = rules.seats
    for action in span(1, len(rules.actions)):
        for seat in span(seats.start[block], seats.start[block + 1]):
            own, other = lane_of(seats.agent[seat], 0, replicas), lane_of(seats.neighbor[seat], 0, replicas)
            plane, weight = _plane(rules, seat, action), seats.weight[seat] if len(rules.weighted) else 1
            for replica in span(0, replicas):
                played = world.actions[other + replica]
                takes_it = played if len(rules.actions) == 2 else np.uint8(played == np.uint8(action))
                world.opponents[plane, own + replica] += weight * takes_it


@inline
def _count_by_replica(rules: Rules, world: World, block: int, replicas: int) -> None:
    seats = rules.seats
    for replica in span(0, replicas):
        for seat in span(seats.start[block], seats.start[block + 1]):
            plane = _plane(rules, seat, world.actions[lane_of(seats.neighbor[seat], replica, replicas)])
            world.opponents[plane, lane_of(seats.agent[seat], replica, replicas)] += seats.weight[seat]


@inline
def _plane(rules: Rules, seat: Any, action: Any) -> Any:
    return np.uint64(rules.seats.side[seat] * len(rules.actions) if len(rules.sides) > 1 else 0) + action
