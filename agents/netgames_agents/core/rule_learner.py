"""Learners in which each agent follows a rule of its own, and the loops that apply the rule to every lane."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from netgames_agents.core.controller import Kernel
from netgames_agents.core.learner import Learner
from netgames_agents.core.turn import Experience, Mind, Turn, make_turn, plays
from netgames_env.engine.compiler import bind, inline
from netgames_env.engine.lanes import by_replica, span


@inline
def _nothing(state: Any, turn: Turn, lane: Any) -> Any:
    pass


choose = learn = remember = prepare = _nothing  # the templates' callees, which `bind` replaces


def _act(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, False)
    for run in range(len(mind.control.first)):
        for lane in _lanes(mind, run, turn.replicas, first, last):
            # Other kernels index by action unchecked, so a faulty rule must not get an impossible one past here.
            turn.actions[lane] = min(np.uint8(choose(mind.state, turn, lane)), np.uint8(len(turn.action_set) - 1))


def _learn(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, True)
    prepare(mind.state, turn, first)
    for run in range(len(mind.control.first)):
        for lane in _lanes(mind, run, turn.replicas, first, last):
            if plays(turn, lane):
                learn(mind.state, turn, lane)
    for lane in span(first, last):
        remember(mind.state, turn, lane)


@inline
def _lanes(mind: Mind, run: int, replicas: int, first: int, last: int) -> Any:
    return span(max(first, mind.control.first[run] * replicas), min(last, mind.control.last[run] * replicas))


class RuleLearner(Learner):
    """A subclass sets `state` to a named tuple of numbers and tables, and names its rules, which are `@inline`.

    Each rule takes `(state, turn, lane)`:

    - `choose` returns the agent's action.
    - `learn` updates the state of an agent that played in the round.
    - `remember` runs after it for every agent, and `prepare` once before all of them.
    """

    choose: ClassVar[Callable[..., int]]
    learn: ClassVar[Callable[..., None]] = _nothing
    remember: ClassVar[Callable[..., None]] = _nothing
    prepare: ClassVar[Callable[..., None]] = _nothing
    _runs_anywhere = False  # on other environments than ours too

    def __init__(self, env: Any, **options: Any) -> None:
        super().__init__(env, **options)
        if self._view.description is None and not self._runs_anywhere:
            raise TypeError(
                f"{type(self).__name__} needs a netgames environment. On others, use IndependentQ or CoordinatedQ."
            )

    def table(self, fill: float = 0.0, rows: int | None = None) -> np.ndarray:
        """Return a new table of (rows, actions, lanes), with one row per role by default."""
        return np.full(
            (self._view.roles if rows is None else rows, self._view.n_actions, self._view.lanes), float(fill)
        )

    def by_agent(self, table: np.ndarray) -> np.ndarray:
        """Return a copy of (..., lanes) as (replicas, agents, ...)."""
        return by_replica(table, self._view.replicas)

    @property
    def _kernels(self) -> tuple[Kernel, Kernel]:
        rules = type(self)
        learning = bind(_learn, learn=rules.learn, remember=rules.remember, prepare=rules.prepare)
        return bind(_act, choose=rules.choose), learning
