"""Independent Q-learners in the prisoner's dilemma, through the standard loop. They learn to defect."""

from netgames_agents import IndependentQ, evaluate
from netgames_env import netgames_v0

env = netgames_v0.parallel_env(game="prisoners_dilemma", network="scale_free")
learner = IndependentQ(env, seed=0)

for episode in range(50):
    observations, infos = env.reset(seed=episode)
    while env.agents:
        actions = learner.act(observations)
        next_observations, rewards, terminations, truncations, infos = env.step(actions)
        learner.update(observations, actions, rewards, next_observations, terminations, truncations)
        observations = next_observations

print(evaluate(env, learner))
