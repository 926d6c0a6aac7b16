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
