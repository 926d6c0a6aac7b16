"""BenchMARL's independent PPO, with one policy shared by all the agents. Needs the `benchmarl` extra.

In the prisoner's dilemma it defects when each agent is paid its own payoffs, and cooperates when all are paid the mean.
"""

import argparse
import dataclasses
import tempfile

import torch
from benchmarl.algorithms import IppoConfig
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models import MlpConfig
from tensordict import TensorDict
from torchrl.envs import ExplorationType, set_exploration_type

from netgames_agents import evaluate
from netgames_env import netgames_v0
from netgames_env.adapters.benchmarl import BenchMARLTask


def train(task, seed, folder):
    config = dataclasses.replace(
        ExperimentConfig.get_from_yaml(),
        gamma=0.5,
        lr=1e-2,
        max_n_frames=38_400,  # a frame is one replica's round
        on_policy_n_envs_per_worker=64,
        on_policy_collected_frames_per_batch=1_280,
        on_policy_minibatch_size=160,
        on_policy_n_minibatch_iters=1,
        evaluation=False,
        loggers=[],  # the default includes Weights & Biases
        create_json=False,
        save_folder=folder,
    )
    model = MlpConfig(num_cells=[32], layer_class=torch.nn.Linear, activation_class=torch.nn.Tanh)
    experiment = Experiment(task, IppoConfig.get_from_yaml(), model, seed, config)
    experiment.run()

    def policy(observations):
        group = TensorDict({"observation": observations}, observations.shape[:2])
        with set_exploration_type(ExplorationType.DETERMINISTIC):
            return experiment.policy(TensorDict({"agent": group}, observations.shape[:1]))["agent", "action"].numpy()

    return policy


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
seed = parser.parse_args().seed
torch.set_num_threads(1)  # the networks are too small for more to help

for reward in ("sum", "team"):
    task = BenchMARLTask(game="prisoners_dilemma", reward=reward, max_cycles=20)
    with tempfile.TemporaryDirectory() as folder:
        print(f"reward={reward}: {evaluate(netgames_v0.vector_env(**task.config), train(task, seed, folder))}")
