"""Scoring a policy in a game, by the expected payoffs of the actions that it plays."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from netgames_agents.evaluation.optimum import Optimum, optima_by_replica
from netgames_agents.evaluation.rollout import Rollout, usual_rounds
from netgames_agents.evaluation.score import Score
from netgames_agents.evaluation.tallies import add_round
from netgames_env.runner import Expectation, Runner

_MOST_EPISODES = 20
_AGENT_ROUNDS = 200_000  # to spend on further episodes


class GameScorer:
    """Scores a policy as it stands at each call, in one copy of the environment."""

    def __init__(self, env: Any, policy: Any, rounds: int | None = None) -> None:
        runner = Runner(env)
        self._runner = runner
        self._is_vector = isinstance(env, VectorEnv)
        self._expectation = runner.expectation()
        self._rollout = Rollout(runner, policy, rounds or usual_rounds(runner.env.max_cycles))

    def payoff_and_gap(self, episodes: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each replica's payoff and Nash gap, with no search for the optimum."""
        sample, _ = _sample_means(self._expectation, self._rollout, episodes, seed)
        return sample.by_agent.sum(axis=1) / self._expectation.seats, sample.gaps

    def score(self, episodes: int | None, seed: int) -> Score:
        expectation = self._expectation
        self._rollout.forget_chance()
        sample, estimated = _sample_means(expectation, self._rollout, episodes, seed)
        estimated |= np.logical_not(expectation.exact)
        optima = optima_by_replica(expectation, (sample.best / expectation.seats).tolist())
        # Only rounding can put a payoff above its optimum.
        payoff = np.minimum(sample.by_agent.sum(axis=1) / expectation.seats, [own.value for own in optima])
        optimum, proved, upper_bound = self._to_report(optima)
        return Score(
            payoff=payoff if self._is_vector else payoff.item(),
            optimum=optimum,
            nash_gap=sample.gaps if self._is_vector else sample.gaps.item(),
            proved=proved,
            upper_bound=upper_bound,
            estimated=bool(estimated.any()),
            agent_payoffs=sample.by_agent if self._is_vector else sample.by_agent[0],
            agent_actions=sample.shares if self._is_vector else sample.shares[0],
            _estimated=estimated,
            _optima=optima,
        )

    def _to_report(self, optima: list[Optimum]) -> tuple[Any, Any, Any]:
        """Return the optimum, whether it is proved, and its bound. They are arrays only if the replicas can differ."""
        if self._runner.has_own_games or self._runner.has_own_networks:
            values = np.array([own.value for own in optima])
            proved = np.array([own.proved for own in optima])
            bounds = np.array([own.bound for own in optima])
            return values, proved, bounds
        best = max(optima)
        return best.value, best.proved, best.bound


class _Means(NamedTuple):
    """Some rounds' figures, by replica."""

    by_agent: np.ndarray  # (replicas, agents) the mean payoff in a round
    gaps: np.ndarray  # (replicas,) the mean Nash gap
    shares: np.ndarray  # (replicas, agents, A) of each agent's actions
    best: np.ndarray  # (replicas,) the highest total payoff in one round

    def plus(self, other: "_Means") -> "_Means":
        best = np.maximum(self.best, other.best)
        return _Means(self.by_agent + other.by_agent, self.gaps + other.gaps, self.shares + other.shares, best)

    def divided_by(self, count: int) -> "_Means":
        """Turn sums into means."""
        return _Means(self.by_agent / count, self.gaps / count, self.shares / count, self.best)


def _sample_means(
    expectation: Expectation, rollout: Rollout, episodes: int | None, seed: int
) -> tuple[_Means, np.ndarray]:
    """Return the means over enough episodes, and by replica whether chance could enter them."""
    first = _average(expectation, rollout.episode(seed))
    if rollout.is_compiled and not rollout.by_chance.any():
        return first, rollout.by_chance
    affordable = min(max(_AGENT_ROUNDS // (first.by_agent.shape[1] * rollout.rounds), 2), _MOST_EPISODES)
    total = first
    done = 1
    differed = np.zeros_like(rollout.by_chance)  # as they can for a function with a memory of its own

    def episodes_wanted() -> int:
        """Two episodes tell whether they differ at all. Only then are more worth their time."""
        can_differ = (rollout.by_chance | differed).any()
        return episodes or (affordable if can_differ else 2)

    while done < episodes_wanted():
        episode = _average(expectation, rollout.episode(seed + done))
        differed |= (episode.by_agent != first.by_agent).any(axis=1) | (episode.gaps != first.gaps)
        total = total.plus(episode)
        done += 1
    return total.divided_by(done), rollout.by_chance | differed


def _average(expectation: Expectation, episode: Iterable[np.ndarray]) -> _Means:
    """Return the means over the rounds of one episode."""
    sums = None
    previous = None
    rounds = 0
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
    return sums.divided_by(rounds)
