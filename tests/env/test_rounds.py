"""Rewards and observations under all_neighbors, against the oracle."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from loops import step_with
from netgames_env import games, netgames_v0
from oracles import generators, graphs, links_of, play


@given(
    graph=graphs(),
    rng=generators(),
    n_actions=st.sampled_from([1, 2, 3, 5]),
    weight=st.sampled_from([None, "w"]),
    reward=st.sampled_from(["sum", "mean", "team"]),
    memory=st.integers(1, 3),
    replicas=st.sampled_from([1, 3, 9]),
)
def test_rounds_match_the_oracle(graph, rng, n_actions, weight, reward, memory, replicas):
    game = rng.normal(size=(n_actions, n_actions, 2))
    env = netgames_v0.vector_env(replicas, game=game, network=graph, weight=weight, reward=reward, memory=memory)
    past, _ = env.reset(seed=0)
    assert not past.any()
    for _ in range(4):
        actions = rng.integers(n_actions, size=(replicas, len(graph)))
        observations, rewards, *_ = env.step(actions)
        for replica, joint in enumerate(actions):
            payoffs, weights, opponents = play(links_of(graph, weight), game, joint)
            divisor = np.where(weights > 0, weights, 1)
            expected = {"sum": payoffs, "mean": payoffs / divisor, "team": np.full(len(graph), payoffs.mean())}
            assert_allclose(rewards[replica], expected[reward], atol=1e-9)
            seen = np.hstack([np.eye(n_actions)[joint], opponents / divisor[:, None], past[replica]])
            assert_allclose(observations[replica], seen[:, : 2 * n_actions * memory], atol=1e-7)
            assert env.stats.payoff[replica] == pytest.approx(payoffs.sum() / weights.sum())
            assert_allclose(env.stats.action_shares[replica], np.eye(n_actions)[joint].mean(axis=0))
        assert env.observation_space.contains(observations)
        past = observations


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("game", ["prisoners_dilemma", "battle_of_the_sexes", "climbing"])
def test_many_agents_are_paid_the_same_bits_however_many_replicas(game, weight):
    rng, graph = np.random.default_rng(0), nx.barabasi_albert_graph(1300, 2, seed=0)
    nx.set_edge_attributes(graph, {link: rng.random() for link in graph.edges}, "w")
    bimatrix = games.GAMES[game]().payoffs
    actions, results = rng.integers(len(bimatrix), size=(33, 1300)), []
    for replicas in (1, 2, 33):
        env = netgames_v0.vector_env(replicas, game=game, network=graph, weight=weight)
        env.reset()
        observations, rewards, *_ = env.step(actions[:replicas])
        results.append(np.concatenate([observations[0].ravel(), rewards[0], env.stats.payoff[:1]]))
    assert_array_equal(results[0], results[1])
    assert_array_equal(results[0], results[2])
    assert_allclose(rewards[-1], play(links_of(graph, weight), bimatrix, actions[-1])[0], atol=1e-10)


def test_a_path_of_three_by_hand():
    env = netgames_v0.parallel_env(network=nx.path_graph(3))
    env.reset()
    observations, rewards = step_with(env, [0, 0, 1])
    assert rewards.tolist() == [3, 3 + 0, 5]
    assert observations.tolist() == [[1, 0, 1, 0], [1, 0, 0.5, 0.5], [0, 1, 1, 0]]
    assert env.stats.payoff == 11 / 4
    assert_array_equal(env.state(), observations.ravel())


def test_32_actions():
    rng = np.random.default_rng(0)
    game, actions = rng.normal(size=(32, 32, 2)), rng.integers(32, size=10)
    env = netgames_v0.parallel_env(game=game)
    env.reset()
    assert_allclose(step_with(env, actions)[1], play(links_of(env.graph), game, actions)[0])
