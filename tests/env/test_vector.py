import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.wrappers import vector as wrappers
from numpy.testing import assert_allclose, assert_array_equal

from loops import step_with
from netgames_env import netgames_v0


def test_shapes_and_same_step_reset():
    env = netgames_v0.vector_env(num_envs=3, max_cycles=2)
    assert isinstance(env, VectorEnv)
    assert env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert env.reset(seed=0)[0].shape == (3, 10, 4)
    for _ in range(2):
        observations, rewards, terminations, truncations, infos = env.step(env.action_space.sample())
        assert (rewards.shape, truncations.tolist(), infos) == ((3, 10), [False] * 3, {})
        assert env.single_observation_space.contains(observations[0])
        observations, _, terminations, truncations, infos = env.step(np.ones((3, 10), int))
        assert (terminations.tolist(), truncations.tolist()) == ([False] * 3, [True] * 3)
        assert not observations.any()
        assert_array_equal(infos["final_obs"], np.tile([0, 1, 0, 1], (3, 10, 1)))


@pytest.mark.parametrize(("seed", "replica", "its_seed"), [(7, 0, 7), ([4, 5, 6], 2, 6), (np.array([4, 5, 6]), 1, 5)])
def test_a_replica_is_a_single_env_with_its_seed(seed, replica, its_seed):
    arguments = {"interaction": "matching", "game": "fully_stochastic_climbing", "max_cycles": 4}
    vector, single = netgames_v0.vector_env(3, **arguments), netgames_v0.parallel_env(**arguments)
    observations, _ = vector.reset(seed=seed)
    single.reset(seed=its_seed)
    assert not np.array_equal(observations[0], observations[1])
    for actions in np.random.default_rng(0).integers(3, size=(10, 3, 10)):
        assert_array_equal(observations[replica].ravel(), single.state())
        observations, rewards, *_ = vector.step(actions)
        assert_array_equal(rewards[replica], step_with(single, actions[replica])[1])
        if not single.agents:
            single.reset()


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (np.zeros((10, 2), int), "shape"),
        (np.full((2, 10), 256), "agent_0 in replica 0"),
        (np.full((2, 10), -1), "from 0 to 1"),
        (np.full((2, 10), 0.5), "not 0.5"),
        (np.full((2, 10), np.nan), "not nan"),
        ({"agent_0": 1}, "array of integers"),
    ],
)
def test_wrong_actions_change_nothing(actions, message):
    env = netgames_v0.vector_env(2)
    env.reset()
    with pytest.raises((ValueError, TypeError), match=message):
        env.step(actions)
    assert env.stats is None


@pytest.mark.parametrize("seed", [[1, 2, 3], -1, 0.5, "0", [0, None]])
def test_bad_seeds_are_refused(seed):
    with pytest.raises((ValueError, TypeError), match="seed"):
        netgames_v0.vector_env(2).reset(seed=seed)


def test_a_partial_reset_is_refused():
    with pytest.raises(ValueError, match="together"):
        netgames_v0.vector_env(2).reset(options={"reset_mask": np.array([True, False])})


def ours_and_gymnasiums(mode):
    arguments = {"interaction": "matching", "game": "fully_stochastic_climbing", "max_cycles": 3}
    teams = [lambda: gymnasium.make("netgames/Team-v0", **arguments)] * 2
    return netgames_v0.vector_env(2, autoreset_mode=mode.value, **arguments), SyncVectorEnv(teams, autoreset_mode=mode)


def assert_same_play(ours, theirs):
    assert_allclose(ours.reset(seed=[4, 5])[0].reshape(2, -1), theirs.reset(seed=[4, 5])[0])
    for actions in np.random.default_rng(0).integers(3, size=(13, 2, 10)):
        observations, rewards, terminations, truncations, infos = ours.step(actions)
        expected = theirs.step(actions)
        assert_allclose(observations.reshape(2, -1), expected[0])
        assert_allclose(rewards.mean(axis=1), expected[1])
        assert_array_equal([terminations, truncations], expected[2:4])
        assert infos.keys() == expected[4].keys()
        if infos:
            assert_array_equal(infos["final_obs"].reshape(2, -1), np.stack(expected[4]["final_obs"]))
        if truncations.any() and ours.metadata["autoreset_mode"] is AutoresetMode.DISABLED:
            with pytest.raises(RuntimeError, match="Call reset"):
                ours.step(actions)
            first, second = (env.reset(options={"reset_mask": truncations})[0] for env in (ours, theirs))
            assert_array_equal(first.reshape(2, -1), second)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_autoreset_mode_is_gymnasiums(mode):
    ours, theirs = ours_and_gymnasiums(mode)
    assert netgames_v0.vector_env().metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert ours.autoreset_mode is ours.metadata["autoreset_mode"] is mode
    assert netgames_v0.vector_env(autoreset_mode=mode).autoreset_mode is mode
    assert_same_play(ours, theirs)


@pytest.mark.parametrize("wrapper", [wrappers.NormalizeObservation, wrappers.FlattenObservation])
def test_gymnasiums_observation_wrappers(wrapper):
    assert_same_play(*map(wrapper, ours_and_gymnasiums(AutoresetMode.NEXT_STEP)))


@pytest.mark.parametrize("mode", ["next_step", None, 1])
def test_an_unknown_autoreset_mode_is_refused(mode):
    with pytest.raises(ValueError, match="NextStep"):
        netgames_v0.vector_env(autoreset_mode=mode)


@pytest.mark.parametrize("make", [netgames_v0.parallel_env, netgames_v0.env, netgames_v0.vector_env])
def test_reset_seeds_the_generator_for_wrappers(make):
    env, expected = make(), np.random.default_rng(3).random(2).tolist()
    assert env.np_random.random() != make().np_random.random()
    for _ in range(2):
        env.reset(seed=3)
        first = env.np_random.random()
        env.reset()
        assert [first, env.unwrapped.np_random.random()] == expected
