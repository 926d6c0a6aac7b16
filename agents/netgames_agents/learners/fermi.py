"""Imitation by the Fermi rule, the standard dynamics of evolutionary games on graphs."""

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
    plays,
    random_logistic,
    random_neighbor,
    rate_of,
    reward_of,
    worth_checking,
)


class FermiState(NamedTuple):
    strategy: np.ndarray  # (lanes,)
    noise: OwnRate
    extra: Any = None  # of a subclass, from `keep`


@inline
def learn(state: FermiState, turn: Turn, lane: Any) -> None:
    """Adopt a random neighbor's action with probability 1 / (1 + exp((own reward − its reward) / K))."""
    model = random_neighbor(turn, lane)
    own, theirs = state.strategy[lane], turn.actions[model]
    if worth_checking(turn, own != theirs):
        # The agent's lead is below a logistic draw, times K, with just that probability.
        threshold = rate_of(state.noise, turn, lane) * random_logistic(turn, lane)
        lead = reward_of(turn, lane) - reward_of(turn, model)
        adopts = (lead < threshold) & (model != lane) & plays(turn, model)
        state.strategy[lane] = theirs if adopts else own


class FermiImitation(StrategyLearner, traits=COPIER):
    """Each agent has one strategy, and copies a random neighbor the more likely the more that one has earned.

    Args:
        env: One of ours.
        noise: K, in units of reward. Near 0 an agent copies only those who earned more.
        epsilon: The chance of playing a random action instead of the strategy. Others may then copy that action.
        initial: Each action's chance of being an agent's first strategy. Equal by default.
        start: One first strategy for each agent, by name or number, in place of those chances.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    learn = learn
    stays = is_surrounded
    state: FermiState

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        noise: Rate = 0.1,
        epsilon: Rate = 0.0,
        initial: Sequence[float] | None = None,
        start: Start = None,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, epsilon=epsilon)
        self.state = FermiState(self.first_strategies(initial, start), self.rate("noise", noise, positive=True))
