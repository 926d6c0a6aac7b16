"""Sums of tables under a discount: they follow their equations, stay bounded, and find the optimum."""

import itertools
from collections import defaultdict
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.utils import BaseParallelWrapper

from netgames_agents import CoordinatedQ, Group, evaluate, train
from netgames_agents.coordination.defaults import steps_by_visits
from netgames_env import netgames_v0
from oracles import generators
from stateful_tasks import Polymatrix, SensorChain, SysAdminRing

pytestmark = pytest.mark.slow

SAVED = Path(__file__).with_name("saved")


def greedy_payoffs(env, steps, **options):
    learner = CoordinatedQ(env, seed=0, **options)
    train(env, learner, steps, seed=0)
    return evaluate(env, learner, episodes=2).payoff


class PlainGroup:
    """One group's rule, as the manual states it. A state is each agent's last action plus 1, or 0."""

    def __init__(self, group, gamma, alpha):
        own = [(member,) for member in group.members if any(member in scope for scope in group.scopes)]
        self.kinds = [(scope, 0) for scope in group.scopes] + [(scope, 1) for scope in own]
        self.members, self.gamma, self.alpha = group.members, gamma, alpha
        self.stored, self.visits, self.steps = defaultdict(float), defaultdict(int), steps_by_visits()
        self.total = self.decay = 0.0

    def keys(self, *joints):
        return [
            (place, *(joint[agent] for joint in joints for agent in scope))
            for place, (scope, _) in enumerate(self.kinds)
        ]

    def sum_at(self, *joints):
        return sum(self.stored[key] for key in self.keys(*joints))

    def q(self, state, joint):
        return self.total / self.decay + self.sum_at(state) + self.sum_at(state, joint)

    def learn(self, state, joint, rewards, following):
        delta = sum(rewards[m] for m in self.members) + self.gamma * self.sum_at(following) - self.sum_at(state)
        self.total += 0.01 * (delta - self.total)
        self.decay += 0.01 * (1 - self.gamma - self.decay)
        delta -= (1 - self.gamma) * self.total / self.decay
        error = delta - self.sum_at(state, joint)
        for value, cell, (_, kind) in zip(self.keys(state), self.keys(state, joint), self.kinds, strict=True):
            alike = sum(other == kind for _, other in self.kinds)
            self.stored[value] += self.steps.of_values[kind, self.visits[value]] / alike * delta
            by_visits = 1 / (len(self.kinds) - 1 + 1 / self.steps.of_tables[kind, self.visits[cell]])
            self.stored[cell] += (by_visits if self.alpha is None else self.alpha / len(self.kinds)) * error
            self.visits[value] += 1
            self.visits[cell] += 1


@pytest.mark.parametrize("alpha", [None, 0.4])
@pytest.mark.parametrize(
    "grouping", ["links", [Group([0, 1, 2], [[2, 0], [1, 3, 0]]), Group([2, 3], [[3, 1], [2, 3]])]]
)
def test_q_and_the_greedy_actions_are_those_of_a_plain_python_learner(grouping, alpha):
    rng = np.random.default_rng(0)
    env = netgames_v0.parallel_env(game=rng.normal(size=(2, 2, 2)), network=nx.lollipop_graph(3, 1), max_cycles=20)
    learner = CoordinatedQ(env, grouping=grouping, horizon=2, gamma=0.7, alpha=alpha, seed=0)
    oracles = [PlainGroup(group, 0.7, alpha) for group in learner.groups]
    for _ in range(200):
        if not env.agents:
            (observations, _), state = env.reset(), [0] * 4
        joint = (rng.random(4) < 0.4).astype(int).tolist()
        actions = dict(zip(env.agents, joint, strict=True))
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        following = [1 + action for action in joint]
        for oracle in oracles:
            oracle.learn(state, joint, list(rewards.values()), following)
        observations, state = after, following

    every, tables = list(itertools.product(range(2), repeat=4)), dict(learner.q)
    for last in every:
        state, totals = [1 + action for action in last], defaultdict(float)
        for (number, oracle), joint in itertools.product(enumerate(oracles), every):
            own = {scope: table for (group, scope), table in tables.items() if group == number}
            q = sum(table[0, *(state[i] for i in scope), *(joint[i] for i in scope)] for scope, table in own.items())
            assert q == pytest.approx(oracle.q(state, joint))
            totals[joint] += q
        env.reset()
        greedy = learner.act(env.step(dict(zip(env.agents, last, strict=True)))[0], explore=False)
        assert totals[tuple(greedy.values())] == pytest.approx(max(totals.values()))


def test_without_a_state_q_is_the_reward_and_the_discounted_payoff_of_play():
    env = netgames_v0.parallel_env(n_agents=2)
    learner = CoordinatedQ(env, gamma=0.9, seed=0)
    train(env, learner, 2_000, seed=0)
    learner.epsilon = 0
    train(env, learner, 2_000)
    assert list(learner.q) == [(0, (0, 1)), (1, (1, 0))]
    assert learner.q[0, (0, 1)][0] == pytest.approx(np.array([[3, 0], [5, 1]]) + 0.9 * 3 / (1 - 0.9), abs=1e-3)
    with pytest.raises(KeyError, match=r"a scope, as in \(0, \(0, 1\)\)"):
        learner.q[0, 1]


@pytest.mark.parametrize("options", [{"gamma": 0.5}, {"horizon": 2}, {"grouping": "unanimous"}])
def test_q_stays_as_it_was_read_while_learning_goes_on(options):
    env = netgames_v0.parallel_env()
    learner = CoordinatedQ(env, **options, seed=0)
    train(env, learner, 20, seed=0)
    kept, then = learner.q, dict(learner.q)
    train(env, learner, 20)
    assert all(np.array_equal(kept[key], table) for key, table in then.items())
    assert not all(np.array_equal(learner.q[key], table) for key, table in then.items())


def test_under_matching_q_has_an_axis_for_the_role():
    game = np.array([[(1, 2), (3, 4)], [(5, 6), (7, 8)]])
    env = netgames_v0.parallel_env(game=game, n_agents=2, interaction="matching")
    learner = CoordinatedQ(env, epsilon=1, seed=0)
    train(env, learner, 20_000, seed=0)
    q = learner.q[0, (0, 1)] + learner.q[0, (0,)][..., None]
    assert q[0] == pytest.approx(np.array([game[..., 0], game[..., 1].T]), abs=0.5)


@settings(max_examples=25)
@given(
    rng=generators(),
    gamma=st.sampled_from([0.5, 0.9, 0.99]),
    horizon=st.integers(1, 2),
    alpha=st.sampled_from([None, 0.1, 1.0]),
    epsilon=st.sampled_from([None, 0.01, 1.0]),
    reward=st.sampled_from(["sum", "mean", "team"]),
)
def test_values_stay_within_what_the_rewards_allow(rng, gamma, horizon, alpha, epsilon, reward):
    game = 10.0 ** rng.integers(-3, 4) * (rng.normal(size=(2, 2, 2)) + rng.integers(-3, 4))
    env = netgames_v0.vector_env(2, game=game, reward=reward, n_agents=8, network_seed=int(rng.integers(99)))
    learner = CoordinatedQ(env, gamma=gamma, horizon=horizon, alpha=alpha, epsilon=epsilon, seed=0)
    degrees = env.description.network.degrees
    games = {"sum": degrees, "mean": np.ones(8), "team": [degrees.sum()]}[reward]  # in each group's reward
    for steps in (30, 1_000, 10_000):
        train(env, learner, steps, seed=0)
        for (group, _), table in learner.q.items():
            assert np.abs(table).max() <= games[group] * np.abs(game).max() / (1 - gamma)


@pytest.mark.parametrize("horizon", [1, 2])
@pytest.mark.parametrize("gamma", [0.9, 0.99, 1.0])
@pytest.mark.parametrize("game", ["climbing", "prisoners_dilemma", "stag_hunt"])
def test_a_discount_does_no_harm_in_a_repeated_game(game, gamma, horizon):
    relabelled = netgames_v0.parallel_env(game=game).game.payoffs[::-1, ::-1]
    env = netgames_v0.vector_env(3, game=relabelled, n_agents=20)
    assert greedy_payoffs(env, 12_000, gamma=gamma, horizon=horizon).min() > 0.98 * relabelled[-1, -1, 0]


def test_a_large_team_finds_the_top_of_the_climbing_game():
    env = netgames_v0.vector_env(4, game="climbing", n_agents=200, reward="team")
    assert np.median(greedy_payoffs(env, 30_000)) == pytest.approx(11)


@pytest.mark.parametrize("order", [1, -1])
def test_a_hub_and_all_its_leaves_cooperate_under_matching(order):
    game = np.array([[3, 0], [5, 1]])[::order, ::order]
    env = netgames_v0.vector_env(6, game=game, network="star", n_agents=30, interaction="matching")
    assert np.median(greedy_payoffs(env, 30_000)) == pytest.approx(3)


def test_a_termination_counts_also_without_a_state():
    """Defecting pays more in the round, and ends the episode."""

    class Banished(BaseParallelWrapper):
        def step(self, actions):
            observations, _, terminations, *rest = self.env.step(actions)
            rewards = {agent: 1.0 + action for agent, action in actions.items()}
            return observations, rewards, dict.fromkeys(terminations, any(actions.values())), *rest

    env = Banished(netgames_v0.parallel_env(n_agents=2))
    for gamma, action in [(0, 1), (0.9, 0)]:
        learner = CoordinatedQ(env, gamma=gamma, seed=0)
        train(env, learner, 4_000, seed=0)
        assert set(learner.act(env.reset()[0], explore=False).values()) == {action}


@pytest.mark.parametrize("make", [Polymatrix, SysAdminRing, SensorChain])
def test_it_comes_near_the_optimum_of_tasks_with_state(make):
    shares = []
    for seed in range(3):
        task = make()
        learner = CoordinatedQ(task, graph=task.graph, seed=seed)
        train(task, learner, 5_000, seed=seed)
        shares.append(task.share_of_optimum(learner))
    assert np.median(shares) >= 0.98


def test_q_in_another_environment_is_indexed_by_observations():
    task = SensorChain(3, moves=1)
    learner = CoordinatedQ(task, graph=task.graph, gamma=0, epsilon=1, seed=0)
    train(task, learner, 5_000, seed=0)
    for gap in range(2):
        q = learner.q[0, (0, 1)][0, gap, gap] + learner.q[0, (0,)][0, gap, :, None]
        paid = [[task.pay(1 - gap, [own, other, 0])[0] for other in range(3)] for own in range(3)]
        assert q == pytest.approx(np.array(paid), abs=0.3)


OLD_FILES = {
    "discount": ({}, 3),
    "horizon": ({"game": "stag_hunt"}, 4),
    "matching": ({"interaction": "matching"}, 3),
    "diverged": ({"game": "climbing"}, None),
}


@pytest.mark.parametrize("name", OLD_FILES)
def test_a_file_of_format_1_keeps_its_greedy_policy_and_goes_on_learning(name):
    """Each was saved by release 0.1.0, with its greedy actions in the first rounds after a reset with seed 0."""
    arguments, optimum = OLD_FILES[name]
    env = netgames_v0.parallel_env(network="ring", n_agents=6, **arguments)
    learner = CoordinatedQ.load(SAVED / f"format-1-{name}.npz", env)
    observations, _ = env.reset(seed=0)
    for round_, expected in enumerate(np.loadtxt(SAVED / f"format-1-{name}.txt", int)):
        assert list(learner.act(observations, explore=False).values()) == expected.tolist()
        observations = env.step({agent: round_ >> place & 1 for place, agent in enumerate(env.agents)})[0]
    before = evaluate(env, learner).payoff
    train(env, learner, 5_000, seed=0)
    assert evaluate(env, learner).payoff >= (before + 3 if optimum is None else 0.99 * optimum)
