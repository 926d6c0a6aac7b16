"""Random pairings, random payoffs and group games."""

import pickle
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from loops import step_with
from netgames_env import Game, GroupGame, games, netgames_v0
from oracles import generators, play, play_pools, rounds_of

PAW = nx.Graph([(0, 1, {"w": 2}), (1, 2, {"w": 0.5}), (0, 2), (2, 3), (4, 4)])  # node 4 is isolated


def assert_distributed_as(seen, chances):
    assert set(seen) <= set(chances)
    total = sum(seen.values())
    assert stats.chisquare([seen[key] for key in chances], [total * p for p in chances.values()]).pvalue > 1e-5


@pytest.mark.slow
@pytest.mark.parametrize("interaction", ["matching", "random_neighbor"])
@pytest.mark.parametrize(("network", "weight"), [(PAW, "w"), ("complete", None)])
def test_pairings_and_roles_are_distributed_as_enumeration_says(interaction, network, weight):
    """Each agent plays its own number, so its reward and observation tell whom it met, and in which role."""
    n = 5 if network is PAW else 3 if interaction == "random_neighbor" else 4
    game, joint = np.random.default_rng(0).integers(1, 10**6, size=(5, 5, 2)), list(range(n))
    env = netgames_v0.vector_env(
        500, game=game, network=network, n_agents=n, weight=weight, interaction=interaction, max_cycles=5
    )
    rounds = rounds_of(env.graph, interaction, weight)
    by_rewards = {tuple(play(pairs, game, joint)[0]): pairs for pairs in rounds}
    seen, (before, _) = Counter(), env.reset(seed=0)
    for _ in range(12):
        following, rewards, _, _, infos = env.step(np.tile(joint, (500, 1)))
        drawn = [by_rewards[tuple(paid)] for paid in rewards]
        seen.update(drawn)
        for replica, pairs in enumerate(drawn[:20]):
            payoffs, weights, opponents = play(pairs, game, joint)
            shares = infos.get("final_obs", following)[replica, :, 5:10]
            assert_allclose(shares, opponents / np.where(weights, weights, 1)[:, None], atol=1e-7)
            assert env.stats.payoff[replica] == pytest.approx(payoffs.sum() / weights.sum())
            if interaction == "matching":
                columns = {column for _, column, _ in pairs}
                assert before[replica, :, -2:].tolist() == [[weights[i] > 0, i in columns] for i in joint]
        before = following
    assert_distributed_as(seen, rounds)


@pytest.mark.parametrize("reward", ["sum", "mean"])
def test_the_odd_agent_out_is_anyone_and_is_paid_nothing(reward):
    env = netgames_v0.vector_env(3_000, network="complete", n_agents=5, interaction="matching", reward=reward)
    plays = env.reset(seed=0)[0][..., -2]
    assert (env.step(np.zeros((3_000, 5), int))[1] == 3 * plays).all()
    assert (plays.sum(axis=1) == 4).all()
    assert_distributed_as(Counter(plays.argmin(axis=1)), dict.fromkeys(range(5), 0.2))


def test_each_reset_draws_anew():
    env = netgames_v0.parallel_env(network="complete", n_agents=100, interaction="matching")
    env.reset(seed=0)
    first = env.state()
    env.reset()
    assert not np.array_equal(env.state(), first)


def test_a_million_agents_match_without_links():
    env = netgames_v0.vector_env(network="complete", n_agents=1_000_000, interaction="matching")
    env.reset(seed=0)
    assert env.step(np.ones((1, 1_000_000), int))[1].sum() == 1_000_000


@pytest.mark.parametrize("interaction", ["all_neighbors", "matching"])
def test_an_outcome_is_drawn_once_per_game(interaction):
    cell = {(1, 10): 0.2, (2, 20): 0.5, 7: 0.3, 99: 0}
    env = netgames_v0.vector_env(2_000, game=Game.stochastic([[0, 0], [0, cell]]), n_agents=2, interaction=interaction)
    env.reset(seed=0)
    outcomes = [[tuple(sorted(paid)) for paid in env.step(np.ones((2_000, 2), int))[1]] for _ in range(2)]
    chances = {(1, 10): 0.2, (2, 20): 0.5, (7, 7): 0.3}
    in_a_row = {(first, second): p * q for first, p in chances.items() for second, q in chances.items()}
    assert_distributed_as(Counter(zip(*outcomes, strict=True)), in_a_row)


def test_links_draw_their_outcomes_independently():
    env = netgames_v0.vector_env(3_000, game="partially_stochastic_climbing", network="star", n_agents=4)
    env.reset(seed=0)
    rewards = env.step(np.ones((3_000, 4), int))[1]
    assert (rewards[:, 0] == rewards[:, 1:].sum(axis=1)).all()
    assert_distributed_as(Counter(rewards[:, 0]), {0: 1 / 8, 14: 3 / 8, 28: 3 / 8, 42: 1 / 8})


@given(rng=generators(), reward=st.sampled_from(["sum", "mean"]), replicas=st.sampled_from([1, 5]))
def test_group_games_match_the_oracle(rng, reward, replicas):
    graph, table = nx.gnm_random_graph(8, 9, seed=int(rng.integers(999))), rng.normal(size=(2, 9, 9))
    env = netgames_v0.vector_env(replicas, game=GroupGame(lambda *cell: table[cell]), network=graph, reward=reward)
    env, seats = pickle.loads(pickle.dumps(env)), np.array([degree + 1 for _, degree in graph.degree])
    env.reset()
    actions = rng.integers(2, size=(replicas, 8))
    payoffs = np.array([play_pools(graph, lambda *cell: table[cell], joint) for joint in actions])
    assert_allclose(env.step(actions)[1], payoffs / (seats if reward == "mean" else 1), atol=1e-12)
    assert_allclose(env.stats.payoff, payoffs.sum(axis=1) / seats.sum(), atol=1e-12)


def test_public_goods_by_hand():
    env = netgames_v0.parallel_env(game=games.public_goods(r=3), network=nx.path_graph(3))
    env.reset()
    assert step_with(env, [0, 1, 1])[1].tolist() == [(1.5 - 1) + (1 - 1), 1.5 + 1 + 0, 1 + 0]
    step_with(env, [0, 0, 0])
    assert env.stats.payoff == 2


@pytest.mark.parametrize("arguments", [{"interaction": "matching"}, {"network": "karate_club", "weight": "weight"}])
def test_group_games_refuse_what_has_no_meaning(arguments):
    with pytest.raises(ValueError, match="played in groups"):
        netgames_v0.parallel_env(game="public_goods", **arguments)
