"""A graph neural network in plain PyTorch, trained on small random graphs and scored on unseen larger ones.

A link pays 1 if its ends take different actions, so the optimum is the graph's maximum cut. Every episode is played
on new graphs, one for each replica.
"""

import argparse

import torch
from torch import nn
from torch.distributions import Categorical

from netgames_agents import evaluate
from netgames_env import netgames_v0

MAX_CUT = {"game": [[0, 1], [1, 0]], "network": "random", "mean_degree": 3}
REPLICAS = 32
WIDTH = 24
GAMMA = 0.7
ENTROPY = 0.02


def sum_of_neighbors(values, edge_index):
    """`values` has a row for each agent of each replica, as `edge_index` numbers them."""
    senders, receivers = edge_index
    return torch.zeros_like(values).index_add(0, receivers, values.index_select(0, senders))


class Policy(nn.Module):
    """Two rounds of messages. No weight depends on the graph or on its size."""

    def __init__(self, inputs, n_actions):
        super().__init__()
        self.embed = nn.Linear(inputs, WIDTH)
        self.layers = nn.ModuleList(nn.Linear(2 * WIDTH, WIDTH) for _ in range(2))
        self.logits = nn.Linear(WIDTH, n_actions)
        self.value = nn.Linear(WIDTH, 1)

    def forward(self, observations, edge_index):
        hidden = self.embed(torch.from_numpy(observations).flatten(0, 1)).relu()
        for layer in self.layers:
            messages = sum_of_neighbors(hidden, edge_index) / MAX_CUT["mean_degree"]
            hidden = hidden + layer(torch.cat([hidden, messages], dim=1)).relu()
        return Categorical(logits=self.logits(hidden), validate_args=False), self.value(hidden)[:, 0]


def loss_of_episode(envs, observations, policy):
    """Play an episode, and return its actor-critic loss."""
    edge_index = torch.from_numpy(envs.edge_index)
    chances, value = policy(observations, edge_index)
    loss = 0
    for _ in range(envs.max_cycles):
        actions = chances.sample()
        observations, rewards, _, _, _ = envs.step(actions.reshape(envs.num_envs, -1).numpy())
        next_chances, next_value = policy(observations, edge_index)
        reward = torch.from_numpy(rewards).float().flatten()
        error = (1 - GAMMA) * reward + GAMMA * next_value.detach() - value
        loss += (error**2 - error.detach() * chances.log_prob(actions) - ENTROPY * chances.entropy()).mean()
        chances, value = next_chances, next_value
    return loss / envs.max_cycles


def train(seed, episodes=400):
    torch.manual_seed(seed)
    envs = netgames_v0.vector_env(REPLICAS, n_agents=20, max_cycles=10, autoreset_mode="Disabled", **MAX_CUT)
    policy = Policy(envs.single_observation_space.shape[-1], envs.description.n_actions)
    optimizer = torch.optim.Adam(policy.parameters(), lr=5e-3)
    for episode in range(episodes):
        graphs = range(episode * REPLICAS, (episode + 1) * REPLICAS)
        observations, _ = envs.reset(seed=seed + episode, options={"network_seed": graphs})
        optimizer.zero_grad()
        loss_of_episode(envs, observations, policy).backward()
        optimizer.step()
    return policy


def share_of_optimum(policy, n_agents):
    """Score it over 100 rounds, on eight graphs that it has not seen."""
    envs = netgames_v0.vector_env(8, n_agents=n_agents, network_seed=range(10**6, 10**6 + 8), **MAX_CUT)
    edge_index = torch.from_numpy(envs.edge_index)

    @torch.no_grad()
    def act(observations):  # it draws its actions, since neighbors that look alike must still come to differ
        return policy(observations, edge_index)[0].sample().reshape(envs.num_envs, -1).numpy()

    score = evaluate(envs, act, episodes=2)
    return (score.payoff / score.optimum).mean(), score.proved.sum()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
seed = parser.parse_args().seed
torch.set_num_threads(1)  # the networks are too small for more to help

policies = {"untrained": train(seed, episodes=0), "trained": train(seed)}
for n_agents in (20, 60, 200):
    for name, policy in policies.items():
        share, proved = share_of_optimum(policy, n_agents)
        print(f"{n_agents} agents, {name}: {share:.1%} of the best cut found, proved best on {proved} of 8 graphs")
