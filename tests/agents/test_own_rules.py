"""Compiled learners that users write."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from loops import vector_loop
from netgames_agents import evaluate, train
from netgames_agents.rules import RuleLearner, random, shared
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
