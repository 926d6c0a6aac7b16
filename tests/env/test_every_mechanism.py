"""What every mechanism must do. One that is added to the registry is tested here with no further work."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from netgames_agents import TitForTat, evaluate
from netgames_env import netgames_v0
from netgames_env.games import GAMES
from netgames_env.mechanisms import registry
from netgames_env.mechanisms.every_link import EveryLink
from netgames_env.mechanisms.mechanism import Mechanism

every_mechanism = pytest.mark.parametrize("kind", registry.MECHANISMS)


def make_env(kind, replicas):
    names = "prisoners_dilemma", "fully_stochastic_climbing", "public_goods", "chain_0101"
    games = (GAMES[name]() for name in names)
    env = netgames_v0.vector_env(replicas, game=next(filter(kind.takes, games)), interaction=kind.interaction)
    assert type(env._simulation.mechanism) is kind
    return env


def play(env):
    """Return the observations and rewards of ten scripted rounds, each as (replicas, rounds, agents, ...)."""
    script = np.random.default_rng(0).integers(2, size=(10, 1, env.n_agents)).repeat(env.num_envs, axis=1)
    observations, rewards, *_ = zip(*map(env.step, script), strict=True)
    return np.stack(observations, axis=1), np.stack(rewards, axis=1)


@every_mechanism
def test_a_seed_repeats_a_run_after_other_play_and_beside_other_replicas(kind):
    alone, among_others = make_env(kind, 1), make_env(kind, 3)
    among_others.reset(seed=0)
    play(among_others)
    alone.reset(seed=5)
    among_others.reset(seed=[4, 5, 6])
    for expected, found in zip(play(alone), play(among_others), strict=True):
        assert_array_equal(found[1], expected[0])


@every_mechanism
def test_a_pickled_environment_goes_on_where_it_was(kind):
    env = make_env(kind, 2)
    env.reset(seed=0)
    play(env)
    twin = pickle.loads(pickle.dumps(env))
    for expected, found in zip(play(env), play(twin), strict=True):
        assert_array_equal(found, expected)


@every_mechanism
def test_what_is_said_to_be_free_of_chance_is_the_same_for_any_seed(kind):
    env = make_env(kind, 2)
    env.reset(seed=0)
    observations, rewards = play(env)
    assert kind.draws_observations or np.array_equal(*observations)
    assert kind.draws_payoffs or np.array_equal(*rewards)


def test_a_score_is_an_estimate_under_a_mechanism_that_does_not_rule_chance_out(monkeypatch):
    class Silent(Mechanism):
        interaction, kernels = "silent", EveryLink.kernels
        arrays, work_by_block, expectation = EveryLink.arrays, EveryLink.work_by_block, EveryLink.expectation

    monkeypatch.setattr(registry, "MECHANISMS", [EveryLink, Silent])
    for interaction, estimated in [("all_neighbors", False), ("silent", True)]:
        env = netgames_v0.parallel_env(interaction=interaction)
        assert evaluate(env, TitForTat(env), rounds=3).estimated == estimated
