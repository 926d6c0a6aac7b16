"""What a learner's kernels are given for one step. All arrays are in lanes: one per agent and replica."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.schedules import Packed, value_at
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SHARED, laid_out
from netgames_env.kernels.randomness import draw
from netgames_env.kernels.shortcuts import passed_whole

# Purposes of random draws, each with a stream of its own.
CHOICE, SAMPLING, TIE, OBSERVED_TIE, DELEGATE, SOLVING = range(6)
_PURPOSES = 8

RATES = ("alpha", "beta", "gamma", "epsilon", "eta")  # each may follow a schedule


class Experience(NamedTuple):
    """What the standard API returns."""

    action_set: tuple[int, ...]  # its length is the number of actions, as a compile-time constant
    role_set: tuple[int, ...]  # likewise: 2 under matching, else 1
    replicas: int
    observations: np.ndarray  # (d, lanes)
    actions: np.ndarray  # (lanes,) written by `act`, read by `learn`
    rewards: np.ndarray  # (lanes,)
    next_observations: np.ndarray  # (d, lanes)
    terminated: np.ndarray  # (lanes,)
    elapsed: int  # steps since the `Mind` was made
    explore: bool


@laid_out(SHARED)
class Control(NamedTuple):
    """The agents that a learner controls: as flags, and as runs of consecutive agents, over which loops vectorise."""

    own: np.ndarray  # (agents,)
    first: np.ndarray  # (runs,)
    last: np.ndarray  # (runs,) exclusive
    faulty: np.ndarray  # (1,) set by a kernel that met an impossible action, since it cannot raise


def control_of(own: np.ndarray) -> Control:
    edges = np.flatnonzero(np.diff(own, prepend=False, append=False))
    return Control(own, edges[::2].copy(), edges[1::2].copy(), np.zeros(1, bool))


@passed_whole
class Mind(NamedTuple):
    """A learner, as kernels see it."""

    state: Any  # the learner's own named tuple
    keys: np.ndarray  # (lanes,)
    control: Control
    schedules: tuple[Packed, ...]  # one for each of RATES
    acts: int
    updates: int
    neighbors: Any  # `Neighbors`, or None for rules that never look at the network
    by_chance: Any  # (lanes,) set where a random draw has decided something. None in `train`, where nobody asks.


class Turn(NamedTuple):
    """An `Experience`, with one learner's rates and random keys."""

    action_set: tuple[int, ...]
    role_set: tuple[int, ...]
    replicas: int
    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    next_observations: np.ndarray
    terminated: np.ndarray
    explore: bool
    keys: np.ndarray
    own: np.ndarray  # (agents,)
    acts: int
    updates: int
    alpha: float
    beta: float
    gamma: float
    epsilon: float  # 0 when not exploring
    eta: float
    learning: bool  # and not acting
    neighbors: Any
    by_chance: Any


@inline
def make_turn(mind: Mind, seen: Experience, learning: bool) -> Turn:
    updates = mind.updates + seen.elapsed
    alpha, beta, gamma, epsilon, eta = mind.schedules
    return Turn(
        seen.action_set,
        seen.role_set,
        seen.replicas,
        seen.observations,
        seen.actions,
        seen.rewards,
        seen.next_observations,
        seen.terminated,
        seen.explore,
        mind.keys,
        mind.control.own,
        mind.acts + seen.elapsed,
        updates,
        value_at(alpha, updates),
        value_at(beta, updates),
        value_at(gamma, updates),
        value_at(epsilon, updates) if seen.explore else 0.0,
        value_at(eta, updates),
        learning,
        mind.neighbors,
        mind.by_chance,
    )


@inline
def actions_of(turn: Turn) -> range:
    """Return the range of the actions, whose length is known when compiling."""
    return range(len(turn.action_set))


@inline
def chance(turn: Turn, lane: Any, purpose: int, step: int) -> Any:
    """Return the 64 random bits of one lane, purpose and step."""
    return draw(turn.keys[lane], step * _PURPOSES + purpose)


@inline
def note_chance(turn: Turn, lane: Any, decided: Any) -> None:
    """Note whether a draw has `decided` anything for this lane. `evaluate` then calls its score an estimate."""
    _note(turn.by_chance, lane, decided)


@inline
def _note(by_chance: np.ndarray | None, lane: Any, decided: Any) -> None:
    if by_chance is not None:
        by_chance[lane] |= decided


@inline
def rule_bits(turn: Turn, lane: Any, number: int) -> Any:
    """Return the random bits of a rule's draw `number`, for this lane and call."""
    purpose, step = (SAMPLING, turn.updates) if turn.learning else (CHOICE, turn.acts)
    return draw(chance(turn, lane, purpose, step), number)


@inline
def reward_of(turn: Turn, lane: Any) -> float:
    """Return the reward that the agent in this lane got in the round just played."""
    return turn.rewards[lane]


@inline
def plays(turn: Turn, lane: Any) -> bool:
    """Whether the agent has a game in this round."""
    return turn.observations[-2, lane] > 0 if len(turn.role_set) > 1 else True


@inline
def role_in(turn: Turn, observations: np.ndarray, lane: Any) -> Any:
    """Return 1 for a column player under matching, else 0."""
    return np.uint64(observations[-1, lane] > 0 if len(turn.role_set) > 1 else 0)


@inline
def role_of(turn: Turn, lane: Any) -> Any:
    """Return the agent's role in this round."""
    return role_in(turn, turn.observations, lane)
