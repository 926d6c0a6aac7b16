"""How a study's tables show its settings."""

import numpy as np
import pytest

from netgames_agents import run_study
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.source import Source


def columns(key, **study):
    return [cell.columns.get(key) for cell in make_grid(Source({"learners": "constant"} | study), {}).cells]


def test_a_named_games_defaults_are_shown_where_another_cell_states_them():
    borrowed = {"name": "prisoners_dilemma", "matrix": [[1, 0], [2, 0]]}
    env = {"game": [{"name": "prisoners_dilemma", "temptation": 4}, "prisoners_dilemma", "stag_hunt", borrowed]}
    assert columns("game.temptation", env=env) == [4, 5, None, None]
    assert columns("game.sucker", env=env) == [None] * 4


def test_the_actual_number_of_agents_is_shown_where_another_cell_states_one():
    env = [{"network": "ring", "n_agents": 7}, {"network": ["ring", "karate_club"]}]
    assert columns("n_agents", env=env) == [7, 10, 34]
    assert columns("n_agents", env=env[1]) == [None, None]


def test_an_array_with_a_number_for_each_agent_is_refused_with_both_remedies(tmp_path):
    rates, env = np.linspace(0.1, 0.4, 4), {"network": "ring", "n_agents": 4}

    def learner(alpha):
        return {"learner": "independent_q", "alpha": alpha}

    for learners in (learner(rates), {"mix": [{"learner": "constant", "hubs": 0}, learner(rates)]}):
        with pytest.raises(ValueError, match=r"4 agents.*\[array\].*array.tolist"):
            columns("alpha", env=env, learners=learners)
    assert columns("alpha", env=env, learners=learner(rates.tolist())) == rates.tolist()
    assert columns("alpha", env=env, learners=learner(rates[:3])) == rates[:3].tolist()
    study = {"steps": 5, "runs": 1, "env": env, "learners": learner([rates, rates[::-1].tolist()])}
    labels = run_study(study, tmp_path).alpha
    assert labels.nunique() == 2
    assert labels.str.fullmatch(r"0.1 to 0.4 by agent \(\w{6}\)").all()
