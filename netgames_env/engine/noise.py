"""Action noise: with some chance an agent plays another action than the one it chose, and each other is as likely."""

from typing import Any

import numpy as np

from netgames_env.engine.state import Setup, World
from netgames_env.engine.threads import Portion, barrier
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.kernels.randomness import below, draw, happens


def chances_played(action_noise: float, n_actions: int, action_counts: np.ndarray | None = None) -> np.ndarray:
    """Return (A, A), the chance that each action is played, with a row for each action chosen.

    Where the agents have these differing numbers of actions, return (agents, A, A).
    """
    counts = n_actions if action_counts is None else action_counts[:, None, None]
    chances = np.where(np.eye(n_actions, dtype=bool), 1 - action_noise, action_noise / (counts - 1))
    return chances * (np.arange(n_actions) < counts)


@inline
def add_noise(chosen: np.ndarray | None, setup: Setup, world: World, clock: int, portion: Portion) -> None:
    """Turn a portion of the `chosen` actions (lanes,) into `world.actions`. All a replica's threads must call it."""
    if chosen is None:
        return
    replicas = len(world.keys)
    earlier_draws = np.uint64(clock) * np.uint64(setup.n_agents)
    if replicas == 1:
        key = world.keys[0]
        for agent in span(portion.first_lane, portion.last_lane):
            world.actions[agent] = _played(setup, agent, chosen[agent], key, earlier_draws + agent)
    else:
        for agent in span(portion.first_lane // replicas, portion.last_lane // replicas):
            for replica in span(0, replicas):
                lane = lane_of(agent, replica, replicas)
                world.actions[lane] = _played(setup, agent, chosen[lane], world.keys[replica], earlier_draws + agent)
    barrier(portion)


@inline
def _played(setup: Setup, agent: Any, chosen: Any, key: Any, counter: Any) -> Any:
    """Return the action that is played. `other` numbers the rest, and so skips the one that was chosen."""
    bits = draw(~key, counter)  # a stream apart from that of the pairings and the payoffs
    other = np.uint8(below(bits, _n_actions_of(setup.action_counts, setup, agent) - 1))
    return np.uint8(other + (other >= chosen)) if happens(bits, setup.action_noise) else chosen


@inline
def _n_actions_of(counts: np.ndarray | None, setup: Setup, agent: Any) -> int:
    if counts is None:
        return len(setup.actions)
    return np.int64(counts[agent])  # type: ignore[return-value]
