"""`critical_ratio`, against closed forms and against the definition."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from netgames_agents import critical_ratio
from netgames_env import netgames_v0
from oracles import graphs


def ratio_of(network, **options):
    return critical_ratio(netgames_v0.parallel_env(network=network, reward="mean", **options))


def by_definition(weights):
    """Return t₂ and t₃ − t₁, from the meeting times of all pairs of walks."""
    n, walk = len(weights), weights / weights.sum(axis=1, keepdims=True)
    system = np.eye(n * n) - (np.kron(walk, np.eye(n)) + np.kron(np.eye(n), walk)) / 2
    met = np.eye(n, dtype=bool).ravel()
    system[met] = np.eye(n * n)[met]
    times = np.linalg.solve(system, (~met).astype(float)).reshape(n, n)
    share = weights.sum(axis=1) / weights.sum()
    t1, t2, t3 = (share @ (np.linalg.matrix_power(walk, steps) * times).sum(axis=1) for steps in (1, 2, 3))
    return t2, t3 - t1


@given(graph=graphs(3, 9), weight=st.sampled_from([None, "w"]))
def test_it_matches_the_definition(graph, weight):
    graph = netgames_v0.parallel_env(network=graph, weight=weight).graph.to_undirected()
    assume(nx.is_connected(graph))
    t2, difference = by_definition(nx.to_numpy_array(graph, weight=weight))
    assert t2 / ratio_of(graph, weight=weight) == pytest.approx(difference, abs=1e-8)


def test_it_matches_the_definition_where_walks_mix_slowly():
    graph = nx.barbell_graph(8, 14)
    for (one, other), weight in zip(graph.edges, itertools.cycle([1e-3, 1, 50])):
        graph[one][other]["w"] = weight
    t2, difference = by_definition(nx.to_numpy_array(graph, weight="w"))
    assert ratio_of(graph, weight="w") == pytest.approx(t2 / difference, rel=1e-6)


@pytest.mark.parametrize(
    ("network", "n", "k"), [("ring", 10, 2), ("ring", 300, 2), ("lattice", 100, 4), ("complete", 7, 6)]
)
def test_a_regular_network_has_the_closed_form(network, n, k):
    assert ratio_of(network, n_agents=n) == pytest.approx((n - 2) / (n / k - 2))


def test_known_networks():
    assert ratio_of(nx.karate_club_graph()) == pytest.approx(7.76786, abs=1e-5)
    assert ratio_of("star", n_agents=30) == math.inf


def test_summed_payoffs_on_an_uneven_network_get_a_warning():
    with pytest.warns(UserWarning, match="reward='mean'"):
        critical_ratio(netgames_v0.parallel_env(network=nx.karate_club_graph()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"network": nx.Graph([(0, 1), (2, 3)])}, "not connected"),
        ({"network": nx.disjoint_union(nx.path_graph(3), nx.empty_graph(1))}, "not connected"),
        ({"network": "ring", "interaction": "matching"}, "all_neighbors"),
        ({"network": "ring", "self_play": True}, "without self_play"),
        ({"network": "ring", "n_agents": 10_001}, "up to 10,000"),
    ],
)
def test_a_network_without_one_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ratio_of(**options)
