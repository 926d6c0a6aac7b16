"""Trainers collecting experience, through our adapter or by their PettingZoo route, in a Python of their own.

Each line of input asks for one timed batch, and is answered with the seconds per agent-step.
"""

import dataclasses
import functools
import json
import sys
import tempfile
import time
import warnings

import numpy as np
import torch

from netgames_env import netgames_v0

AGENTS, REPLICAS, EPISODE = 100, 32, 100
ARGUMENTS = {"n_agents": AGENTS, "max_cycles": EPISODE}
# A whole episode would take TorchRL's wrapper over a minute. In so few rounds it is spared the cost of a reset.
FEW_ROUNDS = 2


def sb3_env(ours):
    import supersuit

    from netgames_env.adapters.sb3 import SB3Env

    if ours:
        return SB3Env(REPLICAS, **ARGUMENTS)
    one = supersuit.pettingzoo_env_to_vec_env_v1(netgames_v0.parallel_env(**ARGUMENTS))
    return supersuit.concat_vec_envs_v1(one, REPLICAS, base_class="stable_baselines3")


def sb3_steps(ours):
    env = sb3_env(ours)
    actions = np.random.default_rng(0).integers(2, size=(EPISODE, REPLICAS * AGENTS))
    env.reset()

    def play():
        for joint_action in actions:
            env.step(joint_action)

    return play, EPISODE


def sb3_rollouts(ours):
    from stable_baselines3 import PPO

    model = PPO("MlpPolicy", sb3_env(ours), n_steps=EPISODE, device="cpu")
    _, callback = model._setup_learn(total_timesteps=10**9)
    return lambda: model.collect_rollouts(model.env, callback, model.rollout_buffer, EPISODE), EPISODE


def wrapped(seed=0):
    from torchrl.envs import PettingZooWrapper

    return PettingZooWrapper(netgames_v0.parallel_env(**ARGUMENTS), categorical_actions=True, seed=seed)


def torchrl(ours):
    from tensordict.nn import TensorDictModule
    from torchrl.collectors import Collector
    from torchrl.envs import SerialEnv
    from torchrl.modules import MLP, ProbabilisticActor

    from netgames_env.adapters.torchrl import TorchRLEnv

    env = TorchRLEnv(REPLICAS, **ARGUMENTS) if ours else SerialEnv(REPLICAS, wrapped)
    rounds = EPISODE if ours else FEW_ROUNDS
    actor = ProbabilisticActor(
        TensorDictModule(MLP(4, 2, num_cells=[64, 64]), [("agent", "observation")], [("agent", "logits")]),
        in_keys=[("agent", "logits")],
        out_keys=[("agent", "action")],
        distribution_class=torch.distributions.Categorical,
    )
    return functools.partial(next, iter(Collector(env, actor, frames_per_batch=REPLICAS * rounds))), rounds


def benchmarl(ours):
    from benchmarl.algorithms import IppoConfig
    from benchmarl.environments import PettingZooClass
    from benchmarl.experiment import Experiment, ExperimentConfig
    from benchmarl.models import MlpConfig

    from netgames_env.adapters.benchmarl import BenchMARLTask

    global WrappedTask  # BenchMARL pickles its task

    class WrappedTask(PettingZooClass):
        def get_env_fun(self, num_envs, continuous_actions, seed, device):
            return functools.partial(wrapped, seed)

        def supports_discrete_actions(self):
            return True

    task = BenchMARLTask(**ARGUMENTS) if ours else WrappedTask("wrapped", ARGUMENTS)
    rounds = EPISODE if ours else FEW_ROUNDS
    with tempfile.TemporaryDirectory() as folder:
        config = dataclasses.replace(
            ExperimentConfig.get_from_yaml(),
            on_policy_n_envs_per_worker=REPLICAS,
            on_policy_collected_frames_per_batch=REPLICAS * rounds,
            evaluation=False,
            loggers=[],
            create_json=False,
            save_folder=folder,
        )
        experiment = Experiment(task, IppoConfig.get_from_yaml(), MlpConfig.get_from_yaml(), 0, config)
    return functools.partial(next, iter(experiment.collector)), rounds


@functools.cache
def prepared(job, ours):
    return {make.__name__: make for make in (sb3_steps, sb3_rollouts, torchrl, benchmarl)}[job](ours)


torch.set_num_threads(1)  # on both sides: with more, any other work on the machine stalls the policy
warnings.simplefilter("ignore")
answers = sys.stdout
sys.stdout = sys.stderr  # the libraries may print
for line in sys.stdin:
    collect, rounds = prepared(*json.loads(line))
    start = time.perf_counter()
    collect()
    print(json.dumps((time.perf_counter() - start) / (rounds * REPLICAS * AGENTS)), file=answers, flush=True)
