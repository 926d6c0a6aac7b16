"""Compiled learners that users write."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from loops import vector_loop
from netgames_agents import evaluate, train
from netgames_agents.rules import RuleLearner, Traits, inline, random, shared
from netgames_env import netgames_v0


@shared
class Odds(NamedTuple):
    by_last_action: np.ndarray


def choose(state, turn, lane):
    return int(random(turn, lane) < state.by_last_action[int(turn.observations[1, lane])])


class Markov(RuleLearner):
    choose = choose

    def __init__(self, env, state):
        super().__init__(env, seed=0)
        self.state = state


@pytest.mark.slow
def test_rules_may_read_observations_share_tables_and_act_at_random():
    env, odds = netgames_v0.vector_env(3, n_agents=50), Odds(np.array([0.9, 0.1]))
    expected = vector_loop(env, Markov(env, odds), 30, 0)
    assert_array_equal(train(env, Markov(env, odds), 30, seed=0, threads=2).payoff, expected)
    score = evaluate(env, Markov(env, odds))
    assert (score.estimated, score.payoff) == (True, pytest.approx([2.25] * 3, abs=0.05))


def test_a_table_that_is_not_by_lane_is_refused():
    class Unmarked(NamedTuple):
        by_last_action: np.ndarray

    env = netgames_v0.vector_env(2)
    with pytest.raises(ValueError, match=r"state.by_last_action has shape \(2,\).*@shared"):
        train(env, Markov(env, Unmarked(np.ones(2))), 5)


class Drawn(RuleLearner):
    choose = choose

    def __init__(self, env, *, scale, seed):
        super().__init__(env, seed=seed)
        self.state = Odds(np.random.default_rng(seed).random(2) * scale[0])


def test_loading_rebuilds_shared_tables_from_the_same_seed_and_options(tmp_path):
    env = netgames_v0.vector_env(2)
    learner = Drawn(env, scale={0: 0.5}, seed=3)
    learner.save(tmp_path / "drawn")
    assert_array_equal(Drawn.load(tmp_path / "drawn", env).state.by_last_action, learner.state.by_last_action)


class Table(NamedTuple):
    q: np.ndarray
    rate: float


def unmarked(x):
    return x


def sets_a_number(state, turn, lane):
    state.rate = 0.5
    return 0


@inline
def coin():
    return np.random.random() < 0.5  # noqa: NPY002


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda state, turn, lane: int(coin()), "a generator that no seed reaches"),
        (lambda state, turn, lane: 2 * random(turn, lane), "must return an integer in every branch"),
        (lambda state, turn, lane: 0 if lane else None, "must return an integer in every branch"),
        (lambda state, turn, lane: int((state.q[0, :, lane] / 2)[0]), "cannot make arrays"),
        (lambda state, turn, lane: unmarked(0), "cannot use unmarked.*mark it @inline"),
        (lambda state, turn, lane: int(turn.reward[lane]), "turn has no 'reward'. Did you mean 'rewards'"),
        (sets_a_number, "state.rate cannot be set"),
        (lambda state, turn, lane: 1 + int(2 * random(turn, lane)), "an action that does not exist"),
        (lambda state, turn, lane: -256, "an action that does not exist"),
    ],
)
def test_a_newcomers_mistake_is_named(rule, message):
    env = netgames_v0.parallel_env()
    learner = type("Mine", (Markov,), {"choose": rule})(env, Table(np.zeros((1, 2, 10)), 0.1))
    with pytest.raises((TypeError, ValueError), match=f"Mine.choose.*{message}"):
        learner.act(env.reset()[0])


@pytest.mark.parametrize("state", [None, {"q": 1}, Table({}, 0.1)])
def test_a_state_that_cannot_be_compiled_is_named(state):
    env = netgames_v0.parallel_env()
    with pytest.raises(TypeError, match=r"Markov.*state"):
        train(env, Markov(env, state), 1)


def test_rules_from_a_mixin_are_guarded_too_and_may_have_no_state():
    class Rules:
        def choose(state, turn, lane):
            return 2 * int(turn.observations[0, lane])

    class Mixed(Rules, RuleLearner):
        state = ()

    env = netgames_v0.parallel_env()
    assert not Mixed._traits.divisible
    with pytest.raises(ValueError, match="an action that does not exist"):
        train(env, Mixed(env), 2)


def test_scoring_leaves_a_learner_with_a_strided_table_as_it_is():
    class Replies(NamedTuple):
        table: np.ndarray

    class Replier(RuleLearner, traits=Traits(steady=True)):
        @inline
        def choose(state, turn, lane):
            return state.table[1, lane]

    env = netgames_v0.vector_env(1)
    learner = Replier(env)
    learner.state = Replies(np.repeat([[0], [0], [1], [0]], 10, axis=1)[::2])
    assert evaluate(env, learner).payoff == 1  # a copy, whose table is contiguous, defects for 100 rounds
    assert learner.act(env.reset()[0]).all()
