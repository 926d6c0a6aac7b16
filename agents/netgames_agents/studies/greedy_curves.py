"""Scoring one learner again and again while it learns."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from netgames_agents.evaluation.payoffs import GameScorer
from netgames_agents.evaluation.rewards import RewardSampler
from netgames_agents.evaluation.score import Score
from netgames_agents.studies.identity import seed_from
from netgames_agents.studies.statistics import bin_edges
from netgames_agents.training.stops import NEVER
from netgames_env.runner import Runner

EPISODES = 2  # for one score of the greedy policy. The points of the default curve take only one.
_FINAL_EPISODES = 5  # for the last score, where there is no payoff table


def _scorer_of(kind: Any, env: Any, learner: Any) -> Callable[[], Any]:
    """Return a function that gives a scorer of this kind.

    One copy of a bare environment of ours serves all scores. Any other may change in play, so each score copies it.
    """
    make = partial(kind, env, learner)
    runner = Runner.of(env)
    return cache(make) if runner is not None and runner.is_bare else make


class GreedyCurves:
    """The `payoff` and `nash_gap` of `evaluate`, with one search for the optimum, at the end.

    Attributes:
        curves: Each as (runs, bins), with NaN for a bin at whose end nothing was scored.
    """

    def __init__(self, env: Any, learner: Any, scored: list[int]) -> None:
        self._scorer = _scorer_of(GameScorer, env, learner)
        self._ends = bin_edges(scored[-1])[1:]
        self._scored = scored
        shape = Runner(env).replicas, len(self._ends)
        self.curves = {"greedy_payoff": np.full(shape, np.nan), "nash_gap": np.full(shape, np.nan)}

    def score(self, step: int, episodes: int) -> None:
        """Score the greedy policy as it stands after this step."""
        self._note(step, *self._scorer().payoff_and_gap(episodes, seed=0))

    def finish(self, stopped_at: np.ndarray) -> Score:
        """Return the final score. A run that stopped early has it at each of the scored steps from then on."""
        score = self._scorer().score(EPISODES, seed=0)
        self._note(self._ends[-1], score.payoff, score.nash_gap)
        has_stopped = (stopped_at[:, None] != NEVER) & (stopped_at[:, None] <= self._ends)  # (runs, bins)
        is_scored = np.isin(self._ends, self._scored)
        for curve in self.curves.values():
            final = curve[:, -1:].copy()
            np.copyto(curve, final, where=has_stopped & is_scored)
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
        self._scorer = _scorer_of(RewardSampler, env, learner)
        by_run = env_seeds if isinstance(env_seeds, list) else [env_seeds]
        self._seeds = [seed_from(seed, "scoring") for seed in by_run]
        self._ends = bin_edges(scored[-1])[1:]
        self.curves = {"greedy_payoff": np.full((len(self._seeds), len(self._ends)), np.nan)}

    def score(self, step: int, episodes: int) -> Score:
        score = self._scorer().score(episodes, seed=0, env_seeds=self._seeds)
        self.curves["greedy_payoff"][:, np.searchsorted(self._ends, step)] = score.payoff
        return score

    def finish(self, stopped_at: np.ndarray) -> Score:
        return self.score(self._ends[-1], _FINAL_EPISODES)
