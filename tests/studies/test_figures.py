"""What a figure shows is what the runs did, worked out here from the tables with pandas and SciPy."""

import sqlite3
from contextlib import closing
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from PIL import Image
from scipy import stats

from netgames_agents import plot_study, read_study, run_study
from netgames_agents.cli import main
from netgames_agents.reporting.action_shares import action_shares
from netgames_agents.reporting.contents import NAMES, sections
from netgames_agents.reporting.figures import save_with_pdf
from netgames_agents.reporting.labels import caption, title, wrapped
from netgames_agents.reporting.readings import Readings, far_apart
from netgames_agents.reporting.scales import Scale
from netgames_agents.reporting.summary import summary_table
from netgames_agents.studies.store import open_store
from netgames_agents.studies.summaries import summaries
from netgames_env.rendering.style import palette

TEMPTATIONS = np.linspace(0, 2, 7).tolist()


def dilemma(**payoffs):
    return {"name": "prisoners_dilemma", "reward": 1, "sucker": 0, "punishment": 0} | payoffs


def made(factory, **study):
    out = factory.mktemp("study")
    run_study({"steps": 60, "runs": 4, "learners": "fermi"} | study, out, workers=1)
    return out


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    game = dilemma(temptation=TEMPTATIONS, sucker=np.linspace(-1, 1, 10).tolist())
    env = {"game": game, "network": "lattice", "n_agents": 20}
    return made(tmp_path_factory, env=env, snapshots=[1, 5, 60], final_steps=1)


@pytest.fixture(scope="module")
def conventions(tmp_path_factory):
    env = {"game": {"name": "coordination", "n_actions": [2, 4]}, "network": "ring", "n_agents": [3, 12, 48]}
    learners = [{"learner": "fermi"}, {"learner": "random"}]
    return made(tmp_path_factory, env=env, learners=learners, steps=20, runs=12)


@pytest.fixture(scope="module")
def hubs(tmp_path_factory):
    mix = [{"learner": "constant", "action": "cooperate", "hubs": [0, 2]}, {"learner": "fermi"}]
    env = {"game": dilemma(temptation=1.5), "network": "karate_club"}
    return made(tmp_path_factory, env=env, learners={"mix": mix}, per_agent=True, runs=8, snapshots=[60], final_steps=1)


def curves(panel):
    """Return the lines of means, without the caps of error bars and the marks on single points."""
    return [line for line in panel.lines if line.get_linestyle() != "None" and line.get_zorder() < 3]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def drawn(panel, kind):
    return [collection for collection in panel.collections if type(collection) is kind]


def headings(folder):
    with open_store(folder) as store:
        found = sections(store, list(summaries(store)))
        assert {section.name for section in found} <= set(NAMES)
        return [(section.name, figures) for section in found if (figures := list(section.figures))]


def test_a_curve_has_the_means_and_their_intervals_within_the_possible_range(plane):
    (panel,) = plot_study(plane, y="share:defect", x="temptation", where={"sucker": -1}).axes
    runs = read_study(plane).query("`game.sucker` == -1").groupby("game.temptation").share_1
    mean, margin = runs.mean(), stats.t.ppf(0.975, 3) * runs.sem()
    assert curves(panel)[0].get_xydata() == pytest.approx(mean.reset_index().to_numpy())
    bars = np.array(drawn(panel, LineCollection)[0].get_segments())[..., 1]
    assert bars == pytest.approx(np.clip([mean - margin, mean + margin], 0, 1).T)
    assert (mean + margin).max() > 1
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("Temptation", "Share of defectors")


def test_two_numbers_give_a_heat_map_with_round_ticks_and_marks_where_runs_split(plane):
    panel, bar = plot_study(plane, x=["temptation", "sucker"]).axes
    runs = read_study(plane)
    means = runs.pivot_table("share_0", "game.sucker", "game.temptation")
    assert panel.collections[0].get_array().filled() == pytest.approx(means.to_numpy())
    assert all(2 * tick % 1 == 0 for tick in [*panel.get_xticks(), *panel.get_yticks()])
    assert (bar.get_ylabel(), bar.get_ylim()) == ("Share of cooperators", (0, 1))
    spreads = runs.groupby(["game.temptation", "game.sucker"]).share_0.agg(np.ptp)
    marked = set(map(tuple, drawn(panel, PathCollection)[0].get_offsets().tolist()))
    assert set() < set(spreads[spreads == 1].index) <= marked <= set(spreads[spreads >= 0.25].index)


@pytest.mark.slow
def test_a_report_of_a_sweep_opens_with_it_and_has_few_time_series(plane, conventions, hubs):
    found = headings(plane)
    assert [name for name, _ in found] == ["heat-map", "over-time", "curves", "snapshots", "actions"]
    assert len(dict(found)["actions"][0].axes) == 4
    assert [name for name, _ in headings(hubs)][:1] == ["sweep"]
    found = dict(headings(conventions))
    assert list(found)[:2] == ["sweep", "majority"]
    assert found["sweep"][0].axes[0].get_xscale() == "log"


def test_single_runs_are_shown_where_they_split_and_only_there(plane):
    runs = read_study(plane)
    spreads = runs.groupby(["game.temptation", "game.sucker"]).share_0.agg(np.ptp)
    for (temptation, sucker), split in ((spreads.idxmax(), True), (spreads.idxmin(), False)):
        where = {"temptation": temptation, "sucker": sucker}
        (panel,) = plot_study(plane, x="step", where=where).axes
        assert panel.get_xlim() == (1, 60)
        table = read_study(plane, "curves").query("`game.temptation` == @temptation and `game.sucker` == @sucker")
        expected = table.pivot_table("share_0", "run", "step").to_numpy()
        assert curves(panel)[0].get_ydata() == pytest.approx(expected.mean(axis=0))
        shown = [np.array(lines.get_segments())[..., 1].tolist() for lines in drawn(panel, LineCollection)]
        assert shown == [expected.tolist()] * split


@pytest.mark.slow
def test_conventions_are_not_drawn_as_a_mix(tmp_path_factory):
    env = {"game": {"name": "coordination", "n_actions": 4}, "network": "complete"}
    folder = made(tmp_path_factory, env=env, runs=12, steps=200, learners=["fermi", "random"])
    with open_store(folder) as store:
        (figure,) = action_shares(store, list(summaries(store)))
    agreed, mixed = figure.axes
    (single,) = agreed.collections
    assert [segment[-1, 1] for segment in single.get_segments()] == [1] * 12
    winners = read_study(folder).query("learner == 'fermi'").filter(regex=r"^share_\d").to_numpy().argmax(axis=1)
    assert single.get_colors()[:, :3] == pytest.approx(palette(4)[winners] / 255)
    assert agreed.lines[0].get_ydata()[-1] == 1
    assert (len(mixed.collections), len(mixed.lines)) == (4, 0)


@pytest.mark.parametrize(
    ("finals", "split"), [([0, 0, 1], True), ([0.2, 0.4, 0.6, 0.8], True), ([0.4, 0.5, 0.6], False), ([1], False)]
)
def test_what_counts_as_a_split(finals, split):
    assert far_apart(np.array(finals), (0, 1)) == split


@pytest.mark.slow
def test_times_to_consensus_say_how_many_runs_never_got_there(conventions):
    runs = read_study(conventions).query("learner == 'fermi'")
    times = runs.groupby(["game.n_actions", "n_agents"]).time_to_consensus
    never = times.size() - times.count()
    assert {0, 12} < set(never)
    figure = plot_study(conventions, y="time_to_consensus", x="n_agents", where={"learner": "fermi"})
    (panel,) = figure.axes
    assert legend(figure) == ["2 actions", "4 actions"]
    shown = np.concatenate([line.get_ydata() for line in curves(panel)])
    assert shown == pytest.approx(times.mean().to_numpy(), nan_ok=True)
    expected = [(agents, f"{count}/12") for (_, agents), count in never.items() if count]
    assert [(text.xy[0], text.get_text()) for text in panel.texts] == expected
    assert figure.get_supxlabel().startswith(f"{never.sum()} of 72 runs reached no consensus")
    figure = plot_study(conventions, y="time_to_consensus", x=["n_agents", "n_actions"], where={"learner": "fermi"})
    assert sum("/12)" in text.get_text() for text in figure.axes[0].texts) == len(expected)


def test_runs_that_stop_lead_with_their_time_and_their_curves_say_that_they_stopped(tmp_path_factory):
    found = dict(headings(made(tmp_path_factory, until_consensus=0.8)))
    assert found["sweep"][0].axes[0].get_ylabel().startswith("Steps to 80% consensus")
    assert list(found) == ["sweep", "over-time", "curves", "actions"]
    for (figure,) in list(found.values())[1:]:
        assert "stops at its consensus" in figure.get_supxlabel().replace("\n", " ")


@pytest.mark.slow
def test_the_panels_of_a_sweep_share_their_axes(conventions):
    first, second = plot_study(conventions, y="payoff", x="n_agents").axes
    assert (first.get_title(), second.get_title()) == ("2 actions", "4 actions")
    assert (first.get_xlim(), first.get_ylim()) == (second.get_xlim(), second.get_ylim())


@pytest.mark.slow
def test_a_share_against_degree_has_a_line_for_each_member(hubs):
    figure = plot_study(hubs, y="share:cooperate", x="degree")
    assert legend(figure) == ["always cooperate", "Fermi imitation", "single runs, where they split"]
    agents = read_study(hubs, "agents")
    for panel, (_, table) in zip(figure.axes, agents.groupby("hubs"), strict=True):
        for line, (_, members) in zip(curves(panel), table.groupby("member"), strict=True):
            assert line.get_xydata() == pytest.approx(members.groupby("degree").share_0.mean().reset_index().to_numpy())
    by_run = agents.query("hubs == 0").groupby(["degree", "run"]).share_0.mean().groupby("degree")
    high = np.array(drawn(figure.axes[0], LineCollection)[0].get_segments())[:, 1, 1]
    assert high == pytest.approx(np.minimum(1, by_run.mean() + stats.t.ppf(0.975, 7) * by_run.sem()))


def test_many_degrees_are_pooled(tmp_path_factory):
    graph = nx.barabasi_albert_graph(400, 1, seed=0)
    folder = made(tmp_path_factory, env={"network": graph}, per_agent=True, runs=1, learners="constant")
    (panel,) = plot_study(folder, y="payoff", x="degree").axes
    degrees, payoffs = curves(panel)[0].get_data()
    assert len(degrees) <= 12 < len({degree for _, degree in graph.degree})
    assert payoffs == pytest.approx(3 * degrees)
    assert panel.get_xscale() == "log"


@pytest.mark.slow
def test_snapshots_are_a_row_of_the_first_runs_actions(plane, hubs):
    axes = plot_study(plane, y="snapshots", where={"temptation": 2, "sucker": 1}).axes
    assert [panel.get_title() for panel in axes] == ["step 1", "step 5", "step 60"]
    with open_store(plane) as store:
        actions = store.snapshots(store.cells()[-1]).actions
    assert np.array_equal([panel.images[0].get_array() for panel in axes], palette(2)[actions.reshape(3, 4, 5)])
    (panel,) = plot_study(hubs, y="snapshots", where={"hubs": 2}).axes
    cooperators = (drawn(panel, PathCollection)[0].get_facecolors()[:, :3] == palette(2)[0] / 255).all(axis=1)
    assert cooperators.mean() == pytest.approx(read_study(hubs).query("hubs == 2").share_0.iloc[0])


def test_numbers_that_change_together_make_one_curve_and_a_learner_without_the_setting_a_level(tmp_path_factory):
    env = [{"game": dilemma(temptation=1 + r, sucker=-r)} for r in (0.1, 0.2, 0.4)]
    figure = plot_study(made(tmp_path_factory, env=env, runs=1))
    assert [len(line.get_xdata()) for line in curves(figure.axes[0])] == [3]
    assert "changes with" in figure.get_supxlabel()
    learners = [{"learner": "fermi", "noise": [0.1, 1]}, {"learner": "constant"}]
    figure = plot_study(made(tmp_path_factory, learners=learners, runs=1), y="payoff")
    assert legend(figure) == ["Fermi imitation", "constant, no noise"]
    assert list(figure.axes[0].lines[-1].get_ydata()) == [3, 3]


def test_a_seed_is_no_number_to_draw_a_curve_against(tmp_path_factory):
    folder = made(tmp_path_factory, env={"network_seed": [1, 2]}, runs=1)
    assert plot_study(folder).axes[0].get_xlabel() == "Step"
    assert curves(plot_study(folder, x="network_seed").axes[0]) == []


@pytest.mark.parametrize(
    ("values", "scale", "ticks"),
    [
        ([10, 20, 50, 100], "log", [10, 20, 50, 100]),
        ([0, 0.001, 0.01, 0.1], "symlog", [0, 0.001, 0.01, 0.1]),
        (np.geomspace(0.001, 1, 20).tolist(), "log", [0.001, 0.01, 0.1, 1]),
        (np.linspace(1, 1.1, 22).tolist(), "linear", [1, 1.02, 1.04, 1.06, 1.08, 1.1]),
        (list(range(1, 11)), "linear", [2, 4, 6, 8, 10]),
        ([-1, 1, 10, 100], "linear", [0, 20, 40, 60, 80, 100]),
        (["ring", 5], "linear", [0, 1]),
    ],
)
def test_an_axis_suits_its_values(values, scale, ticks):
    panel, axis = Figure().subplots(), Scale("key", values)
    places = [axis.place(value) for value in values]
    axis.apply(panel)
    panel.set_xlim(min(places), max(places))
    shown = [tick for tick in panel.get_xticks() if min(places) - 1e-9 <= tick <= max(places) + 1e-9]
    assert (panel.get_xscale(), shown) == (scale, pytest.approx(ticks))
    assert (axis.edges()[:-1] < places).all()
    assert (axis.edges()[1:] > places).all()


@pytest.mark.parametrize("width", range(20, 60, 3))
def test_a_title_never_breaks_inside_a_setting(width):
    columns = {"learner": "my own learner " * 4, "game.temptation": 1.1 + 2.2, "epsilon": "linear 1 to 0 in 2000"}
    lines = wrapped(caption(columns, list(columns)), width).split("\n")
    for setting in ("temptation = 3.3,", "epsilon = linear 1 to 0 in 2000"):
        assert any(setting in line for line in lines)
    assert all(len(line) <= width + 1 or line.startswith("epsilon") for line in lines)
    assert " ".join(lines).count("my own learner") == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "share:stag"}, "choose from: payoff, greedy_payoff, share:cooperate, share:defect, majority, time"),
        ({"x": "alpha"}, "choose from: sucker, temptation, learner, step, degree"),
        ({"x": ["temptation", "step"]}, "two settings for a heat map"),
        ({"x": ["temptation", "game.temptation"]}, "two different"),
        ({"x": "degree"}, "per_agent = true"),
        ({"x": "step", "y": "time_to_consensus"}, "no time_to_consensus by step.*majority, nash_gap"),
        ({"y": "snapshots"}, "too many.*sucker, temptation"),
        ({"y": "snapshots", "x": "step"}, "take no x"),
        ({"where": {"temptation": 7}}, "Choose from: 0, 0.333333333333, "),
        ({"where": {"temptation": []}}, "No cell has"),
        ({"where": {"colour": 7}}, "no setting 'colour'.*network"),
        ({"file": "figure.docx"}, ".png, .pdf, .svg"),
        ({"y": 1}, "name of a quantity"),
        ({"x": 1}, "name of a setting"),
        ({"where": "sucker=1"}, "must be a dict"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_the_choices(plane, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        plot_study(plane, **options)


def test_the_command_writes_a_picture_and_a_vector_file(plane, tmp_path, capsys):
    asked = ["report", str(plane), "--y", "share:cooperate", "--x", "temptation", "--where", "sucker=1", "sucker=-1"]
    assert main(asked) == 0
    png = plane / "figures" / "share-cooperate-by-temptation-sucker_1-sucker_-1.png"
    with Image.open(png) as image:
        assert round(image.info["dpi"][0]) == 300
    pdf = png.with_suffix(".pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert main([*asked, "--out", str(tmp_path / "a.svg")]) == 0
    assert "sucker = -1" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert main([*asked, "sucker"]) == 2
    assert "SETTING=VALUE" in capsys.readouterr().err
    assert not (plane / "report.html").exists()


def test_a_folder_of_format_1_draws_what_it_has_and_names_that(tmp_path):
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as database:
        database.executescript(Path(__file__).with_name("format-1.sql").read_text())
    (panel,) = plot_study(tmp_path, y="payoff", x="step").axes
    assert curves(panel)[0].get_ydata() == pytest.approx(read_study(tmp_path, "curves").groupby("step").payoff.mean())
    with pytest.raises(ValueError, match=r"no quantity 'majority'.*payoff, greedy_payoff, share:"):
        plot_study(tmp_path, y="majority")
    with pytest.raises(ValueError, match="no greedy_payoff by step"):
        plot_study(tmp_path, y="greedy_payoff", x="step")


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    env = {"game": {"name": "coordination", "n_actions": [2, 3]}, "network": "complete", "n_agents": [10, 20]}
    return made(tmp_path_factory, env=env, until_consensus=0.9, steps=500, snapshots=[1, 499, 500], per_agent=True)


@pytest.mark.slow
def test_snapshots_end_at_the_step_at_which_the_run_stopped(stopped):
    stop = read_study(stopped).query("n_agents == 20 and `game.n_actions` == 3").time_to_consensus.iloc[0]
    axes = plot_study(stopped, y="snapshots", where={"n_agents": 20, "n_actions": 3}).axes
    assert [panel.get_title() for panel in axes] == ["step 1", f"step {stop:.0f} (stopped)"]


@pytest.mark.slow
@pytest.mark.parametrize("x", ["n_agents", ["n_agents", "n_actions"], "degree"])
def test_final_values_say_that_their_runs_were_stopped(stopped, x):
    assert "stops at its consensus" in plot_study(stopped, y="share:0", x=x).get_supxlabel().replace("\n", " ")
    assert "stops" not in plot_study(stopped, x="n_agents").get_supxlabel()


@pytest.mark.slow
def test_runs_that_split_are_dots_against_degree(hubs):
    figure = plot_study(hubs, y="share:cooperate", x="degree", where={"hubs": 2})
    imitators = read_study(hubs, "agents").query("hubs == 2 and member == 'fermi'")
    by_run = imitators.groupby(["degree", "run"]).share_0.mean().groupby("degree")
    expected = [
        [degree, value] for degree, runs in by_run if far_apart(runs.to_numpy(), (0, 1)) for value in runs.tolist()
    ]
    (dots,) = drawn(figure.axes[0], PathCollection)
    assert np.array(dots.get_offsets()) == pytest.approx(np.array(expected))


def test_a_degree_that_occurs_in_one_run_is_hollow_and_off_the_line(tmp_path_factory):
    folder = made(tmp_path_factory, env={"network": "scale_free", "n_agents": 14}, per_agent=True, runs=2)
    runs = read_study(folder, "agents").groupby("degree").run.nunique()
    figure = plot_study(folder, x="degree")
    (hollow,) = (line for line in figure.axes[0].lines if line.get_markerfacecolor() == "white")
    assert hollow.get_xdata().tolist() == runs.index[runs == 1].tolist()
    assert curves(figure.axes[0])[0].get_xdata().tolist() == runs.index[runs > 1].tolist()
    assert "hollow" in figure.get_supxlabel()


def test_a_small_map_over_a_log_range_has_round_ticks_and_numbers_that_stand_apart(tmp_path_factory):
    learners = {"learner": "fermi", "noise": {"from": 0.01, "to": 1, "points": 6, "log": True}}
    env = {"game": dilemma(temptation=[1, 1.5]), "network": ["ring", "lattice"], "n_agents": 16}
    folder = made(tmp_path_factory, env=env, learners=learners)
    for y in ("share:cooperate", "payoff"):
        figure = plot_study(folder, y=y, x=["noise", "temptation"])
        figure.draw_without_rendering()
        panel = figure.axes[0]
        assert {"0.01", "0.1", "1"} <= {label.get_text() for label in panel.get_xticklabels()}
        assert panel.get_xscale() == "log"
        boxes = [text.get_window_extent() for text in panel.texts]
        assert [box.count_overlaps(boxes) for box in boxes] == [1] * 12


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("constant(action=cooperate, hubs=5) + fermi", "always cooperate (5 hubs) + Fermi imitation"),
        ("wpl(initial=[0.2, 0.8], random=3)", "WPL (initial = [0.2, 0.8], 3 at random)"),
        ("mix2.independent_q", "independent Q (member 2)"),
        ("my_own(a=1) + fermi", "my_own(a=1) + fermi"),
        ("fermi(old)", "fermi(old)"),
    ],
)
def test_our_mixes_are_named_in_words_and_users_labels_stay(name, words):
    assert title(name) == words


def test_the_table_rounds_swept_numbers_as_far_as_they_stay_apart(tmp_path_factory):
    env = {"game": dilemma(temptation=[2 / 29, 1.0], sucker=[0.1, 0.10000001])}
    with open_store(made(tmp_path_factory, env=env, runs=1)) as store:
        table = summary_table(list(summaries(store)))
    columns = dict(zip(table.header, map(set, zip(*table.rows, strict=True)), strict=True))
    assert columns["game.temptation"] == {"0.0689655", "1.0"}
    assert columns["game.sucker"] == {"0.1", "0.10000001"}


def test_compare_draws_its_snapshots_and_a_report_removes_only_its_own_older_figures(tmp_path, capsys):
    options = ["--game", "stag_hunt", "--network", "ring", "--learners", "fermi", "--steps", "5", "--runs", "1"]
    assert main(["compare", *options, "--snapshots", "1", "5", "--out", str(tmp_path)]) == 0
    assert str(tmp_path / "snapshots.png") in capsys.readouterr().out
    assert (tmp_path / "snapshots.png").exists()
    older = {"sweep-1.png", "sweep-1.pdf", "curves-2.png"}
    users = {"sweep-1.svg", "sweep-2024.png", "figure-1.pdf", "majority-by-noise.png"}
    (tmp_path / "figures").mkdir()
    for name in older | users:
        (tmp_path / "figures" / name).touch()
    assert main(["report", str(tmp_path)]) == 0
    own = {f"{name}-1.{kind}" for name in ("curves", "snapshots", "actions") for kind in ("png", "pdf")}
    assert {path.name for path in (tmp_path / "figures").iterdir()} == own | users


def test_a_figure_is_drawn_once_for_each_file_and_laid_out_as_usual(plane, tmp_path):
    figure, usual = (plot_study(plane, x="temptation", where={"sucker": 1}) for _ in range(2))
    draws = []
    figure.canvas.mpl_connect("draw_event", draws.append)
    save_with_pdf(figure, tmp_path / "figure.png")
    usual.savefig(tmp_path / "usual.png", dpi=300)
    assert len(draws) == 2
    assert figure.axes[0].get_position().bounds == pytest.approx(usual.axes[0].get_position().bounds)


def test_a_share_that_leaves_out_the_punishers_is_not_called_the_cooperators(tmp_path):
    study = {"steps": 2, "runs": 1, "env": {"game": ["public_goods", "public_goods_with_punishers"]}}
    run_study(study | {"learners": "constant"}, tmp_path, workers=1)
    with open_store(tmp_path) as store:
        plain, punishers = summaries(store)
        for cells, label, header in [
            ([plain], "Share of cooperators", "cooperators"),
            ([punishers], "Share playing cooperate", "playing\ncooperate"),
            ([plain, punishers], "Share playing cooperate", "playing\ncooperate"),
        ]:
            assert Readings(store, "share:cooperate", cells).label == label
            table = summary_table(cells)
            assert table.header[-table.numeric] == header
            assert ("such as punish" in table.notes[0]) == (header != "cooperators")
        assert Readings(store, "share:1", [plain, punishers]).label == "Share playing action 1"
