"""`evaluate`: a policy's payoff, beside the best possible and the best deviation."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from netgames_agents.core.controller import Controller, is_learner
from netgames_agents.core.environments import check_parallel, game_in
from netgames_agents.evaluation.expectations import Expectation, expectation_of
from netgames_agents.evaluation.rollout import episodes_of
from netgames_agents.evaluation.tallies import add_round
from netgames_env import checks

_MOST_ROUNDS = 1_000
_AGENT_ROUNDS = 200_000  # to spend on further episodes


@dataclass(frozen=True)
class Score:
    """Expectations over pairings and chance, on raw payoffs, whatever the environment's `reward` is.

    Attributes:
        payoff: Per game, averaged over the rounds. On a vector env, an array by replica.
        optimum: The best payoff per game of any joint action, or the best found where that is not `proved`.
        nash_gap: The most that one agent gains in a round, over all its games, by changing only its own action.
            Averaged over the rounds, and by replica like `payoff`.
        proved: Whether `optimum` is certain.
        upper_bound: No joint action pays more per game. It equals `optimum` where that is proved.
        estimated: Whether `payoff` and `nash_gap` rest on a sample: of episodes that differed,
            or of the pairings under matching on a large network.
        agent_payoffs: (agents,) each one's payoff in a round, over all its games. By replica on a vector env.
        agent_actions: (agents, actions) the share of the rounds and roles in which each takes each action. Likewise.
    """

    payoff: Any
    optimum: float
    nash_gap: Any
    proved: bool
    upper_bound: float
    estimated: bool
    agent_payoffs: np.ndarray = field(repr=False, compare=False)
    agent_actions: np.ndarray = field(repr=False, compare=False)
    _estimated: np.ndarray = field(repr=False, compare=False)  # by replica

    def __str__(self) -> str:
        caveat = "" if self.proved else f" (not proved: at most {self.upper_bound:.4g})"
        about = "about " if self.estimated else ""
        return (
            f"payoff per game {about}{np.mean(self.payoff):.4g}, optimum {self.optimum:.4g}{caveat}, "
            f"Nash gap {about}{np.mean(self.nash_gap):.4g}"
        )


@checks.known_arguments
def evaluate(env: Any, policy: Any, *, rounds: int | None = None, episodes: int | None = None, seed: int = 0) -> Score:
    """Score a policy from the start of an episode. Neither the environment nor a learner is changed.

    Args:
        env: One of ours, parallel or vector, wrapped or not.
        policy: A learner, whose greedy actions are scored, or any callable from observations to actions.
        rounds: In an episode. `max_cycles` by default, but at most 1,000, and 100 where that is None.
        episodes: To average over. By default two, and if those differ up to 20, fewer on large networks.
        seed: For the pairings that lead to later rounds' observations.
    """
    check_parallel(env)
    game = game_in(env)
    if game is None:
        raise TypeError("evaluate needs the payoffs, so it takes only a netgames environment.")
    if isinstance(policy, type) or not (callable(policy) or is_learner(policy)):
        raise TypeError(f"policy must be a learner or a function from observations to actions, not {policy!r}.")
    usual_rounds = 100 if game.max_cycles is None else min(game.max_cycles, _MOST_ROUNDS)
    rounds = usual_rounds if rounds is None else checks.integer("rounds", rounds, 1, 2**31)
    steady = isinstance(policy, Controller) and policy._is_steady
    if isinstance(policy, Controller):
        policy._check_fits(env)
    wanted = None if episodes is None else checks.integer("episodes", episodes, 1, 10**6)
    expectation = expectation_of(game._simulation)
    rounds = 1 if steady else rounds
    played = episodes_of(env, game, policy, rounds, checks.integer("seed", seed, 0))
    samples = (_average(expectation, episode) for episode in played)
    first = totals = next(samples)
    varied, done = np.zeros(game.num_envs, bool), 1
    most = min(max(_AGENT_ROUNDS // (game.n_agents * rounds), 2), 20)
    while done < max(2, wanted or (most if varied.any() else 2)):  # a second one always, to tell if they differ
        sample, done = next(samples), done + 1
        for ours, theirs in zip(first[:2], sample[:2], strict=True):
            varied |= (ours != theirs).reshape(len(varied), -1).any(axis=1)
        totals = totals if wanted == 1 else tuple(map(np.add, totals, sample))
    by_agent, gaps, shares = (total / (wanted or done) for total in totals)
    payoff = by_agent.sum(axis=1) / expectation.seats
    if not isinstance(env, VectorEnv):
        payoff, gaps, by_agent, shares = payoff.item(), gaps.item(), by_agent[0], shares[0]
    optimum = expectation.optimum()
    found, bound = float(optimum.value / expectation.seats), float(optimum.bound / expectation.seats)
    estimated = varied | (not expectation.exact)
    return Score(payoff, found, gaps, bool(optimum.proved), bound, bool(estimated.any()), by_agent, shares, estimated)


def _average(expectation: Expectation, episode: Iterable[np.ndarray]) -> tuple[np.ndarray, ...]:
    """Return, by replica, an episode's mean payoff of each agent, Nash gap, and share of each agent's actions."""
    sums: tuple[np.ndarray, ...] = ()
    previous, rounds = None, 0
    for actions in episode:
        if previous is None or not np.array_equal(actions, previous):
            values = expectation.action_values(actions)
        sums = sums or (np.zeros_like(values[:, 0, :, 0]), np.zeros(len(values)), np.zeros_like(values[:, 0]))
        add_round(actions, values, *sums)
        previous, rounds = actions, rounds + 1
    return tuple(total / rounds for total in sums)
