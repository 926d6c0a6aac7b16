"""Imitation of the best (Nowak and May 1992)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.rules import (
    COPIER,
    Agents,
    Rate,
    Seed,
    Start,
    StrategyLearner,
    Turn,
    any_flagged,
    inline,
    known_arguments,
    neighbors_of,
    plays,
    reward_of,
    rounding_of,
    shows_strategy,
    tie_bits,
)


class Strategies(NamedTuple):
    strategy: np.ndarray  # (lanes,)
    rounding: np.ndarray  # (lanes,) within which rewards are tied
    extra: Any = None  # of a subclass, from `keep`


@inline
def learn(state: Strategies, turn: Turn, lane: Any) -> None:
    """Take the action of the best paid among the agent and its neighbors. In a tie it keeps its own if that is best."""
    best = _best_paid_actions(state, turn, lane)
    own = turn.actions[lane]
    state.strategy[lane] = own if _has(best, own) else any_flagged(best, turn, tie_bits(turn, lane))


@inline
def stays(state: Strategies, turn: Turn, lane: Any) -> bool:
    return shows_strategy(state, turn, lane) and _has(_best_paid_actions(state, turn, lane), turn.actions[lane])


@inline
def _best_paid_actions(state: Strategies, turn: Turn, lane: Any) -> Any:
    """Return the actions of the best paid among the agent and its neighbors, as a set with a bit for each action."""
    best = reward_of(turn, lane)
    actions = _bit(turn.actions[lane])
    for neighbor in neighbors_of(turn, lane):
        reward = reward_of(turn, neighbor) if plays(turn, neighbor) else -np.inf
        kept = np.uint64(0) if reward > best + state.rounding[lane] else actions  # none, if this neighbor beats them
        actions = kept | _bit(turn.actions[neighbor]) if reward >= best - state.rounding[lane] else actions
        best = max(best, reward)
    return actions


@inline
def _bit(action: Any) -> Any:
    return np.uint64(1) << np.uint64(action)


@inline
def _has(actions: Any, action: Any) -> bool:
    return actions & _bit(action) != 0


class BestImitation(StrategyLearner, traits=COPIER):
    """Each agent copies the best paid among itself and its neighbors. See `FermiImitation` for the options."""

    learn = learn
    stays = stays
    state: Strategies

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        epsilon: Rate = 0.0,
        initial: Sequence[float] | None = None,
        start: Start = None,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, epsilon=epsilon)
        self.state = Strategies(self.first_strategies(initial, start), rounding_of(env))
