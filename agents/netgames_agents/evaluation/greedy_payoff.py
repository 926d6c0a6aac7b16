"""Scoring one learner again and again while it learns."""

from typing import Any

import numpy as np

from netgames_agents.evaluation.evaluate import sample_means, usual_rounds
from netgames_agents.evaluation.rollout import Rollout
from netgames_env.runner import Runner


class GreedyPayoff:
    """The `payoff` of `evaluate`, with no search for the optimum, and one copy of the environment for all calls."""

    def __init__(self, env: Any, learner: Any) -> None:
        runner = Runner(env)
        self._expectation = runner.expectation()
        self._rollout = Rollout(runner, learner, usual_rounds(runner.env.max_cycles))

    def now(self, episodes: int) -> np.ndarray:
        """Return the payoff per game (replicas,) of the learner's greedy policy as it stands."""
        means, _ = sample_means(self._expectation, self._rollout, episodes, seed=0)
        return means.by_agent.sum(axis=1) / self._expectation.seats
