"""What would have no effect is refused."""

import gymnasium
import networkx as nx
import pytest
from numpy.testing import assert_array_equal

from netgames_env import netgames_v0

INTERFACES = {
    "parallel": netgames_v0.parallel_env,
    "aec": netgames_v0.env,
    "vector": netgames_v0.vector_env,
    "team": lambda **arguments: gymnasium.make("netgames/Team-v0", **arguments).unwrapped,
    "focal": lambda **arguments: gymnasium.make("netgames/Focal-v0", **arguments).unwrapped,
}
every_interface = pytest.mark.parametrize("make", INTERFACES.values(), ids=INTERFACES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"network": "lattice", "n_agents": 100, "mean_degree": 8}, "no effect.* is 4"),
        ({"network": "ring", "mean_degree": 4}, "no effect.* is 2"),
        ({"network": "star", "mean_degree": 4}, "no effect.* is 1.8"),
        ({"network": "complete", "mean_degree": 4}, "no effect.* is 9"),
        ({"network": "karate_club", "mean_degree": 4}, "no effect"),
        ({"network": nx.path_graph(2), "mean_degree": 4}, "no effect"),
        ({"network": "random", "n_agents": 3, "mean_degree": 4}, "at most 2"),
        ({"network": "scale_free", "n_agents": 2, "mean_degree": 0.5}, "at least 1"),
    ],
)
def test_a_mean_degree_without_effect(arguments, message):
    with pytest.raises(ValueError, match=message):
        netgames_v0.parallel_env(**arguments)


@pytest.mark.parametrize(("network", "degree"), [("lattice", 4), ("ring", 2), ("complete", 9), ("scale_free", 4)])
def test_a_mean_degree_may_state_the_truth(network, degree):
    stated, left_out = (netgames_v0.parallel_env(network=network, mean_degree=value) for value in (degree, None))
    assert_array_equal(stated.edge_index, left_out.edge_index)


@every_interface
def test_reset_refuses_our_arguments_as_options_and_takes_any_others(make):
    env = make()
    for key in ("network_seed", "game", "max_cycle", "Num_Agents", "seed"):
        with pytest.raises(ValueError, match=f"{key}.* would have no effect"):
            env.reset(options={"level": 1, key: 3})
    assert not getattr(env, "parallel_env", env).unwrapped._simulation.started
    for options in ({"options": 1, "name": "a", "height": 2, "env_id": 0, 7: None}, {}, "anything"):
        env.reset(options=options)


@pytest.mark.parametrize("write", [None, nx.write_graphml, nx.write_gml, nx.write_edgelist])
def test_links_without_a_weight_are_counted(write, tmp_path):
    network = nx.Graph([(0, 1, {"weight": 2.0}), (1, 2), (2, 3), (3, 4, {"weight": 1.0})])
    if write:
        write(network, tmp_path / "links")
        network = tmp_path / "links"
    weighted, plain = (netgames_v0.parallel_env(network=network, weight=name) for name in ("weight", None))
    assert "; 2 links without a weight given weight 1" in str(weighted.description.network)
    assert "without a weight" not in str(plain.description.network)
    assert weighted.graph.size("weight") == 5


@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 4\n*Edges\n1 2 1\n2 3\n*Edgeslist\n3 4\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n",
    ],
)
def test_links_without_a_value_are_counted(text, tmp_path):
    (tmp_path / "links").write_text(text)
    env = netgames_v0.parallel_env(network=tmp_path / "links", weight="any")
    assert "; 2 links without a weight" in str(env.description.network)
