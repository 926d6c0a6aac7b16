"""Where episodes end, and what is left of the last round."""

import pickle

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from loops import step_with
from netgames_agents import Constant, Random, TitForTat, evaluate, train
from netgames_env import netgames_v0


def test_without_max_cycles_play_never_ends():
    parallel, vector = netgames_v0.parallel_env(max_cycles=None), netgames_v0.vector_env(2, max_cycles=None)
    aec = netgames_v0.env(max_cycles=None, n_agents=2)
    for env in (parallel, vector, aec):
        assert env.max_cycles is None
        env.reset(seed=0)
    for _ in range(250):
        step_with(parallel, [0] * 10)
        assert not vector.step(np.zeros((2, 10), int))[3].any()
        aec.step(0)
        assert parallel.agents
        assert not any(aec.truncations.values())


@pytest.mark.parametrize("name", ["netgames/Team-v0", "netgames/Focal-v0"])
def test_nor_does_it_for_a_single_agent(name):
    env = gymnasium.make(name, max_cycles=None)
    env.reset(seed=0)
    assert not any(env.step(env.action_space.sample())[3] for _ in range(150))


def test_max_cycles_can_be_lifted_and_set_again():
    env = netgames_v0.parallel_env(max_cycles=2)
    env.reset()
    env.max_cycles = None
    for _ in range(3):
        step_with(env, [0] * 10)
    assert env.agents
    env.max_cycles = 4
    step_with(env, [0] * 10)
    assert not env.agents


@pytest.mark.parametrize(("max_cycles", "payoff"), [(100, 3), (None, 1)])
def test_tit_for_tat_forgives_only_at_a_reset(max_cycles, payoff):
    env = netgames_v0.parallel_env(max_cycles=max_cycles)
    env.reset(seed=0)
    step_with(env, [1] * 10)
    learner = TitForTat(env)
    assert train(env, learner, steps=250).payoff[0, -1] == payoff
    assert evaluate(env, learner).payoff == 3


@pytest.mark.parametrize("reward", ["sum", "mean", "team"])
def test_stats_keep_a_rounds_actions_and_rewards(reward):
    arguments = {"reward": reward, "max_cycles": 2, "interaction": "matching"}
    envs, env = netgames_v0.vector_env(3, **arguments), netgames_v0.parallel_env(**arguments)
    envs.reset(seed=0)
    env.reset(seed=0)
    kept = []
    for actions in np.random.default_rng(0).integers(2, size=(5, 3, 10)):
        kept.append((actions, envs.step(actions)[1], envs.stats))
        kept.append((actions[0], step_with(env, actions[0])[1], pickle.loads(pickle.dumps(env.stats))))
        if not env.agents:
            env.reset()
    for actions, rewards, stats in kept:
        assert_array_equal(stats.actions, actions, strict=True)
        assert_array_equal(stats.rewards, rewards, strict=True)
        payoff, shares = stats
        assert np.shape(payoff) == actions.shape[:-1]
        assert_array_equal(shares[..., 1], actions.mean(axis=-1))


@pytest.mark.parametrize("threads", [1, 2])
def test_after_training_stats_have_the_last_round(threads):
    envs, replay = netgames_v0.vector_env(4), netgames_v0.vector_env(4)
    history = train(envs, Random(envs, seed=0), steps=100, seed=0, threads=threads)
    replay.reset()
    assert_array_equal(envs.stats.actions.mean(axis=1), history.action_shares[:, -1, 1])
    assert_array_equal(envs.stats.rewards, replay.step(envs.stats.actions)[1])
    assert_array_equal(envs.stats.payoff, history.payoff[:, -1])


@pytest.mark.parametrize(("steps", "caption"), [(100, "last round"), (103, "round 3")])
def test_after_training_the_picture_shows_the_last_round(steps, caption):
    env = netgames_v0.parallel_env(render_mode="ansi")
    train(env, Constant(env, action=1), steps=steps)
    assert env.render().startswith(f"{caption}    payoff per game 1\n")
    assert "defect 100%" in env.render()
    env.reset()
    assert env.render().startswith("round 0\n. . .")


def test_a_same_step_reset_leaves_the_picture():
    envs = netgames_v0.vector_env(2, render_mode="ansi", max_cycles=1)
    envs.reset()
    envs.step([[0] * 10, [1] * 10])
    first, second = envs.render()
    assert "cooperate 100%" in first
    assert "defect 100%" in second
    envs.reset()
    assert all(frame.startswith("round 0\n. . .") for frame in envs.render())
