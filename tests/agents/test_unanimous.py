"""The thesis's learner as its text has it, and gradient policies inside the coordination approach."""

import itertools
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netgames_agents import GIGA, WPL, Constant, CoordinatedQ, GIGAWoLF, Population, evaluate, train
from netgames_env import netgames_v0
from stateful_tasks import SensorChain

pytestmark = pytest.mark.slow

THESIS = {"grouping": "unanimous", "alpha": 0.1, "gamma": 0.9, "epsilon": 0.1}
DILEMMA = np.array([[3, 0], [5, 1]])


@given(n=st.integers(4, 14), density=st.floats(0.1, 1), seed=st.integers(0, 999), data=st.data())
def test_the_groups_are_those_of_the_thesis(n, density, seed, data):
    graph, count = nx.gnp_random_graph(n, density, seed), data.draw(st.integers(1, n))
    graph.add_edge(0, n - 1)
    home = [min(agent // (n // count), count - 1) for agent in range(n)]
    expected = [{agent for agent in range(n) if home[agent] == group} for group in range(count)]
    for agent in range(n):
        for neighbor in graph[agent]:
            if not any(home[member] == home[neighbor] for member in expected[home[agent]]):
                expected[home[neighbor]].add(agent)
    learner = CoordinatedQ(netgames_v0.parallel_env(network=graph), grouping="unanimous", n_groups=count)
    assert [set(group.members) for group in learner.groups] == expected


@pytest.mark.parametrize("horizon", [1, 2, 3])
def test_it_follows_rule_3_over_the_delegates_orders(horizon):
    graph = nx.disjoint_union(nx.path_graph(4), nx.path_graph(2))  # groups 0 and 1 overlap, and 2 is apart
    env = netgames_v0.parallel_env(game="snowdrift", network=graph, max_cycles=9)
    learner = CoordinatedQ(env, **THESIS | {"epsilon": 0.4}, horizon=horizon, seed=0)
    members = [group.members for group in learner.groups]
    assert members == [(0, 1), (1, 2, 3), (4, 5)]
    q, parts = np.zeros((3, 3 ** (horizon - 1), 2)), [[0, 1], [0, 1], [2]]
    for _ in range(300):
        if not env.agents:
            (observations, _), histories = env.reset(), [0, 0, 0]
        actions = learner.act(observations)
        orders = [actions[f"agent_{agent}"] for agent in (0, 3, 5)]  # these are in one group only
        assert actions["agent_1"] in orders[:2]
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        following = [(3 * history + 1 + order) % q.shape[1] for history, order in zip(histories, orders, strict=True)]
        totals = [sum(q[other, following[other]] for other in part) for part in parts]
        for group, total in enumerate(totals):
            reward = sum(rewards[f"agent_{member}"] for member in members[group])
            cell = group, histories[group], orders[group]
            futures = q[group, following[group], total == total.max()]  # a tie may fall either way
            q[cell] = min(
                (0.9 * q[cell] + 0.1 * (reward + 0.9 * future) for future in futures),
                key=lambda value: abs(value - learner.q[group, members[group]][0, *cell[1:]]),
            )
        assert np.array(list(learner.q.values()))[:, 0] == pytest.approx(q)
        observations, histories = after, following


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("network", [{"network": "random"}, {"mean_degree": 2}])
def test_it_cooperates_with_any_number_of_groups_and_any_horizon(network, order):
    env = netgames_v0.vector_env(8, game=DILEMMA[::order, ::order], max_cycles=None, **network)
    for n_groups, horizon in itertools.product([1, 3, 5], [1, 2, 3]):
        learner = CoordinatedQ(env, **THESIS, n_groups=n_groups, horizon=horizon, seed=0)
        assert train(env, learner, 30_000, seed=0).mean_payoff(last=5_000).mean() > 2.6


def test_one_delegate_plays_its_closed_form_and_is_scored_with_its_history_running():
    env = netgames_v0.vector_env(8)
    learner = CoordinatedQ(env, **THESIS, n_groups=1, horizon=2, seed=0)
    assert train(env, learner, 30_000, seed=0).mean_payoff(last=10_000).mean() == pytest.approx(2.9, abs=0.01)
    learner.state.delegates.q[:] = [[1, 0], [0, 1], [1, 0]]  # open with 0, and then alternate
    score = evaluate(env, learner)
    assert (score.payoff.tolist(), score.estimated) == ([2] * 8, False)


def test_with_no_order_given_a_group_learns_about_the_action_that_its_members_shared():
    env = netgames_v0.parallel_env(network=nx.Graph([(0, 1), (2, 3)]))
    learner = CoordinatedQ(env, grouping="unanimous", n_groups=2, alpha=1, epsilon=1, seed=0)
    observations, _ = env.reset()
    for joint in [None, (1, 1, 0, 0), (0, 0, 1, 1), (0, 1, 1, 1), (1, 0, 1, 0)]:
        actions = learner.act(observations) if joint is None else dict(zip(env.agents, joint, strict=True))
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        observations = after
    assert [table[0, 0].tolist() for table in learner.q.values()] == [[6, 2], [6, 2]]


def test_it_scales_to_groups_whose_joint_actions_could_not_be_listed_and_joins_a_population():
    env = netgames_v0.parallel_env(n_agents=500)
    learner = CoordinatedQ(env, grouping="unanimous", agents=range(1, 500), seed=0)
    population = Population(env, [Constant(env, agents=[0]), learner])
    train(env, population, 500, seed=0)
    assert evaluate(env, population).payoff == 3


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("policy", "alone"), [("giga", GIGA), ("giga_wolf", GIGAWoLF), ("wpl", WPL)])
def test_gradient_learners_cooperate_when_coordinated_and_defect_alone(policy, alone, order):
    env = netgames_v0.vector_env(4, game=DILEMMA[::order, ::order])
    for learner, payoff in [(CoordinatedQ(env, policy=policy, seed=0), 3), (alone(env, seed=0), 1)]:
        train(env, learner, 10_000, seed=0)
        assert evaluate(env, learner).payoff == pytest.approx([payoff] * 4)


def test_the_gradient_is_the_sum_of_an_agents_tables_with_the_others_at_their_best():
    game = np.random.default_rng(0).normal(size=(3, 3, 2))
    env = netgames_v0.parallel_env(game=game, network=nx.lollipop_graph(3, 1))
    learner = CoordinatedQ(env, policy="giga", eta=1e-3, seed=0)
    train(env, learner, 50, seed=0)
    before = learner.policy[0, :, 0]
    train(env, learner, 1)

    def total(joint):
        return sum(table[0, *(joint[agent] for agent in scope)] for (_, scope), table in learner.q.items())

    best = max(itertools.product(range(3), repeat=4), key=total)
    gradients = np.array([[total((*best[:i], action, *best[i + 1 :])) for action in range(3)] for i in range(4)])
    assert learner.policy[0, :, 0] - before == pytest.approx(1e-3 * (gradients - gradients.mean(axis=1)[:, None]))


def test_a_gradient_policy_has_a_mix_for_each_role():
    env = netgames_v0.vector_env(4, game=[[(0, 0), (5, 4)], [(1, 1), (0, 0)]], interaction="matching")
    learner = CoordinatedQ(env, policy="wpl", eta=0.02, seed=0)
    train(env, learner, 10_000, seed=0)
    assert evaluate(env, learner).payoff == pytest.approx([4.5] * 4)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ({"interaction": "matching"}, {"grouping": "unanimous"}, "only grouping='links'"),
        (None, {"grouping": "unanimous"}, "no use for this environment's states"),
        ({}, {"grouping": "unanimous", "exploration": "agent"}, "only delegates can explore"),
        ({}, {"grouping": "unanimous", "horizon": 30}, "shorter horizon"),
        ({}, {"grouping": "unanimous", "policy": "wpl"}, "draws its own action"),
        ({}, {"exploration": "delegate", "policy": "wpl"}, "draws its own action"),
        ({}, {"horizon": 2, "policy": "wpl"}, "cannot depend on a state"),
        (None, {"policy": "wpl"}, "cannot depend on a state"),
        ({}, {"eta": 0.1}, "eta applies only"),
        ({}, {"policy": "wolf"}, "Did you mean 'giga_wolf'"),
    ],
)
def test_what_cannot_be_combined_is_refused(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        CoordinatedQ(SensorChain() if arguments is None else netgames_v0.parallel_env(**arguments), **options)


def test_its_tables_can_be_pickled():
    tables = CoordinatedQ(netgames_v0.parallel_env(network="ring"), grouping="unanimous").q
    np.testing.assert_equal(dict(pickle.loads(pickle.dumps(tables))), dict(tables))
