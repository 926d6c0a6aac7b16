"""What a study stores of each run, against the same run trained in one piece with everything recorded."""

import sqlite3
from contextlib import closing
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from own_learners import Coin
from pandas.testing import assert_frame_equal
from scipy import stats

from netgames_agents import read_study, run_study, train
from netgames_agents.cli import main
from netgames_agents.reporting.summary import summary_table
from netgames_agents.studies import runs
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.quantities import leading_quantity, quantity
from netgames_agents.studies.source import Source
from netgames_agents.studies.statistics import bin_edges
from netgames_agents.studies.store import open_store
from netgames_agents.studies.summaries import summaries

pytestmark = pytest.mark.slow

CONVENTIONS = {
    "steps": 300,
    "runs": 12,
    "env": {"game": {"name": "coordination", "n_actions": 3}, "network": "ring", "interaction": "all_neighbors"},
    "learners": {"learner": "independent_q", "epsilon": 0.1},
}
WATCHED = {"per_agent": True, "final_steps": 250, "snapshots": [1, 7, 120, 300]}


def cell_of(study):
    (cell,) = make_grid(Source(study), {}).cells
    return cell


def stored(study, folder):
    run_study(study, folder, workers=1)
    with open_store(folder) as store:
        return list(summaries(store))


@pytest.mark.parametrize("until", [None, 0.8])
def test_all_that_is_stored_is_what_train_records(until, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "_PIECE", 64)
    monkeypatch.setattr(runs, "_RECORDED_PIECE", 230)
    study = CONVENTIONS | WATCHED | {"until_consensus": until}
    table = run_study(study, tmp_path, workers=1)
    curves, agents = read_study(tmp_path, "curves"), read_study(tmp_path, "agents")
    env, learner, seed, _ = cell_of(study).make(range(12))
    history = train(env, learner, 300, seed=seed, record=["actions", "rewards"], until_consensus=until)
    actions, majority, edges = history.records["actions"], history.action_shares.max(axis=2), bin_edges(300)

    agreed = majority >= (until or 0.9)
    assert 0 < agreed.any(axis=1).sum() < 12
    np.testing.assert_array_equal(table.time_to_consensus, np.where(agreed.any(axis=1), agreed.argmax(1) + 1, np.nan))
    for column, steps in {"majority_share": majority, "payoff": history.payoff}.items():
        assert table[column].tolist() == pytest.approx(steps[:, -250:].mean(axis=1))
        binned = np.add.reduceat(steps, edges[:-1], axis=1) / np.diff(edges)
        assert curves[column].tolist() == pytest.approx(binned.ravel())
    assert agents.share_2.tolist() == pytest.approx((actions[:, -250:] == 2).mean(axis=1).ravel())
    assert agents.payoff.tolist() == pytest.approx(history.records["rewards"][:, -250:].mean(axis=1).ravel())
    with open_store(tmp_path) as store:
        snapshots = store.snapshots(store.cells()[0])
    assert snapshots.steps.tolist() == [1, 7, 120, 300]
    assert snapshots.actions.tolist() == actions[0, [0, 6, 119, 299]].tolist()

    summary, times = read_study(tmp_path, "summary").iloc[0], table.time_to_consensus.dropna()
    assert summary.runs_without_consensus == 12 - len(times)
    assert summary.time_to_consensus == pytest.approx(times.mean())
    assert summary.time_to_consensus_high == pytest.approx(
        min(300, stats.ttest_1samp(times, 0).confidence_interval()[1])
    )


@pytest.mark.parametrize("until", [None, 0.8])
def test_a_run_does_not_depend_on_its_batch(until):
    cell = cell_of(CONVENTIONS | WATCHED | {"until_consensus": until})
    for together in runs._run(cell, range(12), 1, None):
        (alone,) = runs._run(cell, [together.run], 1, None)
        np.testing.assert_equal(alone[:4], together[:4])


def test_runs_that_have_stopped_take_no_more_steps_but_fill_the_bar():
    steps, study = [], {"steps": 10**10, "until_consensus": 1, "per_agent": True, "snapshots": [1, 10**9]}
    cell = cell_of(study | {"env": {"network": "ring"}, "learners": {"learner": "constant", "action": 1}})
    first, _ = runs._run(cell, [0, 1], 1, steps.append)
    assert sum(steps) == 2 * 10**10
    assert (first.figures["time_to_consensus"], first.figures["payoff"], first.figures["share_1"]) == (1, 1, 1)
    assert first.snapshots.actions.tolist() == [[1] * 10] * 2
    assert first.agents["payoff"].tolist() == [2] * 10


def test_a_plain_learner_stops_too_and_keeps_its_seeds():
    study = {"steps": 200, "learners": {"learner": Coin, "p": 0.7}}
    (free,) = runs._run(cell_of(study), [0], 1, None)
    (stopped,) = runs._run(
        cell_of(study | WATCHED | {"final_steps": 5, "snapshots": [200], "until_consensus": 0.9}), [0], 1, None
    )
    assert stopped.figures["time_to_consensus"] == free.figures["time_to_consensus"] < 195
    assert stopped.figures["majority_share"] >= 0.9 > free.figures["majority_share"]
    assert stopped.agents["share_1"].tolist() == stopped.snapshots.actions[0].tolist()


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ({"until_consensus": 0.5}, "until_consensus: One of 2 actions always"),
        ({"until_consensus": 90}, "from 0 to 1"),
        ({"until_consensus": True}, "must be a number"),
        ({"snapshots": 10}, "a list of steps"),
        ({"snapshots": [0]}, "from 1 to 30,000"),
        ({"snapshots": range(1, 10**30)}, "at most 100"),
    ],
)
def test_bad_settings_are_refused(setting, complaint):
    with pytest.raises(ValueError, match=complaint):
        cell_of({"learners": "independent_q"} | setting)


def test_a_folder_is_not_reused_with_other_snapshots_or_another_consensus(tmp_path):
    run_study(CONVENTIONS, tmp_path)
    for key, value in (("snapshots", [1]), ("until_consensus", 0.9)):
        with pytest.raises(ValueError, match=f"without {key}"):
            run_study(CONVENTIONS | {key: value}, tmp_path)


def test_intervals_stay_within_the_possible_range(tmp_path):
    study = {"steps": 30, "runs": 2, "env": {"game": ["prisoners_dilemma", "public_goods"], "network": "ring"}}
    dilemma, pool = stored(study | {"learners": "independent_q"}, tmp_path)
    assert quantity("payoff", dilemma.cell).range == (1, 3)
    assert quantity("payoff", pool.cell).range == (0, 2)
    for name in ("payoff", "greedy_payoff", "share:defect", "majority", "nash_gap"):
        one = quantity(name, dilemma.cell)
        mean, low, high = np.array(dilemma.curve(one.column))[:, np.isfinite(dilemma.curve(one.column)[0])]
        assert ((one.range[0] <= low) & (low <= mean) & (mean <= high) & (high <= one.range[1])).all()
        assert one.range[0] <= dilemma.figures[f"{one.column}_low"] <= dilemma.figures[one.column]
    assert dilemma.curve("share_0")[1].min() == 0
    assert dilemma.ends[:5].tolist() == [1, 2, 3, 4, 5]
    with pytest.raises(ValueError, match="no curve of time_to_consensus"):
        dilemma.curve("time_to_consensus")


@pytest.mark.parametrize("steps", [300, 30_000, 10**7])
def test_bins_widen_by_one_factor(steps):
    ends = bin_edges(steps)[1:-1]
    factors = ends[ends > 100][1:] / ends[ends > 100][:-1]
    assert ends[:3].tolist() == [1, 2, 3]
    assert factors == pytest.approx(factors.mean(), abs=0.011)


def test_quantities_by_name_and_which_leads(tmp_path):
    swapped = {"matrix": [[1, 5], [0, 3]], "actions": ["defect", "cooperate"], "name": "swapped"}
    study = {"steps": 5, "runs": 2, "env": {"game": ["snowdrift", swapped, "stag_hunt"]}, "learners": "constant"}
    found = stored(study, tmp_path)
    snowdrift, swapped, hunt = (summary.cell for summary in found)
    assert quantity("share:hare", hunt) == quantity("share:1", hunt)
    assert [quantity("share:cooperate", cell).column for cell in (snowdrift, swapped)] == ["share_0", "share_1"]
    assert leading_quantity([snowdrift, swapped]).name == "share:cooperate"
    assert leading_quantity([snowdrift, hunt]).name == "payoff"
    table = summary_table(found[:2])
    assert [row[-table.numeric] for row in [table.header, *table.rows]] == [
        "cooperators",
        "1.000 ± 0.000",
        "0.000 ± 0.000",
    ]
    for name in ("share:cooperate", "share:2", "share"):
        with pytest.raises(ValueError, match="one of stag, hare"):
            quantity(name, hunt)
    with pytest.raises(ValueError, match="majority"):
        quantity("majorty", hunt)


class Partisan:
    """Everyone plays one action from the start, which differs from run to run."""

    def __init__(self, env, seed):
        self.action = seed % 2

    def act(self, observations, explore=True):
        return dict.fromkeys(observations, self.action)

    def update(self, *step):
        pass


def test_runs_that_split_are_not_called_flat(tmp_path):
    study = {"steps": 2_000, "runs": 6, "env": {"game": "coordination", "n_agents": 2}}
    table = summary_table(stored(study | {"learners": [{"learner": Partisan}, "constant"]}, tmp_path))
    assert [row[-1] for row in table.rows] == ["runs split", "flat"]
    assert table.rows[0][table.header.index("majority")] == "1.000 ± 0.000"


def test_the_table_counts_the_runs_without_consensus(tmp_path):
    halves = {"mix": [{"learner": "constant", "action": 1, "random": 5}, "constant"]}
    study = {"steps": 9, "runs": 3, "until_consensus": 0.6, "learners": ["constant", halves]}
    table = summary_table(stored(study, tmp_path))
    assert [row[-table.numeric :][:2] for row in table.rows] == [["1.0 ± 0.0", "0 of 3"], ["never", "3 of 3"]]
    assert "only the runs that got there" in table.notes[0]


def test_each_agent_has_its_member_and_its_payoff_whatever_its_reward(tmp_path):
    mix = ["constant", {"learner": "constant", "action": 1, "hubs": 1}]
    env = {"network": "star", "n_agents": 4, "reward": ["sum", "mean", "team"]}
    run_study({"steps": 10, "runs": 1, "per_agent": True, "env": env, "learners": {"mix": mix}}, tmp_path)
    agents = pd.read_csv(tmp_path / "agents.csv").sort_values(["reward", "degree"])
    assert agents.member.tolist() == (["constant"] * 3 + ["constant(action=1, hubs=1)"]) * 3
    assert agents.share_1.tolist() == [0, 0, 0, 1] * 3
    assert agents.mean_reward.tolist() == [0, 0, 0, 5, 0, 0, 0, 15] + [3.75] * 4
    assert agents.payoff.tolist() == [0, 0, 0, 15] * 3


def test_an_agents_payoff_goes_on_after_its_run_has_stopped(tmp_path):
    env = {"game": "coordination", "network": "star", "n_agents": 5, "reward": "mean"}
    study = {"steps": 40, "final_steps": 39, "runs": 6, "per_agent": True, "until_consensus": 1, "env": env}
    assert run_study(study | {"learners": "fermi"}, tmp_path).time_to_consensus.nunique() > 1
    agents = pd.read_csv(tmp_path / "agents.csv")
    assert agents.payoff.tolist() == pytest.approx((agents.mean_reward * agents.degree).tolist())


@pytest.mark.parametrize(
    ("game", "limits"),
    [("prisoners_dilemma", (1, 3)), ("matching_pennies", (0, 0)), ({"name": "public_goods", "r": 3}, (0, 2))],
)
def test_the_payoff_is_limited_by_what_a_game_can_pay_its_players_on_average(tmp_path, game, limits):
    study = {"steps": 5, "runs": 2, "env": {"game": game, "network": "star", "n_agents": 4}, "learners": "fermi"}
    (summary,) = stored(study, tmp_path)
    assert summary.cell.payoff_limits == pytest.approx(limits)
    _, low, high = summary.curve("payoff")
    assert limits[0] - 1e-9 <= low.min() <= high.max() <= limits[1] + 1e-9


def test_snapshots_come_with_their_network_which_is_stored_once(tmp_path):
    holed, placed = nx.grid_2d_graph(2, 3), nx.path_graph(3)
    holed.remove_node((0, 0))
    nx.set_node_attributes(placed, {0: (0, 0), 1: (2, 1), 2: (5, 0)}, "pos")
    env = [{"network": [holed, placed, "complete"]}, {"network": "lattice", "n_agents": 9}]
    study = {"steps": 2, "runs": 2, "snapshots": [2], "env": env, "learners": {"learner": "constant", "action": [0, 1]}}
    run_study(study, tmp_path)
    with open_store(tmp_path) as store:
        holed, placed, complete, lattice = map(store.snapshots, store.cells()[1::2])
        assert store._db.execute("SELECT count(*) FROM networks").fetchone() == (4,)
    assert holed.actions.tolist() == [[1] * 5]
    assert holed.grid.tolist() == [[-1, 0, 1], [2, 3, 4]]
    assert lattice.grid.tolist() == np.arange(9).reshape(3, 3).tolist()
    assert (placed.grid, placed.network.links.tolist()) == (None, [[0, 1], [1, 2]])
    assert placed.network.positions.tolist() == [[0, 0], [2, 1], [5, 0]]
    assert complete.network.n_links == 45


def test_a_folder_of_0_1_0_keeps_its_bins_and_claims_nothing_more(tmp_path):
    """0.1.0 ran this study, and its `read_study` gave the numbers below."""
    study = {"steps": 200, "runs": 1, "greedy_curve": True, "per_agent": True, "learners": "independent_q"}
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as database:
        database.executescript(Path(__file__).with_name("format-1-curves.sql").read_text())
    before = {name: read_study(tmp_path, name) for name in ("runs", "summary", "curves", "agents")}
    curves = before["curves"]
    assert (curves.step[:3].tolist(), len(curves)) == ([2, 4, 6], 79)
    assert curves[["payoff", "share_0", "greedy_payoff"]].iloc[40].tolist() == pytest.approx(
        [2.44117647, 0.55, 2.61764706]
    )
    assert curves[["majority_share", "nash_gap"]].isna().all(axis=None)
    later = {"majority_share", "time_to_consensus", "runs_without_consensus", "member"}
    assert not later & {*before["runs"], *before["summary"], *before["agents"]}
    assert "payoff" not in before["agents"]
    with open_store(tmp_path) as store:
        assert store.snapshots(store.cells()[0]) is None

    run_study(study | {"env": {"max_cycles": 100}}, tmp_path)  # which raises the folder's format
    for name, table in before.items():
        assert_frame_equal(read_study(tmp_path, name)[table.columns], table)
    assert main(["report", str(tmp_path)]) == 0
