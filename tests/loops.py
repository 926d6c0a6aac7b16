"""The standard loops, as users write them."""

import numpy as np


def dict_loop(env, learner, steps, seed):
    payoffs, (observations, _) = [], env.reset(seed=seed)
    for _ in range(steps):
        actions = learner.act(observations)
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        payoffs.append(env.unwrapped.stats.payoff)
        observations = after if env.agents else env.reset()[0]
    return np.array([payoffs])


def vector_loop(env, learner, steps, seed):
    payoffs, (observations, _) = [], env.reset(seed=seed)
    for _ in range(steps):
        actions = learner.act(observations)
        after, rewards, terminations, truncations, infos = env.step(actions)
        learner.update(observations, actions, rewards, infos.get("final_obs", after), terminations, truncations)
        payoffs.append(env.stats.payoff)
        observations = after
    return np.array(payoffs).T


def step_with(env, actions):
    """Step a parallel env with a list, and return its observations and rewards as arrays."""
    observations, rewards, *_ = env.step(dict(zip(env.possible_agents, actions, strict=True)))
    return np.array(list(observations.values())), np.array(list(rewards.values()))
