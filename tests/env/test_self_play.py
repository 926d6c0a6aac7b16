"""`self_play=True`, against brute force."""

import itertools

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oracles
from netgames_agents import CoordinatedQ, FermiImitation, evaluate, train
from netgames_env import Game, games, netgames_v0

KITE = nx.Graph([(0, 1, {"w": 0.5}), (1, 2, {"w": 2}), (0, 2, {"w": 1}), (2, 3, {"w": 1.3})])
KITE.add_node(4)
ANTI = Game([[1, 3.5], [2.5, 0.2]])
TWO_SIDED = Game([[(0.3, 0.3), (4, -1)], [(0, 2), (1, 1)]])


def paid(env, game, actions, weight):
    """Return each agent's payoff and its games."""
    payoffs, played, _ = oracles.play(oracles.links_of(env.graph, weight), game.payoffs, actions)
    return payoffs + game.payoffs[actions, actions, 0], played + 1


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        (ANTI, {"network": KITE}),
        (ANTI, {"network": "complete", "n_agents": 5}),
        (TWO_SIDED, {"network": KITE, "weight": "w", "reward": "mean"}),
    ],
)
def test_rewards_and_scores_of_every_joint_action(game, settings):
    states = np.array(list(itertools.product(range(2), repeat=5)))
    env, without = (netgames_v0.vector_env(32, game=game, self_play=on, **settings) for on in (True, False))
    env.reset(seed=0)
    without.reset(seed=0)
    observations, rewards, *_ = env.step(states)
    assert_array_equal(observations, without.step(states)[0])

    payoffs, played = np.swapaxes([paid(env, game, state, settings.get("weight")) for state in states], 0, 1)
    assert_allclose(rewards, payoffs / played if "reward" in settings else payoffs)
    per_game = payoffs.sum(axis=1) / played.sum(axis=1)
    gains = [payoffs[np.arange(32) ^ (16 >> agent), agent] - payoffs[:, agent] for agent in range(5)]
    score = evaluate(env, lambda seen: states, rounds=1)
    assert_allclose([env.stats.payoff, score.payoff], [per_game, per_game])
    assert_allclose(score.nash_gap, np.max(gains, axis=0).clip(0), atol=1e-12)

    unseen = evaluate(env, lambda seen: 0 * states, rounds=1)
    assert (unseen.optimum, unseen.proved) == (pytest.approx(per_game.max()), True)


@pytest.mark.slow
@pytest.mark.parametrize("update", ["synchronous", "sequential"])
def test_a_game_with_chance_is_drawn_for_oneself_too(update):
    game = Game.stochastic([[{1: 0.25, 10: 0.75}] * 2] * 2)
    env = netgames_v0.vector_env(2_000, game=game, network=KITE, self_play=True)
    train(env, FermiImitation(env, seed=0), 1, seed=0, update=update)
    assert set(env.stats.rewards[:, 4]) == {1, 10}
    assert set(env.stats.rewards[:, 3]) == {2, 11, 20}
    assert env.stats.payoff.mean() == pytest.approx(7.75, abs=0.2)


@pytest.mark.slow
def test_coordinated_q_finds_the_optimum_and_knows_its_environment(tmp_path):
    env = netgames_v0.vector_env(4, game=ANTI, network=KITE, self_play=True)
    learner = CoordinatedQ(env, seed=0)
    train(env, learner, 3_000, seed=0)
    score = evaluate(env, learner)
    assert_allclose(score.payoff, score.optimum)
    learner.save(tmp_path / "learner.npz")
    with pytest.raises(ValueError, match="self_play"):
        CoordinatedQ.load(tmp_path / "learner.npz", netgames_v0.vector_env(4, game=ANTI, network=KITE))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"game": "public_goods"}, "own groups"),
        ({"interaction": "matching"}, "all_neighbors"),
        ({"interaction": "random_neighbor"}, "all_neighbors"),
        ({"game": games.battle_of_the_sexes()}, "no single payoff"),
        ({"self_play": "yes"}, "True or False"),
    ],
)
def test_what_has_no_meaning_is_refused(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        netgames_v0.parallel_env(**{"self_play": True} | settings)
