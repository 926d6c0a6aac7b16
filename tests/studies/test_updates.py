"""Sequential updating in studies and commands, and runs that stop by themselves."""

import pandas as pd
import pytest
from own_learners import Coin
from PIL import Image

from netgames_agents import FermiImitation, read_study, run_study, train
from netgames_agents.cli import main
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.source import Source

pytestmark = pytest.mark.slow

ENV = {"game": "stag_hunt", "network": "ring", "n_agents": 12}
BOTH = ["synchronous", "sequential"]


def cells_of(**study):
    return make_grid(Source({"env": ENV, "learners": "fermi"} | study), {}).cells


def test_each_update_is_a_cell_that_trains_as_train_does(tmp_path):
    study = {"steps": 6, "final_steps": 6, "runs": 1, "update": BOTH, "env": ENV, "learners": "fermi"}
    table = run_study(study, tmp_path)
    assert table["update"].tolist() == BOTH
    assert table.payoff.nunique() == 2
    for cell, payoff in zip(cells_of(**study), table.payoff, strict=True):
        env, learner, seed, _ = cell.make([0])
        assert train(env, learner, 6, seed=seed, update=cell.update).payoff.mean() == pytest.approx(payoff)


def test_a_learner_may_have_an_update_of_its_own_and_the_default_changes_no_cell():
    (unstated,) = cells_of()
    cells = cells_of(learners=["fermi", {"learner": "fermi", "update": "sequential"}])
    assert [cell.columns["update"] for cell in cells] == BOTH
    assert cells[0].key == unstated.key != cells[1].key
    assert "update" not in unstated.columns


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('steps = 5\nupdate = "async"\nlearners = "fermi"', "line 2, update: .*sequential"),
        ('steps = 5\nupdate = []\nlearners = "fermi"', "line 2, update: .*empty"),
        ('update = "sequential"\nlearners = "fermi"\nenv.interaction = "matching"', "line 1, update: For fermi"),
        ('update = "sequential"\nlearners = "fermi"\nenv.reward = "team"', "line 1, update: For fermi"),
        ('[[learners]]\nlearner = "coordinated_q"\nupdate = "sequential"', "line 3, .*update: For coordinated_q"),
        ('[[learners]]\nlearner = "Coin"\nupdate = "sequential"', "line 3, .*update: For Coin: .*RuleLearner"),
    ],
)
def test_what_cannot_run_so_is_refused_at_its_line(tmp_path, text, complaint):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(ValueError, match=complaint):
        run_study(tmp_path / "study.toml", tmp_path / "out", learners={"Coin": Coin})
    assert not (tmp_path / "out").exists()


def test_start_is_one_value(tmp_path):
    start = [0] * 9 + [1] * 3
    study = {"steps": 1, "runs": 1, "env": ENV, "learners": {"learner": "fermi", "start": start}}
    assert run_study(study, tmp_path).share_0.tolist() == [0.75]
    with pytest.raises(ValueError, match="start has shape"):
        cells_of(learners={"learner": "fermi", "start": [start, start]})


@pytest.mark.parametrize("more", [{}, {"until_consensus": 1}])
def test_a_run_that_stops_by_itself_has_the_figures_of_one_that_goes_on(tmp_path, monkeypatch, more):
    study = {"steps": 2_500, "runs": 3, "update": BOTH, "per_agent": True, "snapshots": [2_000], "env": ENV} | more
    study["learners"] = ["fermi", {"mix": [{"learner": "constant", "action": 1, "agents": [0]}, "fermi"]}]
    run_study(study, tmp_path / "stops", workers=1)
    monkeypatch.setattr(FermiImitation, "_stays", None)
    run_study(study, tmp_path / "goes on", workers=1)
    for table in ("runs", "curves", "agents"):
        stops, goes_on = read_study(tmp_path / "stops", table), read_study(tmp_path / "goes on", table)
        pd.testing.assert_frame_equal(stops, goes_on, check_exact=True)


def test_the_commands_take_an_update(tmp_path):
    options = ["--game", "stag_hunt", "--network", "ring", "--learners", "fermi", "--steps", "4", "--update", *BOTH]
    assert main(["compare", *options, "--runs", "2", "--out", str(tmp_path)]) == 0
    assert read_study(tmp_path, "summary")["update"].tolist() == BOTH
    assert main(["report", str(tmp_path)]) == 0
    assert main(["watch", *options, "--out", str(tmp_path / "both.gif")]) == 0
    with Image.open(tmp_path / "both.gif") as gif:
        assert gif.width == 2 * 380
