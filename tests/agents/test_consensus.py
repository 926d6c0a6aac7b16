"""`train(until_consensus=)`."""

from functools import partial

import numpy as np
import pytest
from gymnasium.vector import VectorWrapper
from numpy.testing import assert_array_equal
from pettingzoo.utils import BaseParallelWrapper

from netgames_agents import CoordinatedQ, IndependentQ, train
from netgames_agents.training import compiled
from netgames_agents.training.training import Training
from netgames_env import netgames_v0
from netgames_env.kernels.lanes import arrays_in, take_replicas
from stateful_tasks import SensorChain

pytestmark = pytest.mark.slow

BOTH, RUNS, STEPS = ["actions", "rewards"], 7, 120
SEEDS = list(range(RUNS))
AT = range(3, STEPS, 4)
CASES = {
    "every link": (partial(IndependentQ, gamma=0, epsilon=0.3), {"mean_degree": 8}),
    "matching, in episodes": (IndependentQ, {"interaction": "matching", "network": "complete", "max_cycles": 7}),
    "tables by replica": (CoordinatedQ, {}),
}


def made(case, seeds, wrap=lambda env: env):
    kind, arguments = CASES[case]
    env = netgames_v0.vector_env(len(seeds), game="coordination", n_agents=12, **arguments)
    return wrap(env), kind(env, seed=seeds)


def learned(learner, run, runs):
    return [array for _, array, _ in arrays_in(take_replicas(learner.state, np.array([run]), runs))]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("wrap", "threads"), [(lambda env: env, 1), (lambda env: env, 3), (VectorWrapper, None)])
def test_a_stopped_run_is_one_that_was_trained_just_that_long(case, wrap, threads):
    unstopped = train(*made(case, SEEDS), STEPS, seed=SEEDS, record=BOTH)
    agreed = unstopped.action_shares.max(axis=2) >= 0.9
    expected = np.where(agreed.any(axis=1), agreed.argmax(axis=1) + 1, -1)
    assert len(set(expected)) > 2

    env, learner = made(case, SEEDS, wrap)
    history = train(env, learner, STEPS, seed=SEEDS, threads=threads, record=BOTH, at=AT, until_consensus=0.9)
    assert_array_equal(history.stopped_at, expected)
    for run, last in enumerate(np.where(expected > 0, expected, STEPS)):
        rows = np.minimum(np.arange(STEPS), last - 1)
        for name in ("payoff", "games", "action_shares"):
            assert_array_equal(getattr(history, name)[run], getattr(unstopped, name)[run, rows])
        for name in BOTH:
            assert_array_equal(history.records[name][run], unstopped.records[name][run, rows[np.array(AT) - 1]])
        alone, twin = made(case, [run])
        train(alone, twin, last, seed=[run])
        np.testing.assert_equal(learned(learner, run, RUNS), learned(twin, 0, 1))
        assert_array_equal(env.unwrapped._simulation.observations()[run], alone._simulation.observations()[0])


@pytest.mark.parametrize("wrap", [lambda env: env, VectorWrapper])
def test_a_run_stays_stopped_from_piece_to_piece(wrap):
    whole = train(*made("every link", SEEDS), STEPS, seed=SEEDS, until_consensus=0.9)
    training = Training(*made("every link", SEEDS, wrap), threads=2, until_consensus=0.9)
    pieces = [training.take(10, seed=None if piece else SEEDS) for piece in range(STEPS // 10)]
    assert_array_equal(training.stopped_at, whole.stopped_at)
    for name in ("payoff", "games", "action_shares"):
        assert_array_equal(np.concatenate([getattr(piece, name) for piece in pieces], axis=1), getattr(whole, name))


@pytest.mark.parametrize("wrap", [lambda env: env, BaseParallelWrapper])
def test_training_ends_with_the_last_run(wrap):
    env, calls, progress = netgames_v0.parallel_env(game="coordination"), [], []
    learner = IndependentQ(env, seed=0)
    history = train(
        wrap(env),
        learner,
        100_000,
        seed=0,
        until_consensus=1,
        callback=lambda step, stats: calls.append(step),
        progress=progress.append,
    )
    assert history.stopped_at.tolist() == [learner.steps]
    assert calls == list(range(1, learner.steps + 1))
    assert sum(progress) == 100_000
    assert history.mean_payoff(last=10).tolist() == [1]


def test_threads_that_share_a_replica_stop_together(monkeypatch):
    monkeypatch.setattr(compiled._Sharing, "is_on", property(lambda _: True, lambda *_: None), raising=False)
    env = netgames_v0.vector_env(1, n_agents=10_001)
    one, two = (train(env, IndependentQ(env, seed=0), 900, seed=0, threads=n, until_consensus=0.8) for n in (1, 2))
    assert one.stopped_at == two.stopped_at > 1
    assert_array_equal(one.payoff, two.payoff)


def test_tables_that_grow_are_held_under_a_wrapper():
    histories = []
    for wrap in (lambda env: env, VectorWrapper):
        env = netgames_v0.vector_env(3, game="coordination", n_agents=2_000)
        learner = IndependentQ(env, horizon=5, epsilon=0.5, seed=0)
        histories.append(train(wrap(env), learner, 200, seed=0, until_consensus=0.53))
    assert len(set(histories[0].stopped_at)) > 1
    assert_array_equal(histories[0].payoff, histories[1].payoff)


def test_without_it_no_run_stops():
    env = netgames_v0.vector_env(2, game="coordination")
    assert train(env, IndependentQ(env, seed=0), 500).stopped_at.tolist() == [-1, -1]


class Plain(IndependentQ):
    def act(self, observations, explore=True):
        return super().act(observations, explore=explore)


@pytest.mark.parametrize(
    ("env", "kind", "share", "message"),
    [
        (netgames_v0.parallel_env(), IndependentQ, 90, "from 0 to 1"),
        (netgames_v0.parallel_env(), IndependentQ, True, "such as 0.9"),
        (netgames_v0.parallel_env(), IndependentQ, 0.5, "always has a share of 0.5"),
        (netgames_v0.vector_env(2), Plain, 0.9, "plain Python learner"),
        (SensorChain(), IndependentQ, 0.9, "needs a netgames environment"),
    ],
)
def test_what_cannot_stop_is_refused(env, kind, share, message):
    with pytest.raises((ValueError, TypeError), match=message):
        train(env, kind(env), 10, until_consensus=share)
