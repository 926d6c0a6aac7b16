import csv
import importlib.metadata
import io

import numpy as np
import pytest
from matplotlib.image import imread
from scipy import stats

from netgames_agents.cli import main
from netgames_agents.commands.env_options import ENV_OPTIONS, TASK_OPTIONS
from netgames_agents.learners.registry import LEARNERS
from netgames_agents.studies.environments import ENV_COLUMNS, defaults_of
from netgames_agents.studies.statistics import Moments, bin_edges, coarse_edges, coarsened, steps_to_converge
from netgames_env.networks.generators import DEFAULT_DEGREE
from netgames_env.networks.sources import DEFAULT_AGENTS


def compare(out, *arguments):
    assert main(["compare", "--out", str(out), *arguments]) == 0
    with (out / "summary.csv").open() as file:
        return list(csv.DictReader(file))


def test_the_main_job(tmp_path, capsys):
    rows, printed = compare(tmp_path), capsys.readouterr().out
    assert len(rows) == 8
    for row in rows:
        dilemma = {"independent_q": (1.15, 1, 3), "coordinated_q": (2.95, 3, 3)}[row["learner"]]
        expected = dilemma if row["game"] == "prisoners_dilemma" else (0.905, 1, 1)
        assert [float(row[key]) for key in ("payoff", "greedy_payoff", "optimum")] == pytest.approx(expected, abs=0.04)
        assert float(row["payoff_low"]) < float(row["payoff"]) < float(row["payoff_high"])
        assert f"{float(row['payoff']):.3f} ±" in printed
    assert imread(tmp_path / "curves.png").shape[1] > 2000


def test_a_cells_numbers_depend_on_the_seed_and_not_on_the_other_cells(tmp_path):
    small = ["--steps", "200", "--runs", "3", "--agents", "6", "--game", "stag_hunt", "--learners", "independent_q"]
    (alone,) = compare(tmp_path / "a", *small, "--network", "ring")
    among = compare(tmp_path / "b", *small, "--network", "karate_club,ring")
    assert (among[0]["agents"], dict(among[1])) == ("34", alone)
    assert compare(tmp_path / "c", *small, "--network", "ring", "--seed", "1")[0]["payoff"] != alone["payoff"]


def test_a_mean_degree_goes_to_the_networks_that_take_one(tmp_path):
    small = ["--steps", "1", "--runs", "1", "--game", "stag_hunt", "--learners", "constant"]
    rows = compare(tmp_path, *small, "--network", "ring", "regular", "--mean-degree", "3")
    assert [(row["mean_degree"], row["actual_degree"]) for row in rows] == [("", "2.0"), ("3.0", "3.0")]


def test_the_command_tells_its_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"netgames {importlib.metadata.version('netgames')}\n"


def test_the_help_quotes_the_environments_defaults(capsys):
    with pytest.raises(SystemExit):
        main(["compare", "--help"])
    printed = " ".join(capsys.readouterr().out.split())
    assert f"in a generated network (default: {DEFAULT_AGENTS})" in printed
    assert f"or a lattice (default: {DEFAULT_DEGREE})" in printed
    assert f"{defaults_of('netgames')['interaction']} (default)" in printed


def test_by_default_no_earlier_result_is_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in "01":
        assert main(["compare", "--steps", "1", "--runs", "1", "--seed", seed]) == 0
    assert len(list(tmp_path.glob("results/*/summary.csv"))) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--game", "stag-hunt"], "Did you mean 'stag_hunt'"),
        (["--learners", "independent"], "Did you mean 'independent_q'"),
        (["--runs", "0"], "runs must be"),
        (["--game", "1 2; 3"], "ragged"),
        (["--game", "1 nan; 3 4"], "must be finite"),
        (["--game", "penalty(k=open(0))"], "Cannot read"),
        (["--network", "karate_club", "--agents", "5"], "34 nodes"),
        (["--network", "ring", "star", "--mean-degree", "3"], "would have no effect"),
    ],
)
def test_bad_arguments_end_with_a_message_and_write_nothing(tmp_path, capsys, arguments, message):
    assert main(["compare", "--out", str(tmp_path / "out"), *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_interval_is_students():
    samples, moments = np.array([1.0, 2.0, 4.0, 9.0]), Moments()
    for sample in samples:
        moments.add(sample)
    assert moments.mean + moments.margin == pytest.approx(stats.ttest_1samp(samples, 0).confidence_interval().high)


def test_steps_to_converge():
    def converges_at(curve):
        edges = coarse_edges(len(curve))
        binned = np.add.reduceat(curve, edges[:-1]) / np.diff(edges)
        return steps_to_converge(binned, edges, curve[-len(curve) // 10 :].mean(), 0.02, 1)

    noise = np.random.default_rng(0).normal(0, 0.02, 10_000)
    assert converges_at((np.arange(10_000) >= 500) + noise) == pytest.approx(500, abs=20)
    assert converges_at(noise) == 0
    assert converges_at(noise[:300]) is None
    assert converges_at(np.linspace(0, 1, 10_000)) is None


def test_narrow_bins_are_merged_before_convergence_is_judged():
    edges = bin_edges(3_000)
    curve, wider = coarsened((edges[:-1] + edges[1:]) / 2, edges)
    assert curve == pytest.approx((wider[:-1] + wider[1:]) / 2)
    assert (wider[:3].tolist(), wider[-1]) == ([0, 10, 20], 3_000)


@pytest.mark.parametrize("steps", [1, 2, 99, 1_005, 30_000, 10**7])
def test_bins_cover_every_step_once(steps):
    edges = bin_edges(steps)
    assert (edges[0], edges[-1]) == (0, steps)
    assert np.all(np.diff(edges) > 0)
    assert len(edges) <= 201


@pytest.mark.slow
def test_every_learner_runs_from_the_command_line(tmp_path):
    small = ["--game", "prisoners_dilemma", "--network", "ring", "--steps", "50", "--runs", "2"]
    matched = [name for name in LEARNERS if name != "best_response"]  # it answers all its neighbors
    rows = compare(tmp_path / "matched", *small, "--interaction", "matching", "--learners", *matched)
    rows += compare(tmp_path / "linked", *small, "--learners", "best_response")
    assert sorted(row["learner"] for row in rows) == sorted(LEARNERS)
    assert all(1 <= float(row["payoff"]) <= 3 for row in rows)


@pytest.mark.parametrize(
    ("game", "payoff"),
    [
        ("3 0; 5 -1", -1),
        ("3, 0; 5, 2e-6", 2e-6),
        ("[[3, 0], [5, 2]]", 2),
        ("3,3 0,5; 5,0 1,2", 1.5),
        ("prisoners_dilemma(punishment=0.5, sucker=-1)", 0.5),
    ],
)
def test_users_games(tmp_path, game, payoff):
    (row,) = compare(tmp_path, "--game", game, "--network", "ring", "--steps", "9", "--learners", "constant(action=1)")
    assert float(row["payoff"]) == pytest.approx(payoff)


def test_a_users_file_and_a_mixed_population_under_their_own_labels(tmp_path, capsys):
    (tmp_path / "links.csv").write_text('from,to\nNA,"=hub"\n007,"=hub"\n007,007\n')
    options = ["--game", "prisoners_dilemma", "--network", str(tmp_path / "links.csv"), "--steps", "9", "--runs", "1"]
    compare(tmp_path, *options, "--per-agent", "--learners", "constant(action=1, hubs=1)+constant")
    assert "3 nodes, 2 links; 1 self-loops dropped" in capsys.readouterr().err
    with (tmp_path / "agents.csv").open() as file:
        rows = [(row["node"], row["degree"], row["greedy_payoff"]) for row in csv.DictReader(file)]
    assert rows == [("NA", "1", "0.0"), ("'=hub", "2", "10.0"), ("007", "1", "0.0")]


def test_a_users_learner_takes_options_and_joins_a_mix_in_any_order(tmp_path):
    options = ["--game", "prisoners_dilemma", "--network", "star", "--agents", "5", "--steps", "3", "--runs", "1"]
    rows = compare(
        tmp_path, *options, "--learners", "own_learners:Coin(p=1)", "own_learners:Coin(p=0)+constant(action=1, hubs=1)"
    )
    assert [float(row["payoff"]) for row in rows] == [1, 2.5]


def test_the_table_prints_where_the_output_takes_only_ascii(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(printed := io.BytesIO(), "ascii", write_through=True))
    assert main(["compare", "--learners", "independent_q", "--steps", "9", "--out", str(tmp_path)]) == 0
    assert b"Nash gap" in printed.getvalue()


def test_a_sweep_cannot_be_watched_and_other_files_are_not_overwritten(tmp_path, capsys):
    assert main(["watch", "--learners", "wpl(epsilon=[0.1, 0.2])", "--out", str(tmp_path / "a.gif")]) == 2
    assert "is a sweep" in capsys.readouterr().err
    (tmp_path / "curves.png").write_text("mine")
    assert main(["compare", "--steps", "9", "--out", str(tmp_path)]) == 2
    assert (tmp_path / "curves.png").read_text() == "mine"


def test_every_argument_of_the_environment_is_an_option():
    assert {*ENV_OPTIONS, "game", "network"} == set(defaults_of("netgames"))
    assert {*ENV_OPTIONS, *TASK_OPTIONS, "game", "network", "env", "render_mode"} == ENV_COLUMNS


@pytest.mark.slow
def test_options_are_swept_over_values_and_ranges(tmp_path, capsys):
    game = ["--game", "prisoners_dilemma(temptation={from=4, to=4.1, points=3})", "--network", "ring", "regular"]
    env = [
        "--agents",
        "{from=6,to=8,points=2}",
        "--reward",
        "mean",
        "--max-cycles",
        "unbroken",
        "3",
        "--observe-degree",
    ]
    study = [
        "--learners",
        "constant",
        "--steps",
        "5",
        "--runs",
        "1",
        "--until-consensus",
        "0.75",
        "--network-seed",
        "4",
    ]
    rows = compare(tmp_path, *game, *env, *study)
    assert len(rows) == 3 * 2 * 2 * 2
    expected = {
        "game.temptation": {"4.0", "4.05", "4.1"},
        "agents": {"6", "8"},
        "reward": {"mean"},
        "max_cycles": {"unbroken", "3"},
        "observe_degree": {"True"},
        "network_seed": {"", "4"},
        "consensus_share": {"0.75"},
    }
    assert {column: {row[column] for row in rows} for column in expected} == expected
    assert "0 of 1" in capsys.readouterr().out


def test_the_default_learners_can_update_sequentially(tmp_path):
    rows = compare(tmp_path, "--update", "sequential", "--game", "snowdrift", "--network", "ring", "--steps", "5")
    assert [row["learner"] for row in rows] == ["independent_q", "fermi"]
