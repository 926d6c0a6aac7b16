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
    shows_strategy,
    stakes_of,
    tied_with,
    uniform,
    worth_checking,
)


class ProportionalState(NamedTuple):
    strategy: np.ndarray  # (lanes,)
    game: np.ndarray  # (lanes,) D k: the game's range of payoffs, times the games that the agent's reward sums


@inline
def learn(state: ProportionalState, turn: Turn, lane: Any) -> None:
    """Adopt a random neighbor j's action with probability (Pⱼ − Pᵢ) / (D max(kᵢ, kⱼ)), if that is positive."""
    model = random_neighbor(turn, lane)
    own, theirs = state.strategy[lane], turn.actions[model]
    if worth_checking(turn, own != theirs):
        lead = tied_with(reward_of(turn, model)) - reward_of(turn, lane)
        needed = uniform(random_bits(turn, lane)) * max(state.game[lane], state.game[model])
        state.strategy[lane] = theirs if (lead > needed) & plays(turn, model) else own


@inline
def stays(state: ProportionalState, turn: Turn, lane: Any) -> bool:
    content = shows_strategy(state, turn, lane)
    for model in neighbors_of(turn, lane):
        content &= turn.actions[model] == turn.actions[lane] or tied_with(reward_of(turn, model)) <= reward_of(
            turn, lane
        )
    return content


def _spreads(env: Any) -> np.ndarray:
    lowest, highest, games = stakes_of(env)
    return (highest - lowest) * games


class ProportionalImitation(StrategyLearner, traits=COPIER):
    """Each agent may copy a random neighbor that earned more. See `FermiImitation` for the options."""

    learn, stays = learn, stays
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
        self.state = ProportionalState(self.first_strategies(initial, start), self.read_game(env, _spreads))
