"""Slow and obvious versions of what the package computes, in plain Python."""

import itertools
import math
from collections import defaultdict

import networkx as nx
import numpy as np
from hypothesis import strategies as st


def links_of(graph, weight=None):
    """Return (row, column, weight) for every link that is played, with agents by number."""
    number = {node: agent for agent, node in enumerate(graph)}
    found = defaultdict(float)
    for tail, head, data in graph.edges(data=True):
        if tail != head:
            found[number[tail], number[head]] += data.get(weight, 1)
    links = {}
    for (tail, head), value in found.items():
        one_way = graph.is_directed() and (head, tail) not in found
        pair = (tail, head) if one_way else (min(tail, head), max(tail, head))
        links[pair] = links.get(pair, 0) + value if weight else 1
    return [(*pair, value) for pair, value in links.items()]


def play(games, bimatrix, actions):
    """Return each agent's payoff, weight of games, and weight of opponents by action."""
    n, n_actions = len(actions), len(bimatrix)
    payoffs, weights, opponents = np.zeros(n), np.zeros(n), np.zeros((n, n_actions))
    for row, column, weight in games:
        for side, (agent, other) in enumerate([(row, column), (column, row)]):
            payoffs[agent] += weight * bimatrix[actions[row]][actions[column]][side]
            weights[agent] += weight
            opponents[agent, actions[other]] += weight
    return payoffs, weights, opponents


def play_pools(graph, payoff, actions):
    payoffs = np.zeros(len(graph))
    for host in graph:
        pool = [host, *graph[host]]
        for member in pool:
            payoffs[member] += payoff(actions[member], sum(actions[other] == 0 for other in pool), len(pool))
    return payoffs


def rounds_of(graph, interaction, weight=None):
    """Return every possible list of games in a round, with its probability."""
    links, rounds = links_of(graph, weight), defaultdict(float)
    if interaction == "all_neighbors":
        return {tuple(links): 1.0}
    if interaction == "random_neighbor":
        both = links + [(column, row, value) for row, column, value in links]
        choices = [options for agent in range(len(graph)) if (options := [g for g in both if g[0] == agent])]
        return {games: 1 / math.prod(map(len, choices)) for games in itertools.product(*choices)}
    for order in itertools.permutations(links):
        taken, matched = set(), []
        for row, column, value in order:
            if not {row, column} & taken:
                taken |= {row, column}
                matched.append([(row, column, value), (column, row, value)])
        for games in itertools.product(*matched):
            rounds[tuple(sorted(games))] += 1 / math.factorial(len(links)) / 2 ** len(matched)
    return rounds


def value_of(scopes, tables, values):
    return sum(table[tuple(values[v] for v in scope)] for scope, table in zip(scopes, tables, strict=True))


def brute_force(scopes, sizes, tables):
    every = np.indices(sizes).reshape(len(sizes), -1)
    return np.max(value_of(scopes, tables, every) + np.zeros(every.shape[1]))


def best_payoff(graph, bimatrix, weight=None):
    links, totals = links_of(graph, weight), np.sum(bimatrix, axis=2)
    best = brute_force([link[:2] for link in links], [len(totals)] * len(graph), [link[2] * totals for link in links])
    return best / (2 * sum(link[2] for link in links))


@st.composite
def graphs(draw, most_nodes=8, most_links=20):
    """Any kind of networkx graph with a link: labels out of order, self-loops, parallel links, missing weights."""
    graph = draw(st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]))()
    nodes = draw(st.permutations(["b", 7, "a", (1, 2), 0, -3, "z", 1][: draw(st.integers(2, most_nodes))]))
    graph.add_nodes_from(nodes)
    ends = st.tuples(st.sampled_from(nodes), st.sampled_from(nodes))
    graph.add_edge(nodes[1], nodes[0], w=1.5)
    for tail, head in draw(st.lists(ends, max_size=most_links - 1)):
        graph.add_edge(tail, head, **draw(st.sampled_from([{}, {"w": 0.1}, {"w": 3}, {"w": 1e4 / 3}])))
    return graph


def generators():
    return st.integers(0, 2**32).map(np.random.default_rng)


def polymatrix_payoffs(graph, tables, actions):
    """Each agent's payoff on a weighted graph, with a table for each link."""
    action, payoffs = dict(zip(graph, actions, strict=True)), dict.fromkeys(graph, 0.0)
    for (row, column), table in tables.items():
        to_row, to_column = graph[row][column]["weight"] * table[action[row], action[column]]
        payoffs[row] += to_row
        payoffs[column] += to_column
    return list(payoffs.values())
