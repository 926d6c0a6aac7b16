import copy
import pickle

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from gymnasium.wrappers.vector import NormalizeObservation
from numpy.testing import assert_array_equal
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper, RewardSum, SerialEnv, TransformedEnv, check_env_specs

from netgames_env import netgames_v0, sensors_v0
from netgames_env.adapters.torchrl import TorchRLEnv
from trainers.reference import (
    PLAIN,
    RANDOM,
    ROUNDS,
    SENSORS,
    both_games,
    both_wrappers,
    check_example_learns,
    recorded,
    recorded_halved,
    recorded_sensors,
    run_manual,
)


def wrapped(arguments):
    return PettingZooWrapper(netgames_v0.parallel_env(**arguments), categorical_actions=True, return_state=True)


def replaying(rounds):
    actions = (torch.from_numpy(expected.actions) for expected in rounds)
    return lambda tensordict: tensordict.set(("agent", "action"), next(actions).reshape(tensordict["agent"].shape))


def check_repeats(data, rounds, ends=("truncated", "terminated")):
    """Compare a rollout of (replicas, rounds) with `vector_env`. The first flag in `ends` ends an episode."""
    for got, expected in zip(data.unbind(1), rounds, strict=True):
        assert_array_equal(got["agent", "observation"], expected.before)
        assert_array_equal(got["next", "agent", "observation"], expected.after)
        assert_array_equal(got["next", "agent", "reward"][..., 0], expected.rewards.astype(np.float32))
        for flags in (got["next"], got["next", "agent"]):
            assert_array_equal(flags["done"], expected.truncated)
            assert_array_equal(flags[ends[0]], expected.truncated)
            assert not flags[ends[1]].any()


@both_games
def test_the_pettingzoo_wrapper_passes_the_checker_and_repeats_the_vector_env(arguments):
    env, rounds = wrapped(arguments), recorded(arguments, 1, 5)
    check_env_specs(env)
    assert env.group_map == {"agent": [f"agent_{agent}" for agent in range(12)]}
    first = env.reset(seed=5)
    data = env.rollout(len(rounds), replaying(rounds), auto_reset=False, tensordict=first, break_when_any_done=False)
    check_repeats(data[None], rounds)
    assert_array_equal(data["state"], data["agent", "observation"].flatten(1))


@both_games
@pytest.mark.parametrize("replicas", [1, 3])
def test_the_adapter_passes_the_checker(arguments, replicas):
    env = TorchRLEnv(replicas, **arguments)
    check_env_specs(env, break_when_any_done="both")
    assert env.observation_spec.is_in(env.rollout(ROUNDS)[:, -1]["next"].select(("agent", "observation")))


@both_games
def test_the_adapter_repeats_the_vector_env(arguments):
    env, rounds = TorchRLEnv(3, seed=5, **arguments), recorded(arguments, 3, 5)
    check_repeats(env.rollout(len(rounds), replaying(rounds), break_when_any_done=False), rounds)
    env.rollout(ROUNDS)  # a seed also overrides an episode that is waiting to begin
    env.set_seed(5)
    check_repeats(env.rollout(len(rounds), replaying(rounds), break_when_any_done=False), rounds)


def test_a_task_is_shown_one_hot_and_with_a_mask():
    env, rounds = TorchRLEnv(sensors_v0.vector_env(3, **SENSORS), seed=5), recorded_sensors(3, 5)
    data = env.rollout(len(rounds), replaying(rounds), break_when_any_done=False)
    check_repeats(data, rounds)
    for step in (data, data["next"]):
        assert (step["agent", "action_mask"].numpy() == env.vector_env.action_mask).all()
    check_env_specs(env, break_when_any_done="both")
    at_random = env.rollout(200, break_when_any_done=False)["agent", "action"]
    assert_array_equal(at_random.amax(dim=(0, 1)) + 1, env.vector_env.action_mask.sum(axis=1))
    with pytest.raises(ValueError, match=r"lacks the action.*action_mask"):
        env.step(env.reset().set(env.action_key, at_random.max().expand(3, 12)))


@both_wrappers
def test_wrappers_are_called(make, seeds):
    env, rounds = TorchRLEnv(make(), seed=5), recorded_halved(seeds)
    data = env.rollout(len(rounds), replaying(rounds), break_when_any_done=False)
    check_repeats(data, rounds, ends=("terminated", "truncated"))


def test_unbounded_observations_pass_the_checker():
    env = NormalizeObservation(netgames_v0.vector_env(3, autoreset_mode="NextStep"))
    env.single_observation_space = Box(-np.inf, np.inf, (10, 4))  # Gymnasium 1.2 keeps the old bounds
    check_env_specs(TorchRLEnv(env))


def test_a_collector_and_transforms_see_whole_episodes():
    env = TransformedEnv(TorchRLEnv(3, **RANDOM), RewardSum(reset_keys=["_reset"]))
    data = next(iter(Collector(env, env.rand_action, frames_per_batch=3 * 2 * ROUNDS)))["next"]
    returns = data["agent", "reward"].unflatten(1, (2, ROUNDS)).sum(2)
    assert_array_equal(data["agent", "episode_reward"][:, ROUNDS - 1 :: ROUNDS], returns)
    assert data["done"].sum() == 3 * 2


def test_the_adapter_has_the_wrappers_keys_and_shapes():
    ours, theirs = TorchRLEnv(2, **PLAIN).rollout(2), SerialEnv(2, lambda: wrapped(PLAIN)).rollout(2)
    for key, value in ours.items(include_nested=True, leaves_only=True):
        assert (value.shape, value.dtype) == (theirs[key].shape, theirs[key].dtype), key


def test_a_reset_in_mid_episode_starts_a_whole_one():
    env = TorchRLEnv(2, **PLAIN)
    env.rollout(ROUNDS + 1, break_when_any_done=False)
    assert env.rollout(100).shape == (2, ROUNDS)
    data = env.rollout(2)[:, -1]["next"]
    assert not env.reset(data.set("_reset", torch.ones(2, 1, dtype=torch.bool)))["agent", "observation"].any()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_its_seed(clone):
    env = TorchRLEnv(3, seed=1, **RANDOM)
    assert (clone(env).reset() == env.reset()).all()


def test_endless_play_is_never_done():
    data = TorchRLEnv(2, seed=0, max_cycles=None).rollout(120)
    assert data.shape == (2, 120)
    assert not data["next", "done"].any()
    assert data["agent", "observation"][:, 1:].any(-1).all()  # a reset would show as zeros


def test_render_gives_the_first_replica():
    env = TorchRLEnv(2, render_mode="ansi")
    env.rollout(2)
    assert env.render() == env.vector_env.render()[0]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda env, data: env.reset(data.set("_reset", torch.tensor([[True], [False]]))), ValueError, "together"),
        (lambda env, data: env.step(data), KeyError, "actions are missing"),
        (lambda env, data: env.step(data.set(env.action_key, torch.full((2, 12), 2))), ValueError, "from 0 to 1"),
        (lambda env, data: env.step(data.set(env.action_key, torch.ones(2, 12, 2))), ValueError, "must have shape"),
        (lambda env, data: env.set_seed(0.5), TypeError, "seed must be an integer"),
        (lambda env, data: TorchRLEnv(autoreset_mode="NextStep"), ValueError, "Leave out autoreset_mode"),
        (lambda env, data: TorchRLEnv(game=[[3e38, 0], [0, 0]]), ValueError, "float32"),
        (lambda env, data: TorchRLEnv(rewards="team"), TypeError, "Did you mean 'reward'"),
    ],
)
def test_mistakes(mistake, error, message):
    env = TorchRLEnv(2, **PLAIN)
    with pytest.raises(error, match=message):
        mistake(env, env.reset())


def test_the_example_learns(capsys):
    check_example_learns("torchrl_ppo.py", capsys)


def test_the_manual():
    assert run_manual("TorchRL")["data"]["next", "agent", "reward"].shape == (32, 100, 50, 1)
