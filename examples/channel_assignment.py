"""A constraint problem as an environment: give each transmitter a channel that no nearby one uses.

Each transmitter may use only its own 2 or 3 channels, which are its actions. A link is a constraint. Where its ends
clash, the stronger drowns out the weaker, which loses 1. The learners never see the tables, but only their rewards.
So an independent learner has no reason to spare its weaker neighbors.
"""

import networkx as nx
import numpy as np

from netgames_agents import CoordinatedQ, IndependentQ, evaluate, train
from netgames_env import games, netgames_v0

N_CHANNELS = 5

rng = np.random.default_rng(0)
graph = nx.random_geometric_graph(100, radius=0.12, seed=0)
channels = {node: rng.choice(N_CHANNELS, rng.integers(2, 4), replace=False) for node in graph}
power = {node: rng.random() for node in graph}
clashes = {(one, other): np.equal.outer(channels[one], channels[other]) for one, other in graph.edges}
tables = {}
for (one, other), clash in clashes.items():
    payoffs = (-1, 0) if power[one] < power[other] else (0, -1)
    tables[one, other] = np.multiply.outer(clash, payoffs)

env = netgames_v0.parallel_env(game=games.polymatrix(tables), network=graph)
n_links = graph.number_of_edges()
print(f"At random: {sum(clash.mean() for clash in clashes.values()):.0f} of {n_links} links clash")

assignments = {}
for kind in (IndependentQ, CoordinatedQ):
    learner = kind(env, seed=0)
    train(env, learner, steps=10_000, seed=0)
    observations, _ = env.reset(seed=0)
    actions = learner.act(observations, explore=False).values()
    chosen = {node: channels[node][action] for node, action in zip(graph, actions, strict=True)}
    assignments[kind.__name__] = chosen
    n_clashes = sum(chosen[one] == chosen[other] for one, other in graph.edges)
    print(f"{kind.__name__}: {n_clashes} of {n_links} links clash")

score = evaluate(env, learner)
fewest = abs(score.optimum) * 2 * n_links  # a score is per game and player
print(f"The fewest {'possible' if score.proved else 'found'}: {fewest:.0f}")
