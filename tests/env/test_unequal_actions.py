"""Agents who differ in their numbers of actions, against plain Python and brute force."""

import itertools

import gymnasium
import networkx as nx
import numpy as np
import pytest
from gymnasium.spaces import Discrete, MultiDiscrete
from numpy.testing import assert_allclose, assert_array_equal
from pettingzoo.test import api_test, parallel_api_test
from pettingzoo.utils import BaseParallelWrapper

from netgames_agents import evaluate, run_study
from netgames_env import games, netgames_v0, sensors_v0
from oracles import polymatrix_payoffs

GRAPH = nx.Graph()
GRAPH.add_weighted_edges_from([("ann", "bo", 2.0), ("ann", "cy", 0.5), ("bo", "cy", 1.0), ("cy", "di", 3.0)])
COUNTS = {"ann": 2, "bo": 3, "cy": 2, "di": 3}
LINKS = [("ann", "bo"), ("cy", "ann"), ("bo", "cy"), ("di", "cy")]  # two against the network's own direction
# All payoffs are negative, so that a missing action which counted as 0 would be the best.
TABLES = {
    (row, column): -1 - np.random.default_rng(seed).random((COUNTS[row], COUNTS[column], 2))
    for seed, (row, column) in enumerate(LINKS)
}
JOINT = np.array(list(itertools.product(*map(range, COUNTS.values()))))
SETTINGS = {"game": games.polymatrix(TABLES), "network": GRAPH, "weight": "weight"}


def payoffs_of(actions):
    return polymatrix_payoffs(GRAPH, TABLES, actions)


def test_each_agent_has_its_own_space():
    env, envs = netgames_v0.parallel_env(**SETTINGS), netgames_v0.vector_env(5, **SETTINGS)
    assert list(env.action_spaces.values()) == [Discrete(2), Discrete(3), Discrete(2), Discrete(3)]
    assert envs.action_space == MultiDiscrete([[2, 3, 2, 3]] * 5)
    assert envs.single_action_space == gymnasium.make("netgames/Team-v0", **SETTINGS).action_space
    assert envs.action_mask.tolist() == [[True, True, False], [True, True, True]] * 2
    assert np.isnan(env.game.payoffs_on(env.description.network)).sum() == 2 * (3 + 5 + 3 + 3)
    assert netgames_v0.parallel_env(game="random_polymatrix").description.action_counts is None


@pytest.mark.filterwarnings("ignore:Agents have different", "ignore:Observation numpy array is all zeros")
def test_pettingzoos_tests_pass():
    parallel_api_test(netgames_v0.parallel_env(**SETTINGS), 20)
    api_test(netgames_v0.env(**SETTINGS), 20)


def test_rewards_of_every_joint_action():
    env = netgames_v0.vector_env(len(JOINT), **SETTINGS)
    env.reset(seed=0)
    assert_allclose(env.step(JOINT)[1], list(map(payoffs_of, JOINT)))


@pytest.mark.parametrize("noise", [0, 0.2])
def test_scores_of_every_joint_action(noise):
    env, counts = netgames_v0.vector_env(len(JOINT), action_noise=noise, **SETTINGS), np.array([*COUNTS.values()])
    chances = np.where(JOINT[:, None] == JOINT, 1 - noise, noise / (counts - 1)).prod(axis=2)
    expected = chances @ list(map(payoffs_of, JOINT))
    by_agent = expected.T.reshape(4, *counts)
    gains = [own.max(axis=agent, keepdims=True) - own for agent, own in enumerate(by_agent)]
    score = evaluate(env, lambda observations: JOINT, rounds=1)
    assert_allclose(score.payoff, expected.sum(axis=1) / 13)
    assert_allclose(score.nash_gap, np.max(gains, axis=0).ravel(), atol=1e-12)
    worst = np.tile(JOINT[expected.sum(axis=1).argmin()], (len(JOINT), 1))
    unaided = evaluate(env, lambda observations: worst, rounds=1)
    assert unaided.proved
    assert unaided.optimum == pytest.approx(expected.sum(axis=1).max() / 13)


def test_noise_plays_another_of_the_agents_own_actions():
    envs = netgames_v0.vector_env(6_000, action_noise=0.4, **SETTINGS)
    envs.reset(seed=0)
    envs.step(np.ones((6_000, 4), int))
    shares = np.eye(3)[envs.stats.actions].mean(axis=0)
    assert_allclose(shares, [[0.4, 0.6, 0], [0.2, 0.6, 0.2]] * 2, atol=0.03)
    assert_array_equal(shares > 0, envs.action_mask)


def test_a_study_scores_it(tmp_path):
    runs = run_study({"steps": 20, "runs": 1, "env": SETTINGS, "learners": ["random"]}, tmp_path, workers=1)
    assert runs.optimum[0] == pytest.approx(max(sum(payoffs_of(actions)) for actions in JOINT) / 13)


def test_the_focal_agents_neighbors_play_only_their_own_actions():
    env, played = gymnasium.make("netgames/Focal-v0", focal="cy", **SETTINGS), []
    env.reset(seed=0)
    for _ in range(60):
        env.step(1)
        played.append(env.unwrapped.parallel_env.stats.actions)
    assert np.max(played, axis=0).tolist() == [1, 2, 1, 2]


class Bonus(BaseParallelWrapper):
    def step(self, actions):
        observations, rewards, *rest = self.env.step(actions)
        return observations, {agent: reward + 100 for agent, reward in rewards.items()}, *rest


@pytest.mark.parametrize("name", ["netgames/Team-v0", "netgames/Focal-v0"])
def test_one_agent_plays_a_wrapped_task(name):
    bare, wrapped = (
        gymnasium.make(name, env=wrap(sensors_v0.parallel_env(network="scale_free", n_agents=10)))
        for wrap in (lambda env: env, Bonus)
    )
    for env in (bare, wrapped):
        env.unwrapped.max_cycles = 20
        env.reset(seed=0)
    for round in range(1, 21):
        action = bare.action_space.sample()
        (seen, reward, *_), (same, more, _, truncated, _) = bare.step(action), wrapped.step(action)
        assert_array_equal(seen, same)
        assert (more, truncated) == (pytest.approx(reward + 100), round == 20)
    with pytest.raises(TypeError, match="n_agents would have no effect"):
        gymnasium.make(name, env=sensors_v0.parallel_env(), n_agents=9)


@pytest.mark.parametrize(
    ("make", "actions"),
    [
        (netgames_v0.parallel_env, {"agent_0": 2, "agent_1": 2, "agent_2": 0, "agent_3": 0}),
        (netgames_v0.vector_env, [[2, 2, 0, 0]]),
        (netgames_v0.vector_env, [[2.0, 2.0, 0.0, 0.0]]),
        (netgames_v0.env, 2),
        (lambda **settings: gymnasium.make("netgames/Team-v0", **settings).unwrapped, [2, 2, 0, 0]),
        (lambda **settings: gymnasium.make("netgames/Focal-v0", **settings).unwrapped, 2),
    ],
)
def test_an_action_that_the_agent_lacks_is_refused(make, actions):
    env = make(**SETTINGS)
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"agent_0 .*from 0 to 1, not 2"):
        env.step(actions)


@pytest.mark.parametrize(("shape", "counts"), [((2, 3, 2), [2, 3, 1]), ((3, 3, 2), [3, 3, 3])])
def test_an_isolated_agent_has_no_action_that_it_may_lack(shape, counts):
    graph = nx.Graph({0: [1], 2: []})
    env = netgames_v0.vector_env(game=games.polymatrix({(0, 1): np.ones(shape)}), network=graph)
    assert dict(zip(env.graph, env.single_action_space.nvec, strict=True)) == dict(enumerate(counts))


def test_an_agent_with_one_action_can_be_scored_but_has_no_noise():
    settings = {"game": games.polymatrix({(0, 1): [[(-3, -1), (-1, -2), (-4, -4)]]}), "network": nx.path_graph(2)}
    score = evaluate(netgames_v0.vector_env(1, **settings), lambda observations: [[0, 2]])
    assert (score.payoff, score.nash_gap, score.optimum) == (-4, 3, -1.5)
    with pytest.raises(ValueError, match="agent_0 has one action"):
        netgames_v0.parallel_env(action_noise=0.1, **settings)
