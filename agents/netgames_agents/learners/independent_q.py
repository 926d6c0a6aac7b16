"""Independent Q-learning (Oudah 2012, §2.3.2): each agent learns alone, as if the others never learned."""

from typing import Any

import numpy as np

from netgames_agents.learners.q_learning import DEFAULT_EPSILON, TRAITS, QLearner, learn
from netgames_agents.rules import MAX_CELLS, Agents, Rate, Seed, known_arguments


class IndependentQ(QLearner, traits=TRAITS):
    """Q-learning, for each agent alone: Q(s, a) += α (r + γ max Q(s′, ·) − Q(s, a)).

    Args:
        env: Ours, or any ParallelEnv with Discrete actions, whose observation is then the state.
        alpha: The learning rate.
        gamma: The discount.
        epsilon: The chance of a random action.
        temperature: Instead of `epsilon`: play each action with a probability in proportion to exp(Q / temperature).
        state: What the state holds of the last round: "opponent_counts", "own_action" or "both".
        horizon: Without `state`, it holds the agent's own action and its opponents' commonest in the last
            `horizon` − 1 rounds. Under matching, every state also holds the agent's role.
        target: "max", or "sarsa" to put the value of the action played next in the place of the highest.
        initial_q: The values to start from: one number, or one for each action.
        max_cells: The cap on Q-values stored for states.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    learn = learn

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        alpha: Rate = 0.1,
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
        rates: dict[str, Any] = {"alpha": alpha, "gamma": gamma, "epsilon": epsilon, "temperature": temperature}
        table: dict[str, Any] = {"state": state, "horizon": horizon, "initial_q": initial_q, "max_cells": max_cells}
        super().__init__(env, target=target, agents=agents, seed=seed, **rates, **table)
