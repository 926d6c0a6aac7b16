"""Group games with any number of actions, against a slow oracle."""

import itertools
import pickle
import random

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from netgames_agents import CoordinatedQ, FermiImitation, evaluate, run_study, train
from netgames_agents.studies.identity import canonical
from netgames_env import GroupGame, games, netgames_v0

pytestmark = pytest.mark.slow

GRAPH = nx.Graph([(0, 1), (1, 2), (0, 2), (2, 3)])
GRAPH.add_node(4)


def at_random(action, counts):
    return random.Random(f"{action} {counts}").uniform(-1, 1)


def paid(graph, game, actions):
    payoffs = np.zeros(len(graph))
    for host in graph:
        pool = [host, *graph[host]]
        counts = tuple(sum(actions[member] == action for member in pool) for action in range(game.n_actions))
        for member in pool:
            payoffs[member] += game.payoff(actions[member], counts)
    return payoffs


@pytest.mark.parametrize(
    "game",
    [
        GroupGame.of_counts(at_random, actions=["a", "b"]),
        GroupGame.of_counts(at_random, actions=["a", "b", "c", "d"]),
        games.public_goods_with_loners(r=1.8, sigma=0.9),
        games.public_goods_with_punishers(),
    ],
)
def test_rewards_and_scores_of_every_joint_action(game):
    states = np.array(list(itertools.product(range(game.n_actions), repeat=5)))
    payoffs = np.array([paid(GRAPH, game, state) for state in states.tolist()])
    env = pickle.loads(pickle.dumps(netgames_v0.vector_env(len(states), game=game, network=GRAPH)))
    env.reset(seed=0)
    assert_allclose(env.step(states)[1], payoffs, atol=1e-12)
    assert_allclose(paid(GRAPH, env.game, states[7].tolist()), payoffs[7])

    per_game = payoffs.sum(axis=1) / 13
    by_action = payoffs.T.reshape(5, *[game.n_actions] * 5)
    gaps = np.max([own.max(axis=agent, keepdims=True) - own for agent, own in enumerate(by_action)], axis=0)
    score = evaluate(env, lambda seen: states, rounds=1)
    assert_allclose([score.payoff, score.nash_gap], [per_game, gaps.ravel()], atol=1e-12)
    unseen = evaluate(env, lambda seen: np.ones_like(states), rounds=1)
    assert (unseen.optimum, unseen.proved) == (pytest.approx(per_game.max()), True)


def test_the_conventions_of_the_named_games():
    loners = games.public_goods_with_loners(r=3, sigma=0.7).payoff
    assert [loners(action, (1, 3, 1)) for action in range(3)] == [-0.25, 0.75, 0.7]
    assert [loners(0, (1, 0, 4)), loners(1, (0, 1, 4)), loners(2, (0, 0, 5))] == [0.7] * 3
    punishers = games.public_goods_with_punishers(r=5, fine=2, cost=0.5).payoff
    assert [punishers(action, (2, 2, 1)) for action in range(3)] == [2, 2.5, 1.75]
    assert punishers(2, (0, 0, 1)) == 4


@pytest.mark.parametrize("seeds", [[3], [3, 3, 3], [3, 4, 5]])
def test_sequential_updating_keeps_the_pools_current_at_a_hub(seeds):
    own_games = [games.public_goods_with_loners(r=2.1 + replica) for replica in range(len(seeds))]
    graph = nx.barabasi_albert_graph(300, 2, seed=0)
    graph.add_edges_from((0, agent) for agent in range(1, 280))
    env = netgames_v0.vector_env(len(seeds), game=own_games, network=graph)
    learner = FermiImitation(env, noise=20, epsilon=0.2, seed=seeds)
    history = train(env, learner, 9, seed=seeds, update="sequential", record=["actions", "rewards"])
    actions, rewards = history.records["actions"], history.records["rewards"]
    assert_allclose(rewards[-1, 5], paid(graph, own_games[-1], actions[-1, 5].tolist()), atol=1e-10)
    assert_allclose(history.payoff, rewards.sum(axis=2) / (300 + 2 * len(graph.edges)))
    assert_array_equal(rewards[:, -1], env.stats.rewards)


@pytest.mark.parametrize(
    ("game", "pairwise"),
    [(games.public_goods_with_loners(r=1.8, sigma=0.9), False), (games.public_goods_with_punishers(r=1.5), True)],
)
def test_coordinated_q_finds_the_optimum(game, pairwise):
    env = netgames_v0.vector_env(3, game=game, network=GRAPH)
    assert env.description.pairwise == pairwise
    learner = CoordinatedQ(env, seed=0)
    train(env, learner, 10_000, seed=0)
    score = evaluate(env, learner)
    assert_allclose(score.payoff, score.optimum)


def test_a_study_sweeps_a_named_game_and_tells_actions_apart(tmp_path):
    env = {"game": {"name": "public_goods_with_loners", "r": [1.5, 4]}, "network": "ring"}
    learner = {"learner": "constant", "action": ["cooperate", "abstain"]}
    table = run_study({"env": env, "learners": [learner], "steps": 5, "runs": 1}, tmp_path, workers=1)
    assert sorted(zip(table.payoff, table.optimum, strict=True)) == [(0.5, 1), (1, 1), (1, 3), (3, 3)]
    two, three = (GroupGame.of_counts(at_random, list(names)) for names in ("ab", "abc"))
    assert canonical(two) != canonical(three)


def test_tables_are_refused_before_any_payoff_is_asked_for():
    def never(action, counts):
        raise AssertionError

    with pytest.raises(ValueError, match=r"groups of up to 1,000 players.*limit of 50,000,000"):
        netgames_v0.parallel_env(game=GroupGame.of_counts(never, list("abcd")), network="star", n_agents=1_000)
    env = netgames_v0.vector_env(game="public_goods_with_loners", n_agents=10_000)
    env.reset(seed=0)
    env.step(np.full((1, 10_000), 2))
    assert env.stats.payoff == 1


@pytest.mark.parametrize(
    ("payoff", "actions", "message"),
    [
        (3, ["a", "b"], "needs a function"),
        (at_random, 3, "list of names"),
        (at_random, ["a"], "from 2 to 64"),
        (lambda action, counts: np.nan, ["a", "b"], r"payoff\(0, \(1, 2\)\) must be finite"),
    ],
)
def test_mistakes_are_named(payoff, actions, message):
    with pytest.raises((ValueError, TypeError), match=message):
        netgames_v0.parallel_env(game=GroupGame.of_counts(payoff, actions), network="ring")
