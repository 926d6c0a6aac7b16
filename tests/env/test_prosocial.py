"""`prosocial=w`, against the plain environment's rewards and the network's matrix."""

import itertools

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from loops import dict_loop
from netgames_agents import (
    BestResponse,
    CoordinatedQ,
    DeathBirth,
    IndependentQ,
    critical_ratio,
    evaluate,
    fixation,
    train,
)
from netgames_agents.rules import stakes_of
from netgames_agents.training import compiled
from netgames_env import GroupGame, netgames_v0

KITE = nx.Graph([(0, 1, {"w": 2.0}), (0, 2, {"w": 0.5}), (1, 2, {"w": 1.0}), (2, 3, {"w": 3.0}), (3, 4, {"w": 1.0})])
KITE.add_node(5)
THRESHOLD = GroupGame(lambda action, cooperators, size: 4.0 * (cooperators >= 2) - (action == 0))


def blend_matrix(env, prosocial, weight=None):
    links = nx.to_numpy_array(env.graph, weight=weight)
    alone = np.flatnonzero(~links.any(axis=1))
    links[alone, alone] = 1
    return (1 - prosocial) * np.eye(len(links)) + prosocial * links / links.sum(axis=1, keepdims=True)


@pytest.mark.slow
@pytest.mark.parametrize("replicas", [1, 5])
@pytest.mark.parametrize("reward", ["sum", "mean"])
@pytest.mark.parametrize(
    "settings",
    [
        {"network": KITE},
        {"network": KITE, "weight": "w"},
        {"network": "complete", "n_agents": 5},
        {"network": "lattice", "n_agents": 625},
        {"network": KITE, "interaction": "matching"},
    ],
)
def test_rewards_are_blended_and_nothing_else_changes(settings, reward, replicas):
    env, plain = (netgames_v0.vector_env(replicas, reward=reward, prosocial=w, **settings) for w in (0.3, 0))
    env.reset(seed=0)
    plain.reset(seed=0)
    for actions in np.random.default_rng(0).integers(2, size=(8, replicas, env.n_agents)):
        seen, rewards, *_ = env.step(actions)
        plainly_seen, own, *_ = plain.step(actions)
        assert_allclose(rewards, own @ blend_matrix(env, 0.3, settings.get("weight")).T, atol=1e-12)
        assert_array_equal(seen, plainly_seen)
        assert_array_equal(env.stats.payoffs, plain.stats.payoffs)
        assert_array_equal(env.stats.payoff, plain.stats.payoff)


@pytest.mark.slow
def test_every_loop_gives_the_same_numbers():
    settings = {"n_agents": 12, "reward": "mean", "prosocial": 0.3, "max_cycles": 7}
    env, envs = netgames_v0.parallel_env(**settings), netgames_v0.vector_env(9, **settings)
    by_hand, together = IndependentQ(env, seed=0), IndependentQ(envs, seed=0)
    payoffs = dict_loop(env, by_hand, 50, seed=1)
    assert_array_equal(train(envs, together, 50, seed=1).payoff[:1], payoffs)
    assert_array_equal(together.q[:1], by_hand.q)


@pytest.mark.slow
@pytest.mark.parametrize("network", ["scale_free", "complete"])
def test_threads_that_share_a_replica_give_the_same_numbers(network, monkeypatch):
    monkeypatch.setattr(compiled, "_AGENTS_PER_THREAD", 10)
    monkeypatch.setattr(compiled._Sharing, "is_on", property(lambda self: True, lambda self, on: None), raising=False)
    env = netgames_v0.parallel_env(network=network, n_agents=1_600, reward="mean", prosocial=0.3)
    alone, shared = IndependentQ(env, seed=0), IndependentQ(env, seed=0)
    train(env, alone, 40, seed=1, threads=1)
    train(env, shared, 40, seed=1, threads=3)
    assert_array_equal(shared.q, alone.q)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"agents": [0, 3, 4]}, {"grouping": "covering", "n_groups": 6}])
@pytest.mark.parametrize("game", ["prisoners_dilemma", THRESHOLD])
def test_the_tables_of_coordinated_q_can_hold_the_rewards(game, options):
    env = netgames_v0.vector_env(64, game=game, network=nx.path_graph(6), prosocial=0.5)
    joint = np.array(list(itertools.product(range(2), repeat=6)))
    joint[:, np.setdiff1d(range(6), options.get("agents", range(6)))] = 0
    env.reset(seed=0)
    rewards = env.step(joint)[1]
    for group in CoordinatedQ(env, **options).groups:
        cells = np.hstack([np.eye(64)[joint[:, scope] @ 2 ** np.arange(len(scope))] for scope in group.scopes])
        reward = rewards[:, group.members].sum(axis=1)
        assert_allclose(cells @ np.linalg.lstsq(cells, reward, rcond=None)[0], reward, atol=1e-9)


@pytest.mark.slow
def test_coordinated_q_finds_the_optimum_and_knows_its_environment(tmp_path):
    env = netgames_v0.parallel_env(network="ring", prosocial=0.8)
    learner = CoordinatedQ(env, seed=0)
    train(env, learner, 3_000, seed=0)
    score = evaluate(env, learner)
    assert (score.payoff, score.optimum, score.nash_gap) == pytest.approx((3, 3, 4))
    learner.save(tmp_path / "q.npz")
    assert CoordinatedQ.load(tmp_path / "q.npz", env).groups == learner.groups
    with pytest.raises(ValueError, match="prosocial"):
        CoordinatedQ.load(tmp_path / "q.npz", netgames_v0.parallel_env(network="ring"))


@pytest.mark.parametrize("settings", [{"network": KITE, "weight": "w"}, {"network": KITE}, {"network": "complete"}])
def test_the_stakes_are_blended_too(settings):
    env, plain = (netgames_v0.parallel_env(prosocial=w, **settings) for w in (0.3, 0))
    assert_allclose(stakes_of(env).games, blend_matrix(env, 0.3, settings.get("weight")) @ stakes_of(plain).games)


@pytest.mark.parametrize(
    ("settings", "use"),
    [
        ({"prosocial": 1.5}, id),
        ({"prosocial": True}, id),
        ({"reward": "team"}, id),
        ({"interaction": "matching"}, CoordinatedQ),
        ({}, BestResponse),
        ({"reward": "mean"}, critical_ratio),
        ({}, lambda env: train(env, IndependentQ(env), 1, update="sequential")),
        ({}, lambda env: fixation(env, DeathBirth(env), mutant=0)),
    ],
)
def test_what_has_no_meaning_is_refused(settings, use):
    with pytest.raises((ValueError, TypeError), match="prosocial"):
        use(netgames_v0.parallel_env(**{"prosocial": 0.5} | settings))
