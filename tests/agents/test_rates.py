"""Rates that differ by agent, and rates that a learner names itself."""

import pickle
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from loops import vector_loop
from netgames_agents import (
    BushMosteller,
    CoordinatedQ,
    FermiImitation,
    HystereticQ,
    IndependentQ,
    Linear,
    Population,
    WoLFPHC,
    train,
)
from netgames_agents.rules import OwnRate, RuleLearner, inline, rate_of
from netgames_env import netgames_v0

IS_ODD = np.arange(10) % 2 == 1
TWO_KINDS = [  # each rate of the even agents, and of the odd ones
    (HystereticQ, {"alpha": (0.1, 0.9), "beta": (0.5, 0.01), "gamma": (0.0, 0.9), "epsilon": (0.1, 0.6)}),
    (FermiImitation, {"noise": (0.1, 50), "epsilon": (0.1, 0.3)}),
    (BushMosteller, {"aspiration": (-1, 9), "sensitivity": (0.1, 2)}),
    (WoLFPHC, {"eta": (0.01, 0.1), "losing_factor": (8, 1)}),
]


def make_env():
    return netgames_v0.vector_env(3, game="matching_pennies", max_cycles=7)


@pytest.mark.slow
@pytest.mark.parametrize(("make", "rates"), TWO_KINDS)
def test_an_array_gives_the_numbers_of_a_learner_for_each_value(make, rates, tmp_path):
    env = make_env()
    kinds = [
        make(env, agents=range(odd, 10, 2), seed=0, **{name: pair[odd] for name, pair in rates.items()})
        for odd in (0, 1)
    ]
    expected = vector_loop(env, Population(env, kinds), 60, 0)
    arrays = {name: np.where(IS_ODD, odd, even) for name, (even, odd) in rates.items()}
    assert_array_equal(train(env, make(env, seed=0, **arrays), 60, seed=0, threads=2).payoff, expected)

    parts = [make(env, agents=agents, seed=0, **arrays) for agents in ([7, 2, 3], [0, 1, 4, 5, 6, 8, 9])]
    assert_array_equal(vector_loop(env, Population(env, parts), 60, 0), expected)

    assigned = make(env, seed=0)
    for _ in range(60):  # enough calls to pin its kernel to the types of plain numbers
        assigned.act(env.reset()[0], explore=False)
    for name, array in arrays.items():
        setattr(assigned, name, array.tolist())
    assigned.save(tmp_path / "learner.npz")
    for learner in (pickle.loads(pickle.dumps(assigned)), make.load(tmp_path / "learner.npz", env), assigned):
        assert_array_equal(vector_loop(env, learner, 60, 0), expected)
        for name, array in arrays.items():
            assert_array_equal(getattr(learner, name), array)
            with pytest.raises(ValueError, match="read-only"):
                getattr(learner, name)[0] = 0


def test_nobody_explores_in_greedy_play():
    env = make_env()
    learner = IndependentQ(env, epsilon=np.ones(10), seed=0)
    learner.state.q[:, 1] = 1
    assert learner.act(env.reset()[0], explore=False).all()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.full(3, 0.1), "each of the environment's 10 agents"),
        (np.full((3, 10), 0.1), r"shape \(3, 10\)"),
        (np.linspace(0, 2, 10), "from 0 to 1, not 2"),
        (np.where(IS_ODD, np.nan, 0.1), "finite"),
        (IS_ODD, "a number for each agent"),
        (np.ma.array(np.zeros(10), mask=IS_ODD), "a number for each agent"),
        ([Linear(0, 1, 5)] * 10, "Each alpha must be a number"),
        ({"agent_0": 0.1}, "must be a number"),
    ],
)
def test_a_bad_array_is_refused_and_changes_nothing(value, message):
    learner = IndependentQ(make_env(), agents=[0, 1, 2])
    before = pickle.dumps(learner)
    with pytest.raises((ValueError, TypeError), match=message):
        learner.alpha = value
    assert pickle.dumps(learner) == before


@pytest.mark.parametrize("name", ["alpha", "gamma", "epsilon"])
def test_coordinated_agents_cannot_differ(name):
    with pytest.raises(TypeError, match=f"{name} cannot differ by agent"):
        CoordinatedQ(make_env(), **{name: np.full(10, 0.1)})
    with pytest.raises(TypeError, match=f"{name} cannot differ by agent"):
        setattr(CoordinatedQ(make_env()), name, np.full(10, 0.1))


class Savings(NamedTuple):
    total: np.ndarray
    income: OwnRate


class Saver(RuleLearner):
    def choose(state, turn, lane):
        return 0

    def learn(state, turn, lane):
        state.total[lane] += rate_of(state.income, turn, lane) + turn.alpha

    def __init__(self, env, *, income=1.0):
        super().__init__(env, alpha=0)
        self.state = Savings(np.zeros(self.lanes), self.rate("income", income, 0))


def test_a_users_own_rate_follows_schedules_arrays_and_assignments():
    env = make_env()
    learner = Saver(env, income=Linear(0, 8, 4))
    vector_loop(env, learner, 6, 0)
    learner.income, learner.alpha = np.arange(10), IS_ODD / 2
    vector_loop(env, learner, 2, 0)
    assert_array_equal(learner.by_agent(learner.state.total), [0 + 2 + 4 + 6 + 8 + 8 + 2 * np.arange(10) + IS_ODD] * 3)
    with pytest.raises(ValueError, match="income must be at least 0"):
        learner.income = -1
    with pytest.raises(AttributeError, match="Population has no income"):
        Population(env, [learner]).income = 2


def test_a_rate_that_is_read_once_for_all_agents_cannot_differ():
    @inline
    def tax(state, turn, first_lane):
        state.total[first_lane] -= turn.alpha

    class Taxed(Saver):
        prepare = tax

    with pytest.raises(TypeError, match="prepare reads alpha"):
        Taxed(make_env()).alpha = np.zeros(10)
