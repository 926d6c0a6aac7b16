"""Proportional imitation (Santos and Pacheco 2005), the replicator dynamics of a finite network."""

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
    inline,
    known_arguments,
    neighbors_of,
    plays,
    random_bits,
    random_neighbor,
    reward_of,
    rounding_of,
    shows_strategy,
    stakes_of,
    uniform,
    worth_checking,
)


class ProportionalState(NamedTuple):
    strategy: np.ndarray  # (lanes,)
    rounding: np.ndarray  # (lanes,) within which rewards are tied
    game: np.ndarray  # (lanes,) D k: the game's range of payoffs, times the games that the agent's reward sums
    extra: Any = None  # of a subclass, from `keep`


@inline
def learn(state: ProportionalState, turn: Turn, lane: Any) -> None:
    """Adopt a random neighbor j's action with probability (Pⱼ − Pᵢ) / (D max(kᵢ, kⱼ)), if that is positive."""
    model = random_neighbor(turn, lane)
    own, theirs = state.strategy[lane], turn.actions[model]
    if worth_checking(turn, own != theirs):
        lead = reward_of(turn, model) - reward_of(turn, lane)
        needed = (uniform(random_bits(turn, lane)) + 2.0**-32) * max(state.game[lane], state.game[model])
        state.strategy[lane] = theirs if (lead > needed) & plays(turn, model) else own


@inline
def stays(state: ProportionalState, turn: Turn, lane: Any) -> bool:
    content = shows_strategy(state, turn, lane)
    for model in neighbors_of(turn, lane):
        is_behind = reward_of(turn, model) - reward_of(turn, lane) > state.rounding[lane]
        content &= turn.actions[model] == turn.actions[lane] or not is_behind
    return content


def _spreads(env: Any) -> np.ndarray:
    lowest, highest, games = stakes_of(env)
    return (highest - lowest) * games


class ProportionalImitation(StrategyLearner, traits=COPIER):
    """Each agent may copy a random neighbor that earned more. See `FermiImitation` for the options."""

    learn = learn
    stays = stays
    state: ProportionalState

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
        strategy = self.first_strategies(initial, start)
        self.state = ProportionalState(strategy, rounding_of(env), self.read_game(env, _spreads))
