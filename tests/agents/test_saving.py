import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from netgames_agents import CoordinatedQ, Group, IndependentQ, Linear, evaluate, train
from netgames_env import netgames_v0


@pytest.fixture
def saved(tmp_path):
    env = netgames_v0.parallel_env()
    learner = CoordinatedQ(env, horizon=2, seed=0)
    train(env, learner, 20)
    learner.save(tmp_path / "learner")
    return tmp_path / "learner"


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    change(arrays)
    with path.open("wb") as file:
        np.savez(file, **arrays)


def test_format_1_still_opens():
    env = netgames_v0.parallel_env(network="ring", n_agents=4)
    learner = CoordinatedQ.load(Path(__file__).parent / "saved" / "format-1.npz", env)
    assert (learner.steps, evaluate(env, learner).payoff) == (500, 3)


@pytest.mark.parametrize(
    "options",
    [
        {"grouping": [Group(range(5), [(0, 1, 5), ["agent_2", 3, 4]]), Group(range(5, 10), [range(5, 10)])]},
        {"graph": nx.cycle_graph(10), "epsilon": Linear(1, 0, 70), "alpha": np.float32(0.3)},
        {"horizon": 12, "epsilon": 1},
    ],
)
def test_options_and_grown_stores_are_kept(tmp_path, options):
    env = netgames_v0.parallel_env()
    learner = CoordinatedQ(env, **options)
    train(env, learner, 9_000 if "horizon" in options else 50)
    learner.save(tmp_path / "a.npz")
    loaded = CoordinatedQ.load(tmp_path / "a.npz", env)
    assert_array_equal(train(env, loaded, 50, seed=0).payoff, train(env, learner, 50, seed=0).payoff)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def run_out_of_room(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez_compressed", run_out_of_room)
    with pytest.raises(OSError, match="No space"):
        IndependentQ(netgames_v0.parallel_env()).save(saved)
    assert (list(saved.parent.iterdir()), saved.read_bytes()) == ([saved], before)


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file(saved, kept):
    saved.write_bytes(saved.read_bytes()[: int(kept * saved.stat().st_size)])
    with pytest.raises(ValueError, match="truncated or damaged"):
        CoordinatedQ.load(saved, netgames_v0.parallel_env())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a.update(header=json.dumps(json.loads(a["header"].item()) | {"format": 3})), "format 3.*Upgrade"),
        (lambda a: a.update(keys=np.array([print], object)), "not a saved learner"),
        (lambda a: a.update(keys=a["keys"][:-1]), "keys does not fit"),
        (lambda a: a.pop("own"), "damaged"),
        (lambda a: a["state/learned/best"].fill(9), "points outside"),
        (lambda a: a["state/store/rows"].fill(1), "points outside"),
    ],
)
def test_a_newer_or_damaged_file(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(ValueError, match=message):
        CoordinatedQ.load(saved, netgames_v0.parallel_env())


@pytest.mark.parametrize(
    ("make", "arguments", "message"),
    [
        (CoordinatedQ, {"network_seed": 1}, "its network had other links"),
        (CoordinatedQ, {"n_agents": 11}, "agents is 11 here, and was 10"),
        (CoordinatedQ, {"game": "climbing"}, "actions is 3 here"),
        (IndependentQ, {}, r"Use CoordinatedQ\.load"),
    ],
)
def test_a_file_for_something_else(saved, make, arguments, message):
    with pytest.raises(ValueError, match=message):
        make.load(saved, netgames_v0.parallel_env(**arguments))


@pytest.mark.slow
def test_a_file_with_a_store_opens_where_a_new_learner_would_have_none():
    env, twin_env = (netgames_v0.parallel_env(network="ring", n_agents=4) for _ in range(2))
    loaded = IndependentQ.load(Path(__file__).with_name("saved") / "format-1-store.npz", env)
    assert loaded.visited.any(axis=(0, 1)).all()
    assert loaded.q.any()
    assert not loaded.q[~loaded.visited].any()
    twin = IndependentQ(twin_env, horizon=3, seed=0)
    train(twin_env, twin, 500, seed=0)
    assert (loaded.state.store is None, twin.state.store is None) == (False, True)
    assert_array_equal(train(env, loaded, 200, seed=1).payoff, train(twin_env, twin, 200, seed=1).payoff)
