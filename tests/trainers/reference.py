"""What `vector_env` does, which every route into a trainer must repeat, and running the examples and the manual."""

import re
import runpy
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest
from gymnasium.vector import VectorWrapper
from pettingzoo.utils import BaseParallelWrapper

from netgames_env import netgames_v0, sensors_v0

ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "docs" / "trainers.md"
ROUNDS = 4
# More than ten agents, so that sorting their names would show, and random pairings, so that a lost seed would.
PLAIN = {"n_agents": 12, "max_cycles": ROUNDS}
RANDOM = PLAIN | {"game": "climbing", "interaction": "matching", "memory": 2, "observe_degree": True}
both_games = pytest.mark.parametrize("arguments", [PLAIN, RANDOM], ids=["plain", "random"])
SENSORS = {"network": "scale_free", "n_agents": 12, "max_cycles": ROUNDS}  # whose degrees, and so actions, differ


class Round(NamedTuple):
    """Arrays of (replicas, agents, ...). `following` differs from `after` when a new episode has begun."""

    before: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    after: np.ndarray
    following: np.ndarray
    truncated: bool


def recorded(arguments, replicas, seed, episodes=3, module=netgames_v0):
    envs = module.vector_env(replicas, **arguments)
    envs.action_space.seed(0)
    (before, _), rounds = envs.reset(seed=seed), []
    for _ in range(episodes * envs.max_cycles):
        actions = envs.action_space.sample()
        following, rewards, _, truncations, infos = envs.step(actions)
        rounds.append(Round(before, actions, rewards, infos.get("final_obs", following), following, truncations[0]))
        before = following
    return rounds


def recorded_sensors(replicas, seed):
    """Return the rounds of the sensors, with one-hot observations."""
    one_hot = np.eye(sensors_v0.parallel_env(**SENSORS).observation_space("agent_0").n, dtype=np.float32)
    return [
        old._replace(before=one_hot[old.before], after=one_hot[old.after], following=one_hot[old.following])
        for old in recorded(SENSORS, replicas, seed, module=sensors_v0)
    ]


class Halved(BaseParallelWrapper):
    """Halves the observations and the rewards, and makes an episode's end a termination."""

    def reset(self, seed=None, options=None):
        observations, infos = self.env.reset(seed=seed, options=options)
        return _halved(observations), infos

    def step(self, actions):
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        return _halved(observations), _halved(rewards), truncations, terminations, infos


class HalvedVector(VectorWrapper):
    """Does the same to a vector env."""

    def reset(self, *, seed=None, options=None):
        observations, infos = self.env.reset(seed=seed, options=options)
        return observations / 2, infos

    def step(self, actions):
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        return observations / 2, rewards / 2, truncations, terminations, infos


def _halved(values):
    return {agent: value / 2 for agent, value in values.items()}


def recorded_halved(seed):
    return [
        Round(old.before / 2, old.actions, old.rewards / 2, old.after / 2, old.following / 2, old.truncated)
        for old in recorded(RANDOM, 3, seed)
    ]


both_wrappers = pytest.mark.parametrize(
    ("make", "seeds"),
    [
        (lambda: HalvedVector(netgames_v0.vector_env(3, autoreset_mode="Disabled", **RANDOM)), 5),
        (lambda: HalvedVector(netgames_v0.vector_env(3, autoreset_mode="NextStep", **RANDOM)), 5),
        (lambda: [Halved(netgames_v0.parallel_env(**RANDOM)) for _ in range(3)], [5, 6, 7]),
    ],
    ids=["disabled", "next step", "parallel"],
)


def run_example(name):
    script = str(ROOT / "examples" / "trainers" / name)
    with mock.patch.object(sys, "argv", [script]):
        runpy.run_path(script, run_name="__main__")


def check_example_learns(name, capsys):
    run_example(name)
    scores = re.findall(
        r"^reward=(\w+): payoff per game (?:about )?([\d.]+), optimum 3,", capsys.readouterr().out, re.MULTILINE
    )
    payoffs = {reward: float(payoff) for reward, payoff in scores}
    assert payoffs["sum"] < 1.2  # all defect for 1, and random play earns 2.25
    assert payoffs["team"] > 2.8


def manual_code():
    """Return the Python blocks under each of the manual's headings that has any."""
    sections = re.split(r"^## ", MANUAL.read_text(encoding="utf-8"), flags=re.MULTILINE)
    blocks = {text.partition("\n")[0]: re.findall(r"^```python\n(.*?)^```", text, re.S | re.M) for text in sections}
    return {heading: code for heading, code in blocks.items() if code}


def run_manual(heading):
    """Run a section's code, and return the names that it defines."""
    names = {"__name__": "__main__"}
    for code in manual_code()[heading]:
        exec(code, names)
    return names
