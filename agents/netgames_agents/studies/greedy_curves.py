"""Scoring one learner again and again while it learns."""

from typing import Any

import numpy as np

from netgames_agents.evaluation.evaluate import sample_means, usual_rounds
from netgames_agents.evaluation.rollout import Rollout
from netgames_agents.studies.statistics import bin_edges
from netgames_env.runner import Runner


class GreedyCurves:
    """The `payoff` and `nash_gap` of `evaluate`, with no search for the optimum and one copy of the environment.

    Attributes:
        curves: Each as (runs, bins), with NaN for a bin at whose end nothing was scored.
    """

    def __init__(self, env: Any, learner: Any, steps: int) -> None:
        self._runner, self._learner = Runner(env), learner
        self._ends = bin_edges(steps)[1:]
        self._rollout: Rollout | None = None
        shape = self._runner.replicas, len(self._ends)
        self.curves = {"greedy_payoff": np.full(shape, np.nan), "nash_gap": np.full(shape, np.nan)}

    def score(self, step: int, episodes: int) -> None:
        """Score the greedy policy as it stands after this step."""
        if self._rollout is None:
            self._expectation = self._runner.expectation()
            self._rollout = Rollout(self._runner, self._learner, usual_rounds(self._runner.env.max_cycles))
        means, _ = sample_means(self._expectation, self._rollout, episodes, seed=0)
        self.note(step, means.by_agent.sum(axis=1) / self._expectation.seats, means.gaps)

    def note(self, step: int, payoff: Any, nash_gap: Any) -> None:
        place = np.searchsorted(self._ends, step)
        self.curves["greedy_payoff"][:, place] = payoff
        self.curves["nash_gap"][:, place] = nash_gap
