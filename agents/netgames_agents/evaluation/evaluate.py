"""`evaluate`: a policy's payoff, beside the best possible and the best deviation where those are known."""

from typing import Any

from netgames_agents.core.controller import Controller, is_learner
from netgames_agents.core.environments import check_parallel
from netgames_agents.evaluation.payoffs import GameScorer
from netgames_agents.evaluation.rewards import RewardSampler, has_payoff_table
from netgames_agents.evaluation.score import Score
from netgames_env import checks


@checks.known_arguments
def evaluate(env: Any, policy: Any, *, rounds: int | None = None, episodes: int | None = None, seed: int = 0) -> Score:
    """Score a policy from the start of an episode. Neither the environment nor a learner is changed.

    Where there is no payoff table, the score is the mean reward per agent and round, with its interval.

    Args:
        env: One of ours, parallel or vector, wrapped or not. Or any ParallelEnv that `copy.deepcopy` can copy.
        policy: A learner, of which a copy plays greedily with its memory running, or any callable from observations
            to actions.
        rounds: In an episode. `max_cycles` by default, but at most 1,000, and 100 where that is None.
            In another environment than ours, until the episode ends, but at most 1,000.
        episodes: To average over. By default up to 20 where chance can enter, and fewer on large networks.
            Without a payoff table, from 30 down to 5.
        seed: For the environment's draws, and a learner's.
    """
    check_parallel(env)
    if isinstance(policy, type) or not (callable(policy) or is_learner(policy)):
        raise TypeError(f"policy must be a learner or a function from observations to actions, not {policy!r}.")
    rounds = None if rounds is None else checks.integer("rounds", rounds, 1, 2**31)
    episodes = None if episodes is None else checks.integer("episodes", episodes, 1, 10**6)
    seed = checks.integer("seed", seed, 0)
    if isinstance(policy, Controller):
        policy._check_fits(env)
        policy._follow(env)
    scorer = GameScorer if has_payoff_table(env) else RewardSampler
    return scorer(env, policy, rounds).score(episodes, seed)
