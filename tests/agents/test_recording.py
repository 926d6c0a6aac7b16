"""`train`'s records and callbacks, and the measures that are taken of them."""

import itertools

import networkx as nx
import numpy as np
import pytest
from gymnasium.vector import VectorWrapper
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pettingzoo.utils import BaseParallelWrapper

from netgames_agents import IndependentQ, train
from netgames_agents.measures import cluster_sizes, gini, link_shares
from netgames_agents.training import compiled
from netgames_env import netgames_v0
from oracles import generators, graphs
from stateful_tasks import SensorChain

BOTH = ["actions", "rewards"]


def by_hand(env, steps):
    """Return the actions and the rewards of the standard loop, as (runs, steps, agents)."""
    learner, rounds = IndependentQ(env, seed=0), []
    observations, _ = env.reset(seed=0)
    for _ in range(steps):
        actions = learner.act(observations)
        after, rewards, terminations, truncations, infos = env.step(actions)
        learner.update(observations, actions, rewards, infos.get("final_obs", after), terminations, truncations)
        rounds.append((actions, rewards))
        observations = after
    return dict(zip(BOTH, np.transpose(rounds, (1, 2, 0, 3)), strict=True))


@pytest.mark.parametrize("at", [None, [1, 7, 8, 40], range(5, 41, 5), np.array([3], np.uint8), []])
@pytest.mark.parametrize("calls_back", [False, True])
@pytest.mark.parametrize(("wrap", "threads"), [(lambda env: env, 1), (lambda env: env, 3), (VectorWrapper, None)])
def test_records_and_callbacks_show_the_rounds_of_the_standard_loop(wrap, threads, calls_back, at):
    env, calls = netgames_v0.vector_env(5, reward="mean", max_cycles=7), []
    expected, steps = by_hand(env, 40), np.arange(1, 41) if at is None else np.array(at, int)
    callback = (lambda *call: calls.append(call)) if calls_back else None
    history = train(
        wrap(env), IndependentQ(env, seed=0), 40, seed=0, threads=threads, record=BOTH, at=at, callback=callback
    )
    assert_array_equal(history.recorded_steps, steps)
    assert [step for step, _ in calls] == steps.tolist() * calls_back
    for name in BOTH:
        assert_array_equal(history.records[name], expected[name][:, steps - 1])
        for step, stats in calls:
            assert_array_equal(getattr(stats, name), expected[name][:, step - 1])
    assert_array_equal(history.payoff, train(env, IndependentQ(env, seed=0), 40, seed=0).payoff)


@pytest.mark.parametrize("wrap", [lambda env: env, BaseParallelWrapper])
def test_a_parallel_env_is_one_run_and_only_what_is_named_is_kept(wrap):
    env = wrap(netgames_v0.parallel_env())
    records = train(env, IndependentQ(env, seed=0), 9, seed=0, record="rewards").records
    assert list(records) == ["rewards"]
    assert_array_equal(records["rewards"], by_hand(netgames_v0.vector_env(1), 9)["rewards"])


def test_threads_that_share_a_replica_each_record_their_part(monkeypatch):
    monkeypatch.setattr(compiled._Sharing, "is_on", property(lambda _: True, lambda *_: None), raising=False)
    env = netgames_v0.vector_env(1, n_agents=10_001, reward="team")
    np.testing.assert_equal(
        train(env, IndependentQ(env, seed=0), 30, seed=0, threads=2, record=BOTH).records, by_hand(env, 30)
    )


def test_a_callback_sees_the_learner_as_it_stands_and_may_assign_its_rates():
    env, twin_env = netgames_v0.vector_env(4), netgames_v0.vector_env(4)
    learner, twin = IndependentQ(env, seed=0), IndependentQ(twin_env, seed=0)

    def stop_exploring(step, stats):
        train(twin_env, twin, step, seed=0)
        assert_array_equal(learner.q, twin.q)
        learner.epsilon = twin.epsilon = 0

    history = train(env, learner, 100, seed=0, threads=2, callback=stop_exploring, at=[30])
    assert_array_equal(history.payoff[:, 30:], train(twin_env, twin, 70).payoff)
    assert (history.records, len(history.recorded_steps)) == ({}, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"record": ["action"]}, "Did you mean 'actions'"),
        ({"record": True}, "Choose from: actions, rewards"),
        ({"at": [1]}, "Give record= or callback="),
        ({"callback": 3}, "callback must be a function"),
        ({"record": BOTH, "at": 100}, "at must be whole numbers"),
        ({"record": BOTH, "at": [1.5]}, "at must be whole numbers"),
        ({"record": BOTH, "at": [2, 2]}, "must increase"),
        ({"record": BOTH, "at": range(0, 100, 10)}, "from 1 to 1,000,000, not 0"),
        ({"record": BOTH, "at": range(1, 10**15)}, "from 1 to 1,000,000"),
        ({"record": BOTH, "at": [1, 10**6 + 1]}, "from 1 to 1,000,000"),
        ({"record": BOTH}, "fewer steps with at="),
    ],
)
def test_a_bad_request_is_refused_before_anything_happens(options, message):
    env = netgames_v0.parallel_env(n_agents=1_000)
    with pytest.raises((ValueError, TypeError, MemoryError), match=message):
        train(env, IndependentQ(env), 10**6, **options)
    assert env.agents == []


def test_another_environment_has_nothing_to_record():
    with pytest.raises(ValueError, match="need a netgames environment"):
        train(task := SensorChain(), IndependentQ(task), 5, record=BOTH)


@given(graph=graphs(4, 9), rng=generators(), weight=st.sampled_from([None, "w"]), complete=st.booleans())
def test_the_measures_of_links_and_clusters_match_networkx(graph, rng, weight, complete):
    arguments = {"network": "complete", "n_agents": len(graph)} if complete else {"network": graph, "weight": weight}
    env = netgames_v0.parallel_env(game="rock_paper_scissors", **arguments)
    actions = rng.integers(3, size=(2, len(graph)))
    action_of, totals = dict(zip(env.graph, actions[1], strict=True)), np.zeros((3, 3))
    for one, other, value in env.graph.edges(data="w", default=1):
        totals[action_of[one], action_of[other]] += value
    assert link_shares(env, actions)[1] == pytest.approx((totals + totals.T) / (2 * totals.sum()))

    by_action = [
        [len(part) for part in nx.connected_components(env.graph.subgraph(n for n in env.graph if action_of[n] == a))]
        for a in range(3)
    ]
    assert cluster_sizes(env, actions[1]).tolist() == sorted(itertools.chain(*by_action), reverse=True)
    assert cluster_sizes(env, actions[1], "paper").tolist() == sorted(by_action[1], reverse=True)


@given(rng=generators(), n=st.integers(1, 9))
def test_the_gini_coefficient_is_half_the_relative_mean_difference(rng, n):
    values = rng.exponential(size=(2, n))
    expected = np.abs(values[:, None] - values[..., None]).mean(axis=(1, 2)) / (2 * values.mean(axis=1))
    assert gini(values) == pytest.approx(expected)
    assert (gini([0] * n), gini([0] * n + [5])) == (0, pytest.approx(n / (n + 1)))
    assert gini([1.01] * 100) == gini([0.1] * 5) == gini([values[0, 0]] * n) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: gini([1, -1]), "none of them negative"),
        (lambda env: link_shares(env, [0] * 9), "10 agents on its last axis"),
        (lambda env: link_shares(env, [2] * 10), "An action must be from 0 to 1"),
        (lambda env: link_shares([0] * 10, env), "environment first"),
        (lambda env: cluster_sizes(env, np.zeros((2, 10), int)), "one round's actions"),
        (lambda env: cluster_sizes(env, [0] * 10, "cooperat"), "Did you mean 'cooperate'"),
    ],
)
def test_what_cannot_be_measured_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(netgames_v0.parallel_env())


class Log(list):
    """It is empty at first, and so counts as false."""

    def __call__(self, step, stats=None):
        self.append(step)


@pytest.mark.parametrize("kind", [list, set, iter])
def test_any_callable_is_called_at_any_iterable_of_steps(kind):
    env, calls, progress = netgames_v0.parallel_env(), Log(), Log()
    train(env, IndependentQ(env, seed=0), 10, at=kind([1, 3, 8]), callback=calls, progress=progress)
    assert (calls, sum(progress)) == ([1, 3, 8], 10)


def test_endless_steps_are_refused():
    env = netgames_v0.parallel_env()
    with pytest.raises(ValueError, match="Each step in at"):
        train(env, IndependentQ(env, seed=0), 10, record="actions", at=itertools.count(1))
