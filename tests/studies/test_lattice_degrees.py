"""Which networks a study's `mean_degree` reaches."""

import pytest

from netgames_agents.cli import make_parser
from netgames_agents.commands.notation import env_table
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.source import Source


def degrees_of(env, /, **learner):
    grid = make_grid(Source({"env": env, "learners": [{"learner": "fermi", **learner}]}), {})
    networks = [cell.setting.make(0, 0, None).description.network for cell in grid.cells]
    return [(cell.columns.get("mean_degree"), n.degrees.mean()) for cell, n in zip(grid.cells, networks, strict=True)]


def test_a_mean_degree_shapes_a_lattice():
    assert degrees_of({"network": ["lattice", "ring"], "n_agents": 16, "mean_degree": [3, 8]}) == [
        (3, 3),
        (8, 8),
        (None, 2),
    ]
    tables = [{"network": "lattice", "n_agents": 16}, {"network": "regular", "mean_degree": 6}]
    assert degrees_of(tables) == [(4, 4), (6, 6)]


def test_a_degree_that_a_lattice_shares_with_random_networks_must_be_four():
    assert degrees_of({"network": ["lattice", "regular"], "mean_degree": 4}) == [(4, 4), (4, 4)]
    with pytest.raises(ValueError, match="env table of its own"):
        degrees_of({"network": ["lattice", "regular"], "n_agents": 16, "mean_degree": 6})
    with pytest.raises(ValueError, match="env table of its own"):
        degrees_of({"network": "regular", "n_agents": 16, "mean_degree": 6}, env={"network": "lattice"})


def test_compare_gives_a_lattice_the_degree():
    options = make_parser().parse_args(["compare", "--network", "lattice", "regular", "--mean-degree", "8"])
    assert env_table(options, "donation", "lattice", options.network)["mean_degree"] == [8]
