"""Coordinated Q-learners in the prisoner's dilemma, through the standard loop on 16 replicas. They cooperate."""

from netgames_agents import CoordinatedQ, evaluate
from netgames_env import netgames_v0

envs = netgames_v0.vector_env(num_envs=16, game="prisoners_dilemma", network="scale_free")
learner = CoordinatedQ(envs, seed=0)

observations, infos = envs.reset(seed=0)
for _ in range(2_000):
    actions = learner.act(observations)
    following, rewards, terminations, truncations, infos = envs.step(actions)
    # When an episode ends, `following` already starts the next one.
    learner.update(observations, actions, rewards, infos.get("final_obs", following), terminations, truncations)
    observations = following

print(evaluate(envs, learner))
