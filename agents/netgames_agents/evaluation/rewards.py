"""Scoring a policy where there is no payoff table, by the rewards that it earns in independent episodes."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from netgames_agents.core.global_generators import global_generators_kept, seed_global_generators
from netgames_agents.evaluation.foreign_rollout import ForeignRollout
from netgames_agents.evaluation.intervals import margin_of_ratio
from netgames_agents.evaluation.rollout import MOST_ROUNDS, Earnings, Rollout, usual_rounds
from netgames_agents.evaluation.score import Score
from netgames_env.runner import Runner

_FEWEST_EPISODES = 5
_MOST_EPISODES = 30
_AGENT_ROUNDS = 1_000_000  # to spend on the episodes, within those bounds


def has_payoff_table(env: Any) -> bool:
    runner = Runner.of(env)
    return runner is not None and not runner.description.is_task


class RewardSampler:
    """Scores a policy as it stands at each call, in one copy of the environment."""

    def __init__(self, env: Any, policy: Any, rounds: int | None = None) -> None:
        runner = Runner.of(env)
        self._is_vector = isinstance(env, VectorEnv)
        self._rollout: Rollout | ForeignRollout
        if runner is None:
            self._rollout = ForeignRollout(env, policy, rounds or MOST_ROUNDS)
            # Not from the episodes' own lengths, or the size of the sample would depend on the sample.
            self._agent_rounds = len(env.possible_agents) * (rounds or usual_rounds(None))
        else:
            self._rollout = Rollout(runner, policy, rounds or usual_rounds(runner.env.max_cycles))
            self._agent_rounds = runner.env.n_agents * self._rollout.rounds

    def score(self, episodes: int | None, seed: int, env_seeds: Sequence[int] = ()) -> Score:
        """With `env_seeds`, each replica's environment draws from its own, in place of `seed`."""
        episodes = episodes or min(max(_AGENT_ROUNDS // self._agent_rounds, _FEWEST_EPISODES), _MOST_EPISODES)
        by_replica = np.array([_episode_seeds(own, episodes) for own in env_seeds or [seed]])
        earned = np.zeros(())  # each agent's rewards, over all the episodes
        present = np.zeros(())  # and its rounds
        totals = []  # each episode's rewards
        counts = []  # and its agent-rounds
        were_cut = False
        with nullcontext() if self._rollout.is_compiled else global_generators_kept():
            for own, of_envs in zip(_episode_seeds(seed, episodes), by_replica.T.tolist(), strict=True):
                episode = self._episode(own, of_envs)
                earned = earned + episode.rewards
                present = present + episode.rounds
                totals.append(episode.rewards.sum(axis=1))
                counts.append(episode.rounds.sum())
                were_cut |= episode.was_cut
        sample = "one episode" if episodes == 1 else f"{episodes:,} episodes"
        if were_cut:
            sample += f", cut at {self._rollout.rounds:,} rounds"
        by_agent = earned / np.where(present > 0, present, np.nan)
        return self._as_score(np.array(totals).T.copy(), np.array(counts), by_agent, sample)

    def _episode(self, seed: int, env_seeds: list[int]) -> Earnings:
        if not self._rollout.is_compiled:
            seed_global_generators(f"{seed} {env_seeds[0]}")
        episode = self._rollout.earnings(seed, env_seeds)
        if not episode.rounds.any():
            raise ValueError("The episode ended before any round was played, so there is nothing to score.")
        if not np.isfinite(episode.rewards).all():
            raise ValueError("The environment gave a reward that is not finite, so there is no mean reward.")
        return episode

    def _as_score(self, totals: np.ndarray, counts: np.ndarray, by_agent: np.ndarray, sample: str) -> Score:
        """`totals` (replicas, episodes) are the rewards of all the agents, over `counts` (episodes,) agent-rounds."""
        mean = totals.sum(axis=1) / counts.sum()
        margin = np.array([margin_of_ratio(own, counts) for own in totals])
        if not self._is_vector:
            mean = mean.item()
            margin = margin.item()
            by_agent = by_agent[0]
        return Score(
            payoff=mean,
            optimum=None,
            nash_gap=None,
            proved=False,
            upper_bound=None,
            estimated=True,
            agent_payoffs=by_agent,
            agent_actions=None,
            _estimated=np.ones(len(totals), bool),
            _optima=[],
            low=mean - margin,
            high=mean + margin,
            _margin=margin_of_ratio(totals.mean(axis=0), counts),  # replicas may share draws, but episodes do not
            _sample=sample,
        )


def _episode_seeds(seed: int, episodes: int) -> list[int]:
    """Return seeds that any generator takes. Those of two scores do not overlap, as `seed + episode` would."""
    return (np.random.SeedSequence(seed).generate_state(episodes) // 2).tolist()
