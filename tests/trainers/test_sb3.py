import networkx as nx
import numpy as np
import pandas as pd
import pytest
import supersuit
import torch
from gymnasium.wrappers.vector import TransformReward
from numpy.testing import assert_allclose, assert_array_equal
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecCheckNan, VecFrameStack, VecMonitor, VecNormalize

from netgames_agents import evaluate, read_study
from netgames_agents.studies.code_hash import hash_code
from netgames_env import games, netgames_v0, sensors_v0
from netgames_env.adapters.sb3 import SB3Env
from trainers.reference import (
    PLAIN,
    RANDOM,
    ROUNDS,
    SENSORS,
    Halved,
    HalvedVector,
    both_games,
    both_wrappers,
    check_example_learns,
    recorded,
    recorded_halved,
    recorded_sensors,
    run_manual,
)


def through_supersuit(arguments, replicas):
    one = supersuit.pettingzoo_env_to_vec_env_v1(netgames_v0.parallel_env(**arguments))
    return supersuit.concat_vec_envs_v1(one, replicas, base_class="stable_baselines3")


def check_repeats(env, first, rounds):
    """Compare a VecEnv with `vector_env`, and return each round's infos."""
    results = [env.step(expected.actions.ravel()) for expected in rounds]  # all first, so that a reused buffer shows
    assert_array_equal(first, np.concatenate(rounds[0].before))
    for (observations, rewards, dones, infos), expected in zip(results, rounds, strict=True):
        assert_array_equal(observations, np.concatenate(expected.following), strict=True)
        assert all(seen in env.observation_space for seen in observations)
        assert_array_equal(rewards, expected.rewards.astype(np.float32).ravel(), strict=True)
        assert dones.tolist() == [expected.truncated] * env.num_envs
        last = [info["terminal_observation"] for info in infos if "terminal_observation" in info]
        assert_array_equal(last, np.concatenate(expected.after) if expected.truncated else [])
    return [infos for *_, infos in results]


@both_games
def test_supersuit_repeats_the_vector_env(arguments):
    env = through_supersuit(arguments, 3)
    first, _ = env.venv.reset(seed=5)
    check_repeats(env, first, recorded(arguments, 3, [5, 6, 7]))


def test_ppo_trains_through_supersuit_whose_copies_differ():
    env = through_supersuit(RANDOM, 2)
    assert not np.array_equal(*np.split(np.stack([env.reset() for _ in range(5)], axis=1), 2))
    model = PPO("MlpPolicy", env, n_steps=8, batch_size=96, n_epochs=1).learn(192)
    assert model.rollout_buffer.episode_starts.sum() == 2 * 24


@both_games
def test_the_adapter_repeats_the_vector_env(arguments):
    env, rounds = SB3Env(3, **arguments), recorded(arguments, 3, 5)
    env.seed(5)
    for infos, expected in zip(check_repeats(env, env.reset(), rounds), rounds, strict=True):
        assert [info["TimeLimit.truncated"] for info in infos] == [expected.truncated] * 36
        assert len(set(map(id, infos))) == 36


def test_a_task_is_shown_one_hot():
    env = SB3Env(sensors_v0.vector_env(3, **SENSORS))
    env.seed(5)
    check_repeats(env, env.reset(), recorded_sensors(3, 5))


@both_wrappers
def test_wrappers_are_called(make, seeds):
    env = SB3Env(make())
    env.seed(5)
    infos = check_repeats(env, env.reset(), recorded_halved(seeds))
    assert not infos[-1][0]["TimeLimit.truncated"]
    env.set_attr("max_cycles", 1)
    assert env.step(np.zeros(36, int))[2].all()


def test_a_reward_wrapper_needs_no_other_autoreset_mode():
    env = SB3Env(TransformReward(netgames_v0.vector_env(3, **RANDOM), np.negative))
    env.seed(5)
    check_repeats(env, env.reset(), [old._replace(rewards=-old.rewards) for old in recorded(RANDOM, 3, 5)])


def test_maskable_ppo_learns_each_agents_best_action():
    own_number = np.stack(np.indices((2, 3)), axis=-1)  # is what each action pays
    game = games.polymatrix({(0, 1): own_number})
    env = SB3Env(32, game=game, network=nx.path_graph(2), max_cycles=ROUNDS)
    model = MaskablePPO("MlpPolicy", env, n_steps=8, batch_size=256, learning_rate=3e-3, gamma=0, seed=0).learn(4_000)

    def policy(seen):
        return model.predict(env.encode(seen), action_masks=env.action_masks(), deterministic=True)[0].reshape(32, 2)

    assert_array_equal(evaluate(env.vector_env, policy).payoff, 1.5)
    with pytest.raises(ValueError, match=r"agent_0 in replica \d+ lacks the action 2.*MaskablePPO"):
        PPO("MlpPolicy", env, n_steps=8, seed=0).learn(512)


def play(env):
    env.reset()
    for _ in range(ROUNDS):
        env.step(np.zeros(env.num_envs, int))


def of_lengths(*lengths):
    return [netgames_v0.parallel_env(max_cycles=length) for length in lengths]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: SB3Env(sensors_v0.vector_env(2), n_agents=9), TypeError, "n_agents would have no effect"),
        (lambda: SB3Env(netgames_v0.env()), TypeError, "a list of ParallelEnvs"),
        (lambda: SB3Env([]), TypeError, "a list of ParallelEnvs"),
        (lambda: SB3Env([netgames_v0.parallel_env()] * 2), ValueError, "twice"),
        (lambda: SB3Env([netgames_v0.parallel_env(), sensors_v0.parallel_env()]), ValueError, "differ in their"),
        (lambda: play(SB3Env(of_lengths(2, 3))), ValueError, "only some agents or replicas"),
        (lambda: play(SB3Env(HalvedVector(netgames_v0.vector_env(2)))), ValueError, "autoreset_mode='Disabled'"),
        (lambda: play(SB3Env(TransformReward(netgames_v0.vector_env(2), np.sum))), ValueError, "rewards' shape"),
        (lambda: play(SB3Env(Halved(netgames_v0.parallel_env(game=[[1e40]])))), ValueError, "float32"),
    ],
)
def test_environments_that_cannot_be_taken(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


def test_a_seed_is_used_once():
    env = SB3Env(3, **RANDOM)
    env.seed(0)
    first, second = env.reset(), env.reset()
    env.seed(0)
    assert_array_equal(env.reset(), first)
    assert not np.array_equal(first, second)


def test_ppos_seed_fixes_the_run():
    def rewards(seed):
        model = PPO("MlpPolicy", SB3Env(2, **RANDOM), n_steps=8, batch_size=96, n_epochs=1, seed=seed)
        return model.learn(384).rollout_buffer.rewards

    assert_array_equal(rewards(1), rewards(1))
    assert not np.array_equal(rewards(1), rewards(2))


def test_ppo_values_the_future_after_a_truncation():
    env = SB3Env(game=[[1, 1], [1, 1]], reward="mean", max_cycles=ROUNDS)
    model = PPO("MlpPolicy", env, n_steps=ROUNDS, batch_size=40, gamma=0.5, seed=0)
    torch.nn.init.zeros_(model.policy.value_net.weight)
    torch.nn.init.constant_(model.policy.value_net.bias, 10)
    assert_allclose(model.learn(40).rollout_buffer.rewards.mean(axis=1), [1, 1, 1, 1 + 0.5 * 10])


def test_dqn_stores_truncations_as_timeouts():
    model = DQN("MlpPolicy", SB3Env(**PLAIN), buffer_size=1_200, learning_starts=24, seed=0).learn(12 * ROUNDS)
    assert model.replay_buffer.timeouts[:ROUNDS].mean(axis=1).tolist() == [0, 0, 0, 1]
    assert model.replay_buffer.next_observations[ROUNDS - 1].any(axis=1).all()  # and not the next episode's zeros


def test_the_librarys_wrappers_and_evaluation_work():
    env = SB3Env(2, game=[[2, 2], [2, 2]], reward="mean", max_cycles=ROUNDS)
    env = VecMonitor(VecFrameStack(VecCheckNan(env, raise_exception=True), 2))
    model = PPO("MlpPolicy", env, n_steps=16, seed=0)
    assert evaluate_policy(model, env, n_eval_episodes=40) == (2 * ROUNDS, 0)


# Whatever is played, the hub earns 2 × 11 a round and each leaf 2.
STAR = {"game": [[2, 2], [2, 2]], "network": "star", **PLAIN}
STAR_RETURN = ROUNDS * (22 + 11 * 2) / 12
wrappers = pytest.mark.parametrize(
    "wrap",
    [
        lambda env: env,
        VecMonitor,
        VecNormalize,
        lambda env: VecNormalize(VecMonitor(env)),
        lambda env: VecMonitor(VecNormalize(env)),
    ],
    ids=["bare", "monitor", "normalize", "monitor inside", "monitor outside"],
)


class Defector:
    def predict(self, observations, **ignored):
        return np.ones(len(observations), int), None


@wrappers
@pytest.mark.parametrize("replicas", [1, 3])
@pytest.mark.parametrize("episodes", [1, 10, 36, 50])
def test_evaluate_policy_gives_the_populations_mean_return(wrap, replicas, episodes):
    returns, lengths = evaluate_policy(
        Defector(), wrap(SB3Env(replicas, **STAR)), episodes, return_episode_rewards=True
    )
    assert_allclose(returns, [STAR_RETURN] * episodes)
    assert lengths == [ROUNDS] * episodes


@wrappers
def test_the_callback_and_the_log_give_the_populations_mean_return(wrap, tmp_path):
    callback = EvalCallback(wrap(SB3Env(2, **STAR)), eval_freq=ROUNDS, verbose=0)
    model = PPO("MlpPolicy", wrap(SB3Env(2, **STAR)), n_steps=ROUNDS, batch_size=96, stats_window_size=5, seed=0)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    model.learn(96, callback=callback)
    log = pd.read_csv(tmp_path / "progress.csv").mean()
    assert_allclose([callback.last_mean_reward, log["eval/mean_reward"], log["rollout/ep_rew_mean"]], STAR_RETURN)


@pytest.mark.parametrize("reset", [SB3Env.reset, lambda env: env.env_method("reset")])
def test_a_return_covers_every_replica_and_only_its_own_episode(reset):
    env = SB3Env(3, **RANDOM)
    env.seed(0)
    env.reset()
    env.step(np.zeros(36, int))
    reset(env)
    for episode in np.random.default_rng(0).integers(3, size=(2, ROUNDS, 36)):
        _, rewards, _, infos = zip(*map(env.step, episode), strict=True)
        assert_allclose([info["episode"]["r"] for info in infos[-1]], np.sum(rewards) / 36, rtol=1e-6)


def test_endless_play_trains_and_is_not_evaluated():
    env = SB3Env(max_cycles=None)
    model = PPO("MlpPolicy", env, n_steps=120, batch_size=1_200, n_epochs=1, seed=0).learn(1_200)
    assert not model.rollout_buffer.episode_starts[1:].any()
    for score in (lambda: evaluate_policy(model, env), lambda: evaluate_policy(model, VecMonitor(env))):
        with pytest.raises(ValueError, match="no episode ends"):
            score()


@pytest.mark.parametrize("max_cycles", [ROUNDS, None])
def test_supersuits_frame_skip_adds_up_rounds(max_cycles):
    env = supersuit.frame_skip_v0(netgames_v0.parallel_env(**STAR | {"max_cycles": max_cycles}), 3)
    env.reset(seed=0)
    rewards = [env.step(dict.fromkeys(env.agents, 0))[1]["agent_1"] for _ in range(2)]
    assert rewards == [3 * 2, 2 if max_cycles else 3 * 2]


def test_the_seed_fixes_supersuits_random_frame_skip():
    def skips(seed):
        env = supersuit.frame_skip_v0(netgames_v0.parallel_env(**STAR | {"max_cycles": None}), (1, 3))
        env.reset(seed=seed)
        return [env.step(dict.fromkeys(env.agents, 0))[1]["agent_1"] / 2 for _ in range(30)]

    assert skips(0) == skips(0) != skips(1)
    assert set(skips(0)) == {1, 2, 3}


def test_attributes_methods_and_frames_reach_the_vector_env():
    env = SB3Env(2, render_mode="ansi", **PLAIN)
    env.set_attr("max_cycles", 1)
    assert env.get_attr("max_cycles", [0, 23]) == [1, 1]
    assert not env.has_attr("absent")
    env.reset()
    assert env.env_method("render") == [tuple(env.get_images())] * 24
    assert env.step(np.zeros(24, int))[2].all()


def test_render_tiles_the_replicas():
    env = SB3Env(2, render_mode="rgb_array", **PLAIN)
    env.reset()
    assert_array_equal(env.render(), np.concatenate(env.vector_env.render()))


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda env: env.step(np.zeros((2, 12), int)), ValueError, r"shape .* \(24,\)"),
        (lambda env: env.step(np.arange(24) // 7), ValueError, "agent_2 in replica 1"),
        (lambda env: env.step_wait(), RuntimeError, "step_async"),
        (lambda env: env.seed(-1), ValueError, "seed must be at least 0"),
        (lambda env: env.set_attr("max_cycles", 3, indices=0), ValueError, "Leave out 'indices'"),
        (lambda env: env.env_method("reset", indices=[1]), ValueError, "Leave out 'indices'"),
        (lambda env: SB3Env(autoreset_mode="NextStep"), ValueError, "Leave out autoreset_mode"),
        (lambda env: SB3Env(autoreset_mode="Disabled"), ValueError, "Leave out autoreset_mode"),
        (lambda env: SB3Env(game=[[3e38, 0], [0, 0]]), ValueError, "float32"),
        (lambda env: SB3Env(agent_ids="no"), TypeError, "agent_ids"),
        (lambda env: SB3Env(agent_ids=True, network="ring", n_agents=200_000), ValueError, "no agent_ids"),
        (lambda env: SB3Env(rewards="team"), TypeError, "Did you mean 'reward'"),
    ],
)
def test_mistakes(mistake, error, message):
    env = SB3Env(2, **PLAIN)
    env.reset()
    with pytest.raises(error, match=message):
        mistake(env)


@pytest.mark.parametrize("module", [netgames_v0, sensors_v0])
def test_agent_ids_follow_every_observation_and_encode_adds_the_same(module):
    plain, named = (SB3Env(module.vector_env(2, max_cycles=1), agent_ids=ids) for ids in (False, True))
    ids = np.tile(np.eye(plain.num_envs // 2, dtype=np.float32), (2, 1))

    def observations_of(env):
        env.seed(0)
        first = env.reset()
        following, _, _, infos = env.step(np.zeros(env.num_envs, int))
        last = np.array([info["terminal_observation"] for info in infos])
        return first, following, last, env.encode(env.vector_env.reset(seed=0)[0])

    for without, seen in zip(observations_of(plain), observations_of(named), strict=True):
        assert_array_equal(seen, np.hstack([without, ids]), strict=True)
        assert all(row in named.observation_space for row in seen)
    assert_array_equal(named.encode(named.vector_env.reset(seed=0)[0][:1]), seen[: len(ids) // 2])
    assert hash_code(plain.encode) != hash_code(named.encode)


def test_the_example_learns(capsys):
    check_example_learns("sb3_ppo.py", capsys)


def test_a_study_knows_a_policy_again_whatever_its_adapter_has_played():
    def policy_with(adapter):
        return lambda seen: adapter.encode(seen)

    fresh, played, other = (SB3Env(sensors_v0.vector_env(2, **SENSORS, network_seed=seed)) for seed in (0, 0, 1))
    played.reset()
    played.step(np.zeros(played.num_envs, int))
    assert hash_code(policy_with(fresh)) == hash_code(policy_with(played)) != hash_code(policy_with(other))


def test_the_manual():
    assert run_manual("Stable-Baselines3")["model"].num_timesteps == 8_000
    assert read_study("machines", "summary").learner.tolist() == ["ppo", "coordinated_q"]
