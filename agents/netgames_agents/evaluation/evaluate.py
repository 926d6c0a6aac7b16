"""`evaluate`: a policy's payoff, beside the best possible and the best deviation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from netgames_agents.core.controller import Controller, is_learner
from netgames_agents.core.view import game_in
from netgames_agents.evaluation.expectations import Expectation, expectation_of
from netgames_agents.evaluation.rollout import joint_actions
from netgames_agents.training.train import check_parallel
from netgames_env import checks

_MOST_ROUNDS = 1_000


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
        estimated: Whether `payoff` and `nash_gap` rest on a sample: of a policy that was seen to act at random,
            or of the pairings under matching on a large network.
    """

    payoff: Any
    optimum: float
    nash_gap: Any
    proved: bool
    upper_bound: float
    estimated: bool

    def __str__(self) -> str:
        caveat = "" if self.proved else f" (not proved: at most {self.upper_bound:.4g})"
        about = "about " if self.estimated else ""
        return (
            f"payoff per game {about}{np.mean(self.payoff):.4g}, optimum {self.optimum:.4g}{caveat}, "
            f"Nash gap {about}{np.mean(self.nash_gap):.4g}"
        )


@checks.known_arguments
def evaluate(env: Any, policy: Any, *, rounds: int | None = None, seed: int = 0) -> Score:
    """Score a policy from the start of an episode. Neither the environment nor a learner is changed.

    Args:
        env: One of ours, parallel or vector, wrapped or not.
        policy: A learner, whose greedy actions are scored, or any callable from observations to actions.
        rounds: How long it plays. One episode by default, but at most 1,000 rounds.
        seed: For the pairings that lead to later rounds' observations.
    """
    check_parallel(env)
    game = game_in(env)
    if game is None:
        raise TypeError("evaluate needs the payoffs, so it takes only a netgames environment.")
    if isinstance(policy, type) or not (callable(policy) or is_learner(policy)):
        raise TypeError(f"policy must be a learner or a function from observations to actions, not {policy!r}.")
    rounds = min(game.max_cycles, _MOST_ROUNDS) if rounds is None else checks.integer("rounds", rounds, 1, 2**31)
    if isinstance(policy, Controller):
        policy._check_fits(env)
        rounds = 1 if policy._is_steady else rounds
    expectation = expectation_of(game._simulation)
    sums, scores, previous = np.zeros((2, game.num_envs)), np.zeros((2, game.num_envs)), None
    estimated = not expectation.exact
    for actions, at_random in joint_actions(env, game, policy, rounds, checks.integer("seed", seed, 0)):
        for replica in range(game.num_envs):
            if previous is None or not np.array_equal(actions[replica], previous[replica]):
                scores[:, replica] = _score(expectation, actions[replica])
        sums, previous, estimated = sums + scores, actions, estimated or at_random
    payoff, nash_gap = sums / rounds if isinstance(env, VectorEnv) else (sums[:, 0] / rounds).tolist()
    optimum = expectation.optimum()
    found, bound = float(optimum.value / expectation.seats), float(optimum.bound / expectation.seats)
    if not optimum.proved:
        found = min(max(found, float(np.max(payoff))), bound)
    return Score(payoff, found, nash_gap, bool(optimum.proved), bound, estimated)


def _score(expectation: Expectation, actions: np.ndarray) -> tuple[float, float]:
    values = expectation.action_values(actions)
    earned = np.take_along_axis(values, actions[..., None], axis=2)[..., 0]
    return earned.sum() / expectation.seats, (values.max(axis=2) - earned).sum(axis=0).max()
