"""Scoring one learner again and again while it learns."""

from typing import Any

import numpy as np

from netgames_agents.evaluation.evaluate import evaluate, sample_means
from netgames_agents.evaluation.rewards import RewardSampler
from netgames_agents.evaluation.rollout import Rollout, usual_rounds
from netgames_agents.evaluation.score import Score
from netgames_agents.studies.identity import seed_from
from netgames_agents.studies.statistics import bin_edges
from netgames_agents.training.stops import NEVER
from netgames_env.runner import Runner

EPISODES = 2  # that a greedy policy is scored over, but for the points of a coarse curve
_FINAL_EPISODES = 5  # likewise at the end, where there is no expectation to score


class GreedyCurves:
    """The `payoff` and `nash_gap` of `evaluate`, with no search for the optimum and one copy of the environment.

    Attributes:
        curves: Each as (runs, bins), with NaN for a bin at whose end nothing was scored.
    """

    def __init__(self, env: Any, learner: Any, scored: list[int]) -> None:
        self._env, self._learner = env, learner
        self._runner = Runner(env)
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

    def finish(self, stopped_at: np.ndarray) -> Score:
        """Return the final score. A run that stopped early has it at each of the scored steps from then on."""
        score = evaluate(self._env, self._learner, episodes=EPISODES)
        self._note(self._ends[-1], score.payoff, score.nash_gap)
        has_stopped = (stopped_at[:, None] != NEVER) & (stopped_at[:, None] <= self._ends)
        for curve in self.curves.values():
            np.copyto(curve, curve[:, -1:].copy(), where=has_stopped & np.isin(self._ends, self._scored))
        return score

    def _note(self, step: int, payoff: Any, nash_gap: Any) -> None:
        place = np.searchsorted(self._ends, step)
        self.curves["greedy_payoff"][:, place] = payoff
        self.curves["nash_gap"][:, place] = nash_gap


class GreedyRewards:
    """Like `GreedyCurves`, where there is no payoff table.

    Each run is scored on episodes of its own, so that an interval over the runs holds the error of scoring too.
    """

    def __init__(self, env: Any, learner: Any, scored: list[int], env_seeds: int | list[int]) -> None:
        self._sampler = RewardSampler(env, learner)
        by_run = env_seeds if isinstance(env_seeds, list) else [env_seeds]
        self._seeds = [seed_from(seed, "scoring") for seed in by_run]
        self._ends = bin_edges(scored[-1])[1:]
        self.curves = {"greedy_payoff": np.full((len(self._seeds), len(self._ends)), np.nan)}

    def score(self, step: int, episodes: int) -> Score:
        score = self._sampler.score(episodes, seed=0, env_seeds=self._seeds)
        self.curves["greedy_payoff"][:, np.searchsorted(self._ends, step)] = score.payoff
        return score

    def finish(self, stopped_at: np.ndarray) -> Score:
        return self.score(self._ends[-1], _FINAL_EPISODES)
