"""A study's size is known before it is expanded."""

from collections.abc import Sequence

import numpy as np
import pytest

from netgames_agents import WPL, Group, run_study
from netgames_agents.cli import main
from netgames_agents.studies import grid, placed
from netgames_agents.studies.source import Source

MANY = list(range(1, 1_001))


@pytest.mark.parametrize(
    "study",
    [
        {"env": {"game": {"name": "prisoners_dilemma", "temptation": MANY, "reward": MANY, "sucker": MANY}}},
        {"learners": {"learner": "wpl", "epsilon": [0.1, {"start": MANY, "end": MANY, "steps": MANY}]}},
        {"learners": {"mix": [{"learner": "constant", "hubs": MANY}, {"learner": "wpl", "alpha": MANY}]}},
        {"learners": {"learner": ["wpl"] * 101, "alpha": MANY}},
        {"learners": {"learner": "wpl", "alpha": MANY}, "env": {"n_agents": MANY}},
        {"learners": {"learner": "wpl", "env": {"memory": MANY}}, "env": {"n_agents": MANY}},
        {"learners": ["wpl"] * 11, "env": [{"n_agents": MANY}] * 10},
        {"env": {"network_seed": range(10**30)}},
        {"env": {"network_seed": np.broadcast_to(1, 10**12)}},
    ],
)
def test_too_many_cells_are_refused_before_any_is_made(tmp_path, monkeypatch, study):
    monkeypatch.delattr(placed, "choices")
    with pytest.raises(ValueError, match="cells, past the limit of 100,000"):
        run_study({"learners": "wpl"} | study, tmp_path)


def test_the_count_is_that_of_the_cells(monkeypatch):
    games = [{"name": "stag_hunt", "hare": [1, 2]}, {"matrix": [[1, 0], [0, 1]], "actions": ["a", "b"]}]
    learners = [
        {"learner": ["wpl", "giga"], "epsilon": [0, {"start": 1, "end": np.array([0, 0.5]), "steps": 9}]},
        {"mix": [{"learner": "constant", "agents": range(2), "action": [0, 1]}, "wpl"], "env": {"game": "snowdrift"}},
    ]
    source = Source({"env": [{"game": games, "memory": range(1, 4, 2)}, {"network": "ring"}], "learners": learners})
    cells = 2 * 3 * (3 * 2 + 1) + 2 * (2 + 1)
    monkeypatch.setattr(grid, "MAX_CELLS", cells)
    assert len(grid.make_grid(source, {}).cells) == cells
    monkeypatch.setattr(grid, "MAX_CELLS", cells - 1)
    with pytest.raises(ValueError, match=f"at least {cells} cells"):
        grid.make_grid(source, {})


class Layered:
    def __init__(self, env, layers: "list[int] | None" = None, rate: float | Sequence[float] = 0, plain=0):
        pass


class Forwarding(WPL):
    def __init__(self, env, **options):
        super().__init__(env, **options)


GROUPS = [Group([0, 1, 2], [[0, 1], [1, 2]])]


@pytest.mark.parametrize(
    ("learner", "option", "value", "swept"),
    [
        ("fermi", "initial", [0, 1], [[0, 1]]),
        ("wpl", "initial", np.array([0.2, 0.8]), [[0.2, 0.8]]),
        ("wpl", "initial", [None, [0.2, 0.8]], [None, [0.2, 0.8]]),
        (Forwarding, "initial", [0.2, 0.8], [[0.2, 0.8]]),
        ("coordinated_q", "grouping", GROUPS, [GROUPS]),
        ("coordinated_q", "grouping", ["links", GROUPS], ["links", GROUPS]),
        (Layered, "layers", [8, 4], [[8, 4]]),
        (Layered, "layers", [[8], [8, 4]], [[8], [8, 4]]),
        (Layered, "rate", [1, 2], [1, 2]),
        (Layered, "plain", [1, 2], [1, 2]),
    ],
)
def test_a_list_is_one_value_where_the_option_is_annotated_to_take_it(learner, option, value, swept):
    study = {"env": {"network": "ring", "n_agents": 3}, "learners": {"learner": learner, option: value}}
    assert [cell.player.members[0].options[option] for cell in grid.make_grid(Source(study), {}).cells] == swept


@pytest.mark.parametrize(("error", "text"), [(MemoryError, "not enough memory"), (OSError, "OSError was raised")])
def test_no_error_is_printed_without_text(monkeypatch, capsys, error, text):
    def fail(*arguments):
        raise error

    monkeypatch.setattr("netgames_agents.commands.running.make_grid", fail)
    assert main(["compare"]) == 2
    assert text in capsys.readouterr().err


def span(first, last, points, **more):
    return {"from": first, "to": last, "points": points, **more}


def game(name, **parameters):
    return {"env": {"game": {"name": name, **parameters}}}


@pytest.mark.parametrize(
    ("study", "column", "values"),
    [
        (game("public_goods", r=span(1.0, 1.1, 21)), "game.r", [n / 1000 for n in range(1000, 1101, 5)]),
        (game("public_goods", r=span(2, 1, 3)), "game.r", [2.0, 1.5, 1.0]),
        (game("coordination", n_actions=span(2.0, 9.0, 4)), "game.n_actions", [2, 4, 7, 9]),
        ({"env": {"n_agents": span(10, 100, 3, log=True)}}, "n_agents", [10, 32, 100]),
        ({"env": {"max_cycles": ["unbroken", span(1, 4, 3)]}}, "max_cycles", ["unbroken", 1, 2, 4]),
        (
            {"learners": {"learner": "wpl", "alpha": span(1e-3, 0.1, 4, log=True)}},
            "alpha",
            [1e-3, 0.00464159, 0.0215443, 0.1],
        ),
        ({"learners": {"learner": Layered, "plain": span(0, 4, 3)}}, "plain", [0, 2, 4]),
        ({"learners": {"mix": [{"learner": "constant", "hubs": span(0, 5, 4)}, "wpl"]}}, "hubs", [0, 2, 3, 5]),
        (
            {"learners": {"learner": "wpl", "epsilon": {"start": 1, "end": 0, "steps": span(10, 100, 3, log=True)}}},
            "epsilon",
            [f"linear 1 to 0 in {steps}" for steps in (10, 32, 100)],
        ),
    ],
)
def test_a_range_has_clean_values(study, column, values):
    cells = grid.make_grid(Source({"learners": "constant"} | study), {}).cells
    assert repr([cell.columns[column] for cell in cells]) == repr(values)


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        (span(2, 3, 10**30), "past the limit"),
        (span(2, 3, 5), "5 different whole numbers"),
        (span(2.5, 9, 2), "whole numbers"),
        (span(2, 9, 1), "at least 2"),
        (span(0, 9, 2, log=True), "above 0"),
        (span(2, float("inf"), 2), "finite"),
        ({"from": 2, "to": 9}, "no points"),
        ({"from": 2, "to": 9, "step": 1}, "step"),
    ],
)
def test_a_bad_range_is_refused_at_its_place(given, complaint):
    with pytest.raises(ValueError, match=f"env.n_agents: .*{complaint}"):
        grid.make_grid(Source({"env": {"n_agents": given}, "learners": "constant"}), {})
