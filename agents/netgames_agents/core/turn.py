"""What a learner's kernels are given for one step. All arrays are in lanes: one per agent and replica."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.schedules import Packed, value_at
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SHARED, laid_out
from netgames_env.kernels.randomness import draw, logistic
from netgames_env.runner import Round

# Purposes of random draws, each with a stream of its own.
CHOICE, SAMPLING, TIE, OBSERVED_TIE, DELEGATE, SOLVING, STATE = range(7)
_PURPOSES = 8

RATES = ("alpha", "beta", "gamma", "epsilon", "eta")  # those that `Turn` holds


class Experience(NamedTuple):
    """A round, and how the learner is to take it."""

    round: Round  # its actions are written by the kernel that acts, and read by the one that learns
    elapsed: int  # steps since the `Mind` was made
    explore: bool
    follows_on: bool  # in the compiled loop, where it has just learned from the round before, in the same episode
    notes_chance: bool  # as when it is scored. Compiled loops say False, and so the noting compiles away.


@inline
def in_training(round: Round, elapsed: int, follows_on: bool) -> Experience:
    """Return a step of a compiled loop, which always explores."""
    return Experience(round, elapsed, True, follows_on, False)


@laid_out(SHARED)
class Control(NamedTuple):
    """The agents that a learner controls: as flags, and as runs of consecutive agents, over which loops vectorise."""

    own: np.ndarray  # (agents,)
    first: np.ndarray  # (runs,)
    last: np.ndarray  # (runs,) exclusive
    faulty: np.ndarray  # (1,) set by a kernel that met an impossible action, since it cannot raise


def control_of(own: np.ndarray) -> Control:
    edges = np.flatnonzero(np.diff(own, prepend=False, append=False))
    return Control(own, first=edges[::2].copy(), last=edges[1::2].copy(), faulty=np.zeros(1, bool))


class Mind(NamedTuple):
    """A learner, as kernels see it."""

    state: Any  # the learner's own named tuple
    keys: np.ndarray  # (lanes,)
    control: Control
    schedules: tuple[Packed, ...]  # one for each of RATES
    by_lane: Any  # for each of RATES (lanes,) or None, or just None where no rate differs by agent
    acts: int  # the steps in which it has acted,
    updates: int  # and those that it has learned from
    neighbors: Any  # `Topologies`, or None for rules that never look at the network
    by_chance: np.ndarray  # (lanes,) set where a random draw has decided something, in a step that `notes_chance`
    action_counts: Any  # (lanes,) each one's number of actions, or None where all have them all


class EventInLane(NamedTuple):
    """Under sequential updating, the event at hand in one replica."""

    key: Any  # for its random draws
    lane: Any
    agent: Any
    replica: Any
    neighbor: Any  # a random one's lane
    logistic: float
    in_vectors: tuple[int, ...]  # a compile-time constant: 1 where many replicas take the event in one pass


class Turn(NamedTuple):
    """What a rule is given: the round, with one learner's rates and random keys.

    `facing` replaces the first seven fields, and `turn_in` the last five.
    """

    observations: np.ndarray
    playing: Any
    roles: Any
    acts: int
    updates: int
    learning: bool  # and not acting
    state_count: Any  # in `state_of`, how many states the agent has left behind, and elsewhere None
    action_set: tuple[int, ...]
    role_set: tuple[int, ...]
    replicas: int
    actions: np.ndarray
    rewards: np.ndarray
    next_observations: np.ndarray
    terminated: np.ndarray
    next_roles: Any
    explore: bool
    keys: np.ndarray
    own: np.ndarray  # (agents,)
    neighbors: Any
    notes_chance: bool
    by_chance: np.ndarray
    action_counts: Any
    event: Any  # an `EventInLane`, or None under synchronous updating
    alpha: float
    beta: float
    gamma: float
    epsilon: float  # 0 when not exploring
    eta: float


@inline
def make_turn(mind: Mind, seen: Experience, learning: bool, event: Any = None) -> Turn:
    """Return the turn of all the lanes. A rate that differs by agent is NaN in it, until `turn_in` picks a lane."""
    updates = mind.updates + seen.elapsed
    alpha, beta, gamma, epsilon, eta = mind.schedules
    return Turn(
        seen.round.observations,
        seen.round.playing,
        seen.round.roles,
        mind.acts + seen.elapsed,
        updates,
        learning,
        None,
        seen.round.action_set,
        seen.round.role_set,
        seen.round.replicas,
        seen.round.actions,
        seen.round.rewards,
        seen.round.next_observations,
        seen.round.terminated,
        seen.round.next_roles,
        seen.explore,
        mind.keys,
        mind.control.own,
        mind.neighbors,
        seen.notes_chance,
        mind.by_chance,
        mind.action_counts,
        event,
        _rate(event, alpha, updates),
        _rate(event, beta, updates),
        _rate(event, gamma, updates),
        _rate(event, epsilon, updates) if seen.explore else 0.0,
        _rate(event, eta, updates),
    )


@inline
def _rate(event: Any, schedule: Packed, step: int) -> float:
    """Return a schedule's value. In a synchronous round, one that is constant or has ended skips the arithmetic."""
    _, end, steps, _ = schedule
    return end if event is None and step >= steps else value_at(schedule, step)


@inline
def turn_in(by_lane: Any, turn: Turn, lane: Any) -> Turn:
    """Return the turn with the rates of this lane's agent. `by_lane` is that of the `Mind`."""
    if by_lane is None:
        return turn
    alpha, beta, gamma, epsilon, eta = by_lane
    rates = (
        _in_lane(alpha, lane, turn.alpha),
        _in_lane(beta, lane, turn.beta),
        _in_lane(gamma, lane, turn.gamma),
        _in_lane(epsilon, lane, turn.epsilon) if turn.explore else 0.0,
        _in_lane(eta, lane, turn.eta),
    )
    return Turn(*(turn[:-5] + rates))


@inline
def facing(turn: Turn, observations: np.ndarray, roles: Any, step: int, state_count: Any) -> Turn:
    """Return the turn as `state_of` sees it when it is given these observations (d, lanes), after `step` updates."""
    playing = _playing_in(roles, observations)
    first_fields = (observations, playing, roles, step, step, False, state_count)
    return Turn(*(first_fields + turn[7:]))


@inline
def _playing_in(roles: np.ndarray | None, observations: np.ndarray) -> Any:
    """Where there are roles, an observation's last flag but one says whether the agent plays."""
    if roles is None:
        return None
    return observations[-2]


@inline
def actions_of(turn: Turn) -> range:
    """Return the range of the actions, whose length is known when compiling."""
    return range(len(turn.action_set))


@inline
def n_actions_of(turn: Turn, lane: Any) -> int:
    """Return how many actions this agent has: the first so many. Where all have them all, it is a constant."""
    return np.int64(_in_lane(turn.action_counts, lane, len(turn.action_set)))  # type: ignore[return-value]


@inline
def own_actions_of(turn: Turn, lane: Any) -> range:
    """Return the range of the actions that this agent has."""
    return range(n_actions_of(turn, lane))


@inline
def has_action(turn: Turn, lane: Any, action: int) -> bool:
    """Whether this agent has one of the `actions_of(turn)`. A loop that asks this vectorises where agents differ."""
    return _has_action(turn.action_counts, lane, action)


@inline
def _has_action(action_counts: np.ndarray | None, lane: Any, action: int) -> bool:
    if action_counts is None:
        return True
    return np.uint8(action) < action_counts[lane]


@inline
def chance(turn: Turn, lane: Any, purpose: int, step: int) -> Any:
    """Return the 64 random bits of one lane, purpose and step."""
    return draw(_key(turn.event, turn, lane), step * _PURPOSES + purpose)


@inline
def _key(event: EventInLane | None, turn: Turn, lane: Any) -> Any:
    if event is None:
        return turn.keys[lane]
    return event.key if lane == event.lane else draw(event.key, turn.keys[lane])


@inline
def worth_checking(turn: Turn, condition: bool) -> bool:
    """Guard work that changes nothing unless `condition` holds. Across many replicas at once, doing it is faster."""
    return _is_in_vectors(turn.event) or condition


@inline
def _is_in_vectors(event: EventInLane | None) -> bool:
    if event is None:
        return False
    return len(event.in_vectors) > 0


@inline
def note_chance(turn: Turn, lane: Any, decided: Any) -> None:
    """Note whether a draw has `decided` anything for this lane. `evaluate` then calls its score an estimate."""
    if turn.notes_chance:
        turn.by_chance[lane] |= decided


@inline
def bits_of_call(turn: Turn, lane: Any) -> Any:
    """Return this lane's random bits for one call of `act`, or one of `update`, or for one state."""
    return _bits(turn.state_count, turn, lane)


@inline
def _bits(state_count: int | None, turn: Turn, lane: Any) -> Any:
    if state_count is not None:  # the same whenever that state is looked for, so they are not an event's
        return draw(turn.keys[lane], state_count * _PURPOSES + STATE)
    return chance(turn, lane, SAMPLING, turn.updates) if turn.learning else chance(turn, lane, CHOICE, turn.acts)


@inline
def random_logistic(turn: Turn, lane: Any) -> float:
    """Return a number that exceeds x with probability 1 / (1 + exp(x)). It is independent of `random_neighbor`."""
    note_chance(turn, lane, True)
    return _logistic(turn.event, turn, lane)


@inline
def _logistic(event: EventInLane | None, turn: Turn, lane: Any) -> float:
    if event is not None and turn.learning and lane == event.lane:
        return event.logistic
    return logistic(bits_of_call(turn, lane))


@inline
def reward_of(turn: Turn, lane: Any) -> float:
    """Return the reward that the agent in this lane got in the round just played."""
    return turn.rewards[lane]


@inline
def plays(turn: Turn, lane: Any) -> bool:
    """Whether the agent takes part in this round: it has a game, or in another environment it has not left."""
    return bool(_in_lane(turn.playing, lane, True))


@inline
def role_of(turn: Turn, lane: Any) -> Any:
    """Return 1 for a column player under matching, else 0."""
    return np.uint64(_in_lane(turn.roles, lane, 0))


@inline
def next_role_of(turn: Turn, lane: Any) -> Any:
    """Like `role_of`, for the next round."""
    return np.uint64(_in_lane(turn.next_roles, lane, 0))


@inline
def _in_lane(values: np.ndarray | None, lane: Any, otherwise: Any) -> Any:
    if values is None:
        return otherwise
    return values[lane]
