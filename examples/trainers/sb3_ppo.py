"""Stable-Baselines3's PPO, with one policy shared by all the agents. Needs the `sb3` extra.

In the prisoner's dilemma it defects when each agent is paid its own payoffs, and cooperates when all are paid the mean.
"""

import argparse

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from netgames_agents import evaluate
from netgames_env import netgames_v0
from netgames_env.adapters.sb3 import SB3Env


def train(arguments, seed):
    env = VecNormalize(SB3Env(num_envs=32, **arguments), norm_obs=False, gamma=0.5)
    model = PPO("MlpPolicy", env, n_steps=20, batch_size=1600, n_epochs=2, learning_rate=3e-3, gamma=0.5, seed=seed)
    model.learn(total_timesteps=200_000)  # in agent-steps

    def policy(observations):
        actions, _ = model.predict(list(observations.values()), deterministic=True)
        return dict(zip(observations, actions, strict=True))

    return policy


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
seed = parser.parse_args().seed
torch.set_num_threads(1)  # the networks are too small for more to help

for reward in ("sum", "team"):
    arguments = {"game": "prisoners_dilemma", "reward": reward, "max_cycles": 20}
    print(f"reward={reward}: {evaluate(netgames_v0.parallel_env(**arguments), train(arguments, seed))}")
