"""What would have no effect is refused."""

import copy
import io
import pickle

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
        ({"network": "lattice", "n_agents": 4, "mean_degree": 4}, "has degree 2. Use n_agents=5"),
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
    for key in ("networkseed", "game", "max_cycle", "Num_Agents", "seed"):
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


@every_interface
def test_an_assignment_takes_effect_or_is_refused(make):
    env = make()
    for name in ("game", "network", "n_agents", "memory", "reward", "graph", "num_envs", "autoreset_mode"):
        with pytest.raises(AttributeError, match=f"{name} cannot be changed"):
            setattr(env, name, 2)
    env.max_cycles = 7
    env.render_mode = "ansi"
    env.reset()
    assert getattr(env, "parallel_env", env).unwrapped.max_cycles == 7
    assert "round 0" in str(env.render())


@pytest.mark.parametrize("name", ["focal", "policy"])
def test_the_focal_agent_and_the_policy_stay(name):
    with pytest.raises(AttributeError, match=name):
        setattr(INTERFACES["focal"](), name, None)


@pytest.mark.parametrize("clone", [lambda env: env, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("game", ["climbing", "fully_stochastic_climbing"])
def test_the_graph_the_network_and_the_game_are_frozen(game, clone):
    env = netgames_v0.parallel_env(game=game, network="karate_club", weight="weight")
    assert env.graph.size() == env.description.network.degrees.sum() / 2  # both are kept from here on
    env = clone(env)
    with pytest.raises(nx.NetworkXError, match="Frozen"):
        env.graph.remove_edge(0, 1)
    with pytest.raises(TypeError, match="cannot be changed"):
        env.graph[0][1]["weight"] = 0
    with pytest.raises(TypeError, match="cannot be changed"):
        nx.set_node_attributes(env.graph, 0, "action")
    network = env.description.network
    for owner, names in ((network, ("links", "weights", "degrees")), (env.game, ("outcomes", "probabilities"))):
        for name in names:
            with pytest.raises(ValueError, match="read-only"):
                getattr(owner, name)[0] = 0
            with pytest.raises(AttributeError, match="cannot be changed"):
                setattr(owner, name, None)


def test_a_group_games_tables_are_frozen():
    with pytest.raises(ValueError, match="read-only"):
        netgames_v0.parallel_env(game="public_goods", network="ring").game.table(3)[0] = 0


def test_a_frozen_graph_can_be_copied_edited_and_written():
    graph = netgames_v0.parallel_env(network="ring", n_agents=4).graph
    for editable in (graph.copy(), nx.Graph(graph), graph.to_directed()):
        editable[0][1]["weight"] = 2
        editable.nodes[0]["name"] = "ann"
        assert editable[1][2] == editable.nodes[1] == graph[0][1] == {}
    for write in (nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek):
        write(graph, file := io.BytesIO())
        assert file.getvalue()
