"""A mixed population: what five stubborn defectors on the hubs cost a network of coordinated learners."""

from netgames_agents import Constant, CoordinatedQ, Population, evaluate, train
from netgames_env import netgames_v0

env = netgames_v0.parallel_env(game="prisoners_dilemma", network="scale_free", n_agents=100)
degrees = {agent: env.graph.degree[node] for agent, node in zip(env.possible_agents, env.graph, strict=True)}
by_degree = sorted(degrees, key=degrees.get, reverse=True)
hubs, others = by_degree[:5], by_degree[5:]

everyone = CoordinatedQ(env, seed=0)
mixed = Population(env, [Constant(env, action=1, agents=hubs), CoordinatedQ(env, agents=others, seed=0)])

for name, learner in [("Without defectors", everyone), ("With defectors on the hubs", mixed)]:
    train(env, learner, steps=5_000, seed=0)
    print(f"{name}: {evaluate(env, learner)}")
