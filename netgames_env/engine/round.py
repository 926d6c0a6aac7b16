"""One round from start to end, and what the agents are told about it.

`clock` counts the rounds and resets since the last seed. It keys the random draws, and its parity tells which of
the two sets of observations is current.
"""

from typing import Any

import numpy as np

from netgames_env.engine.crew import Hand, meet
from netgames_env.engine.pairing import pair_nobody as pair
from netgames_env.engine.pairing import players
from netgames_env.engine.payment import play_neighbors as play
from netgames_env.engine.state import MEAN, PAYOFF, TEAM, Rules, World
from netgames_env.engine.totals import tally
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span


def begin(rules: Rules, world: World, clock: int) -> None:
    """Start an episode at `clock`. A template: `pair` is bound to the interaction's kernel."""
    observations = world.observations[clock & 1]
    for plane in range(2 * len(rules.actions) * rules.memory):
        observations[plane, :] = 0
    pair(rules, world, clock)
    show_roles(rules, world, clock)


def advance(rules: Rules, world: World, clock: int, hand: Hand, observing: bool, tallying: bool) -> None:
    """Play the round at `clock` with `world.actions`. A template: `play` and `pair` are bound likewise."""
    play(rules, world, clock, hand.first_block, hand.last_block)
    meet(hand)
    if hand.rank == 0:
        if tallying or rules.reward == TEAM:
            tally(rules, world)
        pair(rules, world, clock + 1)
        show_roles(rules, world, clock + 1)
    if rules.reward == TEAM:
        meet(hand)
    reward(rules, world, hand.first_lane, hand.last_lane)
    if observing:
        observe(rules, world, clock, hand.first_lane, hand.last_lane)


@inline
def reward(rules: Rules, world: World, first: int, last: int) -> None:
    """Turn a range of lanes' payoffs into rewards. The range holds whole agents."""
    replicas = len(world.keys)
    if rules.reward == MEAN:
        for lane in span(first, last):
            world.rewards[lane] = world.payoffs[lane] / world.games[lane] if world.games[lane] > 0 else 0.0
    elif rules.reward == TEAM:
        for replica in span(0, replicas):
            share = world.totals[PAYOFF, replica] / rules.n_agents
            for agent in span(first // replicas, last // replicas):
                world.rewards[lane_of(agent, replica, replicas)] = share


@inline
def observe(rules: Rules, world: World, clock: int, first: int, last: int) -> None:
    """Write a range of lanes' observations after the round at `clock`: that round, then the older ones."""
    n_actions = len(rules.actions)
    before, after = world.observations[clock & 1], world.observations[(clock + 1) & 1]
    for action in range(n_actions):
        for lane in span(first, last):
            after[action, lane] = world.actions[lane] == action
        for lane in span(first, last):
            everyone = _opponents_on(rules, world, 0, lane)
            for other in range(1, n_actions):
                everyone += _opponents_on(rules, world, other, lane)
            after[n_actions + action, lane] = _share(rules, _opponents_on(rules, world, action, lane), everyone)
    for plane in range(2 * n_actions, 2 * n_actions * rules.memory):
        for lane in span(first, last):
            after[plane, lane] = before[plane - 2 * n_actions, lane]


@inline
def _share(rules: Rules, part: Any, whole: Any) -> Any:
    if len(rules.weighted):
        return np.float32(part / max(whole, 1e-300))
    return np.float32(np.int32(part)) / np.float32(max(np.int32(whole), np.int32(1)))  # as exact, and twice as fast


@inline
def _opponents_on(rules: Rules, world: World, action: int, lane: Any) -> Any:
    weight = world.opponents[action, lane]
    return weight + world.opponents[len(rules.actions) + action, lane] if len(rules.sides) > 1 else weight


@inline
def show_roles(rules: Rules, world: World, clock: int) -> None:
    """Write the two flags that end an observation under matching: plays, and is the column player."""
    if len(rules.roles) == 1:
        return
    plays, is_column = world.observations[clock & 1, -2], world.observations[clock & 1, -1]
    for lane in span(0, len(plays)):
        plays[lane] = is_column[lane] = 0
    for replica in span(0, len(world.keys)):
        for game in span(0, world.drawn[replica]):
            row, column = players(world, replica, game)
            plays[row] = plays[column] = is_column[column] = 1
