"""Recorded payoffs are the agents' own, whatever their rewards are."""

from itertools import product

import networkx as nx
import numpy as np
import pytest
from gymnasium.vector import VectorWrapper

from netgames_agents import FermiImitation, train
from netgames_env import netgames_v0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reward", "path"),
    [*product(["sum", "mean", "team"], ["compiled", "plain"]), ("sum", "sequential"), ("mean", "sequential")],
)
def test_they_are_the_sums_over_the_neighbors(reward, path):
    graph, matrix = nx.bull_graph(), np.array([[3, 0], [5, 1]])
    envs = netgames_v0.vector_env(4, game="prisoners_dilemma", network=graph, reward=reward)
    learner = FermiImitation(envs, seed=0)
    update = "sequential" if path == "sequential" else "synchronous"
    env = VectorWrapper(envs) if path == "plain" else envs
    records = train(env, learner, steps=6, seed=0, record=["actions", "payoffs"], update=update).records
    actions = records["actions"]
    expected = (matrix[actions[..., None], actions[..., None, :]] * nx.to_numpy_array(graph)).sum(axis=-1)
    assert np.array_equal(records["payoffs"], expected)
    assert np.array_equal(envs.stats.payoffs, expected[:, -1])
