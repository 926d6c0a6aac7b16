"""PPO in plain PyTorch on `vector_env`, with one network shared by all the agents.

In the prisoner's dilemma it defects when each agent is paid its own payoffs, and cooperates when all are paid the mean.
"""

import argparse

import torch
from torch import nn
from torch.distributions import Categorical

from netgames_agents import evaluate
from netgames_env import netgames_v0

GAMMA = 0.9
LAMBDA = 0.8
CLIP = 0.2
ENTROPY = 0.01


def network(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 32), nn.Tanh(), nn.Linear(32, outputs))


@torch.no_grad()
def play_episode(envs, observations, actor, critic):
    """Return an episode as tensors of (rounds, envs, agents, ...), and the next one's first observations."""
    rounds = []
    for _ in range(envs.max_cycles):
        seen = torch.from_numpy(observations)
        policy = Categorical(logits=actor(seen))
        actions = policy.sample()
        observations, rewards, _, _, infos = envs.step(actions.numpy())
        rounds.append((seen, actions, policy.log_prob(actions), torch.from_numpy(rewards).float()))
    seen, actions, log_probs, rewards = map(torch.stack, zip(*rounds, strict=True))

    # An episode is cut short and never ends, so its last observations still have a value.
    values = critic(torch.cat([seen, torch.from_numpy(infos["final_obs"])[None]]))[..., 0]
    advantages = (1 - GAMMA) * rewards + GAMMA * values[1:] - values[:-1]  # scaled so that values are per round
    for t in reversed(range(len(advantages) - 1)):
        advantages[t] += GAMMA * LAMBDA * advantages[t + 1]
    return (seen, actions, log_probs, advantages, advantages + values[:-1]), observations


def train(envs, seed, episodes=30):
    torch.manual_seed(seed)
    size = envs.single_observation_space.shape[-1]
    actor = network(size, envs.description.n_actions)
    critic = network(size, 1)
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], lr=3e-3)
    observations, _ = envs.reset(seed=seed)
    for _ in range(episodes):
        episode, observations = play_episode(envs, observations, actor, critic)
        samples = [part.flatten(0, 2) for part in episode]
        for _epoch in range(2):
            for batch in torch.randperm(len(samples[0])).chunk(8):
                seen, actions, old_log_probs, advantages, returns = (part[batch] for part in samples)
                advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
                policy = Categorical(logits=actor(seen))
                ratio = (policy.log_prob(actions) - old_log_probs).exp()
                gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
                loss = (critic(seen)[:, 0] - returns) ** 2 - gain - ENTROPY * policy.entropy()
                optimizer.zero_grad()
                loss.mean().backward()
                optimizer.step()
    return lambda observations: actor(torch.from_numpy(observations)).argmax(-1).numpy()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
seed = parser.parse_args().seed
torch.set_num_threads(1)  # the networks are too small for more to help

for reward in ("sum", "team"):
    envs = netgames_v0.vector_env(num_envs=64, game="prisoners_dilemma", reward=reward, max_cycles=20)
    print(f"reward={reward}: {evaluate(envs, train(envs, seed))}")
