import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netgames_agents import CoordinatedQ, Group
from netgames_env import netgames_v0


def groups_of(network, reward="sum", game="prisoners_dilemma", **options):
    return CoordinatedQ(netgames_v0.parallel_env(network=network, reward=reward, game=game), **options).groups


@given(n=st.integers(4, 14), density=st.floats(0.1, 1), seed=st.integers(0, 999), data=st.data())
def test_acyclic_gives_a_forest_to_which_no_neighbor_could_be_added(n, density, seed, data):
    graph, count = nx.gnp_random_graph(n, density, seed), data.draw(st.integers(1, n))
    graph.add_edge(0, n - 1)
    groups = groups_of(graph, grouping="acyclic", n_groups=count)
    factors = nx.Graph((f"group {number}", agent) for number, group in enumerate(groups) for agent in group.members)
    assert nx.is_forest(factors)
    for number, group in enumerate(groups):
        block = set(range(number * (n // count), n if number == count - 1 else (number + 1) * (n // count)))
        assert group.scopes == (group.members,)
        assert block <= set(group.members) <= block | nx.node_boundary(graph, block)
        assert all(nx.has_path(factors, f"group {number}", agent) for agent in nx.node_boundary(graph, block))


def test_links():
    graph = nx.disjoint_union(nx.path_graph(3), nx.empty_graph(1))
    assert groups_of(graph) == [
        Group((0,), ((0, 1),)),
        Group((1,), ((1, 0), (1, 2))),
        Group((2,), ((2, 1),)),
        Group((3,), ((3,),)),
    ]
    (team,) = groups_of(graph, reward="team")
    assert (team.members, sorted(team.scopes)) == ((0, 1, 2, 3), [(0, 1), (1, 2), (3,)])


def test_links_reach_the_neighbors_neighbors_in_a_group_game():
    assert groups_of(nx.path_graph(5), game="public_goods")[1].scopes == ((1, 0), (1, 2), (1, 3))


def test_covering():
    assert groups_of(nx.path_graph(5), grouping="covering", n_groups=2) == [
        Group((0, 1), ((0, 1, 2),)),
        Group((2, 3, 4), ((1, 2, 3, 4),)),
    ]


def test_users_groups_by_name_or_number():
    groups = [Group(["agent_0", 1], [[0, "agent_1"], [2, 1]]), Group([2], [[2]])]
    assert groups_of(nx.path_graph(3), grouping=groups) == [Group((0, 1), ((0, 1), (2, 1))), Group((2,), ((2,),))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grouping": "acylic"}, "Did you mean 'acyclic'"),
        ({"n_groups": 2}, "only to grouping='acyclic'"),
        ({"grouping": "acyclic", "n_groups": 101}, "n_groups must be from 1 to 100"),
        ({"grouping": "acyclic", "n_groups": 1}, "100 agents' actions.*grouping='links'"),
        ({"grouping": "covering", "n_groups": 5}, "grouping='links'"),
        ({"grouping": [Group([0], [[0]])]}, "agent_1 is not a member"),
        ({"grouping": [Group(range(100), [[0]])]}, "agent_1 is not in any scope"),
        ({"grouping": [Group(range(100), [[0, 0]])]}, "each only once"),
        ({"grouping": [Group(range(100), [0, 1])]}, "must be a list of agents"),
        ({"grouping": [[0, 1]]}, "list of Group"),
        ({"exploration": "group"}, "Choose from: agent, delegate"),
    ],
)
def test_bad_groupings_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        CoordinatedQ(netgames_v0.parallel_env(n_agents=100), **options)


def test_a_learners_groups_can_be_given_back_whatever_the_labels():
    env = netgames_v0.parallel_env(network=nx.path_graph(range(1, 7)))
    groups = CoordinatedQ(env, grouping="acyclic").groups
    assert groups[0].members[0] == "agent_0"
    assert CoordinatedQ(env, grouping=groups).groups == groups
