import itertools
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.utils import BaseParallelWrapper

from netgames_agents import Constant, IndependentQ, Population, Random, evaluate, train
from netgames_env import GroupGame, games, netgames_v0
from oracles import best_payoff, generators, graphs, play, play_pools, rounds_of


def fixed(as_row, as_column=None):
    def policy(observations):
        by_role = [as_row, as_row if as_column is None else as_column]
        return {name: by_role[int(seen[-1] == 1)][agent] for agent, (name, seen) in enumerate(observations.items())}

    return policy


def check_score(score, profile, profiles, expected_payoffs, seats, estimated=False):
    """`profile` holds each agent's strategy, and `expected_payoffs` turns one into each agent's payoff."""
    every = {other: expected_payoffs(other) for other in itertools.product(profiles, repeat=len(profile))}
    gains = [
        every[(*profile[:agent], other, *profile[agent + 1 :])][agent] - every[profile][agent]
        for agent in range(len(profile))
        for other in profiles
    ]
    assert score.payoff == pytest.approx(every[profile].sum() / seats)
    assert score.nash_gap == pytest.approx(max(gains), abs=1e-9)
    assert score.optimum == pytest.approx(max(payoffs.sum() for payoffs in every.values()) / seats)
    assert (score.proved, score.upper_bound, score.estimated) == (True, score.optimum, estimated)


@pytest.mark.parametrize("interaction", ["all_neighbors", "random_neighbor", "matching"])
@given(graph=graphs(4, 5), rng=generators(), weight=st.sampled_from([None, "w"]), complete=st.booleans())
def test_scores_match_enumeration(interaction, graph, rng, weight, complete):
    n, game, roles = len(graph), rng.normal(size=(2, 2, 2)), 1 + (interaction == "matching")
    if complete:
        graph, weight = nx.complete_graph(n := min(n, 3)), None
    arguments = {"network": "complete" if complete else graph, "n_agents": n, "weight": weight, "max_cycles": 3}
    env = netgames_v0.parallel_env(game=game, interaction=interaction, reward="mean", **arguments)
    rounds = rounds_of(graph, interaction, weight)

    def expected_payoffs(profile):
        payoffs = np.zeros(n)
        for pairs, chance in rounds.items():
            columns = {column for _, column, _ in pairs}
            payoffs += chance * play(pairs, game, [own[-(agent in columns)] for agent, own in enumerate(profile)])[0]
        return payoffs

    seats = sum(2 * chance * value for pairs, chance in rounds.items() for *_, value in pairs)
    profile = rng.integers(2, size=(roles, n)).tolist()
    strategies = list(itertools.product(range(2), repeat=roles))
    known = tuple(zip(*profile, strict=True)), strategies, expected_payoffs, seats
    check_score(evaluate(env, fixed(*profile), rounds=1), *known)
    # From the second round on, a function sees whom it has met, and could react to that.
    check_score(evaluate(env, fixed(*profile)), *known, estimated=interaction != "all_neighbors")


@given(rng=generators(), linear=st.booleans())
def test_group_games_match_enumeration(rng, linear):
    graph, table = nx.gnm_random_graph(6, 6, seed=int(rng.integers(999))), rng.normal(size=(2, 7, 7))
    game = games.public_goods(r=rng.uniform(0, 4)) if linear else GroupGame(lambda *cell: table[cell])
    profile = tuple(rng.integers(2, size=6).tolist())
    score = evaluate(netgames_v0.parallel_env(game=game, network=graph, max_cycles=2), fixed(profile))
    check_score(score, profile, range(2), lambda actions: play_pools(graph, game.payoff, actions), 6 + 2 * 6)


@pytest.mark.parametrize("network", ["random", "complete"])
@given(rng=generators(), symmetric=st.booleans())
def test_the_optimum_with_three_actions(network, rng, symmetric):
    env = netgames_v0.parallel_env(game=rng.normal(size=(3, 3, 2)[: 3 - symmetric]), network=network, n_agents=8)
    assert evaluate(env, fixed([0] * 8), rounds=1).optimum == pytest.approx(best_payoff(env.graph, env.game.payoffs))


def test_an_unproved_optimum_says_so():
    env = netgames_v0.parallel_env(game=[[0, 1], [1, 0]], network="random", n_agents=300, mean_degree=10)
    score = evaluate(env, fixed([0] * 300), rounds=1)
    assert not score.proved
    assert 0.68 < score.optimum < score.upper_bound <= 1 + 1e-9
    assert "not proved" in str(score)


def test_a_large_optimum_is_proved_where_every_link_can_have_its_best_cell():
    for game, network, optimum in [("prisoners_dilemma", "scale_free", 3), ([[0, 1], [1, 0]], "lattice", 1)]:
        env = netgames_v0.vector_env(2, game=game, network=network, n_agents=2500)
        score = evaluate(env, lambda observations: np.zeros((2, 2500), int), rounds=1)
        assert (score.optimum, score.proved, score.payoff.shape) == (optimum, True, (2,))


def test_sampled_pairings_agree_with_play():
    env = netgames_v0.vector_env(100, n_agents=60, interaction="matching", max_cycles=300)
    actions = np.tile(np.arange(60) < 10, (100, 1)).astype(int)
    score, total, seats = evaluate(env, lambda _: actions, rounds=1), 0, 0
    observations, _ = env.reset(seed=1)
    for _ in range(300):
        seats += observations[..., -2].sum()
        observations, rewards, *_ = env.step(actions)
        total += rewards.sum()
    assert score.estimated
    assert score.payoff[0] == pytest.approx(total / seats, abs=0.005)


def test_a_policy_that_reacts_is_scored_over_an_episode():
    def alternate(observations):
        return {agent: int(seen[0]) for agent, seen in observations.items()}

    score = evaluate(netgames_v0.parallel_env(network="ring", max_cycles=5), alternate)
    assert (score.payoff, score.nash_gap) == pytest.approx(((3 + 1 + 3 + 1 + 3) / 5, 3 * 4 / 5))


@pytest.mark.slow
def test_a_learner_remembers_rounds_that_observations_do_not_show():
    envs = [netgames_v0.vector_env(8, network="regular", mean_degree=3, memory=memory) for memory in (1, 3)]
    learners = [IndependentQ(env, horizon=4, epsilon=0.5, seed=0) for env in envs]
    for env, learner in zip(envs, learners, strict=True):
        train(env, learner, 3_000)
    assert evaluate(envs[0], learners[0]).payoff.tolist() == evaluate(envs[1], learners[1]).payoff.tolist()


def test_a_wrapper_is_part_of_the_policy_and_nothing_is_changed():
    class Flipped(BaseParallelWrapper):
        def step(self, actions):
            return self.env.step({agent: 1 - action for agent, action in actions.items()})

    env = Flipped(netgames_v0.parallel_env())
    env.reset(seed=0)
    before = pickle.dumps(env.unwrapped._simulation.world)
    assert evaluate(env, fixed([0] * 10)).payoff == 1
    assert pickle.dumps(env.unwrapped._simulation.world) == before


def test_a_policys_wrong_action_is_refused():
    with pytest.raises(ValueError, match="agent_0 must be an integer from 0 to 1"):
        evaluate(netgames_v0.parallel_env(), fixed([2] * 10))


def test_a_policy_that_samples_gets_an_estimate():
    env, rng = netgames_v0.parallel_env(n_agents=60), np.random.default_rng(0)
    score = evaluate(env, lambda observations: {agent: rng.integers(2) for agent in observations})
    assert (score.estimated, score.payoff) == (True, pytest.approx(2.25, abs=0.1))
    assert "about" in str(score)


@pytest.mark.slow
def test_ties_among_opponents_break_anew_in_each_round_as_they_do_in_training():
    env = netgames_v0.vector_env(20, game="snowdrift", network="ring", n_agents=6, max_cycles=1_000)
    learner = IndependentQ(env, horizon=2, seed=0)
    train(env, learner, 5_000)
    score = evaluate(env, learner)
    learner.alpha = learner.epsilon = 0
    assert np.median(np.abs(score.payoff - train(env, learner, 1_000, seed=0).mean_payoff())) < 0.03


def test_training_and_scoring_agree_where_the_number_of_games_varies():
    env = netgames_v0.vector_env(game="coordination", network=nx.path_graph(4), interaction="matching")
    population = Population(env, [Constant(env, agents=[0, 3]), Constant(env, agents=[1, 2], action=1)])
    assert evaluate(env, population).payoff == pytest.approx([0.2])
    assert train(env, population, 20_000, seed=0).mean_payoff() == pytest.approx([0.2], abs=0.015)


@pytest.mark.parametrize("episodes", [None, 1, 30])
def test_a_score_says_whether_it_is_a_sample(episodes):
    env = netgames_v0.parallel_env(n_agents=40)
    assert evaluate(env, Random(env, seed=0), episodes=episodes).estimated
    assert evaluate(env, IndependentQ(env, seed=0), episodes=episodes).estimated  # untrained, so every action is a tie
    assert not evaluate(env, Constant(env, action="defect"), episodes=episodes).estimated
