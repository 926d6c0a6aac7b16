"""The public kit's way to agents and neighbors, and the traits of rules that promise nothing."""

from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from loops import vector_loop
from netgames_agents import WPL, FermiImitation, IndependentQ, evaluate, rules, train
from netgames_agents.rules import (
    RuleLearner,
    TableLearner,
    Traits,
    agent_of,
    degree_of,
    inline,
    neighbors_of,
    random_neighbor,
    reward_of,
    shared,
    softmax,
)
from netgames_env import netgames_v0

pytestmark = pytest.mark.slow


class Notes(NamedTuple):
    agent: np.ndarray
    degree: np.ndarray
    around: np.ndarray  # the neighbors' rewards in the last round, each times its number
    drawn: np.ndarray  # (agents, lanes) how often each was the random neighbor


@inline
def toss(state, turn, lane):
    return rules.random(turn, lane) < 0.5


@inline
def take_notes(state, turn, lane):
    state.agent[lane] = agent_of(turn, lane)
    state.degree[lane] = degree_of(turn, lane)
    state.around[lane] = 0
    for other in neighbors_of(turn, lane):
        state.around[lane] += agent_of(turn, other) * reward_of(turn, other)
    state.drawn[agent_of(turn, random_neighbor(turn, lane)), lane] += 1


class Surveyor(RuleLearner):
    choose, learn = toss, take_notes

    def __init__(self, env):
        super().__init__(env, seed=0)
        self.state = Notes(*np.zeros((3, self.lanes)), np.zeros((env.n_agents, self.lanes)))


@pytest.mark.parametrize("network", [nx.disjoint_union(nx.lollipop_graph(4, 2), nx.empty_graph(1)), "complete"])
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_a_rule_finds_its_agent_and_neighbors_with_any_threads(network, threads):
    env = netgames_v0.vector_env(5, network=network, n_agents=7, max_cycles=None)
    learner = Surveyor(env)
    train(env, learner, 2_000, seed=0, threads=threads)
    adjacency, notes = nx.to_numpy_array(env.graph), Notes(*map(learner.by_agent, learner.state))
    assert_array_equal(notes.agent, [range(7)] * 5)
    assert_array_equal(notes.degree, [adjacency.sum(axis=1)] * 5)
    assert_array_equal(notes.around, (env.stats.rewards * np.arange(7)) @ adjacency)
    candidates = adjacency + np.diag(adjacency.sum(axis=1) == 0)
    assert notes.drawn.mean(axis=0) / 2_000 == pytest.approx(candidates / candidates.sum(axis=1)[:, None], abs=0.025)


def test_a_rule_that_knows_its_neighbors_refuses_another_network():
    learner, other = Surveyor(netgames_v0.vector_env(2)), netgames_v0.vector_env(2, network_seed=1)
    for call in (lambda: train(other, learner, 1), lambda: evaluate(other, learner)):
        with pytest.raises(ValueError, match="another network"):
            call()


class Opinions(NamedTuple):
    action: np.ndarray


def hold(state, turn, lane):
    return state.action[lane]


def adopt(state, turn, lane):
    state.action[lane] = state.action[random_neighbor(turn, lane)]


class Voter(RuleLearner):
    choose, learn = hold, adopt

    def __init__(self, env):
        super().__init__(env, seed=0)
        self.state = Opinions(np.arange(self.lanes) % 2)


def test_new_rules_promise_nothing_wherever_they_are_written(monkeypatch):
    for rule in (hold, adopt):
        monkeypatch.setattr(rule, "__module__", "netgames_agents.learners.voter")
    members = {"__module__": "netgames_agents.learners.voter", "choose": hold, "learn": adopt}
    for base in (RuleLearner, WPL):
        moved = type("Moved", (base,), members)
        assert (moved._traits, moved.rounds_read) == (Traits(), 1)
    same_rules = type("Renamed", (WPL,), {})
    assert (same_rules._traits, same_rules.rounds_read) == (WPL._traits, 0)


def test_a_rule_that_reads_others_state_gives_the_same_numbers_in_every_loop():
    env = netgames_v0.vector_env(1, n_agents=12_000)
    expected = vector_loop(env, Voter(env), 40, 0)
    assert_array_equal(train(env, Voter(env), 40, seed=0, threads=2).payoff, expected)


class Values(NamedTuple):
    table: np.ndarray
    temperature: float


class Boltzmann(RuleLearner):
    def choose(state, turn, lane):
        return softmax(state.table, 0, turn, lane, state.temperature)

    def __init__(self, env, values, temperature):
        super().__init__(env, seed=0)
        self.state = Values(self.table() + np.array(values)[:, None], temperature)


@pytest.mark.parametrize(
    ("values", "temperature", "explore", "expected"),
    [
        ([0, 1, 2], 2.0, True, np.exp([0, 0.5, 1]) / np.exp([0, 0.5, 1]).sum()),
        ([1e6, 1e6, -np.inf], 1e-3, True, [0.5, 0.5, 0]),
        ([3, 1, 3], 0.0, True, [0.5, 0, 0.5]),
        ([0, 2, 1], 9.0, False, [0, 1, 0]),
    ],
)
def test_softmax_has_its_closed_form(values, temperature, explore, expected):
    env = netgames_v0.vector_env(4_000, game="climbing")
    actions = Boltzmann(env, values, temperature).act(env.reset()[0], explore=explore)
    assert np.bincount(actions.ravel(), minlength=3) / actions.size == pytest.approx(expected, abs=0.012)


@shared
class Common(NamedTuple):
    table: np.ndarray
    level: int


class Everything(NamedTuple):
    histories: np.ndarray
    store: Common
    layout: float


class Unseeded(RuleLearner):
    def choose(state, turn, lane):
        return state.store.table[0] > state.layout + turn.epsilon

    def __init__(self, env, *, scale):
        super().__init__(env)
        rng = np.random.default_rng()
        common = Common(rng.random(rng.integers(1, 50)) * scale.max(), int(rng.integers(10**9)))
        self.state = Everything(rng.random(self.lanes), common, rng.random())


def test_saving_keeps_all_of_a_state_whatever_its_names(tmp_path):
    env = netgames_v0.vector_env(2)
    learner = Unseeded(env, scale=np.array([1, 2]))
    learner.epsilon = 0.25
    learner.save(tmp_path / "all.npz")
    loaded = Unseeded.load(tmp_path / "all.npz", env)
    np.testing.assert_equal(loaded.state, learner.state)
    assert (type(loaded.state.store.level), type(loaded.state.layout), loaded.epsilon) == (int, float, 0.25)
    assert_array_equal(train(env, loaded, 3, threads=2).payoff, train(env, learner, 3).payoff)


def count_together(state, turn, lane):
    state.store.table[0] += 1


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"remember": lambda self, *step: None}, r"Mine.remember is a rule.*\(state, turn, lane\)"),
        ({"learn": count_together}, "Mine.learn.*writes to a @shared table"),
        ({"choose": lambda state, turn, lane: reward_of(turn, lane) > 0}, "Mine.choose.*has not been played"),
        ({"choose": lambda state, turn, lane: turn.actions[lane]}, "Mine.choose.*has not been played"),
    ],
)
def test_what_would_depend_on_the_threads_or_the_loop_is_refused(members, message):
    env = netgames_v0.vector_env(2)
    with pytest.raises(TypeError, match=message):
        train(env, type("Mine", (Unseeded,), members)(env, scale=np.ones(1)), 1)


def test_an_option_that_is_only_named_like_a_rate_cannot_be_assigned():
    class KeepsItsOwn(Boltzmann):
        def __init__(self, env, *, alpha=0.1):
            super().__init__(env, [0, 1], temperature=alpha)

    with pytest.raises(AttributeError, match="alpha cannot be changed"):
        KeepsItsOwn(netgames_v0.parallel_env()).alpha = 0


def test_a_saved_field_that_a_new_learner_lacks_is_not_dropped_in_silence(tmp_path):
    class SetLater(Boltzmann):
        def __init__(self, env):
            super().__init__(env, [0, 1], temperature=None)

    env = netgames_v0.parallel_env()
    learner = SetLater(env)
    learner.state = learner.state._replace(temperature=2.0)
    learner.save(tmp_path / "later.npz")
    with pytest.raises(ValueError, match=r"holds state\.temperature"):
        SetLater.load(tmp_path / "later.npz", env)


class Company(NamedTuple):
    met: np.ndarray  # (agents, lanes) how often each was observed
    peers: rules.Peers


@inline
def count_peers(state, turn, lane):
    for place in range(rules.observe_peers(state.peers, turn, lane)):
        state.met[agent_of(turn, state.peers.sample.lanes[place]), lane] += 1


class Sociable(RuleLearner):
    choose, learn, prepare = toss, count_peers, rules.list_peers

    def __init__(self, env):
        super().__init__(env, seed=0)
        self.state = Company(np.zeros((env.n_agents, self.lanes)), self.peers(2))


@pytest.mark.parametrize("graph", [nx.wheel_graph(6), nx.complete_graph(6)])
def test_a_users_rule_observes_itself_and_two_of_its_neighbors(graph):
    env = netgames_v0.vector_env(3, network=graph)
    learner = Sociable(env)
    train(env, learner, 50, seed=0, threads=2)
    for met in learner.by_agent(learner.state.met):
        assert_array_equal(met > 0, nx.to_numpy_array(graph) + np.eye(6))
        assert_array_equal(met.sum(axis=1), 3 * 50)


def test_peers_that_nothing_lists_are_refused():
    class Forgetful(Sociable):
        prepare = RuleLearner.prepare

    with pytest.raises(TypeError, match="prepare = list_peers"):
        Forgetful(netgames_v0.parallel_env())


def test_inherited_rules_keep_their_neighbors_under_new_traits():
    class Restated(FermiImitation, traits=Traits(steady=True)):
        pass

    env = netgames_v0.vector_env(2)
    assert_array_equal(*(vector_loop(env, make(env, seed=0), 5, 0) for make in (Restated, FermiImitation)))


@inline
def act_on_values(state, turn, lane):
    return rules.epsilon_greedy(state.q, rules.row_of(state, turn, lane), turn, lane)


@inline
def learn_values(state, turn, lane):
    row, next_row = rules.rows_of(state, turn, lane)
    target = turn.rewards[lane] + turn.gamma * rules.highest(state.q, next_row, turn, lane)
    rules.add_to_played(state.q, row, turn, lane, turn.alpha * (target - rules.played(state.q, row, turn, lane)))


class OwnQ(TableLearner, traits=Traits(steady=True)):
    choose, learn = act_on_values, learn_values


def test_a_users_table_learner_learns_and_scores_as_ours():
    env, results = netgames_v0.vector_env(2), []
    for make in (OwnQ, IndependentQ):
        learner = make(env, horizon=3, alpha=0.1, gamma=0.9, epsilon=0.1, seed=0)
        results.append([*vector_loop(env, learner, 200, 0).ravel(), *evaluate(env, learner, episodes=1).payoff])
    assert_array_equal(*results)


def test_a_table_learners_own_remember_does_not_lose_its_history():
    class Remembering(OwnQ, traits=Traits(steady=True)):
        def remember(state, turn, lane):
            pass

    env = netgames_v0.vector_env(2, interaction="matching", n_agents=9)
    learners = [make(env, horizon=3, alpha=0.1, gamma=0.9, epsilon=0.1, seed=0) for make in (Remembering, IndependentQ)]
    assert_array_equal(*(vector_loop(env, learner, 200, 0) for learner in learners))
