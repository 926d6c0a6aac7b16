"""Scoring one learner again and again while it learns."""

from typing import Any

import numpy as np

from netgames_agents.evaluation.evaluate import sample_means, usual_rounds
from netgames_agents.evaluation.expectations import expectation_of
from netgames_agents.evaluation.rollout import Rollout


class GreedyPayoff:
    """The `payoff` of `evaluate`, with no search for the optimum, and one copy of the environment for all calls."""

    def __init__(self, env: Any, learner: Any) -> None:
        game = env.unwrapped
        self._expectation = expectation_of(game._simulation)
        self._rollout = Rollout(env, learner, usual_rounds(game.max_cycles))

    def now(self, episodes: int) -> np.ndarray:
        """Return the payoff per game (replicas,) of the learner's greedy policy as it stands."""
        means, _ = sample_means(self._expectation, self._rollout, episodes, seed=0)
        return means.by_agent.sum(axis=1) / self._expectation.seats
