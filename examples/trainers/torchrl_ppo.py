"""Independent PPO in TorchRL, with one policy shared by all the agents. Needs the `torchrl` extra.

In the prisoner's dilemma it defects when each agent is paid its own payoffs, and cooperates when all are paid the mean.
"""

import argparse

import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.modules import MLP, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss, ValueEstimators

from netgames_agents import evaluate
from netgames_env.adapters.torchrl import TorchRLEnv

OBSERVATION = ("agent", "observation")
LOGITS = ("agent", "logits")
VALUE = ("agent", "value")


def train(env, seed):
    torch.manual_seed(seed)
    size = env.observation_spec[OBSERVATION].shape[-1]
    n_actions = env.full_action_spec[env.action_key].n
    network = MLP(size, n_actions, num_cells=[32])
    actor = ProbabilisticActor(
        TensorDictModule(network, [OBSERVATION], [LOGITS]),
        in_keys=[LOGITS],
        out_keys=[env.action_key],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(MLP(size, 1, num_cells=[32]), [OBSERVATION], [VALUE])
    ppo = ClipPPOLoss(actor, critic)
    flags = {"done": ("agent", "done"), "terminated": ("agent", "terminated")}
    ppo.set_keys(reward=env.reward_key, action=env.action_key, value=VALUE, **flags)
    ppo.make_value_estimator(ValueEstimators.GAE, gamma=0.5, lmbda=0.8, average_gae=True)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=1e-2)

    for batch in Collector(env, actor, frames_per_batch=1_280, total_frames=38_400):  # a frame is one replica's round
        with torch.no_grad():
            ppo.value_estimator(batch)
        frames = batch.reshape(-1)
        for chosen in torch.randperm(len(frames)).chunk(8):
            losses = ppo(frames[chosen])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
    return lambda observations: network(torch.from_numpy(observations)).argmax(-1).numpy()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
seed = parser.parse_args().seed
torch.set_num_threads(1)  # the networks are too small for more to help

for reward in ("sum", "team"):
    env = TorchRLEnv(num_envs=64, seed=seed, game="prisoners_dilemma", reward=reward, max_cycles=20)
    print(f"reward={reward}: {evaluate(env.vector_env, train(env, seed))}")
