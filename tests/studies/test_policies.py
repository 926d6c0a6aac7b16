"""Trained policies in a study."""

from functools import partial

import numpy as np
import pytest

from netgames_agents import IndependentQ, StudyError, evaluate, run_study, train
from netgames_agents.cli import main
from netgames_agents.studies import runs
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.source import Source
from netgames_env import netgames_v0

ENV = {"network": "star", "n_agents": 5}
SMALL = {"steps": 20, "runs": 2, "env": ENV}


def linear(weights):
    return lambda observations: (observations @ weights).argmax(axis=-1)


def defect(observations):
    return dict.fromkeys(observations, 1)


def cell_of(learners):
    (cell,) = make_grid(Source(SMALL | {"learners": learners}), {}).cells
    return cell


def test_a_policy_stands_beside_learners_and_is_not_reused_once_it_changes(tmp_path):
    weights = np.array([[0.0, 1], [0, 0], [0, 0], [0, 0]])  # defects after cooperating, and so alternates
    mix = [{"policy": defect, "hubs": 1}, "constant"]
    learners = [{"policy": linear(weights), "vector": True, "label": "net"}, {"mix": mix}, "constant"]
    table = run_study(SMALL | {"learners": learners}, tmp_path, workers=1)
    assert table.learner[::2].tolist() == ["net", "defect(hubs=1) + constant", "constant"]
    assert table.payoff[::2].tolist() == [2, 2.5, 3]
    score = evaluate(netgames_v0.vector_env(1, **ENV), linear(weights))
    assert (table.greedy_payoff[0], table.nash_gap[0]) == pytest.approx((score.payoff[0], score.nash_gap[0]))
    assert run_study(SMALL | {"learners": learners}, tmp_path).equals(table)
    weights[0, 1] = -1
    with pytest.raises(ValueError, match="has changed since"):
        run_study(SMALL | {"learners": learners}, tmp_path)


def test_a_trained_learner_counts_with_what_it_has_learned():
    env = netgames_v0.parallel_env(**ENV)
    learner = IndependentQ(env, seed=0)
    policy = {"policy": partial(learner.act, explore=False)}
    untrained = cell_of(policy).key
    assert cell_of(policy).key == untrained
    train(env, learner, 2_000, seed=0)
    assert cell_of(policy).key != untrained
    (result,) = runs._run(cell_of(policy), [0], 1, None)
    assert result.figures["payoff"] == evaluate(env, learner).payoff == 1


def test_a_policy_that_makes_no_draws_is_scored_exactly():
    (result,) = runs._run(cell_of({"policy": defect}), [0], 1, None)
    assert (result.figures["greedy_payoff"], result.figures["estimated"]) == (1, False)


def test_a_policy_on_the_command_line(tmp_path, capsys):
    small = ["--game", "prisoners_dilemma", "--network", "ring", "--steps", "5", "--runs", "1", "--out", str(tmp_path)]
    assert main(["compare", *small, "--learners", "policy=test_policies:defect"]) == 0
    assert "test_policies:defect 0.000 1.000" in " ".join(capsys.readouterr().out.split())


def test_what_is_no_policy_is_refused(tmp_path):
    env = netgames_v0.parallel_env()
    for given, complaint in [
        (IndependentQ(env), "functools.partial"),
        (IndependentQ, "must be a function"),
        ("module:act", "never imports code"),
        (lambda seen: dict.fromkeys(seen, env.stats.actions[0]), "a study makes its own"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            cell_of({"policy": given})
    with pytest.raises(ValueError, match="alpha"):
        cell_of({"policy": defect, "alpha": 0.1})
    with pytest.raises(StudyError, match="vector = true"):
        run_study(SMALL | {"learners": {"policy": lambda seen: seen[..., 0]}}, tmp_path, workers=1)


def test_how_a_policy_is_called_is_no_setting():
    net = {"policy": linear(np.zeros((4, 2))), "vector": True}
    learners = [net | {"label": "net"}, {"policy": defect}, {"mix": [net | {"hubs": 1}, "constant"]}]
    cells = make_grid(Source(SMALL | {"learners": learners}), {}).cells
    assert len(cells) == 3
    assert not any("vector" in str(cell.columns) for cell in cells)
