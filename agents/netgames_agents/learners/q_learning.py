"""What the independent Q-learners share: how they explore, and what they learn towards."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.rules import (
    OwnRate,
    Rate,
    Table,
    TableLearner,
    Traits,
    Turn,
    add_to_value,
    epsilon_greedy,
    highest,
    inline,
    one_of,
    rate_of,
    row_for,
    rows_of,
    softmax,
    states_of,
    value_in,
    values_of,
    visit,
)

TRAITS = Traits(rounds_read=0, steady=True, divisible=True, runs_anywhere=True)


class LastStep(NamedTuple):
    """The step that SARSA learns from once it has seen the next action. Each array is (lanes,)."""

    is_waiting: np.ndarray
    row: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    next_state: np.ndarray


class Parts(NamedTuple):
    temperature: OwnRate | None  # None for ε-greedy exploration
    last_step: LastStep | None  # None for the target "max"


@inline
def choose(state: Table, turn: Turn, lane: Any) -> int:
    q, row = values_of(state, turn, lane)
    return _explore(state.parts.temperature, q, row, turn, lane)


@inline
def _explore(temperature: OwnRate | None, q: np.ndarray, row: Any, turn: Turn, lane: Any) -> int:
    if temperature is None:
        return epsilon_greedy(q, row, turn, lane)
    return softmax(q, row, turn, lane, rate_of(temperature, turn, lane))


@inline
def learn(state: Table, turn: Turn, lane: Any) -> None:
    """Q(s, a) += α δ, where the error δ is the target less Q(s, a)."""
    _learn(state.parts.last_step, state, turn, lane, turn.alpha)


@inline
def learn_hysteretically(state: Table, turn: Turn, lane: Any) -> None:
    """Q(s, a) += α δ where δ is positive, and β δ where it is not."""
    _learn(state.parts.last_step, state, turn, lane, turn.beta)


@inline
def _learn(last_step: LastStep | None, state: Table, turn: Turn, lane: Any, beta: float) -> None:
    if last_step is None:
        _q_learning(state, turn, lane, beta)
    else:
        _sarsa(last_step, state, turn, lane, beta)


@inline
def _q_learning(state: Table, turn: Turn, lane: Any, beta: float) -> None:
    """The target is r + γ max Q(s′, ·)."""
    row, next_row = rows_of(state, turn, lane)
    future = turn.gamma * highest(state.q, next_row, turn, lane)
    target = turn.rewards[lane] + (0.0 if turn.terminated[lane] else future)
    _move(state, row, turn.actions[lane], target, turn, lane, beta)


@inline
def _sarsa(last: LastStep, state: Table, turn: Turn, lane: Any, beta: float) -> None:
    """The target is r + γ Q(s′, a′), where a′ is played next. So each step is learned from one round later."""
    now, after = states_of(state, turn, lane)
    row = visit(state, turn, lane, now)
    if last.is_waiting[lane]:
        future = value_in(state, row, turn.actions[lane], turn, lane)
        if last.next_state[lane] != now:  # it never acted in s′, so the action that it would have drawn stands in
            next_row = row_for(state, turn, lane, last.next_state[lane])
            drawn = _explore(state.parts.temperature, state.q, next_row, turn, lane)
            future = value_in(state, next_row, drawn, turn, lane)
        target = last.reward[lane] + turn.gamma * future
        _move(state, last.row[lane], last.action[lane], target, turn, lane, beta)
    if turn.terminated[lane]:
        _move(state, row, turn.actions[lane], turn.rewards[lane], turn, lane, beta)
    last.is_waiting[lane] = not turn.terminated[lane]
    last.row[lane] = row
    last.action[lane] = turn.actions[lane]
    last.reward[lane] = turn.rewards[lane]
    last.next_state[lane] = after


@inline
def _move(state: Table, row: Any, action: Any, target: float, turn: Turn, lane: Any, beta: float) -> None:
    """Move Q(s, a) towards the target: up at the rate α, and down at the rate β, which is α without hysteresis."""
    error = target - value_in(state, row, action, turn, lane)
    rate = turn.alpha if error > 0 else beta
    add_to_value(state, row, action, turn, lane, rate * error)


class _Default(float):
    """A number that the caller has not given. Unlike None, it lets a study see that `epsilon=0.1` is the default."""


DEFAULT_EPSILON = _Default(0.1)


class QLearner(TableLearner, traits=TRAITS):
    """A `TableLearner` with a way to explore and a target. See `IndependentQ` for options."""

    choose = choose

    def __init__(self, env: Any, *, epsilon: Rate, temperature: Rate | None, target: str, **options: Any) -> None:
        is_sarsa = one_of("target", target, ["max", "sarsa"]) == "sarsa"
        if temperature is None:
            options["epsilon"] = float(epsilon) if isinstance(epsilon, _Default) else epsilon
        elif not isinstance(epsilon, _Default):
            raise ValueError("With a temperature the exploration is Boltzmann's, which has no epsilon. Give only one.")
        super().__init__(env, **options)
        has_own_choose = type(self).choose is not choose
        if temperature is not None and has_own_choose:
            raise ValueError(f"{type(self).__name__} has its own rule choose. Leave temperature out.")
        has_own_learn = type(self).learn not in (learn, learn_hysteretically)
        if is_sarsa and (has_own_choose or has_own_learn):
            raise ValueError(f"{type(self).__name__} has its own rule choose or learn. Leave target out.")
        rate = None if temperature is None else self.rate("temperature", temperature, 0)
        last_step = self._no_last_step() if is_sarsa else None
        self.keep_parts(Parts(rate, last_step))

    def is_sound(self) -> bool:
        last = self.state.parts.last_step
        if last is None:
            return True
        rows = len(self.state.q)
        is_state = self.state.store is not None or last.next_state.max() < rows
        return bool(is_state and last.row.max() < rows and last.action.max() < self.n_actions)

    def _no_last_step(self) -> LastStep:
        return LastStep(
            is_waiting=np.zeros(self.lanes, bool),
            row=np.zeros(self.lanes, np.uint64),
            action=np.zeros(self.lanes, np.uint8),
            reward=np.zeros(self.lanes, np.float64),
            next_state=np.zeros(self.lanes, np.uint64),
        )
