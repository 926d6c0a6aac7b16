"""Figures that compare learners, and how they name and fit what they show."""

import itertools

import pytest
from own_learners import Coin

from netgames_agents import plot_study, read_study, run_study
from netgames_agents.reporting.contents import sections
from netgames_agents.reporting.figures import panels, set_titles
from netgames_agents.reporting.labels import axis_label, caption
from netgames_agents.studies.store import open_store
from netgames_agents.studies.summaries import summaries

SMALL = {"steps": 60, "runs": 3, "env": {"network": "ring", "n_agents": 4}}


class Weighted(Coin):
    def __init__(self, env, *, weight=0.5, p=0.5, agents=None, seed=None):
        super().__init__(env, p=weight * p, agents=agents, seed=seed)


@pytest.fixture(scope="module")
def unswept(tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    learners = [{"learner": "independent_q", "alpha": 0.3}, {"learner": "constant", "action": "defect"}]
    run_study(SMALL | {"learners": learners}, out, workers=1)
    return out


def test_a_report_without_a_swept_number_has_each_learners_final_value_on_its_tick(unswept):
    with open_store(unswept) as store:
        found = {section.name: section for section in sections(store, list(summaries(store)))}
        (figure,) = found["comparison"].figures
    (points,) = (line for line in figure.axes[0].lines if line.get_marker() == "o")
    assert points.get_xdata().tolist() == [0, 1]
    assert points.get_ydata() == pytest.approx(read_study(unswept, "summary").share_0.to_numpy())
    assert not any("alpha" in text.get_text() for legend in figure.legends for text in legend.get_texts())


def test_a_few_scores_are_not_joined(unswept):
    (panel,) = plot_study(unswept, y="greedy_payoff", x="step", where={"learner": "independent_q"}).axes
    (dots,) = panel.lines
    row = read_study(unswept, "summary").iloc[0]
    assert (dots.get_xdata().tolist(), dots.get_linestyle()) == ([1, 60], "None")
    last_bar = panel.collections[0].get_segments()[-1]
    assert last_bar[:, 1] == pytest.approx([row.greedy_payoff_low, row.greedy_payoff_high])


def test_titles_of_wide_letters_stay_apart_and_inside_the_figure():
    figure, axes = panels(4)
    axes[0].set_ylabel("Share of agents")
    set_titles(axes, [("RepQ(random=40) + RepFermi", "weak dilemma", "temptation = 1")] * 4)
    figure.draw_without_rendering()
    boxes = [panel.title.get_window_extent() for panel in axes]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert max(box.x1 for box in boxes) <= figure.bbox.x1


def test_a_short_name_is_taken_where_it_names_one_setting(tmp_path):
    mix = [{"learner": Weighted, "weight": [0, 1], "p": [0, 1], "random": 1}, {"learner": Coin, "p": [0, 1]}]
    run_study(SMALL | {"runs": 1, "steps": 2, "learners": {"mix": mix}}, tmp_path, workers=1)
    assert plot_study(tmp_path, x="weight").axes[0].get_xlabel() == "Learner's weight"
    assert plot_study(tmp_path, x="mix2.p", where={"weight": 1}).axes[0].get_xlabel() == "p (member 2)"
    with pytest.raises(ValueError, match=r"could be mix1\.p or mix2\.p"):
        plot_study(tmp_path, x="p")


def test_labels_are_plain_and_tell_settings_of_one_name_apart():
    assert axis_label("random") == "Number of agents drawn at random"
    assert caption({"learner.memory": 2}, ["learner.memory"]) == ("memory = 2",)
    both = {"memory": 1, "learner.memory": 2}
    assert caption(both, list(both)) == ("memory = 1", "learner.memory = 2")
