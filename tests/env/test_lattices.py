"""Lattices of each degree."""

import networkx as nx
import pytest

from netgames_env import netgames_v0


def lattice(n, degree):
    return netgames_v0.parallel_env(network="lattice", n_agents=n, mean_degree=degree)


@pytest.mark.parametrize(
    ("degree", "shells", "triangles"),
    [(3, [3, 6, 9], 0), (4, [4, 8, 12], 0), (6, [6, 12, 18], 6), (8, [8, 16, 24], 12)],
)
@pytest.mark.parametrize(("rows", "columns"), [(8, 8), (8, 10)])
def test_every_agent_has_the_surroundings_of_the_infinite_lattice(degree, shells, triangles, rows, columns):
    env = lattice(rows * columns, degree)
    assert env.description.network.columns == columns
    assert set(nx.triangles(env.graph).values()) == {triangles}
    for agent in env.graph:
        assert [len(layer) for layer in nx.bfs_layers(env.graph, agent)][1:4] == shells


@pytest.mark.parametrize("degree", [3, 4, 6, 8])
def test_any_size_is_regular_or_refused(degree):
    made = 0
    for n in range(5, 70):
        try:
            degrees = lattice(n, degree).description.network.degrees
        except ValueError:
            assert degree != 4
        else:
            made += 1
            assert set(degrees.tolist()) == {degree}
    assert made >= 9


@pytest.mark.parametrize(
    ("n", "degree", "message"),
    [
        (25, 3, r"n_agents=24 \(4 × 6\) or 32 \(4 × 8\)"),
        (10, 8, r"n_agents=9 \(3 × 3\) or 12 \(3 × 4\)"),
        (4, 6, r"n_agents=9 \(3 × 3\)\."),
        (100, 5, "network='regular'"),
    ],
)
def test_a_refusal_names_what_would_do(n, degree, message):
    with pytest.raises(ValueError, match=message):
        lattice(n, degree)
