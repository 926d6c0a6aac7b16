"""Death-birth updating (Ohtsuki et al. 2006): an agent is replaced by the offspring of a neighbor."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.rules import (
    Agents,
    OwnRate,
    Rate,
    Seed,
    Start,
    StrategyLearner,
    Traits,
    Turn,
    inline,
    is_surrounded,
    known_arguments,
    links_of,
    random,
    rate_of,
    reward_of,
)


class DeathBirthState(NamedTuple):
    strategy: np.ndarray  # (lanes,)
    selection: OwnRate


@inline
def learn(state: DeathBirthState, turn: Turn, lane: Any) -> None:
    """Copy neighbor j with a probability in proportion to the link's weight × (1 + selection × its reward)."""
    selection, total = rate_of(state.selection, turn, lane), 0.0
    for neighbor, weight in links_of(turn, lane):
        total += weight * (1 + selection * reward_of(turn, neighbor))
    left, strategy = random(turn, lane) * total, state.strategy[lane]
    for neighbor, weight in links_of(turn, lane):
        strategy = turn.actions[neighbor] if left >= 0 else strategy
        left -= weight * (1 + selection * reward_of(turn, neighbor))
    state.strategy[lane] = strategy


TRAITS = Traits(rounds_read=0, steady=True, divisible=True, learns_first=True, only_copies=True, uses_network=True)


class DeathBirth(StrategyLearner, traits=TRAITS):
    """Each agent takes the strategy of a neighbor, drawn by fitness."""

    learn, stays = learn, is_surrounded
    state: DeathBirthState

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        selection: Rate = 0.01,
        epsilon: Rate = 0.0,
        initial: Sequence[float] | None = None,
        start: Start = None,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, epsilon=epsilon)
        self.state = DeathBirthState(self.first_strategies(initial, start), self.rate("selection", selection, 0))
