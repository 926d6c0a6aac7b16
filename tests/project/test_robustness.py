"""Odd and large input, and odd places to run in."""

import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import netgames_env
from netgames_agents import CoordinatedQ, IndependentQ, evaluate, train
from netgames_env import games, netgames_v0

pytestmark = pytest.mark.slow

ODD = {
    "two agents": {"n_agents": 2},
    "isolated agents": {"network": nx.disjoint_union(nx.empty_graph(3), nx.path_graph(2))},
    "many components": {"network": nx.disjoint_union_all([nx.complete_graph(3)] * 50)},
    "one action": {"game": [[-3]]},
    "32 actions": {"game": np.add.outer(np.arange(32), np.arange(32)), "n_agents": 2},
    "negative payoffs": {"game": games.prisoners_dilemma().payoffs - 100},
}


@pytest.mark.parametrize("arguments", ODD.values(), ids=ODD)
def test_odd_games_and_networks(arguments):
    env = netgames_v0.parallel_env(**arguments)
    independent, coordinated = IndependentQ(env, seed=0), CoordinatedQ(env, epsilon=1, seed=0)
    assert np.isfinite(train(env, independent, 100).payoff).all()
    train(env, coordinated, 15_000)
    score = evaluate(env, coordinated)
    assert score.payoff == pytest.approx(score.optimum)


@pytest.mark.parametrize("make", [IndependentQ, CoordinatedQ])
def test_a_star_with_100_000_leaves(make):
    env = netgames_v0.vector_env(network="star", n_agents=100_001)
    learner = make(env, seed=0)
    assert 1 < train(env, learner, 5).payoff.mean() < 3
    assert evaluate(env, learner).optimum == 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_what_cannot_fit_is_refused_before_memory_is_taken():
    code = """
import resource
from netgames_agents import *
from netgames_env.netgames_v0 import *
small = vector_env(1000, game=[[0] * 64] * 64, n_agents=200)
crowd = vector_env(network="complete", n_agents=30_000, interaction="matching")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 500_000_000,) * 2)
for request in [
    lambda: parallel_env(network="complete", n_agents=1_000_000),
    lambda: parallel_env(n_agents=10**9),
    lambda: parallel_env(network="random", n_agents=1_000_000, mean_degree=10_000),
    lambda: vector_env(10_000, n_agents=5_000_000),
    lambda: parallel_env(n_agents=1_000_000, memory=1_000),
    lambda: crowd.edge_index,
    lambda: CoordinatedQ(crowd),
    lambda: CoordinatedQ(small),
    lambda: JointActionLearner(small),
    lambda: train(small, IndependentQ(small), 10**7),
    lambda: MaxSum([range(40)], [2] * 40),
]:
    try:
        request()
    except ValueError as error:
        print("refused")
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["refused"] * 11


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_graphs_frames_spaces_and_files_that_cannot_fit_are_refused(tmp_path):
    with open(tmp_path / "huge.txt", "wb") as file:
        file.truncate(2**32 + 1)  # sparse, so it takes no room
    code = """
import resource
from netgames_env.netgames_v0 import *
crowd = parallel_env(network="complete", n_agents=9_000, interaction="matching")
watched = vector_env(5_000, render_mode="rgb_array")
watched.reset()
deep = vector_env(network="ring", n_agents=50_000, memory=1_000)
wide = parallel_env(network="ring", n_agents=50_000, memory=1_000)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 1_000_000_000,) * 2)
for request in [
    lambda: crowd.graph,
    watched.render,
    lambda: deep.observation_space,
    lambda: wide.state_space,
    lambda: wide.observation_spaces,
    lambda: parallel_env(network="huge.txt"),
]:
    try:
        request()
    except ValueError as error:
        print("past the limit" in str(error))
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split() == ["True"] * 6


def test_odd_input_reaches_no_kernel_unchecked(tmp_path):
    checked = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    script = Path(__file__).parent / "odd_input.py"
    result = subprocess.run([sys.executable, script], env=checked, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout.strip()) == (0, "all checked"), result.stderr[-3000:]


def numbers(env, learner):
    return train(env, learner, 300, seed=0, threads=2).payoff


def pair():
    env = netgames_v0.vector_env(4)
    return env, CoordinatedQ(env, seed=0)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()])
def test_in_child_processes(method):
    expected = numbers(*pair())
    with multiprocessing.get_context(method).Pool(1) as pool:
        history = pool.apply_async(train, (*pair(), 300), {"seed": 0, "threads": 2}).get(timeout=300)
    assert_array_equal(history.payoff, expected)


def test_one_to_a_thread():
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(lambda _: numbers(*pair()), range(8))), [numbers(*pair())] * 8)


def test_from_read_only_memory():
    buffers = []
    data = pickle.dumps(pair(), 5, buffer_callback=buffers.append)
    assert_array_equal(numbers(*pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers])), numbers(*pair()))


def test_with_nowhere_to_keep_a_cache(tmp_path):
    """A file in the place of each cache folder stops even root from writing there."""
    copy = shutil.copytree(
        Path(netgames_env.__file__).parent, tmp_path / "netgames_env", ignore=lambda *_: ["__pycache__"]
    )
    for folder in [copy, *filter(Path.is_dir, copy.rglob("*"))]:
        (folder / "__pycache__").touch()
    homeless = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    homeless |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(copy / "__pycache__"))
    code = "from netgames_env import netgames_v0 as v; print(v.parallel_env().graph.size())"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=homeless, text=True).strip() == "17"
