import pickle
import sqlite3
import tracemalloc
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from own_learners import Coin, CompiledCoin
from pandas.testing import assert_frame_equal

from netgames_agents import StudyError, read_study, run_study, train
from netgames_agents.cli import main
from netgames_agents.core.traits import Traits
from netgames_agents.studies import adoption, checking, execution, players, runs
from netgames_agents.studies.column_names import option_column
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.identity import code_of
from netgames_agents.studies.packing import Packer
from netgames_agents.studies.source import Source
from netgames_agents.studies.statistics import bin_edges
from netgames_agents.studies.tables import TABLES
from netgames_agents.studies.workers import Workers
from netgames_env import games

SMALL = {"steps": 200, "runs": 3, "env": {"network": ["random", "ring"]}, "learners": [{"learner": "independent_q"}]}
FIGURES = ["run", "payoff", "greedy_payoff", "nash_gap", "share_0", "links"]


def test_a_row_per_run_with_the_numbers_of_train(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "_PIECE", 64)
    study = SMALL | {"final_steps": 70, "env": {"network": ["random", "star"], "interaction": "matching"}}
    table, curves = run_study(study, tmp_path), read_study(tmp_path, "curves")
    assert table[["network", "run"]].values.tolist() == [[name, run] for name in ("random", "star") for run in range(3)]
    for cell in make_grid(Source(study), {}).cells:
        env, learner, seed, _ = cell.make([2])
        history, chosen = train(env, learner, 200, seed=seed), f"network == '{cell.columns['network']}' and run == 2"
        assert table.query(chosen).payoff.item() == pytest.approx(history.mean_payoff(last=70)[0])
        assert table.query(chosen).share_1.item() == pytest.approx(history.action_shares[0, -70:, 1].mean())
        edges = bin_edges(200)[:-1]
        binned = np.add.reduceat((history.payoff * history.games)[0], edges) / np.add.reduceat(history.games[0], edges)
        assert curves.query(chosen).payoff.tolist() == pytest.approx(binned)
    summary = read_study(tmp_path, "summary").iloc[0]
    assert summary.payoff_high == pytest.approx(table.payoff[:3].mean() + 4.302653 * table.payoff[:3].sem())


def test_anything_can_be_swept(tmp_path):
    game = [{"name": "stag_hunt", "hare": [1, 2]}, {"matrix": [[1, 0], [0, 1]], "name": "mine"}]
    learner = {"learner": "independent_q", "epsilon": [0, {"start": 1, "end": [0, 0.5], "steps": 9}]}
    table = run_study({"steps": 5, "runs": 1, "env": {"game": game, "memory": [1, 2]}, "learners": learner}, tmp_path)
    assert len(table.drop_duplicates(["game", "game.hare", "memory", "epsilon"])) == len(table) == 18
    assert set(table.epsilon) == {0, "linear 1 to 0 in 9", "linear 1 to 0.5 in 9"}


def test_adding_to_the_grid_changes_no_earlier_result(tmp_path):
    before = run_study(SMALL, tmp_path / "a")
    learners = ["wpl", {"learner": "independent_q", "alpha": [0.5, 0.1], "label": "mine"}]
    larger = SMALL | {"runs": 70, "env": {"n_agents": [12, 10], "network": ["ring", "random"]}, "learners": learners}
    extended, fresh = run_study(larger, tmp_path / "a"), run_study(larger, tmp_path / "b", workers=1)
    assert_frame_equal(extended, fresh, check_exact=True)
    same = fresh.query("learner == 'mine' and alpha == 0.1 and n_agents == 10 and run < 3")
    same = same.sort_values(["network", "run"])
    assert same[FIGURES].values.tolist() == before[FIGURES].values.tolist()


def test_learners_meet_the_same_networks_and_runs_meet_different_ones(tmp_path):
    run_study(SMALL | {"env": {}, "per_agent": True, "learners": ["independent_q", "coordinated_q"]}, tmp_path)
    degrees = read_study(tmp_path, "agents").degree.to_numpy().reshape(2, 3, 10)
    assert (degrees[0] == degrees[1]).all()
    assert len(np.unique(degrees[0], axis=0)) == 3


def test_the_learner_that_was_checked_is_the_one_that_runs(tmp_path, monkeypatch):
    built, build = [], players._build
    monkeypatch.setattr(players, "_build", lambda *given, **more: built.append(1) or build(*given, **more))
    study = SMALL | {"seed": 5, "runs": 2, "learners": {"learner": "coordinated_q", "own_networks": True}}
    kept = run_study(study, tmp_path / "kept", workers=1)
    assert len(built) == len(kept) == 4
    monkeypatch.setattr(checking, "_MOST_KEPT_BYTES", 1)  # so only the first cell's is kept
    assert_frame_equal(run_study(study, tmp_path / "built again", workers=1), kept, check_exact=True)
    assert len(built) == 4 + 5


class Recalling(CompiledCoin):
    _traits = Traits(steady=True)

    def __init__(self, env, *, depth=0, seed=None):
        super().__init__(env, seed=seed)
        self.rounds_read = depth


def test_the_built_learner_tells_whether_its_runs_can_be_batched():
    learners = [{"learner": Recalling, "depth": [0, 1]}, {"learner": "independent_q", "horizon": [1, 2]}]
    study = {"env": {"network": "ring"}, "learners": [*learners, "coordinated_q", Coin]}
    assert [cell.batches_runs for cell in make_grid(Source(study), {}).cells] == [
        True,
        False,
        True,
        False,
        False,
        False,
    ]


@pytest.mark.slow
def test_users_learners_and_graphs_and_mixed_populations(tmp_path):
    mix = {"mix": [{"learner": "constant", "action": 1, "hubs": 1}, {"learner": Coin, "p": 0}]}
    learners = [{"learner": [Coin, CompiledCoin], "p": 1}, {"learner": "coin", "p": 0}, mix]
    study = SMALL | {"env": {"network": nx.star_graph(4)}, "learners": learners}
    payoffs = run_study(study, tmp_path, learners={"coin": Coin}).groupby("learner", sort=False).payoff.mean()
    assert payoffs.to_dict() == {"Coin": 1, "CompiledCoin": 1, "coin": 3, "constant(action=1, hubs=1) + Coin(p=0)": 2.5}


@pytest.mark.slow
def test_cells_that_raise_or_crash_lose_no_others(tmp_path):
    with pytest.raises(StudyError, match=r"(?s)2 cells failed.*ZeroDivisionError: no such coin.*worker died"):
        run_study({"steps": 5, "runs": 2, "learners": {"learner": Coin, "p": [0, 2, 3, 1]}}, tmp_path)
    assert read_study(tmp_path).payoff.tolist() == [3, 3, 1, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "different study, with seed = 0"),
        ({"steps": 300}, "with steps = 200"),
        ({"runs": 2}, "more runs"),
        ({"env": {"network": "ring"}}, "network = random.*no such cell"),
    ],
)
def test_another_study_is_refused(tmp_path, change, message):
    before = run_study(SMALL, tmp_path)
    with pytest.raises(ValueError, match=message):
        run_study(SMALL | change, tmp_path)
    assert_frame_equal(read_study(tmp_path), before)


def test_a_changed_file_learner_or_package_is_refused(tmp_path, monkeypatch):
    file, code = tmp_path / "links.csv", Path(__file__).with_name("own_learners.py").read_text(encoding="utf-8")

    def run(source, **more):
        names = {"__name__": "__main__"}
        exec(source, names)
        return run_study(
            {"steps": 5, "runs": 1, "env": {"network": file}, "learners": names["Coin"], **more}, tmp_path / "out"
        )

    file.write_text("1,2\n2,3\n")
    before = run(code)
    assert_frame_equal(run(f"# Only a comment.\n{code}\nunrelated = 1"), before)
    with pytest.raises(ValueError, match="learner's code has changed"):
        run(code.replace("self.p > 0.5", "self.p > 0.4"))
    monkeypatch.setattr(adoption, "RESULTS_VERSION", adoption.RESULTS_VERSION + 1)
    with pytest.raises(ValueError, match="another version of netgames"):
        run(code, runs=2)
    file.write_text("1,2\n2,3\n3,1\n")
    with pytest.raises(ValueError, match="network, game or learner has changed"):
        run(code)


@pytest.mark.parametrize(
    "code",
    [
        "import functools\n@functools.cache\ndef pick(): return 0\nclass L:\n def act(self): return pick()",
        "import types\nC = types.SimpleNamespace(a=0)\nclass L:\n def act(self): return C.a",
        "import functools\nclass L:\n @functools.cached_property\n def a(self): return 0",
        "class L:\n def act(self):\n  try: from . import helper\n  except ImportError: return 0",
        "R = {}\nclass L:\n def act(self): return R\nR['l'], R['r'], R['a'] = L, R, 0",
    ],
)
def test_a_change_is_seen_wherever_a_learner_keeps_it(code):
    def hashed(source):
        names = {"__name__": "__main__"}
        exec(source, names)
        return code_of(names["L"])

    assert hashed(code) == hashed(code) != hashed(code.replace("0", "1"))


def test_cells_that_tables_could_not_tell_apart_are_refused(tmp_path):
    with pytest.raises(ValueError, match="Two different learners are called Coin"):
        run_study({"learners": [Coin, type("Coin", (Coin,), {})]}, tmp_path)
    with pytest.raises(ValueError, match="Two different cells"):
        run_study({"learners": [{"learner": name, "label": "mine"} for name in ("wpl", "giga")]}, tmp_path)


class Clashing(Coin):
    def __init__(self, env, *, steps=1, memory=7, agents=None, seed=None):
        super().__init__(env, agents=agents, seed=np.random.RandomState(seed).randint(2**31))


class NeverGreedy(Coin):
    def act(self, observations):
        return super().act(observations)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"env": {"game": ["snowdrift", {"matrix": [[3, 2], [4, 0]]}]}}, "'3 2; 4 0' repeats 'snowdrift'"),
        ({"env": {"network": "ring", "mean_degree": [2, 4]}}, "env.mean_degree: mean_degree=4 would have no effect"),
        ({"learners": {"learner": "wpl", "env": {"network": "star", "mean_degree": 3}}}, "=3 would have no effect"),
        ({"learners": NeverGreedy}, "must take explore=False"),
        ({"learners": {"mix": [{"learner": "constant", "agents": [0], "hubs": 1}, "wpl"]}}, "but not both"),
        (
            {
                "env": {"network": nx.path_graph([1, 2, 3])},
                "learners": {"mix": [{"learner": "constant", "agents": [1]}, "wpl"]},
            },
            'Write "1" in quotes for that node, or "agent_1"',
        ),
    ],
)
def test_what_would_mislead_is_refused_before_anything_runs(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        run_study(SMALL | change, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_every_row_states_its_own_settings(tmp_path):
    learners = [{"learner": "constant", "env": {"reward": "team"}}, {"learner": Clashing, "steps": [1, 5], "memory": 3}]
    played = [games.prisoners_dilemma(), games.prisoners_dilemma(temptation=4)]
    run_study({"steps": 2, "runs": 1, "env": {"game": played, "memory": 2}, "learners": learners}, tmp_path)
    table = pd.read_csv(tmp_path / "summary.csv")
    assert set(table.game) == {"prisoners_dilemma", "prisoners_dilemma (3 0; 4 1)"}
    assert set(table.query("learner == 'Clashing'")[["reward", "memory", "learner.memory"]].itertuples(False)) == {
        ("sum", 2, 3)
    }
    assert (set(table.steps), set(table["learner.steps"].dropna())) == ({2}, {1, 5})


def test_no_option_can_take_the_name_of_a_figure(tmp_path):
    run_study(SMALL | {"per_agent": True, "greedy_curve": True}, tmp_path)
    columns = {column for name in TABLES for column in read_study(tmp_path, name)} - {"learner"}
    assert [column for column in columns if option_column(column) == column] == []


def test_a_mix_can_draw_its_agents_anew_in_each_run(tmp_path):
    mix = {"mix": [{"learner": "constant", "action": "defect", "random": 3}, "constant"]}
    study = {"steps": 2, "runs": 6, "per_agent": True, "env": {"network": "ring"}, "learners": mix}
    assert_frame_equal(run_study(study, tmp_path / "a"), run_study(study, tmp_path / "b", workers=1))
    defects = read_study(tmp_path / "a", "agents").greedy_share_1.to_numpy().reshape(6, 10)
    assert defects.sum(axis=1).tolist() == [3] * 6
    assert len(np.unique(defects, axis=0)) > 1


def test_a_mix_is_swept_and_matches_its_control(tmp_path):
    mix = [{"learner": "constant", "action": 1, "hubs": [0, 1]}, {"learner": "constant", "action": [0, 1]}]
    env = {"network": "star", "n_agents": 5}
    table = run_study({"steps": 2, "runs": 1, "env": env, "learners": {"mix": mix}}, tmp_path / "a")
    assert table[["hubs", "mix2.action", "payoff"]].values.tolist() == [[0, 0, 3], [0, 1, 1], [1, 0, 2.5], [1, 1, 1]]
    assert set(table.learner) == {"constant(action=1) + constant"}
    learners = [{"learner": "wpl", "epsilon": 0.3}, {"mix": [{"learner": "constant", "hubs": 1}, "wpl"]}]
    assert run_study({"steps": 2, "runs": 1, "learners": learners}, tmp_path / "b").epsilon.tolist() == [0.3, 0.1]


def test_a_worker_keeps_a_compiled_learners_rules_from_job_to_job():
    packer, cell = Packer(), make_grid(Source({"learners": CompiledCoin}), {}).cells[0]
    jobs = [packer.pack([runs.Batch([cell], [run])]) for run in range(2)]
    first, second = (pickle.loads(job[0][1]).cells[0].player.members[0].make.choose for job in jobs)
    assert first is second


@pytest.mark.parametrize(("steps", "jobs"), [(10**7, 128), (10, 4)])
def test_long_runs_are_cut_for_the_workers_that_a_cluster_has_yet_to_get(tmp_path, monkeypatch, steps, jobs):
    sent = []

    class EmptyCluster(Workers):
        capacity = 8

        def outcomes(self, jobs):
            sent.extend(jobs)
            return []

        def close(self):
            pass

    monkeypatch.setattr(execution, "Cluster", lambda address, notify: EmptyCluster())
    study = {"steps": steps, "runs": 128, "env": {"network": "ring"}, "learners": "independent_q"}
    run_study(study, tmp_path, scheduler="unused")
    assert len(sent) == jobs
    assert [run for job in sent for batch in job for run in batch.runs] == list(range(128))


class Switch(Coin):
    """Everyone changes action at step 600."""

    def __init__(self, env):
        self.steps = 0

    def act(self, observations, explore=True):
        return dict.fromkeys(observations, int(self.steps >= 600))

    def update(self, *step):
        self.steps += 1


def test_a_level_payoff_does_not_hide_that_the_actions_changed(tmp_path):
    run_study({"steps": 2_000, "runs": 1, "env": {"game": "coordination"}, "learners": Switch}, tmp_path)
    summary = read_study(tmp_path, "summary").iloc[0]
    assert (summary.steps_to_converge, summary.steps_to_converge_actions) == (0, pytest.approx(600, abs=40))


def test_plain_learners_in_a_mix_draw_independently():
    mix = {"mix": [{"learner": Coin, "hubs": 5}, Coin]}
    first, second = make_grid(Source({"learners": mix}), {}).cells[0].make([0])[1].learners
    assert first.rng.random() != second.rng.random()


def test_stating_an_inherited_default_changes_nothing():
    stated, plain = ({"learners": {"learner": "joint_action", **more}} for more in ({"observed": 5}, {}))
    assert make_grid(Source(stated), {}).cells[0].key == make_grid(Source(plain), {}).cells[0].key


STUDY = """steps = 10

[env]
game = "coordination"
network = [
  "ring",
]
n_agents = 6

[[learners]]
learner = "independent_q"
alpha = 0.2

[[learners]]
learner = "wpl"
alpha = [0.1, 0.3]
eta = 0.01
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("steps", "stesp", "line 1, stesp: Unknown key 'stesp'. Did you mean 'steps'?"),
        ("10", "0", "line 1, steps: steps must be from 1"),
        ("n_agents", "agents", "line 8, env.agents: Unknown key 'agents'. Did you mean 'n_agents'?"),
        ("= 6", "= [6, 1]", "line 8, env.n_agents: n_agents must be at least 2"),
        ('"ring"', '"ring", "rnig"', "line 5, env.network: Unknown network 'rnig'. Did you mean 'ring'?"),
        ('"ring"', '"links.csv"', "line 5, env.network: There is no network file"),
        ('"coordination"', "[[1, 2], [3]]", "line 4, env.game: The payoffs are ragged"),
        ('"coordination"', "[[1, nan], [3, 0]]", "must be finite"),
        ('"coordination"', '{ name = "penalty", K = 1 }', "Did you mean 'k'?"),
        ("0.3", "3", "line 16, learners[2].alpha: alpha must be from 0 to 1"),
        ("eta =", "etta =", "line 17, learners[2].etta: Unknown key 'etta'. Did you mean 'eta'?"),
        ('"wpl"', '"wlp"', "line 15, learners[2].learner: Unknown learner 'wlp'. Did you mean 'wpl'?"),
        (
            'learner = "wpl"',
            'lerner = "wpl"',
            "line 15, learners[2].lerner: Unknown key 'lerner'. Did you mean 'learner'?",
        ),
        ('"wpl"', '"os:system"', "never imports code"),
        ("= 0.01", "= ", "not valid TOML: Invalid value (at line 17"),
    ],
)
def test_a_mistake_is_placed_before_anything_runs(tmp_path, capsys, old, new, message):
    (tmp_path / "study.toml").write_text(STUDY.replace(old, new))
    assert main(["run", str(tmp_path / "study.toml"), "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_long_run_takes_bounded_memory_and_stores_a_bounded_curve(tmp_path):
    study = {"runs": 1, "env": {"n_agents": 2}, "learners": "independent_q"}
    run_study(study | {"steps": 1}, tmp_path / "warm-up")
    tracemalloc.start()
    run_study(study | {"steps": 10_000_000}, tmp_path / "long")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert len(read_study(tmp_path / "long", "curves")) <= 200


def test_format_1_still_opens_and_a_newer_one_is_refused(tmp_path):
    database = sqlite3.connect(tmp_path / "study.sqlite")
    database.executescript(Path(__file__).with_name("format-1.sql").read_text())
    assert read_study(tmp_path).payoff.tolist() == [1]
    assert read_study(tmp_path, "agents").greedy_payoff.tolist() == [1, 1]
    assert read_study(tmp_path, "curves").share_1.tolist() == [1, 1]
    database.execute("PRAGMA user_version = 3")
    database.close()
    with pytest.raises(ValueError, match=r"format 3.*Upgrade"):
        read_study(tmp_path)


def test_a_mix_takes_node_labels_and_defaults_are_shown(tmp_path):
    mix = {"mix": [{"learner": "constant", "action": 1, "agents": ["hub"]}, "constant"]}
    learners = [mix, "independent_q", {"learner": "independent_q", "alpha": 0.5}]
    network = nx.Graph([("leaf", "hub"), ("hub", "other")])
    table = run_study({"steps": 2, "runs": 1, "env": {"network": network}, "learners": learners}, tmp_path)
    assert (table.payoff[0], table.alpha[1:].tolist()) == (2.5, [0.1, 0.5])
