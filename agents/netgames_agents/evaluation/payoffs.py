"""Scoring a policy in a game, by the expected payoffs of the actions that it plays."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from netgames_agents.evaluation.optimum import optima_by_replica
from netgames_agents.evaluation.rollout import Rollout, usual_rounds
from netgames_agents.evaluation.score import Score
from netgames_agents.evaluation.tallies import add_round
from netgames_env.runner import Expectation, Runner

_MOST_EPISODES = 20
_AGENT_ROUNDS = 200_000  # to spend on further episodes


class GameScorer:
    """Scores a policy as it stands at each call, in one copy of the environment."""

    def __init__(self, env: Any, policy: Any, rounds: int | None = None) -> None:
        self._runner = runner = Runner(env)
        self._is_vector = isinstance(env, VectorEnv)
        self._expectation = runner.expectation()
        self._rollout = Rollout(runner, policy, rounds or usual_rounds(runner.env.max_cycles))

    def payoff_and_gap(self, episodes: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Return those of `score` by replica, with no search for the optimum."""
        sample, _ = _sample_means(self._expectation, self._rollout, episodes, seed)
        return sample.by_agent.sum(axis=1) / self._expectation.seats, sample.gaps

    def score(self, episodes: int | None, seed: int) -> Score:
        runner, expectation = self._runner, self._expectation
        self._rollout.forget_chance()
        sample, estimated = _sample_means(expectation, self._rollout, episodes, seed)
        estimated |= np.logical_not(expectation.exact)
        optima = optima_by_replica(expectation, (sample.best / expectation.seats).tolist())
        # Only rounding can put a payoff above its optimum.
        payoff = np.minimum(sample.by_agent.sum(axis=1) / expectation.seats, [own.value for own in optima])
        best = max(optima)
        optimum: Any = best.value, best.proved, best.bound
        if runner.has_own_games or runner.has_own_networks:
            optimum = map(np.array, zip(*[(own.value, own.proved, own.bound) for own in optima], strict=True))
        value, proved, bound = optimum
        gaps, by_agent, shares = sample.gaps, sample.by_agent, sample.shares
        if not self._is_vector:
            payoff, gaps, by_agent, shares = payoff.item(), gaps.item(), by_agent[0], shares[0]
        is_estimate = bool(estimated.any())
        return Score(payoff, value, gaps, proved, bound, is_estimate, by_agent, shares, estimated, optima)


class _Means(NamedTuple):
    """Some rounds' figures, by replica."""

    by_agent: np.ndarray  # (replicas, agents) the mean payoff in a round
    gaps: np.ndarray  # (replicas,) the mean Nash gap
    shares: np.ndarray  # (replicas, agents, A) of each agent's actions
    best: np.ndarray  # (replicas,) the highest total payoff in one round


def _sample_means(
    expectation: Expectation, rollout: Rollout, episodes: int | None, seed: int
) -> tuple[_Means, np.ndarray]:
    """Return the means over enough episodes, and by replica whether chance could enter them."""
    first = _average(expectation, rollout.episode(seed))
    if rollout.is_compiled and not rollout.by_chance.any():
        return first, rollout.by_chance
    affordable = min(max(_AGENT_ROUNDS // (first.by_agent.shape[1] * rollout.rounds), 2), _MOST_EPISODES)
    sums, best, done = list(first[:3]), first.best, 1
    differed = np.zeros_like(rollout.by_chance)  # as they can for a function with a memory of its own
    while done < (episodes or (affordable if (rollout.by_chance | differed).any() else 2)):
        episode = _average(expectation, rollout.episode(seed + done))
        differed |= (episode.by_agent != first.by_agent).any(axis=1) | (episode.gaps != first.gaps)
        sums = [total + mean for total, mean in zip(sums, episode[:3], strict=True)]
        best = np.maximum(best, episode.best)
        done += 1
    by_agent, gaps, shares = (total / done for total in sums)
    return _Means(by_agent, gaps, shares, best), rollout.by_chance | differed


def _average(expectation: Expectation, episode: Iterable[np.ndarray]) -> _Means:
    sums, previous, rounds = None, None, 0
    for actions in episode:
        if previous is None or not np.array_equal(actions, previous):
            values = expectation.action_values(actions)
        if sums is None:
            replicas, _, n_agents, n_actions = values.shape
            shares = np.zeros((replicas, n_agents, n_actions))
            sums = _Means(np.zeros((replicas, n_agents)), np.zeros(replicas), shares, np.full(replicas, -np.inf))
        add_round(actions, values, *sums)
        previous = actions
        rounds += 1
    if sums is None:
        raise ValueError("The episode ended before any round was played, so there is nothing to score.")
    return _Means(sums.by_agent / rounds, sums.gaps / rounds, sums.shares / rounds, sums.best)
