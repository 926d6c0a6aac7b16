"""Learners in which each agent follows a rule of its own, and the loops that apply the rule to every lane."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from netgames_agents.core.learner import Kernel, Learner
from netgames_agents.core.turn import Experience, Mind, Turn, make_turn, plays
from netgames_env.engine.compiler import bind, inline
from netgames_env.engine.lanes import by_replica, span


@inline
def _nothing(state: Any, turn: Turn, lane: Any) -> Any:
    pass


choose = learn = remember = prepare = _nothing  # the templates' callees, which `bind` replaces


def _act(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen)
    highest = len(turn.action_set) - 1
    for lane in span(first, last):
        # Other kernels index by action unchecked, so a faulty rule must not get an impossible one past here.
        action = min(max(np.int64(choose(mind.state, turn, lane)), 0), highest)
        turn.actions[lane] = action if mind.active[lane] else turn.actions[lane]


def _learn(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen)
    prepare(mind.state, turn, first)
    for lane in span(first, last):
        if mind.active[lane] & plays(turn, lane):
            learn(mind.state, turn, lane)
        remember(mind.state, turn, lane)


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
        return np.full((rows or self._view.roles, self._view.n_actions, self._view.lanes), float(fill))

    def by_agent(self, table: np.ndarray) -> np.ndarray:
        """Return a copy of (..., lanes) as (replicas, agents, ...)."""
        return by_replica(table, self._view.replicas)

    @property
    def _kernels(self) -> tuple[Kernel, Kernel]:
        return _kernels_of(type(self))


@functools.cache
def _kernels_of(rules: type[RuleLearner]) -> tuple[Kernel, Kernel]:
    learning = bind(_learn, learn=rules.learn, remember=rules.remember, prepare=rules.prepare)
    return bind(_act, choose=rules.choose), learning
