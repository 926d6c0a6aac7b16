"""Hysteretic Q-learning (Matignon, Laurent and Le Fort-Piat 2007)."""

from typing import Any

import numpy as np

from netgames_agents.learners.q_learning import DEFAULT_EPSILON, TRAITS, QLearner, learn_hysteretically
from netgames_agents.rules import MAX_CELLS, Agents, Rate, Seed, known_arguments


class HystereticQ(QLearner, traits=TRAITS):
    """An optimistic `IndependentQ`: bad news, which others' exploration may have caused, is learned at `beta`."""

    learn = learn_hysteretically

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        alpha: Rate = 0.1,
        beta: Rate = 0.01,
        gamma: Rate = 0.9,
        epsilon: Rate = DEFAULT_EPSILON,
        temperature: Rate | None = None,
        state: str | None = None,
        horizon: int = 1,
        target: str = "max",
        initial_q: float | np.ndarray = 0.0,
        max_cells: int = MAX_CELLS,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(
            env,
            alpha=alpha,
            beta=beta,
            gamma=gamma,
            epsilon=epsilon,
            temperature=temperature,
            state=state,
            horizon=horizon,
            target=target,
            initial_q=initial_q,
            max_cells=max_cells,
            agents=agents,
            seed=seed,
        )
