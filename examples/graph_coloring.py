"""Color a graph with as few colors as possible, with MaxSum alone."""

import itertools

import networkx as nx
import numpy as np

from netgames_agents import MaxSum

graph = nx.convert_node_labels_to_integers(nx.karate_club_graph())

for n_colors in itertools.count(2):
    clash = -np.eye(n_colors)  # each link loses 1 if its ends have the same color
    solver = MaxSum(scopes=list(graph.edges), sizes=[n_colors] * len(graph))
    solution = solver.solve([clash] * graph.number_of_edges())
    print(f"{n_colors} colors: {abs(solution.value):.0f} clashes{' at best' if solution.exact else ''}")
    if solution.value == 0:
        break

print(f"Each node's color: {solution.actions}")
