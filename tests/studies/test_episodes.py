"""Studies play unbroken unless they state max_cycles."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from own_learners import Coin

from netgames_agents import read_study, run_study
from netgames_agents.cli import main
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.source import Source
from netgames_agents.studies.store import open_store

# The hub always defects, so the four leaves cooperate only in the first round of an episode.
GRUDGE = """steps = 300
final_steps = 200
runs = 1
env = { network = "star", n_agents = 5, max_cycles = ["unbroken", 100] }
learners = { mix = [{ learner = "constant", action = 1, hubs = 1 }, { learner = "tit_for_tat" }] }
"""


def test_tit_for_tat_forgives_only_where_episodes_are_stated(tmp_path):
    (tmp_path / "study.toml").write_text(GRUDGE)
    table = run_study(tmp_path / "study.toml", tmp_path / "file")
    assert table.max_cycles.tolist() == ["unbroken", 100]
    assert table.share_0.tolist() == pytest.approx([0, 4 / 5 / 100])

    compare = ["compare", "--game", "prisoners_dilemma", "--network", "star", "--agents", "5", "--runs", "1"]
    compare += ["--steps", "105", "--learners", "constant(action=1, hubs=1)+tit_for_tat"]
    for name, options, share in [("unbroken", [], 0), ("episodes", ["--max-cycles", "100"], 4 / 5 / 11)]:
        assert main([*compare, *options, "--out", str(tmp_path / name)]) == 0
        assert read_study(tmp_path / name).share_0.item() == pytest.approx(share)


def cell_of(**env):
    (cell,) = make_grid(Source({"env": env, "learners": Coin}), {}).cells
    return cell


def test_unbroken_play_is_another_cell_with_the_same_seeds():
    unbroken, episodes = cell_of(), cell_of(max_cycles=100)
    assert unbroken.key == cell_of(max_cycles=None).key == cell_of(max_cycles="unbroken").key != episodes.key
    assert unbroken.seed_key == episodes.seed_key
    (env, learner, seed, _), (other_env, other_learner, other_seed, _) = unbroken.make([3]), episodes.make([3])
    assert (env.max_cycles, other_env.max_cycles) == (None, 100)
    assert (seed, learner.rng.random()) == (other_seed, other_learner.rng.random())
    assert env.edge_index.tolist() == other_env.edge_index.tolist()


def test_stating_the_usual_degree_is_the_same_cell(tmp_path):
    assert cell_of().key == cell_of(mean_degree=4).key == cell_of(mean_degree=None).key != cell_of(mean_degree=2).key
    envs = [{}, {"mean_degree": 2, "max_cycles": 7}]
    table = run_study({"steps": 1, "runs": 1, "env": envs, "learners": "constant"}, tmp_path)
    assert table[["mean_degree", "max_cycles"]].values.tolist() == [[4, "unbroken"], [2, 7]]


def test_another_word_for_the_length_is_refused():
    with pytest.raises(ValueError, match=r'env\.max_cycles: .* or "unbroken", not .none.'):
        cell_of(max_cycles="none")


def test_a_folder_of_format_1_holds_the_cells_of_100_rounds(tmp_path):
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as database:
        database.executescript(Path(__file__).with_name("format-1.sql").read_text())
        key = "16a7926608b490288ca3"  # what release 0.1.0 gives this cell
        database.executescript(f"UPDATE cells SET key = '{key}'; UPDATE runs SET cell = '{key}'")
    before = read_study(tmp_path)
    study = {"steps": 2, "runs": 1, "per_agent": True, "learners": {"learner": "constant", "action": 1}}
    with pytest.raises(ValueError, match="State max_cycles = 100"):
        run_study(study | {"env": {"n_agents": 2}}, tmp_path)
    study["env"] = {"n_agents": 2, "max_cycles": 100}
    assert run_study(study, tmp_path).drop(columns="max_cycles").equals(before)
    with open_store(tmp_path) as store:
        assert (store.format, store.results_version) == (2, 1)
    with pytest.raises(ValueError, match=r"another version of netgames \(0\.1\.0\)"):
        run_study(study | {"runs": 2}, tmp_path)
