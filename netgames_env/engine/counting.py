"""Counting every agent's neighbors on each action, where most of a round's time goes.

Which loop is fastest depends on the replicas and the actions. All give the same counts to the bit, because the seats'
weights are such that adding and subtracting them is exact.
"""

from typing import Any

import numpy as np

from netgames_env.engine.compiler import inline
from netgames_env.engine.lanes import lane_of, span
from netgames_env.engine.state import BLOCK, Rules, World

_WIDE = 4  # replicas, from which it pays to vectorise across them


@inline
def count_opponents(rules: Rules, world: World, block: int) -> tuple[int, int]:
    """Fill `world.opponents` for one block of agents, and return the block's range of lanes."""
    seats, opponents, actions = rules.seats, world.opponents, world.actions
    n_actions, replicas = len(rules.actions), len(world.keys)
    first, last = block * BLOCK * replicas, min((block + 1) * BLOCK, rules.n_agents) * replicas
    if n_actions == 2 and not rules.weighted:  # the count on action 1 is the sum of the actions
        for side in range(len(rules.sides)):
            for lane in span(first, last):
                world.action_sums[side, lane] = 0
        if replicas == 1:
            _add_actions(rules, world, block, 1)  # as a constant, the loop over replicas compiles away
        else:
            _add_actions(rules, world, block, replicas)
        for side in range(len(rules.sides)):
            for lane in span(first, last):
                opponents[2 * side + 1, lane] = world.action_sums[side, lane]
        _rest_on_action_0(rules, world, first, last)
        return first, last
    for plane in range(len(rules.sides) * n_actions):
        for lane in span(first, last):
            opponents[plane, lane] = 0
    if replicas < _WIDE:
        for replica in span(0, replicas):
            for seat in span(seats.start[block], seats.start[block + 1]):
                action = actions[lane_of(seats.neighbor[seat], replica, replicas)]
                plane = _side(rules, seat) * np.uint64(n_actions) + action
                opponents[plane, lane_of(seats.agent[seat], replica, replicas)] += seats.weight[seat]
        return first, last
    for action in span(1, n_actions):
        for seat in span(seats.start[block], seats.start[block + 1]):
            own, other = lane_of(seats.agent[seat], 0, replicas), lane_of(seats.neighbor[seat], 0, replicas)
            plane, weight = _side(rules, seat) * np.uint64(n_actions) + action, seats.weight[seat]
            for replica in span(0, replicas):
                opponents[plane, own + replica] += weight if actions[other + replica] == np.uint8(action) else 0.0
    _rest_on_action_0(rules, world, first, last)
    return first, last


@inline
def _add_actions(rules: Rules, world: World, block: int, replicas: int) -> None:
    seats = rules.seats
    for seat in span(seats.start[block], seats.start[block + 1]):
        own, other = lane_of(seats.agent[seat], 0, replicas), lane_of(seats.neighbor[seat], 0, replicas)
        side = _side(rules, seat)
        for replica in span(0, replicas):
            world.action_sums[side, own + replica] += world.actions[other + replica]


@inline
def _rest_on_action_0(rules: Rules, world: World, first: int, last: int) -> None:
    n_actions = len(rules.actions)
    for side in range(len(rules.sides)):
        for lane in span(first, last):
            rest = world.strengths[side, lane]
            for action in range(1, n_actions):
                rest -= world.opponents[side * n_actions + action, lane]
            world.opponents[side * n_actions, lane] = rest


@inline
def _side(rules: Rules, seat: Any) -> Any:
    return np.uint64(rules.seats.side[seat] if len(rules.sides) > 1 else 0)
