"""Learners among agents who differ in their numbers of actions."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pettingzoo.utils import BaseParallelWrapper

import netgames_agents as agents
from loops import dict_loop, vector_loop
from netgames_agents import Constant, CoordinatedQ, IndependentQ, evaluate, train
from netgames_agents.rules import RuleLearner, Traits, add_to_played, epsilon_greedy, highest, inline, reward_of
from netgames_env import games, netgames_v0

pytestmark = pytest.mark.slow


def on_links(links, counts, replicas=None):
    """All payoffs are negative, so that a missing action whose value stayed at 0 would be the best."""
    tables = {
        (row, column): -np.random.default_rng(row).random((counts[row], counts[column], 2)) for row, column in links
    }
    settings = {"game": games.polymatrix(tables), "network": nx.Graph(links), "max_cycles": 50}
    return netgames_v0.parallel_env(**settings) if replicas is None else netgames_v0.vector_env(replicas, **settings)


def on_path(counts=(2, 3, 1, 3, 2), replicas=None):
    return on_links(list(nx.path_graph(len(counts)).edges), counts, replicas)


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        (IndependentQ, {}),
        (agents.HystereticQ, {"temperature": 0.5, "target": "sarsa"}),
        (agents.Random, {}),
        (agents.GIGA, {"eta": 0.05}),
        (agents.GIGAWoLF, {"eta": 0.05}),
        (agents.WPL, {"eta": 0.05}),
        (agents.WoLFPHC, {"eta": 0.05}),
        (agents.BushMosteller, {"aspiration": -0.4, "epsilon": 0.1}),
        (agents.FictitiousPlay, {}),
    ],
)
def test_a_pair_plays_as_if_the_actions_that_it_lacks_did_not_exist(learner, options):
    played = []
    for counts in ((2, 2, 3, 3), (2, 2, 2, 2)):
        envs = on_links([(0, 1), (2, 3)], counts, replicas=16)
        player = learner(envs, seed=0, **options)
        vector_loop(envs, player, 200, seed=0)
        seen = envs.reset()[0]
        played.append([player.act(seen, explore=explore)[:, :2] for explore in (False, True, True, True)])
    assert_array_equal(*played)


@pytest.mark.parametrize("learner", [IndependentQ, CoordinatedQ])
def test_the_compiled_loop_repeats_the_dict_loop_and_saves(learner, tmp_path):
    env, wrapped = on_path(), BaseParallelWrapper(on_path())
    compiled, plain = learner(env, seed=0), learner(wrapped, seed=0)
    assert_allclose(train(env, compiled, 300, seed=0).payoff, dict_loop(wrapped, plain, 300, seed=0))
    compiled.save(tmp_path / "learner")
    loaded = learner.load(tmp_path / "learner", env)
    assert_array_equal(train(env, loaded, 50, seed=1).payoff, train(env, compiled, 50, seed=1).payoff)
    for other in (on_path((3, 2, 1, 3, 2)), on_path((3, 3, 3, 3, 3))):
        with pytest.raises(ValueError, match="actions by agent"):
            learner.load(tmp_path / "learner", other)
        with pytest.raises(ValueError, match="actions by agent"):
            train(other, compiled, 1)


def test_q_is_minus_infinity_for_the_actions_that_an_agent_lacks():
    learner = IndependentQ(env := on_path(replicas=3), seed=0)
    train(env, learner, 100, seed=0)
    assert_array_equal(np.isfinite(learner.q[:, :, 0]), [env.action_mask] * 3)


@pytest.mark.parametrize("options", [{}, {"grouping": "covering", "n_groups": 2}, {"policy": "giga", "eta": 0.05}])
def test_coordinated_q_finds_the_optimum(options):
    learner = CoordinatedQ(env := on_path(), seed=0, **options)
    train(env, learner, 4_000, seed=0)
    score = evaluate(env, learner)
    assert score.proved
    assert score.payoff == pytest.approx(score.optimum)


@inline
def choose(state, turn, lane):
    return epsilon_greedy(state[0], 0, turn, lane)


@inline
def learn(state, turn, lane):
    add_to_played(state[0], 0, turn, lane, reward_of(turn, lane))
    state[1][lane] = highest(state[0], 0, turn, lane)


class Summing(RuleLearner, traits=Traits(rounds_read=0)):
    choose, learn = choose, learn

    def __init__(self, env):
        super().__init__(env, seed=0, epsilon=0.5)
        self.state = (self.table(), np.zeros(self.lanes))


@inline
def choose_last(state, turn, lane):
    return len(turn.action_set) - 1


class Careless(Summing, traits=Traits(rounds_read=0)):
    choose = choose_last


def test_the_kit_passes_over_missing_actions_in_a_users_table():
    learner = Summing(env := on_path())
    dict_loop(env, learner, 200, seed=0)
    sums, best = learner.state[0][0].T, learner.state[1]
    assert_array_equal(sums < 0, env.action_mask)
    assert_array_equal(best, sums.max(axis=1, where=env.action_mask, initial=-np.inf))


def test_a_rule_that_picks_a_missing_action_is_an_error():
    with pytest.raises(ValueError, match=r"Careless.choose.*n_actions_of"):
        train(env := on_path(), Careless(env), 10)


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        (agents.FermiImitation, {}, "differ in their numbers"),
        (agents.BestResponse, {}, "differ in their numbers"),
        (agents.JointActionLearner, {}, "differ in their numbers"),
        (agents.TitForTat, {}, "differ in their numbers"),
        (agents.WinStayLoseShift, {}, "differ in their numbers"),
        (CoordinatedQ, {"grouping": "unanimous"}, "differ in their numbers"),
        (agents.GIGA, {"initial": [0.5, 0.5, 0]}, "Leave initial out"),
        (Constant, {"action": 1}, "agent_2 lacks the action 1"),
        (Constant, {"action": 2, "agents": [1, 3, 4]}, "agent_4 lacks the action 2"),
    ],
)
def test_what_needs_the_same_actions_is_refused(learner, options, message):
    with pytest.raises(ValueError, match=message):
        learner(on_path(), **options)
