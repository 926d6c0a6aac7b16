"""What `vector_env` does, which every route into a trainer must repeat, and running the examples and the manual."""

import re
import runpy
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest

from netgames_env import netgames_v0

ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "docs" / "trainers.md"
ROUNDS = 4
# More than ten agents, so that sorting their names would show, and random pairings, so that a lost seed would.
PLAIN = {"n_agents": 12, "max_cycles": ROUNDS}
RANDOM = PLAIN | {"game": "climbing", "interaction": "matching", "memory": 2, "observe_degree": True}
both_games = pytest.mark.parametrize("arguments", [PLAIN, RANDOM], ids=["plain", "random"])


class Round(NamedTuple):
    """Arrays of (replicas, agents, ...). `following` differs from `after` when a new episode has begun."""

    before: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    after: np.ndarray
    following: np.ndarray
    truncated: bool


def recorded(arguments, replicas, seed, episodes=3):
    envs = netgames_v0.vector_env(replicas, **arguments)
    envs.action_space.seed(0)
    (before, _), rounds = envs.reset(seed=seed), []
    for _ in range(episodes * envs.max_cycles):
        actions = envs.action_space.sample()
        following, rewards, _, truncations, infos = envs.step(actions)
        rounds.append(Round(before, actions, rewards, infos.get("final_obs", following), following, truncations[0]))
        before = following
    return rounds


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
