"""Observations of past rounds, written and read. Round k back fills the 2A places from 2Ak on.

They hold the agent's own action, one-hot, and then the share of its opponents on each action.
"""

from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.state import Setup, World
from netgames_env.kernels.compiler import constant, inline
from netgames_env.kernels.lanes import span
from netgames_env.networks.network import Network


class Opponents(NamedTuple):
    """Whom each agent met in the last round. Without weights the counts are integers, which take less of the cache."""

    sides: tuple[int, ...]  # a compile-time constant: 2 if those met as row and as column player are kept apart, else 1
    counts: np.ndarray  # (sides × A, lanes) the weight of the opponents that played each action


def no_opponents(network: Network, n_actions: int, replicas: int, sides: int = 1) -> Opponents:
    counts = np.zeros((sides * n_actions, network.n_agents * replicas), _count_type(network))
    return Opponents(constant(sides), counts)


def _count_type(network: Network) -> type[np.number]:
    """Return the narrowest type that holds any agent's count. It may meet one neighbor twice in a round."""
    if network.weights is not None:
        return np.float64
    return np.uint8 if network.degrees.max() < 255 else np.int32


@inline
def forget_rounds(setup: Setup, world: World, clock: int) -> None:
    """Clear the past rounds from the observations at `clock`, as an episode begins."""
    observations = world.observations[clock & 1]
    for plane in range(2 * len(setup.actions) * setup.memory):
        observations[plane, :] = 0


@inline
def observe_round(setup: Setup, world: World, clock: int, first: int, last: int) -> None:
    """Write a range of lanes' observations after the round at `clock`: that round, then the older ones."""
    before = world.observations[clock & 1]
    after = world.observations[(clock + 1) & 1]
    show_newest(setup, world, after, first, last)
    copy_older(setup, before, after, 1, first, last)


@inline
def show_newest(setup: Setup, world: World, observations: np.ndarray, first: int, last: int) -> None:
    """Write the current actions as the newest round of a range of lanes. `observations` is (d, lanes)."""
    n_actions = len(setup.actions)
    opponents = world.mechanism.opponents
    for action in range(n_actions):
        for lane in span(first, last):
            observations[action, lane] = world.actions[lane] == action
        for lane in span(first, last):
            everyone = _count(opponents, n_actions, 0, lane)
            for other in range(1, n_actions):
                everyone += _count(opponents, n_actions, other, lane)
            observations[n_actions + action, lane] = _share(setup, _count(opponents, n_actions, action, lane), everyone)


@inline
def copy_older(setup: Setup, source: np.ndarray, target: np.ndarray, aged: int, first: int, last: int) -> None:
    """Fill all the rounds but the newest in `target` with those of `source`, which are now `aged` rounds older.

    Both are observations, (d, lanes).
    """
    size = 2 * len(setup.actions)
    for plane in range(size, size * setup.memory):
        for lane in span(first, last):
            target[plane, lane] = source[plane - size * aged, lane]


@inline
def _count(opponents: Opponents, n_actions: int, action: int, lane: Any) -> Any:
    """Return the weight of the opponents on an action, on both sides together."""
    count = opponents.counts[action, lane]
    return count + opponents.counts[n_actions + action, lane] if len(opponents.sides) > 1 else count


@inline
def _share(setup: Setup, part: Any, whole: Any) -> Any:
    if len(setup.weighted):
        return np.float32(part / max(whole, 1e-300))
    return np.float32(np.int32(part)) / np.float32(max(np.int32(whole), np.int32(1)))  # as exact, and twice as fast


@inline
def took_action(observations: np.ndarray, n_actions: int, lane: Any, back: int, action: int) -> bool:
    """Whether the agent played this action `back` rounds before the newest. `observations` is (d, lanes)."""
    return observations[np.uint64(2 * n_actions * back + action), lane] > 0


@inline
def opponents_share(observations: np.ndarray, n_actions: int, lane: Any, back: int, action: int) -> Any:
    """Return the share of the agent's opponents that played this action `back` rounds before the newest."""
    return observations[np.uint64((2 * back + 1) * n_actions + action), lane]
