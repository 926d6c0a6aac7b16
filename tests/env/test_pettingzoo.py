"""PettingZoo's own tests, and what trainers demand beyond them."""

import copy
import pickle

import networkx as nx
import numpy as np
import pytest
from gymnasium.spaces import Box
from numpy.testing import assert_array_equal

from conformance import check_conformance
from loops import step_with
from netgames_env import netgames_v0
from netgames_env.games import GAMES
from netgames_env.networks.sources import NETWORKS

ARGUMENTS = [
    *({"game": game} for game in GAMES),
    *({"network": network} for network in NETWORKS),
    {"reward": "mean", "memory": 3, "n_agents": 2},
    {"reward": "team", "network": "karate_club", "weight": "weight"},
    {"network": nx.disjoint_union(nx.path_graph(3), nx.empty_graph(1)), "game": [[1, 2], [3, 4]]},
    {"interaction": "matching", "memory": 2, "observe_degree": True},
    {"interaction": "matching", "network": "complete", "n_agents": 7, "game": "fully_stochastic_climbing"},
    {"interaction": "random_neighbor", "reward": "mean"},
]


@pytest.mark.filterwarnings("ignore:.* all zeros")
@pytest.mark.parametrize("arguments", ARGUMENTS, ids=lambda arguments: "-".join(map(str, arguments.values()))[:40])
def test_conformance(arguments):
    check_conformance(netgames_v0, **arguments)


@pytest.fixture
def env():
    env = netgames_v0.parallel_env(max_cycles=3, interaction="random_neighbor")
    env.reset(seed=0)
    return env


def test_spaces(env):
    assert env.agents == [f"agent_{i}" for i in range(10)]
    assert env.observation_space("agent_3") == Box(0, 1, (4,), np.float32)
    assert env.action_space("agent_0") is env.action_space("agent_0")
    env.action_space("agent_0").seed(1)
    state = env.action_space("agent_0").np_random.bit_generator.state
    env.action_space("agent_1").seed(2)
    assert env.action_space("agent_0").np_random.bit_generator.state == state


@pytest.mark.parametrize("kind", [int, np.int32, np.int64, np.array, float, np.float32, lambda a: np.array([a])])
def test_actions_are_looked_up_by_name_and_come_in_any_type(env, kind):
    actions = [0, 1, 1, 0, 0, 0, 1, 0, 1, 1]
    expected = step_with(copy.deepcopy(env), actions)[1]
    rewards = env.step({f"agent_{i}": kind(actions[i]) for i in reversed(range(10))})[1]
    assert [rewards[agent] for agent in env.agents] == expected.tolist()


def test_every_step_returns_fresh_objects(env):
    twin, actions = copy.deepcopy(env), dict.fromkeys(env.agents, 1)
    first = env.step(actions)
    twin.step(actions)
    kept = copy.deepcopy(first)
    second = env.step(dict.fromkeys(actions, 0))
    twin.step(dict.fromkeys(actions, 0))
    np.testing.assert_equal(first, kept)
    second[4]["agent_0"]["scribble"] = 1
    assert second[4]["agent_1"] == {}
    second[0]["agent_0"][:] = 7
    for returned in second:
        returned.clear()
    np.testing.assert_equal(env.step(actions), twin.step(actions))


def test_the_last_step_truncates_everyone(env):
    actions = dict.fromkeys(env.agents, 1)
    env.max_cycles = 2
    assert not any(env.step(actions)[3].values())
    observations, rewards, terminations, truncations, infos = env.step(actions)
    assert all(flag is True for flag in truncations.values())
    assert all(flag is False for flag in terminations.values())
    assert all(type(reward) is float for reward in rewards.values())
    assert observations["agent_9"].tolist() == [0, 1, 0, 1]
    assert infos == {agent: {} for agent in actions}
    assert env.agents == []
    assert not env.reset(options={"anything": 1})[0]["agent_0"].any()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_go_on_from_mid_episode(env, clone):
    step_with(env, [0, 1] * 5)
    twin = clone(env)
    assert_array_equal(twin.state(), env.state())
    for _ in range(2):
        np.testing.assert_equal(step_with(twin, [1, 0] * 5), step_with(env, [1, 0] * 5))
    assert twin.agents == []


def test_unseeded_copies_differ():
    original = netgames_v0.parallel_env(interaction="matching", n_agents=200)
    first, second = (pickle.loads(pickle.dumps(original)) for _ in range(2))
    first.reset()
    second.reset()
    assert not np.array_equal(first.state(), second.state())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *(({"agent_4": bad}, "agent_4 must be an integer from 0 to 1") for bad in (2, -1, 256, 0.5, np.nan, "1", None)),
        ({"agent_4": np.array([0, 1])}, "agent_4 must be an integer"),
        ({"agent_4": ...}, "agent_4 is missing"),
        ({"agent_10": 0}, "unknown agent 'agent_10'"),
        ({"agent_4": ..., "agent4": 0}, "Did you mean 'agent_4'"),
    ],
)
def test_a_wrong_action_changes_nothing(env, change, message):
    before = pickle.dumps(env._simulation)
    actions = {agent: action for agent, action in (dict.fromkeys(env.agents, 1) | change).items() if action is not ...}
    with pytest.raises(ValueError, match=message):
        env.step(actions)
    assert pickle.dumps(env._simulation) == before


@pytest.mark.parametrize(
    ("make", "action"),
    [(netgames_v0.parallel_env, {}), (netgames_v0.env, 0), (netgames_v0.vector_env, np.zeros((1, 10), int))],
)
def test_a_step_before_reset_is_refused(make, action):
    with pytest.raises(RuntimeError, match=r"Call reset\(\) before step"):
        make().step(action)


def test_a_step_after_the_end_is_refused(env):
    for _ in range(3):
        step_with(env, [0] * 10)
    with pytest.raises(RuntimeError, match="ended after 3 rounds"):
        step_with(env, [0] * 10)


def test_the_aec_form_plays_the_same_round_and_checks_each_action_at_once():
    aec, parallel = netgames_v0.env(), netgames_v0.parallel_env()
    aec.max_cycles = 1
    aec.reset()
    parallel.reset()
    with pytest.raises(ValueError, match="agent_0 must be an integer"):
        aec.step(2)
    for action in [0, 1] * 5:
        aec.step(action)
    assert list(aec.rewards.values()) == step_with(parallel, [0, 1] * 5)[1].tolist()
    with pytest.raises(ValueError, match="must step with None"):
        aec.step(0)
    for _ in aec.agent_iter():
        aec.step(None)
    with pytest.raises(RuntimeError, match="Call reset"):
        aec.step(None)


@pytest.mark.parametrize("make", [netgames_v0.parallel_env, netgames_v0.env, netgames_v0.vector_env])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_agent": 5}, "Did you mean 'n_agents'"),
        ({"game": "prisoner_dilemma"}, "Did you mean 'prisoners_dilemma'"),
        ({"network": "scale-free"}, "Did you mean 'scale_free'"),
        ({"interaction": "all_neighbours"}, "Did you mean 'all_neighbors'"),
        ({"reward": "Mean"}, "Did you mean 'mean'"),
        ({"render_mode": "ascii"}, "Unknown render_mode"),
        ({"memory": 0}, "memory must be from 1"),
        ({"max_cycles": 2.5}, "max_cycles must be an integer"),
        ({"n_agents": 1}, "n_agents must be at least 2"),
        ({"network_seed": -1}, "network_seed"),
    ],
)
def test_bad_arguments_are_refused(make, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make(**arguments)


def test_settings_and_names_cannot_be_changed_behind_the_games_back():
    env = netgames_v0.parallel_env(network="star", n_agents=12)
    with pytest.raises(AttributeError, match="Make a new environment"):
        env.reward = "team"
    env.reset()
    env.possible_agents.sort()
    assert env.step(dict.fromkeys(env.agents, 0) | {"agent_2": 1})[1]["agent_2"] == 5
    with pytest.raises(TypeError, match="with its name"):
        netgames_v0.parallel_env("stag_hunt")
    with pytest.raises(TypeError, match="Did you mean 'num_envs'"):
        netgames_v0.vector_env(num_env=3)
