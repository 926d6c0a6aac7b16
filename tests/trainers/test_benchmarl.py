import dataclasses

import numpy as np
import pytest
import torch
from benchmarl.algorithms import IppoConfig, IqlConfig, IsacConfig, MaddpgConfig, MappoConfig, QmixConfig, VdnConfig
from benchmarl.environments import PettingZooClass
from benchmarl.experiment import Callback, Experiment, ExperimentConfig
from benchmarl.experiment.logger import Logger
from benchmarl.models import GruConfig, MlpConfig
from numpy.testing import assert_array_equal
from torchrl.envs import PettingZooWrapper, check_env_specs

from netgames_env import netgames_v0, sensors_v0, sysadmin_v0
from netgames_env.adapters.benchmarl import BenchMARLTask
from trainers.reference import PLAIN, RANDOM, ROUNDS, SENSORS, Halved, both_games, check_example_learns, run_manual

FRAMES = 3 * 2 * ROUNDS  # two episodes in each of three replicas


class WrappedTask(PettingZooClass):
    def get_env_fun(self, num_envs, continuous_actions, seed, device):
        return lambda: PettingZooWrapper(
            netgames_v0.parallel_env(**self.config), categorical_actions=True, return_state=True, seed=seed
        )

    def supports_discrete_actions(self):
        return True

    def has_render(self, env):
        return False


class Recorder(Callback):
    def on_setup(self):
        self.batches, self.evaluations = [], []

    def on_batch_collected(self, batch):
        self.batches.append(batch.clone())

    def on_evaluation_end(self, rollouts):
        self.evaluations.append(rollouts)


def run(task, algorithm=IppoConfig, model=MlpConfig, **changes):
    """Run two iterations with evaluation and logs, check that the policy changed, and return what was collected."""
    config = dataclasses.replace(
        ExperimentConfig.get_from_yaml(),
        max_n_frames=2 * FRAMES,
        on_policy_n_envs_per_worker=3,
        on_policy_collected_frames_per_batch=FRAMES,
        on_policy_minibatch_size=FRAMES,
        on_policy_n_minibatch_iters=1,
        off_policy_n_envs_per_worker=3,
        off_policy_collected_frames_per_batch=FRAMES,
        off_policy_train_batch_size=8,
        off_policy_n_optimizer_steps=1,
        off_policy_memory_size=100,
        evaluation_interval=FRAMES,
        evaluation_episodes=2,
        loggers=["csv"],
        **changes,
    )
    recorder = Recorder()
    experiment = Experiment(task, algorithm.get_from_yaml(), model.get_from_yaml(), 5, config, callbacks=[recorder])
    before = [weights.clone() for weights in experiment.policy.parameters()]
    experiment.run()
    assert not all(map(torch.equal, before, experiment.policy.parameters()))
    assert [len(rollout) for rollout in recorder.evaluations[-1]] == [ROUNDS, ROUNDS]
    assert np.isfinite(experiment.mean_return)
    return recorder


def check_repeats(data, arguments):
    """Replay a batch of (replicas, rounds) in `vector_env`."""
    envs = netgames_v0.vector_env(3, **arguments)
    observations, _ = envs.reset(seed=5)
    for got in data.unbind(1):
        assert_array_equal(got["agent", "observation"], observations)
        observations, rewards, _, truncations, infos = envs.step(got["agent", "action"].numpy())
        assert_array_equal(got["next", "agent", "observation"], infos.get("final_obs", observations))
        assert_array_equal(got["next", "agent", "reward"][..., 0], rewards.astype(np.float32))
        assert_array_equal(got["next", "truncated"][:, 0], truncations)
        assert not got["next", "terminated"].any()


def test_the_pettingzoo_route_repeats_the_vector_env():
    check_repeats(torch.cat(run(WrappedTask("wrapped", PLAIN), MappoConfig).batches, dim=1), PLAIN)


@both_games
def test_the_task_passes_the_checker_and_repeats_the_vector_env(arguments):
    task = BenchMARLTask(**arguments)
    check_env_specs(task.get_env_fun(3, continuous_actions=False, seed=0, device="cpu")())
    check_repeats(torch.cat(run(task).batches, dim=1), arguments)


@pytest.mark.parametrize("algorithm", [MappoConfig, IqlConfig, QmixConfig, VdnConfig, IsacConfig])
def test_other_algorithms_run(algorithm):
    assert len(run(BenchMARLTask(**RANDOM), algorithm).batches) == 2


@pytest.mark.parametrize("algorithm", [IppoConfig, MappoConfig, IqlConfig, QmixConfig, VdnConfig, IsacConfig])
def test_algorithms_keep_to_each_sensors_own_actions(algorithm):
    actions = torch.cat(run(BenchMARLTask(sensors_v0.vector_env, **SENSORS), algorithm).batches)["agent", "action"]
    counts = sensors_v0.parallel_env(**SENSORS).action_mask.sum(axis=1)
    assert (actions.numpy() < counts).all()
    assert actions.max() >= counts.min()


def test_a_parallel_env_is_copied_with_its_wrappers():
    task = BenchMARLTask(Halved(netgames_v0.parallel_env(game=[[2, 2], [2, 2]], reward="mean", **PLAIN)))
    assert (torch.cat(run(task).batches)["next", "agent", "reward"] == 1).all()
    assert BenchMARLTask(sysadmin_v0.parallel_env()).name == "sysadmin_v0"


def test_a_recurrent_policy_for_each_agent_runs():
    assert (
        len(run(BenchMARLTask(n_agents=3, max_cycles=ROUNDS), model=GruConfig, share_policy_params=False).batches) == 2
    )


def test_evaluation_is_filmed_under_rgb_array(monkeypatch):
    films = []
    monkeypatch.setattr(Logger, "log_evaluation", lambda *_, video_frames, **__: films.append(video_frames))
    run(BenchMARLTask(render_mode="rgb_array", **PLAIN))
    frames = np.stack(films[0])
    assert (len(frames), frames.shape[-1], frames.dtype) == (ROUNDS - 1, 3, np.uint8)


def test_an_experiment_reloads_from_its_checkpoint(tmp_path):
    task = BenchMARLTask(**RANDOM)
    run(task, checkpoint_at_end=True)
    (checkpoint,) = tmp_path.glob("ippo_climbing_*/checkpoints/*.pt")
    experiment = Experiment.reload_from_file(str(checkpoint))
    assert (experiment.task, experiment.total_frames) == (task, 2 * FRAMES)


def test_mistakes():
    with pytest.raises(TypeError, match="Did you mean 'reward'"):
        BenchMARLTask(rewards="team")
    with pytest.raises(TypeError, match="autoreset_mode"):
        BenchMARLTask(autoreset_mode="NextStep")
    with pytest.raises(ValueError, match="Give max_cycles a number"):
        BenchMARLTask(max_cycles=None)
    with pytest.raises(ValueError, match="float32"):
        BenchMARLTask(game=[[3e38, 0], [0, 0]])
    with pytest.raises(TypeError, match="chooses the number of replicas"):
        BenchMARLTask(sensors_v0.vector_env(2))
    with pytest.raises(TypeError, match="cannot be pickled"):
        BenchMARLTask(lambda replicas: sensors_v0.vector_env(replicas))
    with pytest.raises(TypeError, match="n_agents would have no effect"):
        BenchMARLTask(sensors_v0.parallel_env(), n_agents=9)
    with pytest.raises(TypeError, match="name must be a string"):
        BenchMARLTask(name=1)
    with pytest.raises(ValueError, match="discrete actions only"):
        BenchMARLTask().get_env_fun(1, continuous_actions=True, seed=0, device="cpu")
    with pytest.raises(ValueError, match="not compatible"):
        run(BenchMARLTask(), MaddpgConfig)


def test_the_example_learns(capsys):
    check_example_learns("benchmarl_ippo.py", capsys)


def test_the_manual():
    assert run_manual("BenchMARL")["experiment"].total_frames == 1_000
