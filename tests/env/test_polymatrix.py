"""Polymatrix games, against plain Python and brute force."""

import itertools

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from netgames_agents import BestResponse, CoordinatedQ, IndependentQ, evaluate, run_study, train
from netgames_env import games, netgames_v0
from oracles import polymatrix_payoffs

GRAPH = nx.Graph()
GRAPH.add_weighted_edges_from([("ann", "bo", 2.0), ("ann", "cy", 0.5), ("bo", "cy", 1.0), ("cy", "di", 3.0)])
LINKS = [("ann", "bo"), ("cy", "ann"), ("bo", "cy"), ("di", "cy")]  # two against the network's own direction
TABLES = dict(zip(LINKS, np.random.default_rng(0).normal(size=(4, 3, 3, 2)), strict=True))
JOINT = np.array(list(itertools.product(range(3), repeat=4)))


def payoffs_of(actions):
    return polymatrix_payoffs(GRAPH, TABLES, actions)


def on_graph(replicas, tables=TABLES, **settings):
    return netgames_v0.vector_env(replicas, game=games.polymatrix(tables), network=GRAPH, weight="weight", **settings)


def test_rewards_and_observations_of_every_joint_action():
    env, alone = on_graph(len(JOINT)), on_graph(1)
    env.reset(seed=0)
    alone.reset(seed=0)
    seen, rewards, *_ = env.step(JOINT)
    assert_allclose(rewards, list(map(payoffs_of, JOINT)))
    assert_array_equal(rewards, [alone.step(actions[None])[1][0] for actions in JOINT])
    links, played = nx.to_numpy_array(GRAPH), np.eye(3)[JOINT]
    assert_allclose(seen, np.dstack([played, links / links.sum(axis=1, keepdims=True) @ played]), atol=1e-6)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_scores_of_every_joint_action(noise):
    env, changed = on_graph(len(JOINT), action_noise=noise), (JOINT[:, None] != JOINT).sum(axis=2)
    expected = ((1 - noise) ** (4 - changed) * (noise / 2) ** changed) @ list(map(payoffs_of, JOINT))
    by_agent = expected.T.reshape(4, 3, 3, 3, 3)
    gains = [own.max(axis=agent, keepdims=True) - own for agent, own in enumerate(by_agent)]
    score = evaluate(env, lambda observations: JOINT, rounds=1)
    assert_allclose(score.payoff, expected.sum(axis=1) / 13)
    assert_allclose(score.nash_gap, np.max(gains, axis=0).ravel(), atol=1e-12)
    unaided = evaluate(env, lambda observations: 0 * JOINT, rounds=1)
    assert unaided.proved
    assert unaided.optimum == pytest.approx(expected.sum(axis=1).max() / 13)


def test_the_chain_draws_its_means_and_is_best_played_in_turns():
    env = netgames_v0.vector_env(8_000, game="chain_0101", network=nx.path_graph(3))
    env.reset(seed=0)
    for end, middle, mean in [(0, 0, 0.75), (0, 1, 1), (1, 0, 0.25), (1, 1, 0.9)]:
        rewards = env.step(np.tile([end, middle, end], (8_000, 1)))[1]
        assert_allclose(rewards.mean(axis=0), [mean, 2 * mean, mean], atol=0.03)
        assert_array_equal(rewards[:, 1], rewards[:, 0] + rewards[:, 2])
        assert (rewards[:, 0] * rewards[:, 2]).mean() == pytest.approx(mean**2, abs=0.02)
    env = netgames_v0.vector_env(1, game="chain_0101", network=nx.path_graph(11))
    score = evaluate(env, lambda observations: np.arange(11)[None] % 2, rounds=1)
    assert (score.payoff, score.optimum, score.proved) == (1, 1, True)


@pytest.mark.slow
def test_coordinated_q_comes_within_a_percent_of_the_optimum_on_a_large_tree():
    env = netgames_v0.parallel_env(game=games.random_polymatrix(n_actions=3, seed=0), n_agents=1_000, mean_degree=2)
    learner = CoordinatedQ(env, seed=0)
    train(env, learner, 3_000, seed=0)
    score = evaluate(env, learner)
    assert score.proved
    assert score.payoff >= 0.99 * score.optimum


@pytest.mark.slow
def test_a_study_tells_the_games_apart(tmp_path):
    given = [games.polymatrix(TABLES), games.polymatrix(TABLES | {LINKS[0]: np.eye(3)})]
    env = {"game": [*given, {"name": "random_polymatrix", "seed": [0, 1]}], "network": GRAPH, "weight": "weight"}
    runs = run_study({"steps": 20, "runs": 1, "env": env, "learners": ["random"]}, tmp_path, workers=1)
    assert (runs.game.nunique(), runs.optimum.nunique()) == (3, 4)
    assert runs.optimum[0] == pytest.approx(max(sum(payoffs_of(actions)) for actions in JOINT) / 13)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: on_graph(1, {link: TABLES[link] for link in LINKS[1:]}), r"\('ann', 'bo'\) has no table"),
        (lambda: on_graph(1, TABLES | {("ann", "di"): np.eye(3)}), r"\('ann', 'di'\), which the network"),
        (lambda: on_graph(1, TABLES | {("bo", "ann"): np.eye(3)}), "each direction"),
        (lambda: on_graph(1, TABLES | {("bo", "cy"): np.eye(2)}), r"\('bo', 'cy'\), 'bo' has 2.*\('ann', 'bo'\)"),
        (lambda: on_graph(1, TABLES | {("bo", "cy"): np.ones((3, 2))}), r"\('bo', 'cy'\).*not square"),
        (lambda: on_graph(1, {"ab": np.eye(3)}), "pair of nodes"),
        (lambda: on_graph(1, {}), "takes a dict"),
        (lambda: on_graph(1, self_play=True), "self_play"),
        (lambda: on_graph(1, interaction="matching"), "all_neighbors"),
        (lambda: netgames_v0.vector_env(2, game=[games.chain_0101()] * 2), "must share"),
        (lambda: BestResponse(on_graph(1)), "polymatrix"),
        (lambda: train(env := on_graph(1), IndependentQ(env), 1, update="sequential"), "synchronous"),
    ],
)
def test_what_is_wrong_is_refused(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
