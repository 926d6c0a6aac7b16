"""A constraint problem as an environment: give each transmitter a channel that no nearby one uses.

Each transmitter may use only its own 2 or 3 channels, which are its actions. A link is a constraint, and its table
costs both ends 1 wherever they clash. The learners never see the tables, but only their rewards.
"""

import networkx as nx
import numpy as np

from netgames_agents import CoordinatedQ, IndependentQ, evaluate, train
from netgames_env import games, netgames_v0

N_CHANNELS = 5

rng = np.random.default_rng(0)
graph = nx.random_geometric_graph(100, radius=0.12, seed=0)
channels = {node: rng.choice(N_CHANNELS, rng.integers(2, 4), replace=False) for node in graph}
clashes = {(one, other): np.equal.outer(channels[one], channels[other]) for one, other in graph.edges}
tables = {link: -1.0 * np.stack([clash, clash], axis=-1) for link, clash in clashes.items()}

env = netgames_v0.parallel_env(game=games.polymatrix(tables), network=graph)
n_links = graph.number_of_edges()
print(f"At random: {sum(clash.mean() for clash in clashes.values()):.0f} of {n_links} links clash")

for kind in (IndependentQ, CoordinatedQ):
    learner = kind(env, seed=0)
    train(env, learner, steps=10_000, seed=0)
    score = evaluate(env, learner)
    print(f"{kind.__name__}: {abs(score.payoff) * n_links:.0f} of {n_links} links clash")
print(f"The fewest {'possible' if score.proved else 'found'}: {abs(score.optimum) * n_links:.0f}")

observations, _ = env.reset(seed=0)
actions = learner.act(observations, explore=False).values()
print("Each transmitter's channel:", *(channels[node][action] for node, action in zip(graph, actions, strict=True)))
