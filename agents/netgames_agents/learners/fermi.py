"""Imitation by the Fermi rule, the standard dynamics of evolutionary games on graphs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.learner import Agents
from netgames_agents.core.neighbors import neighbor_drawn
from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.core.schedules import Rate
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import CHOICE, SAMPLING, Turn, chance, plays
from netgames_env import checks
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.randomness import Seed, below, happens, scramble, uniform


class FermiState(NamedTuple):
    strategy: np.ndarray  # (lanes,)
    noise: float


@inline
def choose(state: FermiState, turn: Turn, lane: Any) -> Any:
    bits, strategy = chance(turn, lane, CHOICE, turn.acts), np.int64(state.strategy[lane])
    return below(bits, len(turn.action_set)) if happens(bits, turn.epsilon) else strategy


@inline
def learn(state: FermiState, turn: Turn, lane: Any) -> None:
    """Adopt a random neighbor's action with probability 1 / (1 + exp((own reward − its reward) / K))."""
    bits = chance(turn, lane, SAMPLING, turn.updates)
    model = neighbor_drawn(turn, lane, bits)
    if (turn.actions[model] != state.strategy[lane]) & (model != lane) & plays(turn, model):
        lead = (turn.rewards[lane] - turn.rewards[model]) / state.noise
        adopts = uniform(bits) * (1 + math.exp(min(max(lead, -40.0), 40.0))) < 1
        state.strategy[lane] = turn.actions[model] if adopts else state.strategy[lane]


class FermiImitation(RuleLearner):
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
    rounds_read = 0
    _traits = Traits(steady=True, divisible=True)
    _uses_network = True

    @checks.known_arguments
    def __init__(
        self,
        env: Any,
        *,
        noise: float = 0.1,
        epsilon: Rate = 0.0,
        initial: Sequence[float] | None = None,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, epsilon=epsilon)
        if checks.number("noise", noise) <= 0:
            raise ValueError(f"noise must be positive, not {noise}. For imitation of the better only, use 1e-9.")
        strategy = np.searchsorted(self._shares(initial).cumsum()[:-1], uniform(scramble(self._keys)), "right").astype(
            np.uint8
        )
        self.state = FermiState(strategy, float(noise))
