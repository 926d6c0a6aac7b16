"""Learners in which each agent holds one action as its strategy, and revises it: the evolutionary rules."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from netgames_agents.core.environments import view_of
from netgames_agents.core.neighbors import neighbors_of
from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import Turn, bits_of_call, note_chance
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import map_leaves
from netgames_env.kernels.randomness import below, uniform

Start = Sequence[int | str] | np.ndarray | None  # one action for each agent, by number or by name, or None
T = TypeVar("T")

# The traits of a rule by which an agent only copies its neighbors.
COPIER = Traits(rounds_read=0, steady=True, divisible=True, only_copies=True, learns_first=True, uses_network=True)


@inline
def play_strategy(state: Any, turn: Turn, lane: Any) -> Any:
    """Return the agent's strategy, or with probability ε any action."""
    strategy = np.uint8(state.strategy[lane])
    if turn.epsilon == 0:
        return strategy
    note_chance(turn, lane, True)
    bits = bits_of_call(turn, lane)
    return np.uint8(below(bits, len(turn.action_set))) if uniform(bits) < turn.epsilon else strategy


@inline
def shows_strategy(state: Any, turn: Turn, lane: Any) -> bool:
    """Whether the agent has just played its strategy, and never plays anything else."""
    return turn.epsilon == 0 and turn.actions[lane] == state.strategy[lane]


@inline
def is_surrounded(state: Any, turn: Turn, lane: Any) -> bool:
    """Whether the agent and all its neighbors play its strategy. One that only copies then `stays`."""
    alike = shows_strategy(state, turn, lane)
    for neighbor in neighbors_of(turn, lane):
        alike &= turn.actions[neighbor] == state.strategy[lane]
    return alike


class StrategyLearner(RuleLearner, traits=Traits(learns_first=True, uses_network=True)):
    """A `RuleLearner` that plays the field `strategy` of its state, which its rule `learn` revises."""

    choose = play_strategy
    _compares_actions = True
    _reader: Callable[[Any], Any] | None = None  # of the field `game`

    def first_strategies(self, initial: Sequence[float] | None = None, start: Start = None) -> np.ndarray:
        """Return (lanes,) for that field: the actions in `start`, or else drawn with the chances in `initial`."""
        if start is None:
            drawn = np.searchsorted(self.action_shares(initial).cumsum()[:-1], self.random_start(), "right")
            return drawn.astype(np.uint8)
        if initial is not None:
            raise ValueError("start gives every agent's first action, so initial would have no effect. Give only one.")
        return np.repeat(self._numbers_of(start), self._view.replicas).astype(np.uint8)

    def read_game(self, env: Any, reader: Callable[[Any], T]) -> T:
        """Return `reader(env)` for the state's field `game`. The learner then refuses to learn in another game."""
        self._reader = reader
        return reader(env)

    @property
    def _other_variables(self) -> list[str]:
        """Leave out `game`, which never changes."""
        return [name for name in super()._other_variables if self._reader is None or name.split(".")[1] != "game"]

    def _check_can_learn(self, env: Any) -> None:
        super()._check_can_learn(env)
        if self._reader is None or view_of(env).description is self._view.description:
            return
        if _contents(self._reader(env)) != _contents(self.state.game):
            raise ValueError(
                f"This {type(self).__name__} has read the payoffs of another game, and would learn wrongly here. "
                "Make a learner for this one, with start= to keep the strategies."
            )

    def _state_to_save(self) -> dict[str, np.ndarray]:
        """Leave out `game`, which is read anew on loading."""
        leaves = super()._state_to_save()
        return {name: leaf for name, leaf in leaves.items() if self._reader is None or name.split("/")[1] != "game"}

    def _restore_state(self, arrays: dict[str, np.ndarray]) -> None:
        if self._reader is None:
            super()._restore_state(arrays)
            return
        game = self.state.game
        self.state = self.state._replace(game=None)
        super()._restore_state(arrays)
        self.state = self.state._replace(game=game)

    def _numbers_of(self, start: Start) -> np.ndarray:
        n_agents = self._view.n_agents
        given = np.asarray(start, None if isinstance(start, np.ndarray) else object)
        if given.shape != (n_agents,):
            raise ValueError(
                f"start has shape {given.shape}. Give one action for each of the environment's {n_agents:,} agents, "
                "in their order. For a lattice, that is grid.ravel()."
            )
        if given.dtype.kind in "iu":
            self.action_number(given.min())  # these two check them all
            self.action_number(given.max())
            return given
        return np.array([self.action_number(action) for action in given.tolist()])

    def _mark(self, standing: bytes) -> str:
        return super()._mark(standing + self.state.strategy.tobytes())

    def _is_sound(self) -> bool:
        return bool(self.state.strategy.max() < self.n_actions) and super()._is_sound()


def _contents(arrays: Any) -> list[bytes]:
    contents: list[bytes] = []
    map_leaves(lambda path, leaf, layout: contents.append(np.asarray(leaf).tobytes()), arrays)
    return contents
