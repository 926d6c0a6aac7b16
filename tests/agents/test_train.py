import copy
import os
import signal
import types

import numpy as np
import pytest
from gymnasium.vector import VectorWrapper
from gymnasium.wrappers.vector import NormalizeReward, RecordEpisodeStatistics
from numpy.testing import assert_array_equal
from pettingzoo.utils import BaseParallelWrapper

from loops import dict_loop
from netgames_agents import Constant, CoordinatedQ, IndependentQ, evaluate, train
from netgames_agents.training import compiled
from netgames_env import netgames_v0

MATCHING = {"interaction": "matching", "max_cycles": 9, "memory": 3}


@pytest.mark.parametrize(
    ("make", "wrap"), [(netgames_v0.parallel_env, BaseParallelWrapper), (netgames_v0.vector_env, VectorWrapper)]
)
def test_a_wrapped_env_gives_the_same_numbers_also_in_pieces(make, wrap):
    bare, wrapped = make(**MATCHING), wrap(make(**MATCHING))
    expected, learner = train(bare, IndependentQ(bare, seed=0), 40, seed=1), IndependentQ(wrapped, seed=0)
    wrapped.reset(seed=1)
    pieces = [train(wrapped, learner, steps) for steps in (9, 4, 27)]
    assert_array_equal(np.hstack([piece.payoff for piece in pieces]), expected.payoff)
    assert_array_equal(np.hstack([piece.action_shares for piece in pieces]), expected.action_shares)


def test_a_wrappers_rewards_are_the_ones_learned_from():
    class Spiteful(BaseParallelWrapper):
        def step(self, actions):
            observations, rewards, *rest = self.env.step(actions)
            return observations, {agent: -reward for agent, reward in rewards.items()}, *rest

    env = Spiteful(netgames_v0.parallel_env())
    assert train(env, IndependentQ(env, gamma=0, seed=0), 1_500).payoff[0, -500:].mean() > 2.8


def test_what_a_wrapper_changes_in_place_is_learned_from():
    class Meddling(BaseParallelWrapper):
        def __init__(self, env, hand_on):
            super().__init__(env)
            self.hand_on = hand_on

        def step(self, actions):
            actions["agent_1"] = 0
            observations, rewards, *rest = self.env.step(actions)
            observations["agent_2"][:] = 0, 1, 1, 0
            rewards["agent_3"] = -7.0
            return self.hand_on(observations), rewards, *rest

    def learner_under(hand_on):
        env = Meddling(netgames_v0.parallel_env(max_cycles=9), hand_on)
        learner = IndependentQ(env, horizon=2, seed=0)
        train(env, learner, 60, seed=0)
        return learner

    learner = learner_under(lambda observations: observations)
    assert_array_equal(learner.q, learner_under(copy.deepcopy).q)  # copies are read one by one
    assert not learner.q[0, 1, :, 1].any()
    assert learner.visited[0, 2].sum() == 2  # the start of an episode, and the one state that it is shown
    assert learner.q[0, 3].max() <= 0


@pytest.mark.parametrize("wrap", [NormalizeReward, RecordEpisodeStatistics])
def test_wrappers_that_need_one_reward_for_each_replica_are_refused(wrap):
    env = VectorWrapper(wrap(netgames_v0.vector_env(10)))  # as many replicas as agents, where shapes could broadcast
    learner = IndependentQ(env)
    with pytest.raises(TypeError, match=f"{wrap.__name__} needs one reward for each replica"):
        train(env, learner, 5)
    with pytest.raises(TypeError, match=f"{wrap.__name__} needs one reward for each replica"):
        evaluate(env, learner)
    assert env.unwrapped.stats is None


def test_plain_python_learners_and_overridden_methods_are_called():
    class Defector:
        updates = 0

        def act(self, observations, explore=True):
            return dict.fromkeys(observations, 1)

        def update(self, *step):
            self.updates += 1

    class Stubborn(IndependentQ):
        act = Defector.act

    env, learner = netgames_v0.parallel_env(), Defector()
    assert_array_equal(train(env, learner, 250).payoff, np.ones((1, 250)))
    assert learner.updates == 250
    assert_array_equal(train(env, Stubborn(env), 5).payoff, np.ones((1, 5)))


@pytest.mark.parametrize("steps", [1, 2, 9, 11, 40])
def test_the_env_is_left_as_the_dict_loop_leaves_it(steps):
    compiled, plain = netgames_v0.parallel_env(**MATCHING), netgames_v0.parallel_env(**MATCHING)
    train(compiled, IndependentQ(compiled, seed=0), steps, seed=0)
    dict_loop(plain, IndependentQ(plain, seed=0), steps, 0)
    assert_array_equal(compiled.state(), plain.state())
    assert (compiled.agents, compiled.stats.payoff) == (plain.agents, plain.stats.payoff)


@pytest.mark.parametrize(("reward", "horizon"), [("sum", 1), ("team", 1), ("mean", 3)])
def test_threads_that_share_one_replica_give_the_numbers_of_one(reward, horizon, monkeypatch):
    monkeypatch.setattr(compiled._Sharing, "is_on", property(lambda _: True, lambda *_: None), raising=False)

    def run(threads):
        game = [[0.3, -1.1], [1.7, 0.2]]  # its sums round, so their order shows
        env = netgames_v0.vector_env(1, game=game, n_agents=16_001, reward=reward, max_cycles=7)
        payoff = train(env, IndependentQ(env, horizon=horizon, seed=0), 30, threads=threads).payoff
        return payoff, env._simulation.observations()

    for threads in (2, 3):
        np.testing.assert_equal(run(threads), run(1))


@pytest.mark.parametrize(("make", "replicas"), [(IndependentQ, 16), (CoordinatedQ, 2)])
def test_ctrl_c_leaves_both_where_an_unbroken_run_would_be(make, replicas):
    env = netgames_v0.vector_env(replicas, max_cycles=7)
    learner = make(env, seed=0)
    twins = copy.deepcopy((env, learner))
    with pytest.raises(KeyboardInterrupt):
        train(env, learner, 1_000_000, seed=0, threads=2, progress=lambda _: os.kill(os.getpid(), signal.SIGINT))
    done = learner.steps
    assert 0 < done < 1_000_000
    assert_array_equal(train(env, learner, 20).payoff, train(*twins, done + 20, seed=0).payoff[:, done:])


def test_progress_adds_up():
    env, reported = netgames_v0.parallel_env(), []
    train(env, IndependentQ(env), 100_000, progress=reported.append)
    assert sum(reported) == 100_000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: train(env, IndependentQ, 5), r"such as IndependentQ\(env\)"),
        (lambda env: train(env, IndependentQ(env), -1), "steps must be at least 0"),
        (lambda env: train(env, IndependentQ(env), 1e4), "steps must be an integer"),
        (lambda env: train(env, IndependentQ(env), 10**10), "several times"),
        (lambda env: train(env, IndependentQ(netgames_v0.parallel_env(n_agents=5)), 5), "agents is 10 here"),
        (lambda env: train(env, IndependentQ(netgames_v0.vector_env(2)), 5), "num_envs is 1 here"),
        (lambda env: train(env, IndependentQ(env, agents=[0]), 5), "No learner controls agent_1"),
        (lambda env: train(env, CoordinatedQ(netgames_v0.parallel_env(network_seed=1)), 5), "another network"),
        (lambda env: train(env, CoordinatedQ(netgames_v0.parallel_env(reward="team")), 5), "another reward"),
        (lambda env: train(netgames_v0.env(), IndependentQ(env), 5), "must be a ParallelEnv"),
    ],
)
def test_bad_calls_are_refused_before_anything_happens(call, message):
    env = netgames_v0.parallel_env()
    with pytest.raises((ValueError, TypeError), match=message):
        call(env)
    assert env.agents == []


def test_threads_stop_sharing_a_replica_while_that_is_slower(monkeypatch):
    clock = iter([1.0, 1.1, 1.2, 1.3, 1.8])
    monkeypatch.setattr(compiled, "time", types.SimpleNamespace(perf_counter=clock.__next__))
    sharing = compiled._Sharing()
    states = [(sharing.turns(pace), sharing.is_on) for pace in (4, 2, 40, 4, 4)]
    assert states == [(True, True), (False, True), (True, False), (False, False), (True, True)]


@pytest.mark.parametrize("wrap", [lambda env: env, BaseParallelWrapper])
def test_the_last_round_stays_in_the_picture_and_the_stats(wrap):
    env = netgames_v0.parallel_env(network="ring", render_mode="ansi")
    train(wrap(env), Constant(env, action=1), steps=100)
    assert "defect 100%" in env.render()
    assert (env.stats.actions.tolist(), env.stats.rewards.tolist()) == ([1] * 10, [2] * 10)


def test_episodes_end_under_a_wrapper_that_keeps_listing_the_agents():
    class Undying(BaseParallelWrapper):  # as SuperSuit's black_death_v3
        agents = property(lambda self: self.possible_agents)

    bare, wrapped = netgames_v0.parallel_env(**MATCHING), Undying(netgames_v0.parallel_env(**MATCHING))
    expected = train(bare, IndependentQ(bare, seed=0), 20, seed=1)
    assert_array_equal(train(wrapped, IndependentQ(wrapped, seed=0), 20, seed=1).payoff, expected.payoff)
