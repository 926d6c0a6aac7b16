"""Counting along runs of consecutive agents."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from netgames_env import netgames_v0
from netgames_env.mechanisms.counting import ends_of


@pytest.mark.parametrize("replicas", [1, 5])
@pytest.mark.parametrize("network", ["ring", "lattice", "small_world"])
@pytest.mark.parametrize("game", ["prisoners_dilemma", "battle_of_the_sexes", "climbing"])
def test_runs_and_single_ends_add_up_to_the_links(game, network, replicas):
    env = netgames_v0.vector_env(replicas, game=game, network=network, n_agents=33 * 33)
    links, n_actions = env.description.network.links, env.description.n_actions
    ends = ends_of(env.description.network)
    assert 0 < ends.runs.length.sum() == len(ends.agent) - len(ends.singles.agent)
    actions = np.random.default_rng(0).integers(n_actions, size=(replicas, 33 * 33))
    env.reset()
    observations, rewards, *_ = env.step(actions)
    for replica, played in enumerate(actions):
        payoffs = env.game.payoffs[played[links[0]], played[links[1]]]
        assert_array_equal(rewards[replica], np.bincount(links.ravel(), payoffs.T.ravel()))
        counts = nx.to_scipy_sparse_array(env.graph, range(33 * 33)) @ np.eye(n_actions)[played]
        shares = counts / counts.sum(axis=1, keepdims=True)
        assert_array_equal(observations[replica, :, n_actions : 2 * n_actions], shares.astype(np.float32))
