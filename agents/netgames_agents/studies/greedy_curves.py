"""Scoring one learner again and again while it learns."""

from typing import Any

import numpy as np

from netgames_agents.evaluation.evaluate import sample_means
from netgames_agents.evaluation.rollout import Rollout, usual_rounds
from netgames_agents.evaluation.score import Score
from netgames_agents.studies.statistics import bin_edges
from netgames_agents.training.stops import NEVER
from netgames_env.runner import Runner


class GreedyCurves:
    """The `payoff` and `nash_gap` of `evaluate`, with no search for the optimum and one copy of the environment.

    Attributes:
        curves: Each as (runs, bins), with NaN for a bin at whose end nothing was scored.
    """

    def __init__(self, env: Any, learner: Any, scored: list[int]) -> None:
        self._runner, self._learner = Runner(env), learner
        self._ends = bin_edges(scored[-1])[1:]
        self._scored = scored
        self._rollout: Rollout | None = None
        shape = self._runner.replicas, len(self._ends)
        self.curves = {"greedy_payoff": np.full(shape, np.nan), "nash_gap": np.full(shape, np.nan)}

    def score(self, step: int, episodes: int) -> None:
        """Score the greedy policy as it stands after this step."""
        if self._rollout is None:
            self._expectation = self._runner.expectation()
            self._rollout = Rollout(self._runner, self._learner, usual_rounds(self._runner.env.max_cycles))
        means, _ = sample_means(self._expectation, self._rollout, episodes, seed=0)
        self._note(step, means.by_agent.sum(axis=1) / self._expectation.seats, means.gaps)

    def finish(self, score: Score, stopped_at: np.ndarray) -> None:
        """Take the final score. A run that stopped early has it at each of the scored steps from then on."""
        self._note(self._ends[-1], score.payoff, score.nash_gap)
        has_stopped = (stopped_at[:, None] != NEVER) & (stopped_at[:, None] <= self._ends)
        for curve in self.curves.values():
            np.copyto(curve, curve[:, -1:].copy(), where=has_stopped & np.isin(self._ends, self._scored))

    def _note(self, step: int, payoff: Any, nash_gap: Any) -> None:
        place = np.searchsorted(self._ends, step)
        self.curves["greedy_payoff"][:, place] = payoff
        self.curves["nash_gap"][:, place] = nash_gap
