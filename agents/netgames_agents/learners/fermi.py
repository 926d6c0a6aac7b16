"""Imitation by the Fermi rule, the standard dynamics of evolutionary games on graphs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.rules import (
    Agents,
    OwnRate,
    Rate,
    RuleLearner,
    Seed,
    Traits,
    Turn,
    below,
    inline,
    known_arguments,
    plays,
    random_bits,
    random_neighbor,
    rate_of,
    uniform,
)


class FermiState(NamedTuple):
    strategy: np.ndarray  # (lanes,)
    noise: OwnRate


@inline
def choose(state: FermiState, turn: Turn, lane: Any) -> Any:
    strategy = np.int64(state.strategy[lane])
    if turn.epsilon == 0:
        return strategy
    bits = random_bits(turn, lane)
    return below(bits, len(turn.action_set)) if uniform(bits) < turn.epsilon else strategy


@inline
def learn(state: FermiState, turn: Turn, lane: Any) -> None:
    """Adopt a random neighbor's action with probability 1 / (1 + exp((own reward − its reward) / K))."""
    model = random_neighbor(turn, lane)
    if (turn.actions[model] != state.strategy[lane]) & (model != lane) & plays(turn, model):
        lead = (turn.rewards[lane] - turn.rewards[model]) / rate_of(state.noise, turn, lane)
        adopts = uniform(random_bits(turn, lane)) * (1 + math.exp(min(max(lead, -40.0), 40.0))) < 1
        state.strategy[lane] = turn.actions[model] if adopts else state.strategy[lane]


class FermiImitation(RuleLearner, traits=Traits(rounds_read=0, steady=True, divisible=True, uses_network=True)):
    """Each agent has one strategy, random at first, and after each round all imitate at once.

    Args:
        env: One of ours.
        noise: K, in units of reward. Near 0 an agent copies only those who earned more.
        epsilon: The chance of playing a random action instead of the strategy. Others may then copy that action.
        initial: Each action's chance of being an agent's first strategy. Equal by default.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    choose, learn = choose, learn
    state: FermiState

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        noise: Rate = 0.1,
        epsilon: Rate = 0.0,
        initial: Sequence[float] | None = None,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, epsilon=epsilon)
        strategy = np.searchsorted(self.action_shares(initial).cumsum()[:-1], self.random_start(), "right")
        self.state = FermiState(strategy.astype(np.uint8), self.rate("noise", noise, positive=True))
