"""`sensors_v0` and `sysadmin_v0`, against plain Python and PettingZoo's tests."""

import copy
import inspect
import pickle

import networkx as nx
import numpy as np
import pettingzoo
import pytest
from gymnasium.spaces import Discrete
from numpy.testing import assert_array_equal
from PIL import ImageColor

from conformance import check_conformance
from loops import step_with
from netgames_env import read_network, sensors_v0, sysadmin_v0
from netgames_env.mechanisms.sensors import Sensors
from netgames_env.mechanisms.sysadmin import SysAdmin
from task_oracles import SensorsOracle, SysAdminOracle

# All have a highest degree of 4, so that the sensors' kernels are compiled once.
RAGGED = nx.DiGraph([(3, 0), (0, 1), (2, 0), (0, 4), (1, 2), (4, 5), (7, 6)])
RAGGED.add_node(8)
NETWORKS = {"lattice": {"n_agents": 9, "network": "lattice"}, "ragged": {"network": RAGGED}}
NETWORKS["complete"] = {"n_agents": 5, "network": "complete"}
TASKS = {
    "sensors": (sensors_v0, SensorsOracle, {"n_targets": 4}),
    "battery": (sensors_v0, SensorsOracle, {"n_targets": 3, "battery": 2}),
    "sysadmin": (sysadmin_v0, SysAdminOracle, {}),
}


def lively_actions(env, observations, rng):
    """Mostly scan where a target is seen, or mostly wait, since random actions would reach few states."""
    usual = observations % env.description.n_actions * (env.description.interaction == "sensors")
    drawn = rng.integers(env.action_mask.sum(axis=1), size=usual.shape)
    return np.where(rng.random(usual.shape) < 0.25, drawn, usual)


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("task", TASKS)
def test_every_replica_and_the_dicts_match_plain_python(task, network):
    module, kind, options = TASKS[task]
    arguments, seeds, rng = {**NETWORKS[network], **options, "max_cycles": 40}, [5, 6, 7], np.random.default_rng(0)
    envs, env = module.vector_env(3, **arguments), module.parallel_env(**arguments)
    oracles = [kind(envs, seed, **options) for seed in seeds]
    observations, paid = envs.reset(seed=seeds)[0], set()
    assert observations.tolist() == [oracle.reset() for oracle in oracles]
    assert list(env.reset(seed=5)[0].values()) == observations[0].tolist()
    for _ in range(130):
        actions = lively_actions(envs, observations, rng)
        observations, rewards, _, truncated, infos = envs.step(actions)
        seen, earned = zip(*map(kind.step, oracles, actions.tolist()), strict=True)
        assert infos.get("final_obs", observations).tolist() == list(seen)
        assert rewards.tolist() == list(earned)
        assert_array_equal(step_with(env, actions[0]), [seen[0], earned[0]])
        assert env.state().tolist() == oracles[0].state()
        assert envs.stats.payoff == pytest.approx(rewards.mean(axis=1))
        if truncated.all():
            env.reset()
            assert observations.tolist() == [oracle.reset() for oracle in oracles]
        assert envs.state().tolist() == [oracle.state() for oracle in oracles]
        assert observations in envs.observation_space
        assert envs.state() in envs.state_space
        paid |= set(rewards.ravel())
    assert paid == ({0, 1} if task == "sysadmin" else {-1, 0, 4})


@pytest.mark.filterwarnings("ignore::UserWarning")  # that observations are single numbers, and that actions differ
@pytest.mark.parametrize("arguments", [{}, {"network": RAGGED, "reward": "team"}], ids=["default", "ragged"])
@pytest.mark.parametrize("task", TASKS)
def test_conformance(task, arguments):
    module, _, options = TASKS[task]
    check_conformance(module, **arguments, **options)


@pytest.mark.skipif(not hasattr(pettingzoo, "register"), reason="PettingZoo has had a registry since 1.27")
def test_the_registered_names():
    assert pettingzoo.make("parallel", "netgames/sensors-v0", battery=3).metadata["name"] == "sensors_v0"
    assert pettingzoo.make("aec", "netgames/sysadmin-v0").metadata["name"] == "sysadmin_v0"


def test_the_defaults():
    sensors, machines = sensors_v0.parallel_env(), sysadmin_v0.parallel_env()
    sensors.reset(seed=0)
    assert (sensors.n_agents, sensors.state().sum(), sensors.observation_space("agent_0")) == (25, 5, Discrete(5))
    assert nx.is_isomorphic(machines.graph, nx.cycle_graph(12))
    assert inspect.signature(sensors_v0.vector_env).parameters["network"].default == "lattice"


def test_a_sensor_has_an_action_for_each_link():
    env = sensors_v0.parallel_env(network=nx.star_graph(4))
    assert [env.action_space(agent).n for agent in env.possible_agents] == [5, 2, 2, 2, 2]
    env.reset(seed=0)
    with pytest.raises(ValueError, match="agent_1 must be an integer from 0 to 1"):
        step_with(env, [0, 2, 0, 0, 0])


def test_a_team_shares_the_mean():
    alone, team = (sensors_v0.vector_env(2, reward=reward) for reward in ("sum", "team"))
    observations, _ = alone.reset(seed=0)
    team.reset(seed=0)
    earned = alone.step(observations)[1]
    assert earned.any()
    assert team.step(observations)[1] == pytest.approx(np.tile(earned.mean(axis=1, keepdims=True), 25))


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("module", [sensors_v0, sysadmin_v0])
def test_a_copy_goes_on_alike(module, twin_of):
    env = twin_of(module.parallel_env)(render_mode="ansi")
    env.reset(seed=0)
    env.render()
    twin = twin_of(env)
    for _ in range(10):
        assert_array_equal(*(step_with(one, [0] * env.n_agents) for one in (env, twin)))
    assert env.render() == twin.render()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"game": "stag_hunt"}, "game is an argument of netgames_v0"),
        ({"memory": 2}, "means nothing in the sensors task"),
        ({"action_noise": 0.1}, "means nothing"),
        ({"batery": 3}, "Did you mean 'battery'"),
        ({"battery": 0}, "from 1 to 255"),
        ({"battery": True}, "must be an integer"),
        ({"n_targets": 0}, "n_targets must be from 1"),
        ({"n_targets": 4 * 10**7}, "Lower num_envs or n_targets"),
        ({"reward": "mean"}, "Choose from: sum, team"),
        ({"network": "star", "n_agents": 65}, "agent_0 has 64"),
        ({"network_seed": 3}, "no effect"),
        ({"n_agents": 10**9}, "past the limit"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sensors_v0.vector_env(2, **arguments)


def test_nothing_is_accepted_and_ignored(tmp_path):
    for env in (sensors_v0.env(), sensors_v0.parallel_env(), sensors_v0.vector_env(2)):
        with pytest.raises(AttributeError, match="battery cannot be changed"):
            env.battery = 3
        with pytest.raises(ValueError, match="with n_targets="):
            env.reset(options={"n_targets": 3})
        with pytest.raises(AttributeError, match="has no game"):
            _ = env.game
        with pytest.raises(RuntimeError, match="reset"):
            env.state()
    (tmp_path / "links.csv").write_text("source,target,weight\na,b,2\nb,c,3\n")
    with pytest.raises(ValueError, match="no use for weights"):
        sysadmin_v0.parallel_env(network=read_network(tmp_path / "links.csv", weight="weight"))


def pixels_of(frame, color):
    """Count those above the legend."""
    return (frame[:542] == ImageColor.getrgb(color)).all(axis=2).sum()


def test_a_frame_shows_who_tracked_a_target():
    env = sensors_v0.vector_env(2, n_targets=1, render_mode="rgb_array")
    observations, _ = env.reset(seed=0)
    assert all(pixels_of(frame, "#D55E00") and not pixels_of(frame, Sensors.looks["tracks"]) for frame in env.render())
    observations[1, observations[1].argmax()] = 0  # in this replica, only one of the two scans
    env.step(observations)
    shown = [[pixels_of(frame, color) > 0 for color in Sensors.looks.values()] for frame in env.render()]
    assert shown == [[True, False, True], [True, True, False]]
    env.render_mode = "ansi"
    assert "tracks 8%" in env.render()[0]


def test_a_frame_shows_each_machines_status():
    env = sysadmin_v0.parallel_env(render_mode="rgb_array")
    env.reset(seed=1)
    for _ in range(5):
        observations, _ = step_with(env, [0] * 12)
    areas = np.array([pixels_of(env.render(), color) for color in SysAdmin.looks.values()])
    assert (12 * areas / areas.sum()).round().tolist() == np.bincount(observations // 3, minlength=3).tolist()
