"""One round from start to end, whatever the mechanism.

`clock` counts the rounds and resets since the last seed. It keys the random draws, and its parity tells which of
the two sets of observations is current.
"""

from typing import Any

import numpy as np

from netgames_env.engine.noise import add_noise
from netgames_env.engine.state import MEAN, PAYOFF, PAYOFFS, REWARDS_PAID, TEAM, Round, Setup, World
from netgames_env.engine.threads import Portion, barrier
from netgames_env.engine.totals import tally
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span

begin: Any = None  # the mechanism's kernels, which `bind` supplies to the two templates
draw: Any = None
play: Any = None
observe: Any = None
blend_rewards: Any = None  # and the one that all mechanisms share


def start_episode(setup: Setup, world: World, clock: int) -> None:
    """Reset the mechanism's state, and draw the first round."""
    begin(setup, world, clock)
    draw(setup, world, clock)
    _show_roles(world.playing, world, clock)


def advance(setup: Setup, world: World, clock: int, portion: Portion, observing: bool, tallying: bool) -> None:
    """Play the round at `clock` with the `chosen_actions`, and draw the next."""
    add_noise(world.chosen, setup, world, clock, portion)
    play(setup, world, clock, portion)
    barrier(portion)
    if tallying or setup.reward == TEAM:
        tally(setup, world, portion)
    if portion.rank == 0:
        draw(setup, world, clock + 1)
        _show_roles(world.playing, world, clock + 1)
    if setup.reward == TEAM:
        barrier(portion)
    _reward(setup, world, portion.first_lane, portion.last_lane)
    blend_rewards(setup.blend, setup, world, portion)
    if observing:
        observe(setup, world, clock, portion.first_lane, portion.last_lane)


@inline
def round_at(setup: Setup, world: World, clock: int) -> Round:
    """Return the arrays that hold the round at `clock`, or will once it has been played."""
    playing, roles, next_roles = _roles_at(world.playing, world, clock)
    return Round(
        setup.actions,
        setup.roles,
        len(world.keys),
        world.observations[clock & 1],
        chosen_actions(world.chosen, world.actions),
        world.paid[REWARDS_PAID],
        world.observations[(clock + 1) & 1],
        world.terminated,
        playing,
        roles,
        next_roles,
    )


@inline
def chosen_actions(chosen: np.ndarray | None, played: np.ndarray) -> np.ndarray:
    """Return (lanes,) for the agents' choices. Without noise there is no `chosen`, and they are played as they are."""
    if chosen is None:
        return played
    return chosen


@inline
def _roles_at(playing: np.ndarray | None, world: World, clock: int) -> tuple[Any, Any, Any]:
    """Return who plays, their roles and their next roles, each (lanes,). `playing` is that of the `World`."""
    if playing is None:
        return None, None, None
    return playing[clock & 1], world.roles[clock & 1], world.roles[(clock + 1) & 1]


@inline
def _reward(setup: Setup, world: World, first: int, last: int) -> None:
    """Turn a range of lanes' payoffs into rewards. The range holds whole agents."""
    replicas = len(world.keys)
    payoffs = world.paid[PAYOFFS]
    rewards = world.paid[REWARDS_PAID]
    if setup.reward == MEAN:
        for lane in span(first, last):
            rewards[lane] = payoffs[lane] / world.games[lane] if world.games[lane] > 0 else 0.0
    elif setup.reward == TEAM:
        for replica in span(0, replicas):
            share = world.totals[PAYOFF, replica] / setup.n_agents
            for agent in span(first // replicas, last // replicas):
                rewards[lane_of(agent, replica, replicas)] = share


@inline
def _show_roles(playing: np.ndarray | None, world: World, clock: int) -> None:
    """Write the two flags that end an observation where there are roles."""
    if playing is not None:
        now = clock & 1
        plays = world.observations[now, -2]
        is_column = world.observations[now, -1]
        for lane in span(0, len(plays)):
            plays[lane] = playing[now, lane]
            is_column[lane] = world.roles[now, lane]
