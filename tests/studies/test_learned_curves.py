"""The greedy policy's curve: its numbers, its cost in points, and its panels."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from netgames_agents import evaluate, read_study, run_study, train
from netgames_agents.cli import main
from netgames_agents.reporting.learning_curves import learning_curves
from netgames_agents.studies import runs
from netgames_agents.studies.greedy_steps import greedy_steps
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.source import Source
from netgames_agents.studies.store import open_store
from netgames_agents.studies.summaries import summaries

pytestmark = pytest.mark.slow


class Souring:
    """Alternates within an episode, until it has made 100 updates. Then it defects. It explores by global draws."""

    def __init__(self, env):
        self.updates = 0

    def act(self, observations, explore=True):
        coin = np.random.random() < 0.5  # noqa: NPY002
        if explore:
            return dict.fromkeys(observations, int(coin))
        return {agent: int(self.updates >= 100 or seen[0] > 0) for agent, seen in observations.items()}

    def update(self, *step):
        self.updates += 1

    def remember(self, *step):
        pass


def cell_of(study):
    (cell,) = make_grid(Source(study), {}).cells
    return cell


def panels_of(folder):
    with open_store(folder) as store:
        (figure,) = learning_curves(store, list(summaries(store)))
    return figure.axes


@pytest.mark.parametrize(
    ("learner", "env", "every_bin"),
    [
        ("independent_q", {"network": "ring"}, False),
        ("independent_q", {"interaction": "matching"}, False),
        ("independent_q", {"game": "public_goods"}, True),
        ({"learner": "independent_q", "horizon": 2}, {"max_cycles": 5}, False),
    ],
)
def test_each_point_is_the_score_of_a_learner_trained_so_far(learner, env, every_bin, tmp_path):
    study = {"steps": 300, "runs": 2, "greedy_curve": every_bin, "env": env, "learners": learner}
    table = run_study(study, tmp_path, workers=1)
    points = read_study(tmp_path, "curves").query("run == 1").dropna(subset="greedy_payoff")
    assert len(points) >= 4
    assert points.greedy_payoff.iloc[-1] == table.greedy_payoff[1]
    for step, payoff in zip(points.step[:-1], points.greedy_payoff[:-1], strict=True):
        env, learner, seed, _ = cell_of(study).make([1])
        train(env, learner, step, seed=seed)
        assert payoff == pytest.approx(evaluate(env, learner, episodes=1 + every_bin).payoff[0])


def test_a_plain_learner_is_scored_over_an_episode_and_trains_as_if_it_were_not(monkeypatch):
    cell = cell_of({"steps": 400, "env": {"max_cycles": 4}, "learners": {"learner": Souring}})
    (scored,) = runs._run(cell, [0], 1, None)
    greedy = scored.curve("greedy_payoff")
    assert greedy[np.isfinite(greedy)].tolist() == [2, 2, 2, 2, 1]
    assert [step < 100 for step in greedy_steps(cell)] == [True, True, True, True, False]
    monkeypatch.setattr(runs, "greedy_steps", lambda cell: [400])
    (unscored,) = runs._run(cell, [0], 1, None)
    for name in ("payoff", "share_0", "share_1"):
        assert scored.curve(name).tolist() == unscored.curve(name).tolist()


@pytest.mark.parametrize(
    ("learner", "steps", "points"),
    [("coordinated_q", 30_000, 15), ("tit_for_tat", 30_000, 8), ("tit_for_tat", 999, 1), ("independent_q", 1, 1)],
)
def test_few_points_are_scored(learner, steps, points):
    scored = greedy_steps(cell_of({"steps": steps, "learners": learner}))
    assert (len(scored), scored[-1]) == (points, steps)


def test_what_was_learned_is_drawn_above_what_was_played(tmp_path):
    run_study({"steps": 300, "runs": 2, "learners": "independent_q"}, tmp_path, workers=1)
    means = read_study(tmp_path, "curves").groupby("step")[["payoff", "greedy_payoff"]].mean()
    learned, played = panels_of(tmp_path)
    assert (learned.get_ylabel().split()[0], played.get_ylabel().split()[0]) == ("Learned", "Played")
    assert learned.lines[0].get_xydata() == pytest.approx(means.greedy_payoff.dropna().reset_index().to_numpy())
    assert played.lines[0].get_ydata() == pytest.approx(means.payoff.to_numpy())


def test_a_folder_of_format_1_is_reported_with_what_was_played(tmp_path):
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as database:
        database.executescript(Path(__file__).with_name("format-1.sql").read_text())
    assert main(["report", str(tmp_path)]) == 0
    assert [panel.get_ylabel().split()[0] for panel in panels_of(tmp_path)] == ["Played"]
    assert read_study(tmp_path, "curves").greedy_payoff.isna().all()
