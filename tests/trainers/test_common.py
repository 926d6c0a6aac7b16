"""What belongs to no one trainer."""

import importlib
import re
import sys

import networkx as nx
import numpy as np
import pytest

from netgames_env import Game, GroupGame, netgames_v0
from netgames_env.adapters import needs_extra
from netgames_env.adapters.limits import check_rewards_fit, reward_bound
from trainers.reference import MANUAL, ROOT, check_example_learns, manual_code, run_example


def test_plain_ppo_learns(capsys):
    check_example_learns("ppo.py", capsys)


def test_message_passing_carries_over_to_larger_graphs(capsys):
    run_example("message_passing.py")
    shares = dict(re.findall(r"^60 agents, (\w+): ([\d.]+)%.* on 8 of 8", capsys.readouterr().out, re.MULTILINE))
    assert float(shares["untrained"]) < 65
    assert float(shares["trained"]) > 88


@pytest.mark.parametrize(
    ("extra", "package"), [("sb3", "stable_baselines3"), ("torchrl", "torchrl"), ("benchmarl", "benchmarl")]
)
def test_a_missing_library_is_answered_with_its_extra(extra, package, monkeypatch):
    adapter = f"netgames_env.adapters.{extra}"
    for name in [name for name in sys.modules if name == adapter or name.startswith(f"{package}.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ModuleNotFoundError, match=rf"needs {package}.*\[{extra}\]"):
        importlib.import_module(adapter)


def test_another_missing_module_is_not_blamed_on_the_extra():
    with pytest.raises(ModuleNotFoundError, match=r"^No module named"), needs_extra("sb3", "stable_baselines3"):
        importlib.import_module("netgames_env.absent")


GRAPH = nx.Graph([(0, 1, {"w": 0.5}), (0, 2, {"w": 3}), (0, 3, {"w": 2}), (1, 2, {"w": 1})])
GRAPH.add_node(4)
PAIRWISE = [
    {"game": game, "interaction": interaction, "weight": weight}
    for game in ([[-7, 1], [2, 0]], Game.stochastic([[{-7: 0.5, 7: 0.5}, 1], [2, 0]]))
    for interaction in ("all_neighbors", "matching", "random_neighbor")
    for weight in (None, "w")
]


@pytest.mark.parametrize("reward", ["sum", "mean", "team"])
@pytest.mark.parametrize("arguments", [*PAIRWISE, {"game": GroupGame(lambda action, cooperators, size: -cooperators)}])
def test_the_bound_on_rewards_holds_and_is_reached(arguments, reward):
    envs = netgames_v0.vector_env(2_000, network=GRAPH, reward=reward, **arguments)
    envs.reset(seed=0)
    largest = np.abs(envs.step(np.zeros((2_000, 5), int))[1]).max()
    assert largest <= reward_bound(envs) * (1 + 1e-12)
    if reward == "sum":
        assert largest == pytest.approx(reward_bound(envs))


def test_only_rewards_that_can_overflow_float32_are_refused():
    star = {"game": [[1e38, 0], [0, 0]], "network": "star"}
    for fitting in ({"n_agents": 4}, {"reward": "mean"}, {"reward": "team"}, {"interaction": "matching"}):
        check_rewards_fit(netgames_v0.parallel_env(**star, **fitting))
    with pytest.raises(ValueError, match=r"4e\+38.*float32"):
        check_rewards_fit(netgames_v0.parallel_env(**star, n_agents=5))


def test_every_example_and_section_of_the_manual_is_run_by_a_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests" / "trainers").glob("test_*.py"))
    examples = {script.name for script in (ROOT / "examples" / "trainers").glob("*.py")}
    assert set(re.findall(r'(?:check_example_learns|run_example)\("([\w.]+)"', tests)) == examples
    assert set(re.findall(r'run_manual\("([\w -]+)"', tests)) == set(manual_code())


def test_the_manuals_links_exist():
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", MANUAL.read_text(encoding="utf-8")):
        assert (MANUAL.parent / target).exists()
