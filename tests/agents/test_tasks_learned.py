"""Learners on `sensors_v0` and `sysadmin_v0`."""

from functools import partial

import networkx as nx
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from numpy.testing import assert_array_equal
from pettingzoo.utils import BaseParallelWrapper

import netgames_agents
from loops import dict_loop, vector_loop
from netgames_agents import CoordinatedQ, IndependentQ, Random, train
from netgames_agents.rules import TableLearner, last_round
from netgames_env import sensors_v0, sysadmin_v0
from task_oracles import RingOfThree, mean_rewards, scan_where_seen

RAGGED = nx.Graph([(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (4, 5)])  # with a lattice's highest degree, and its kernels
SENSORS = {"network": RAGGED, "n_targets": 2, "battery": 2, "max_cycles": 30}


def greedy(learner):
    return partial(learner.act, explore=False)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [IndependentQ, CoordinatedQ])
def test_every_loop_gives_the_same_numbers_and_a_saved_learner_goes_on(kind, tmp_path):
    envs, env, seeds = sensors_v0.vector_env(2, **SENSORS), sensors_v0.parallel_env(**SENSORS), [3, 4]
    expected = vector_loop(envs, kind(envs, seed=seeds), 300, seeds)
    assert_array_equal(dict_loop(env, kind(env, seed=3), 300, 3), expected[:1])
    wrapped = BaseParallelWrapper(env)
    assert_array_equal(train(wrapped, kind(wrapped, seed=3), 300, seed=3).payoff, expected[:1])

    learner = kind(envs, seed=seeds)
    assert learner.gamma == 0.9
    first = train(envs, learner, 170, seed=seeds, threads=2).payoff
    learner.save(tmp_path / "learner.npz")
    second = train(envs, kind.load(tmp_path / "learner.npz", envs), 130, threads=1).payoff
    assert_array_equal(np.hstack([first, second]), expected)
    with pytest.raises(ValueError, match="states is 5 here, and was 15"):
        kind.load(tmp_path / "learner.npz", sensors_v0.vector_env(2, network=RAGGED))


def test_the_observation_is_the_state():
    env = sensors_v0.parallel_env(**SENSORS)
    learner = IndependentQ(env, alpha=1, gamma=0, seed=0)
    seen, ones, falses = (dict.fromkeys(env.possible_agents, value) for value in (11, 1, False))
    learner.update(seen, ones, ones, seen, falses, falses)
    assert learner.states[11] == "observation 11"
    assert np.argwhere(learner.q[0, 0] > 0).tolist() == [[11, 1]]
    for wrong in (15, -1, 0.5, np.nan):
        with pytest.raises(ValueError, match="observation of agent_2 must be an integer from 0 to 14"):
            learner.act(seen | {"agent_2": wrong})


def test_the_coordination_graph_is_the_network():
    tables = CoordinatedQ(sensors_v0.parallel_env(**SENSORS)).q
    assert {frozenset(scope) for _, scope in tables if len(scope) == 2} == set(map(frozenset, RAGGED.edges))
    assert tables[0, (0, 3)].shape == (1, 15, 15, 5, 2)


def test_a_wrapper_with_other_observations_is_another_environment():
    class Coarse(BaseParallelWrapper):
        def observation_space(self, agent):
            return Discrete(3)

    assert len(IndependentQ(Coarse(sysadmin_v0.parallel_env())).states) == 3


@pytest.mark.parametrize(
    "name", ["TitForTat", "BestResponse", "FermiImitation", "FictitiousPlay", "JointActionLearner", "WPL"]
)
def test_learners_for_repeated_games_are_refused(name):
    with pytest.raises(TypeError, match="Use one of the Q-learners"):
        getattr(netgames_agents, name)(sysadmin_v0.parallel_env())


def test_what_needs_past_rounds_or_events_is_refused():
    class Copier(TableLearner):
        def choose(state, turn, lane):
            return last_round(turn, lane)[1]

    env = sysadmin_v0.parallel_env()
    for attempt, message in [
        (lambda: Copier(env), "reads past rounds"),
        (lambda: IndependentQ(env, horizon=2), "observation is the state"),
        (lambda: IndependentQ(env, state="own_action"), "observation is the state"),
        (lambda: CoordinatedQ(env, grouping="unanimous"), "no use for this environment's states"),
        (lambda: CoordinatedQ(env, policy="wpl"), "cannot depend on a state"),
        (lambda: train(env, Random(env), 1, update="sequential"), "none can revise alone"),
        (lambda: train(env, Random(env), 1, until_consensus=0.9), "Leave until_consensus out"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            attempt()


@pytest.mark.slow
@pytest.mark.parametrize(("battery", "least"), [(None, 0.95), (3, 1.0)])
def test_coordinated_sensors_match_scanning_where_a_target_is_seen(battery, least):
    envs = sensors_v0.vector_env(3, battery=battery)
    learners = CoordinatedQ(envs, seed=0), IndependentQ(envs, seed=0)
    for learner in learners:
        train(envs, learner, 15_000, seed=0)
    policies = (*map(greedy, learners), scan_where_seen(envs))
    together, alone, scripted = (mean_rewards(envs, act, 500).mean() for act in policies)
    assert together > max(least * scripted, alone)


@pytest.mark.slow
def test_three_machines_come_near_the_optimum():
    envs = sysadmin_v0.vector_env(3, n_agents=3)
    learner = CoordinatedQ(envs, seed=0)
    train(envs, learner, 15_000, seed=0)
    shares = RingOfThree().shares_of_optimum(learner, 3)
    assert 0.98 <= shares.mean() <= 1
