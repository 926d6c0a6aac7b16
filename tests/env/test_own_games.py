"""A game for each replica: each gives, to the bit, the numbers that it gives alone."""

import pickle

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from netgames_agents import CoordinatedQ, FermiImitation, IndependentQ, evaluate, train
from netgames_env import Game, games, netgames_v0
from netgames_env.adapters.limits import reward_bound

RNG = np.random.default_rng(0)
GRAPH = nx.gnm_random_graph(12, 30, seed=0)
nx.set_edge_attributes(GRAPH, dict(zip(GRAPH.edges, RNG.random(30), strict=True)), "w")
SYMMETRIC = [Game(RNG.normal(size=(2, 2))) for _ in range(3)]
TWO_SIDED = [SYMMETRIC[0], Game(RNG.normal(size=(2, 2, 2))), SYMMETRIC[1]]
WITH_CHANCE = [
    Game.stochastic([[{0.1: 0.5, 3: 0.5}, 1], [(2, 0.3), 0]]),
    Game.stochastic([[1, {0.7: 0.2, (1, 2): 0.3, 5: 0.5}], [0, 2]]),
    Game.stochastic([[0, 1], [2, {4: 0.1, -1: 0.9}]]),
]
SETTINGS = {
    "symmetric": (SYMMETRIC, {}),
    "two sides": (TWO_SIDED, {}),
    "two sides, weighted": (TWO_SIDED, {"weight": "w", "reward": "mean"}),
    "chance": (WITH_CHANCE, {}),
    "matching": ([*WITH_CHANCE[:2], TWO_SIDED[1]], {"interaction": "matching"}),
    "challenges": ([TWO_SIDED[1], *WITH_CHANCE[:2]], {"interaction": "random_neighbor", "reward": "team"}),
    "groups": ([games.public_goods(r=r) for r in (0.7, 3.3, 6.1)], {}),
}


def assert_each_as_alone(figures, own_games, **settings):
    together = figures(netgames_v0.vector_env(3, game=own_games, network=GRAPH, **settings), [4, 5, 6])
    for replica, game in enumerate(own_games):
        alone = figures(netgames_v0.vector_env(1, game=game, network=GRAPH, **settings), [4 + replica])
        for found, expected in zip(together, alone, strict=True):
            assert_array_equal(found[replica], np.atleast_1d(expected)[0])


def scores(env, policy):
    score = evaluate(env, policy, rounds=4, episodes=2)
    assert "optimum" in str(score)
    return score.payoff, score.nash_gap, score.optimum, score.proved, score.upper_bound, score.agent_payoffs


@pytest.mark.slow
@pytest.mark.parametrize(("own_games", "settings"), SETTINGS.values(), ids=SETTINGS)
def test_steps_and_scores(own_games, settings):
    def figures(env, seeds):
        env.reset(seed=seeds)
        env = pickle.loads(pickle.dumps(env))
        script = np.random.default_rng(0).integers(2, size=(8, 1, 12)).repeat(len(seeds), axis=1)
        observations, rewards, *_ = zip(*map(env.step, script), strict=True)
        return np.stack(observations, 1), np.stack(rewards, 1), *scores(env, lambda seen: script[0])

    assert_each_as_alone(figures, own_games, **settings)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind", "update"),
    [
        ("two sides", FermiImitation, "sequential"),
        ("chance", FermiImitation, "sequential"),
        ("groups", FermiImitation, "sequential"),
        ("matching", IndependentQ, "synchronous"),
        ("symmetric", CoordinatedQ, "synchronous"),
    ],
)
def test_training_on_threads(name, kind, update):
    def figures(env, seeds):
        learner = kind(env, seed=seeds, epsilon=0.2)
        return train(env, learner, 200, seed=seeds, update=update, threads=2).payoff, env.stats.rewards

    own_games, settings = SETTINGS[name]
    assert_each_as_alone(figures, own_games, **settings)


def test_the_games_are_listed():
    env = netgames_v0.vector_env(3, game=SYMMETRIC, render_mode="ansi")
    env.reset(seed=0)
    assert (env.games, len(env.render())) == (tuple(SYMMETRIC), 3)
    assert reward_bound(env) == max(reward_bound(netgames_v0.vector_env(game=game)) for game in SYMMETRIC)
    assert netgames_v0.vector_env(2, game=SYMMETRIC[1]).games == (SYMMETRIC[1],) * 2
    assert netgames_v0.vector_env(2, game=[[3, 0], [5, 1]]).game.n_actions == 2
    with pytest.raises(AttributeError, match=r"env\.games"):
        _ = env.game


@pytest.mark.parametrize(
    ("own_games", "message"),
    [
        (SYMMETRIC, "so 2, not 3"),
        ([SYMMETRIC[0], "stag_hunt"], "GroupGame objects"),
        ([games.stag_hunt(), games.snowdrift()], "same actions"),
        ([games.snowdrift(), games.public_goods()], "different ways"),
        ([SYMMETRIC[0], WITH_CHANCE[0]], "different ways"),
    ],
)
def test_games_that_cannot_run_together_are_refused(own_games, message):
    with pytest.raises((ValueError, TypeError), match=message):
        netgames_v0.vector_env(2, game=own_games)
