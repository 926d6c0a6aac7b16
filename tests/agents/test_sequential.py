"""`train(update="sequential")`, against the exact Markov chain and against a slow replay of its events."""

import itertools
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest
from gymnasium.vector import VectorWrapper
from numpy.testing import assert_allclose, assert_array_equal

from netgames_agents import Constant, CoordinatedQ, FermiImitation, IndependentQ, Population, TitForTat, train
from netgames_agents.learners.registry import LEARNERS
from netgames_agents.rules import RuleLearner, Traits, agent_of, inline, last_round, random, random_neighbor, share_met
from netgames_agents.training import compiled
from netgames_env import Game, games, netgames_v0
from stateful_tasks import SensorChain

pytestmark = pytest.mark.slow

KITE = nx.Graph([(0, 1, {"w": 0.5}), (1, 2, {"w": 2}), (0, 2, {"w": 1}), (2, 3, {"w": 1.3})])
SETTINGS = {
    "a dilemma": {"game": games.snowdrift()},
    "weighted, by the mean": {"game": games.snowdrift(), "weight": "w", "reward": "mean"},
    "two sides": {"game": "battle_of_the_sexes"},
    "three actions": {"game": "rock_paper_scissors"},
    "self-play": {"game": games.snowdrift(), "self_play": True},
    "groups": {"game": games.public_goods(r=2.5)},
    "groups with three actions": {"game": games.public_goods_with_loners(r=2.7, sigma=0.6), "reward": "mean"},
}


def sweeps(env, learner, steps, **options):
    return train(env, learner, steps, update="sequential", **options)


def rewards_of_all_states(settings):
    """Return every joint action, and what a synchronous round pays for it."""
    n_actions = netgames_v0.parallel_env(network=KITE, **settings).description.n_actions
    states = np.array(list(itertools.product(range(n_actions), repeat=len(KITE))))
    env = netgames_v0.vector_env(len(states), network=KITE, **settings)
    env.reset(seed=0)
    return states, env.step(states)[1]


def fermi_event(states, rewards, noise):
    """Return the chance that one event leads from each joint action to each other."""
    number = {tuple(state): row for row, state in enumerate(states.tolist())}
    chances = np.zeros((len(states), len(states)))
    for (row, state), agent in itertools.product(enumerate(states), KITE):
        for model in KITE[agent]:
            copied = state.copy()
            copied[agent] = state[model]
            adopts = 1 / (1 + np.exp((rewards[row, agent] - rewards[row, model]) / noise))
            chances[row, number[tuple(copied)]] += adopts / len(KITE) / len(KITE[agent])
    return chances + np.diag(1 - chances.sum(axis=1))


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_sweeps_follow_the_exact_markov_chain(settings):
    states, rewards = rewards_of_all_states(settings)
    runs = 40_000
    env = netgames_v0.vector_env(runs, network=KITE, **settings)
    history = sweeps(env, FermiImitation(env, noise=1, seed=0), 2, seed=0, record=["actions", "rewards"])
    event = fermi_event(states, rewards, noise=1)
    for step in (0, 1):
        expected = np.linalg.matrix_power(event, len(KITE) * (step + 1)).mean(axis=0)
        reached = np.ravel_multi_index(history.records["actions"][:, step].T, [states.max() + 1] * len(KITE))
        errors = np.bincount(reached, minlength=len(states)) / runs - expected
        assert (np.abs(errors) < 5 * np.sqrt(expected / runs) + 2 / runs).all()
        assert_allclose(history.records["rewards"][:, step], rewards[reached], atol=1e-12)


class Diary(NamedTuple):
    count: np.ndarray  # (lanes,) of which the first lane of a replica counts its events
    lines: np.ndarray  # (events, fields, lanes) likewise


@inline
def choose_at_random(state, turn, lane):
    first = lane - np.uint64(agent_of(turn, lane) * turn.replicas)
    state.lines[state.count[first], 4, first] = last_round(turn, lane)[0]
    return int(random(turn, lane) * len(turn.action_set))


@inline
def write_down(state, turn, lane):
    first = lane - np.uint64(agent_of(turn, lane) * turn.replicas)
    line = state.count[first]
    state.lines[line, 0, first] = agent_of(turn, lane)
    state.lines[line, 1, first] = turn.actions[lane]
    state.lines[line, 2, first] = turn.rewards[lane]
    state.lines[line, 3, first] = share_met(turn, lane, 0)
    state.count[first] += 1


class Diarist(RuleLearner):
    choose, learn = choose_at_random, write_down

    def __init__(self, env, **options):
        super().__init__(env, **options)
        self.state = Diary(np.zeros(self.lanes, np.int64), np.zeros((401, 5, self.lanes)))


@pytest.mark.parametrize("settings", list(SETTINGS.values())[1:3], ids=list(SETTINGS)[1:3])
def test_a_users_learner_chooses_is_paid_and_learns_from_the_current_actions(settings):
    env, twin = (netgames_v0.vector_env(1, network=KITE, max_cycles=None, **settings) for _ in range(2))
    learner = Diarist(env, seed=0)
    actions = sweeps(env, learner, 1, seed=0, record="actions").records["actions"][:, 0]
    history = sweeps(env, learner, 99)
    twin.reset(seed=0)
    for event, (agent, action, reward, share, own_before) in enumerate(learner.state.lines[4:400, :, 0], 1):
        agent = int(agent)
        assert own_before == actions[0, agent]
        actions[0, agent] = action
        observations, rewards, *_ = twin.step(actions)
        assert (reward, share) == (rewards[0, agent], observations[0, agent, 2])
        if event % 4 == 0:
            assert history.payoff[0, event // 4 - 1] == pytest.approx(twin.stats.payoff[0], rel=1e-14)
    assert_array_equal(env.stats.rewards, twin.stats.rewards)
    assert_array_equal(env._simulation.observations(), observations)


def test_a_game_with_chance_is_drawn_anew_in_each_event():
    coin = {(0, 10): 0.25, (4, 20): 0.75}
    env = netgames_v0.vector_env(
        1, game=games.Game.stochastic([[coin] * 2] * 2), network=nx.path_graph(2), max_cycles=50
    )
    learner = Diarist(env, seed=0)
    history = sweeps(env, learner, 200, seed=0, record="rewards")
    agents, _, rewards = learner.state.lines[:400, :3, 0].T
    assert (set(rewards[agents == 0]), set(rewards[agents == 1])) == ({0, 4}, {10, 20})
    assert np.isin(rewards, [0, 10]).mean() == pytest.approx(0.25, abs=0.09)
    assert {tuple(pair) for pair in history.records["rewards"][0].tolist()} == set(coin)
    assert_array_equal(history.records["rewards"].mean(axis=2), history.payoff)
    assert_array_equal(history.records["rewards"][:, -1], env.stats.rewards)


PER_AGENT = [name for name in LEARNERS if name != "coordinated_q"]


@pytest.mark.parametrize("name", PER_AGENT)
def test_a_run_depends_on_neither_the_other_runs_nor_the_pieces(name):
    def trained(seeds, pieces, threads):
        env = netgames_v0.vector_env(len(seeds), n_agents=30, max_cycles=7, memory=2)
        learner = LEARNERS[name](env, seed=seeds)
        env.reset(seed=seeds)
        return np.hstack([sweeps(env, learner, steps, threads=threads).payoff for steps in pieces])

    assert_array_equal(trained([4, 5, 6], [20], 2)[1:2], trained([5], [1, 6, 3, 10], 1))


@pytest.mark.parametrize("kind", [FermiImitation, IndependentQ])
@pytest.mark.parametrize("runs", [3, 70])
def test_runs_with_one_seed_take_their_events_together(kind, runs):
    def trained(seeds):
        env = netgames_v0.vector_env(len(seeds), game="rock_paper_scissors", n_agents=300)
        return sweeps(env, kind(env, seed=seeds), 120, seed=seeds, record="rewards", at=[50])

    together, alone = trained([5] * runs), trained([5])
    assert_array_equal(together.payoff, np.repeat(alone.payoff, runs, axis=0))
    assert_array_equal(together.records["rewards"][-1], alone.records["rewards"][0])


def test_either_seed_changes_the_events():
    env = netgames_v0.vector_env(3, n_agents=200, network="lattice", game="coordination")
    learner = FermiImitation(env, seed=[0, 0, 1])
    learner.state.strategy[:] = np.repeat(np.arange(200) % 2, 3)
    assert len(np.unique(sweeps(env, learner, 5, seed=[0, 1, 0]).payoff, axis=0)) == 3


def test_a_mix_converts_to_its_stubborn_member():
    env = netgames_v0.vector_env(5, game="coordination", network="ring", n_agents=9, max_cycles=None)
    members = [Constant(env, action=1, agents=[4]), TitForTat(env, agents=[0, 1], seed=0)]
    mix = Population(env, [*members, FermiImitation(env, noise=5, agents=[2, 3, 5, 6, 7, 8], seed=0)])
    assert sweeps(env, mix, 3_000, seed=0).action_shares[:, -1, 1].tolist() == [1] * 5


@pytest.mark.parametrize("update", ["synchronous", "sequential"])
@pytest.mark.parametrize("memory", [1, 2])
def test_a_run_that_can_no_longer_change_stops_and_nothing_else_differs(update, memory):
    two_parts = nx.disjoint_union(nx.complete_graph(5), nx.wheel_graph(6))

    def trained(**options):
        env = netgames_v0.vector_env(20, game="coordination", network=two_parts, max_cycles=30, memory=memory)
        learner = FermiImitation(env, noise=2, seed=0)
        history = train(env, learner, 1_000, seed=0, update=update, threads=2, record="rewards", at=[2, 900], **options)
        learner.epsilon = 0.1
        return history, train(env, learner, 50, update=update), learner.steps

    (stopped, later, steps), (whole, later_too, _) = trained(), trained(callback=lambda step, stats: None)
    assert (stopped.stopped_at > 0).all()
    assert (stopped.action_shares[:, -1].max(axis=1) < 1).any()
    assert (steps, whole.stopped_at.max(), later.stopped_at.max()) == (1_050, -1, -1)
    assert_array_equal(stopped.payoff, whole.payoff)
    assert_array_equal(stopped.records["rewards"], whole.records["rewards"])
    assert_array_equal(later.payoff, later_too.payoff)


@pytest.mark.parametrize(("memory", "max_cycles"), [(1, 5), (1, None), (3, 5), (3, None)])
def test_a_run_that_stopped_by_itself_is_observed_as_one_that_went_on(memory, max_cycles):
    def observed(steps, **options):
        env = netgames_v0.vector_env(12, network="ring", n_agents=6, max_cycles=max_cycles, memory=memory)
        train(env, FermiImitation(env, seed=0), steps, seed=0, **options)
        return env._simulation.observations()

    for steps in (3, 5, 6, 7, 60, 61, 64):
        assert_array_equal(observed(steps), observed(steps, callback=lambda step, stats: None))


def test_a_learner_goes_on_only_from_its_own_actions(tmp_path):
    env = netgames_v0.vector_env(1, game="coordination", network="lattice", n_agents=100, max_cycles=None)
    first, second = (FermiImitation(env, start=[action] * 100, seed=0) for action in (0, 1))
    for learner in (first, second):
        sweeps(env, learner, 5, seed=0)
    assert sweeps(env, first, 5).action_shares[0, -1, 0] == 1
    first.state.strategy[:] = 1
    assert sweeps(env, first, 5).action_shares[0, -1, 0] == 0

    whole, part = sweeps(env, IndependentQ(env, seed=0), 9, seed=0), IndependentQ(env, seed=0)
    sweeps(env, part, 4, seed=0)
    part.save(tmp_path / "part.npz")
    assert_array_equal(sweeps(env, IndependentQ.load(tmp_path / "part.npz", env), 5).payoff, whole.payoff[:, 4:])


def test_a_run_that_freezes_short_of_consensus_has_no_time_to_it():
    env = netgames_v0.vector_env(40, game="coordination", network=nx.Graph([(0, 1), (2, 3)]))
    history = sweeps(env, FermiImitation(env, seed=0), 500, seed=0, until_consensus=1)
    agreed = history.action_shares[:, -1].max(axis=1) == 1
    assert 0 < agreed.sum() < 40
    assert_array_equal(history.stopped_at > 0, agreed)


def test_tables_grow_in_time_although_an_agent_has_several_events_in_a_sweep():
    env = netgames_v0.vector_env(1, n_agents=200_000, network="ring", max_cycles=None)
    learner = IndependentQ(env, horizon=12, epsilon=1, seed=0)
    sweeps(env, learner, 6, seed=0)
    assert 6 < learner.state.store.used.max() < len(learner.state.q)


def test_stretches_change_nothing(monkeypatch):
    def trained():
        env = netgames_v0.vector_env(2, n_agents=40, memory=2, max_cycles=11)
        return sweeps(env, IndependentQ(env, horizon=3, seed=0), 200, seed=0).payoff

    usual = trained()
    monkeypatch.setattr(compiled, "_STRETCH_SECONDS", 0)
    assert_array_equal(trained(), usual)


class Habit(NamedTuple):
    strategy: np.ndarray


@inline
def play_strategy(state, turn, lane):
    return state.strategy[lane]


@inline
def copy_a_neighbor(state, turn, lane):
    state.strategy[lane] = turn.actions[random_neighbor(turn, lane)]


class UnsaidVoter(RuleLearner):
    choose, learn = play_strategy, copy_a_neighbor

    def __init__(self, env, **options):
        super().__init__(env, **options)
        self.state = Habit(np.repeat(np.arange(4) == 2, self.lanes // 4).astype(np.uint8))


class Voter(UnsaidVoter, traits=Traits(learns_first=True)):
    pass


def test_a_users_voter_model_fixes_in_proportion_to_degree():
    env = netgames_v0.vector_env(4_000, network=KITE)
    history = sweeps(env, Voter(env, seed=0), 300, seed=0, until_consensus=1)
    assert history.action_shares[:, -1, 1].mean() == pytest.approx(3 / 8, abs=0.035)


@inline
def note_the_mean(state, turn, lane):
    state.strategy[lane] = len(turn.rewards) > 3


class Global(UnsaidVoter):
    learn = note_the_mean


class Plain(IndependentQ):
    def act(self, observations, explore=True):
        return super().act(observations, explore=explore)


@pytest.mark.parametrize(
    ("make", "kind", "message"),
    [
        (lambda: netgames_v0.parallel_env(interaction="matching"), IndependentQ, "interaction='all_neighbors'"),
        (lambda: netgames_v0.parallel_env(reward="team"), IndependentQ, "reward='team'"),
        (lambda: VectorWrapper(netgames_v0.vector_env(2)), IndependentQ, "env.unwrapped"),
        (SensorChain, IndependentQ, "needs a netgames environment"),
        (netgames_v0.parallel_env, CoordinatedQ, "cannot revise alone"),
        (netgames_v0.parallel_env, Plain, "Write it as a RuleLearner"),
        (lambda: netgames_v0.parallel_env(network=KITE), UnsaidVoter, "learns_first=True"),
        (lambda: netgames_v0.parallel_env(network=KITE), Global, "reward_of"),
    ],
)
def test_what_has_no_events_is_refused(make, kind, message):
    env = make()
    with pytest.raises((ValueError, TypeError), match=message):
        sweeps(env, kind(env), 5)


def test_an_unknown_update_is_refused():
    env = netgames_v0.parallel_env()
    with pytest.raises(ValueError, match="Did you mean 'sequential'"):
        train(env, IndependentQ(env), 5, update="sequental")


@pytest.mark.parametrize(
    "settings",
    [
        {"game": [games.battle_of_the_sexes(), Game([[1, 0.3], [0.1, 2]], actions=["opera", "football"])]},
        {"game": [games.weak_dilemma(temptation=b) for b in (1.1, 1.7)], "self_play": True},
    ],
)
def test_the_history_sums_up_the_agents(settings):
    env = netgames_v0.vector_env(2, n_agents=700, **settings)
    history = sweeps(env, FermiImitation(env, epsilon=0.1, seed=[0, 0]), 5, seed=[0, 0], record=["actions", "rewards"])
    assert_allclose(history.payoff * history.games, history.records["rewards"].sum(axis=2), rtol=1e-13)
    assert_array_equal(history.action_shares[..., 1], history.records["actions"].mean(axis=2))
