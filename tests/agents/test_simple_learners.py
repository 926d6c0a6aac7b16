"""Imitation, fixed strategies and mixed populations."""

import math

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from netgames_agents import (
    Constant,
    CoordinatedQ,
    FermiImitation,
    HystereticQ,
    IndependentQ,
    Population,
    Random,
    TitForTat,
    WinStayLoseShift,
    evaluate,
    train,
)
from netgames_env import netgames_v0


@pytest.mark.parametrize("network", [nx.complete_graph(3), "complete"])
def test_fermi_adoption_has_its_closed_form(network):
    """Two cooperators earn 3 each, and the defector 10."""
    env = netgames_v0.vector_env(40_000, network=network, n_agents=3)
    learner = FermiImitation(env, noise=5, seed=0)
    learner.state.strategy[:] = np.repeat([0, 0, 1], 40_000)
    train(env, learner, 1)
    up, down = 1 / (1 + math.exp(-7 / 5)), 1 / (1 + math.exp(7 / 5))
    assert learner.act(env.reset()[0]).mean(axis=0) == pytest.approx([up / 2, up / 2, 1 - down], abs=0.012)


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, -1])
def test_a_lattice_shelters_cooperators_that_a_mixed_population_loses(order):
    def cooperation(steps, **arguments):
        env = netgames_v0.vector_env(
            2, game=np.array([[1, 0], [1.005, 0]])[::order, ::order], n_agents=2_500, **arguments
        )
        return train(env, FermiImitation(env, seed=0), steps, seed=0).action_shares[:, -1, ::order][:, 0].mean()

    assert cooperation(1_000, network="lattice") > 0.2
    # So small a temptation thins the cooperators out only as 1 / steps.
    assert cooperation(20_000, network="complete", interaction="matching") < 0.02


@pytest.mark.parametrize(
    ("make", "replies"),
    [(TitForTat, [0, 0, 1, 1, 0, 1, 0]), (WinStayLoseShift, [0, 0, 1, 0, 0, 1, 1]), (Constant, [0] * 7)],
)
@pytest.mark.parametrize("nice", [0, 1])
def test_replies_to_a_scripted_opponent(make, replies, nice):
    env = netgames_v0.parallel_env(n_agents=2, memory=2)
    learner, (observations, _), played = make(env, action=nice, agents=["agent_0"]), env.reset(), []
    for theirs in [0, 1, 1, 0, 1, 0, 0]:
        actions = learner.act(observations) | {"agent_1": theirs ^ nice}
        observations = env.step(actions)[0]
        played.append(actions["agent_0"] ^ nice)
    assert played == replies


def test_tit_for_tat_follows_the_majority_and_breaks_ties_at_random():
    env = netgames_v0.vector_env(4_000, network=nx.Graph([(0, 1), (0, 2), (0, 3), (1, 2)]))
    env.reset()
    replies = TitForTat(env, seed=0).act(env.step(np.tile([0, 1, 1, 0], (4_000, 1)))[0])
    assert replies.mean(axis=0) == pytest.approx([1, 0.5, 0.5, 0], abs=0.04)


def test_random_play_is_new_in_every_round_and_is_scored_as_such():
    env = netgames_v0.parallel_env(n_agents=100, max_cycles=400)
    learner, (observations, _) = Random(env, seed=0), env.reset()
    assert learner.act(observations) != learner.act(observations)
    assert evaluate(env, learner).payoff == pytest.approx(2.25, abs=0.03)


def test_hysteretic_q_learns_bad_news_slowly():
    env = netgames_v0.parallel_env(n_agents=2)
    learner, (seen, _) = HystereticQ(env, alpha=0.5, beta=0.1, gamma=0), env.reset()
    never = dict.fromkeys(seen, False)
    learner.update(seen, dict.fromkeys(seen, 1), {"agent_0": 10, "agent_1": -10}, seen, never, never)
    assert learner.q[0, :, 0].tolist() == [[0, 5], [0, -1]]


def test_stubborn_defectors_among_q_learners():
    env = netgames_v0.vector_env(4, network="star", n_agents=6)
    hub, leaves = Constant(env, action=1, agents=["agent_0"]), IndependentQ(env, agents=range(1, 6), seed=0)
    population = Population(env, [leaves, hub])
    assert train(env, population, 3_000).action_shares[..., 1].min() >= 1 / 6
    assert (hub.agents, leaves.act(env.reset()[0]).shape) == (["agent_0"], (4, 5))
    assert not leaves.q[:, 0].any()
    assert evaluate(env, population).payoff.tolist() == [1] * 4


@pytest.mark.slow
def test_a_learner_with_a_horizon_learns_to_cooperate_with_tit_for_tat():
    env = netgames_v0.parallel_env(n_agents=2)
    for horizon, payoff in [(1, 1.015), (2, 3)]:
        population = Population(
            env, [TitForTat(env, agents=[0]), CoordinatedQ(env, agents=[1], horizon=horizon, seed=0)]
        )
        train(env, population, 20_000)
        assert evaluate(env, population).payoff == pytest.approx(payoff)


def test_a_plain_python_learner_can_join():
    class Defector:
        agents = ("agent_3", "agent_0")

        def act(self, observations, explore=True):
            return dict.fromkeys(observations, 1)

        def update(self, *step):
            pass

    env, payoffs = netgames_v0.parallel_env(), []
    for defector in (Defector(), Constant(env, action=1, agents=[0, 3])):
        population = Population(env, [IndependentQ(env, agents=[1, 2, *range(4, 10)], seed=0), defector])
        payoffs.append(train(env, population, 100, seed=0).payoff)
    assert_array_equal(*payoffs)


@pytest.mark.parametrize(
    ("others", "message"), [([1], "0 learners control agent_2"), ([0, 1, 2], "2 learners control")]
)
def test_every_agent_needs_one_learner(others, message):
    env = netgames_v0.parallel_env(n_agents=3)
    with pytest.raises(ValueError, match=message):
        Population(env, [Constant(env, agents=[0]), Random(env, agents=others)])


def test_imitators_start_with_the_shares_given():
    env = netgames_v0.vector_env(n_agents=20_000)
    assert FermiImitation(env, initial=[0.9, 0.1], seed=0).act(env.reset()[0]).mean() == pytest.approx(0.1, abs=0.01)


def test_a_reaction_to_random_pairings_is_scored_as_an_estimate():
    env = netgames_v0.parallel_env(network="complete", interaction="matching", max_cycles=20)
    population = Population(env, [Constant(env, action=1, agents=[0]), TitForTat(env, agents=range(1, 10), seed=0)])
    scores = [evaluate(env, population, seed=100 * seed) for seed in range(4)]
    assert all(score.estimated for score in scores)
    assert np.ptp([score.payoff for score in scores]) < 0.3


def test_a_number_is_refused_where_it_is_another_nodes_label():
    env = netgames_v0.parallel_env(network=nx.path_graph([1, 4, 2, 50]))
    assert Constant(env, agents=["1", "50", 2, "agent_1"]).agents == ["agent_0", "agent_1", "agent_2", "agent_3"]
    for number in (1, 50):
        with pytest.raises(ValueError, match=f'Write "{number}" in quotes'):
            Constant(env, agents=[number])
