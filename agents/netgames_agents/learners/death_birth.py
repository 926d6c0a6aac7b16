"""Death-birth updating (Ohtsuki et al. 2006): an agent is replaced by the offspring of a neighbor."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.rules import (
    COPIER,
    Agents,
    OwnRate,
    Rate,
    Seed,
    Start,
    StrategyLearner,
    Turn,
    inline,
    is_surrounded,
    known_arguments,
    links_of,
    plays,
    random_bits,
    rate_of,
    reward_of,
    stakes_of,
    uniform,
)


class DeathBirthState(NamedTuple):
    strategy: np.ndarray  # (lanes,)
    selection: OwnRate
    game: float  # the lowest reward that the game can give, or 0 if none is negative
    extra: Any = None  # of a subclass, from `keep`


@inline
def learn(state: DeathBirthState, turn: Turn, lane: Any) -> None:
    """Copy neighbor j with a probability in proportion to the link's weight × (1 + selection × its reward)."""
    own = state.strategy[lane]
    of_own = 0.0  # the weighted fitness of the neighbors on this strategy
    of_others = 0.0  # and that of the rest
    for neighbor, weight in links_of(turn, lane):
        chance = weight * _fitness(state, turn, lane, neighbor)
        of_own += chance if turn.actions[neighbor] == own else 0.0
        of_others += chance if turn.actions[neighbor] != own else 0.0
    left = uniform(random_bits(turn, lane)) * (of_own + of_others)
    if len(turn.action_set) == 2:  # there is only one other to take
        state.strategy[lane] = own ^ (left < of_others)
    elif left < of_others:
        for neighbor, weight in links_of(turn, lane):
            if turn.actions[neighbor] != own and left >= 0:
                state.strategy[lane] = turn.actions[neighbor]
                left -= weight * _fitness(state, turn, lane, neighbor)


@inline
def _fitness(state: DeathBirthState, turn: Turn, lane: Any, neighbor: Any) -> float:
    fitness = 1 + rate_of(state.selection, turn, lane) * reward_of(turn, neighbor)
    return max(fitness, 0.0) * plays(turn, neighbor)


def _lowest_reward(env: Any) -> float:
    lowest, _, games = stakes_of(env)
    return float((np.minimum(lowest, 0) * games).min())


class DeathBirth(StrategyLearner, traits=COPIER):
    """Each agent takes the strategy of a neighbor, drawn by fitness. See `FermiImitation` for the other options.

    Args:
        selection: A neighbor's fitness is 1 + selection × its reward. It must be too weak to make any fitness negative.
    """

    learn = learn
    stays = is_surrounded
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
        lowest = self.read_game(env, _lowest_reward)
        why = f"A reward can be as low as {lowest:g} here, and no fitness 1 + selection × reward may be negative."
        strongest = -1 / lowest if lowest else math.inf
        rate = self.rate("selection", selection, 0, strongest, why=why)
        self.state = DeathBirthState(self.first_strategies(initial, start), rate, lowest)
