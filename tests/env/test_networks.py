import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from netgames_env import netgames_v0
from netgames_env.networks.generators import GENERATORS
from netgames_env.networks.sources import REAL_NETWORKS, as_network
from oracles import graphs, links_of


def graph_of(network, **arguments):
    return netgames_v0.parallel_env(network=network, **arguments).graph


@pytest.mark.parametrize("n", [2, 3, 4, 5, 10, 13, 100])
@pytest.mark.parametrize("name", GENERATORS)
def test_generated_networks_are_simple_and_of_the_size_asked(name, n):
    env = netgames_v0.parallel_env(network=name, n_agents=n)
    assert list(env.graph) == list(range(n))
    assert not nx.number_of_selfloops(env.graph)
    assert sorted(env.edge_index.T.tolist()) == sorted(map(list, env.graph.to_directed().edges))


@pytest.mark.parametrize("name", ["random", "scale_free", "small_world", "regular"])
def test_only_the_network_seed_changes_the_network(name):
    env = netgames_v0.parallel_env(network=name, n_agents=50)
    env.reset(seed=5)
    assert nx.utils.graphs_equal(env.graph, graph_of(name, n_agents=50))
    assert not nx.utils.graphs_equal(env.graph, graph_of(name, n_agents=50, network_seed=1))


@pytest.mark.parametrize(
    ("name", "degree"), [("random", 2.5), ("scale_free", 3), ("scale_free", 8), ("small_world", 6), ("regular", 5)]
)
def test_mean_degree(name, degree):
    assert 2 * graph_of(name, n_agents=2000, mean_degree=degree).size() / 2000 == pytest.approx(degree, rel=0.005)


def test_random_makes_every_pair_equally_likely():
    seen = sum(nx.to_numpy_array(graph_of("random", n_agents=5, mean_degree=2, network_seed=s)) for s in range(600))
    assert np.abs(seen[np.triu_indices(5, 1)] / 600 - 0.5).max() < 0.1


def test_scale_free_has_the_degrees_of_preferential_attachment():
    shares = np.array(nx.degree_histogram(graph_of("scale_free", n_agents=30_000))) / 30_000
    assert shares[2:8] == pytest.approx([12 / (k * (k + 1) * (k + 2)) for k in range(2, 8)], abs=0.01)
    assert nx.is_tree(graph_of("scale_free", mean_degree=2))


def test_small_world_keeps_most_of_its_triangles():
    assert nx.transitivity(graph_of("small_world", n_agents=3000)) == pytest.approx(0.5 * 0.9**3, abs=0.04)


@pytest.mark.parametrize(
    ("name", "n", "expected"),
    [
        ("lattice", 20, nx.grid_2d_graph(4, 5, periodic=True)),
        ("ring", 7, nx.cycle_graph(7)),
        ("star", 7, nx.star_graph(6)),
        ("complete", 7, nx.complete_graph(7)),
    ],
)
def test_fixed_shapes(name, n, expected):
    assert nx.is_isomorphic(graph_of(name, n_agents=n), expected)


@pytest.mark.parametrize(("name", "n", "degree"), [("lattice", 10, 4), ("lattice", 97, 4), ("regular", 30, 26)])
def test_every_agent_has_the_same_degree(name, n, degree):
    assert {d for _, d in graph_of(name, n_agents=n, mean_degree=degree).degree} == {degree}


@pytest.mark.parametrize("name", REAL_NETWORKS)
def test_real_networks_keep_their_labels(name):
    graph, original = graph_of(name), getattr(nx, f"{name}_graph")()
    assert list(graph) == list(original)
    assert nx.utils.edges_equal(graph.edges, original.edges)


@given(graph=graphs(), weight=st.sampled_from([None, "w"]))
def test_users_graphs_are_merged_as_the_oracle_merges_them(graph, weight):
    env, nodes, links = netgames_v0.parallel_env(network=graph, weight=weight), list(graph), links_of(graph, weight)
    assert list(env.graph) == nodes
    assert sorted(env.edge_index.T[: len(links)].tolist()) == sorted([row, column] for row, column, _ in links)
    for row, column, value in links:
        assert env.graph[nodes[row]][nodes[column]].get("w", 1) == pytest.approx(value)


@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.DiGraph([(0, 1, {"weight": 2}), (1, 0), (2, 1)])])
def test_an_adjacency_matrix_is_the_same_as_its_graph(graph):
    matrix = sparse.csr_matrix(nx.to_scipy_sparse_array(graph))
    assert nx.utils.graphs_equal(graph_of(matrix, weight="weight"), graph_of(graph, weight="weight"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"network": nx.empty_graph(3)}, "no links"),
        ({"network": nx.Graph([(0, 0)])}, "no links"),
        ({"network": nx.Graph([("a", "b", {"w": -1})]), "weight": "w"}, "'a' and 'b' has weight -1"),
        ({"network": nx.Graph([(0, 1, {"w": np.nan})]), "weight": "w"}, "finite"),
        ({"network": nx.Graph([(0, 1, {"w": "2"})]), "weight": "w"}, "must be a number"),
        ({"network": "karate_club", "weight": "wieght"}, "Did you mean 'weight'"),
        ({"network": "karate_club", "n_agents": 10}, "34 nodes"),
        ({"weight": "w"}, "no weights"),
        ({"network": [(0, 1)]}, "networkx.Graph"),
        ({"network": sparse.eye(2, 3)}, "square"),
        ({"mean_degree": 10}, "at most 9"),
        ({"network": "small_world", "mean_degree": 3}, "even"),
        ({"network": "regular", "mean_degree": 3, "n_agents": 7}, "even"),
        ({"network": "complete", "n_agents": 1_000_000}, "past the limit"),
        ({"n_agents": 10**12}, "past the limit"),
    ],
)
def test_bad_networks_are_refused(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        netgames_v0.parallel_env(**arguments)


class NumPyOnWindows:
    """Before NumPy 2, the default integer on Windows has 32 bits, also as the type that sums are kept in."""

    def __getattr__(self, name):
        function = getattr(np, name)
        if name not in ("arange", "full", "zeros", "cumsum", "array"):
            return function

        def narrowed(*arguments, **options):
            result = function(*arguments, **options)
            given = (*arguments, *options.values())
            is_asked_for = any(part is np.int64 or getattr(part, "dtype", None) == np.int64 for part in given)
            return result.astype(np.int32) if result.dtype == np.int64 and not is_asked_for else result

        return narrowed


@pytest.mark.parametrize("name", [name for name in GENERATORS if name != "regular"])  # networkx makes that one
def test_large_networks_are_the_same_with_32_bit_integers(name, monkeypatch):
    def make():
        return as_network(name, n_agents=200_000, mean_degree=None, seed=0, weight=None)

    expected = make()
    for module in ("generators", "network"):
        monkeypatch.setattr(f"netgames_env.networks.{module}.np", NumPyOnWindows())
    network = make()
    assert network.fingerprint == expected.fingerprint
    assert network.degrees.sum(dtype=network.degrees.dtype) == 2 * network.n_links
