import json
import os
import subprocess
from pathlib import Path

import pytest
import ray
from numpy.testing import assert_array_equal
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.rllib.utils.pre_checks.env import check_multiagent_environments

from netgames_env import netgames_v0
from trainers.reference import both_games, check_example_learns, recorded, run_manual


def links_up():
    listing = subprocess.run(["ip", "-json", "link", "show", "up"], check=True, capture_output=True).stdout
    return [link["ifname"] for link in json.loads(listing) if link]


def is_confined(links, home, settings):
    has_config = (home / "ray_bootstrap_config.yaml").exists()
    return links == ["lo"] and has_config and settings.get("RAY_USAGE_STATS_ENABLED") == "0"


@pytest.fixture(autouse=True)
def _on_loopback_only():
    if not is_confined(links_up(), Path.home(), os.environ):
        pytest.fail("Ray would query cloud metadata addresses. Run these tests under .ci/loopback-only.", pytrace=False)
    yield
    ray.shutdown()


def test_the_guard_needs_every_precaution(tmp_path):
    quiet = {"RAY_USAGE_STATS_ENABLED": "0"}
    assert not is_confined(["lo"], tmp_path, quiet)
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    assert is_confined(["lo"], tmp_path, quiet)
    assert not is_confined(["lo", "eth0"], tmp_path, quiet)
    assert not is_confined(["lo"], tmp_path, {})


@both_games
def test_the_pettingzoo_wrapper_passes_the_checker_and_repeats_the_vector_env(arguments):
    env = ParallelPettingZooEnv(netgames_v0.parallel_env(**arguments))
    check_multiagent_environments(env)
    agents = env.par_env.possible_agents
    observations, _ = env.reset(seed=5)
    for expected in recorded(arguments, 1, 5):
        assert_array_equal([observations[agent] for agent in agents], expected.before[0])
        actions = dict(sorted(zip(agents, expected.actions[0], strict=True)))  # RLlib keeps no order
        observations, rewards, terminations, truncations, _ = env.step(actions)
        assert_array_equal([observations[agent] for agent in agents], expected.after[0])
        assert_array_equal([rewards[agent] for agent in agents], expected.rewards[0])
        assert (terminations["__all__"], truncations["__all__"]) == (False, expected.truncated)
        if expected.truncated:
            observations, _ = env.reset()


def test_the_example_learns(capsys):
    check_example_learns("rllib_ppo.py", capsys)


def test_the_manual():
    names = run_manual("RLlib")
    assert names["result"]["env_runners"]["episode_len_mean"] == 100
    assert len(set(names["policy_of"].values()) & set(names["by_count"]["learners"])) > 1
