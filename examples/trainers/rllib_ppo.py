"""RLlib's PPO through its own PettingZoo wrapper, with one policy shared by all the agents. Needs `ray[rllib]`.

In the prisoner's dilemma it defects when each agent is paid its own payoffs, and cooperates when all are paid the mean.
Ray asks cloud metadata addresses where it runs: docs/trainers.md says how to keep it on loopback.
"""

import argparse

import numpy as np
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune.registry import register_env

from netgames_agents import evaluate
from netgames_env import netgames_v0


def train(arguments, seed):
    config = (
        PPOConfig()
        .environment("netgames", env_config=arguments)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .env_runners(num_env_runners=0)
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[32]))
        .training(gamma=0.5, lambda_=0.8, lr=1e-2, use_kl_loss=False, vf_clip_param=1_000)
        .training(train_batch_size_per_learner=400, minibatch_size=400, num_epochs=2)
        .debugging(seed=seed)  # without this, all the runners share one seed
    )
    algorithm = config.build_algo()
    for _ in range(8):
        algorithm.train()
    module = algorithm.get_module("shared")
    algorithm.stop()

    def policy(observations):
        batch = {"obs": torch.from_numpy(np.stack(list(observations.values())))}
        actions = module.forward_inference(batch)["action_dist_inputs"].argmax(-1)
        return dict(zip(observations, actions.tolist(), strict=True))

    return policy


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
seed = parser.parse_args().seed
torch.set_num_threads(1)  # the networks are too small for more to help

ray.init(address="local", include_dashboard=False)
register_env("netgames", lambda arguments: ParallelPettingZooEnv(netgames_v0.parallel_env(**arguments)))
for reward in ("sum", "team"):
    # RLlib is slow per agent-step, and among few agents each one's effect on the team is easier to see.
    arguments = {"game": "prisoners_dilemma", "network": "ring", "n_agents": 4, "reward": reward, "max_cycles": 20}
    print(f"reward={reward}: {evaluate(netgames_v0.parallel_env(**arguments), train(arguments, seed))}")
ray.shutdown()
