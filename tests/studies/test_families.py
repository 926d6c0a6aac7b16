"""Cells that differ only in the game's numbers run together, and each has the results that it would have alone."""

import gc
from concurrent.futures import BrokenExecutor, Future

import numpy as np
import pytest
from own_learners import CompiledCoin

from netgames_agents import read_study, run_study
from netgames_agents.core.traits import Traits
from netgames_agents.learners.registry import LEARNERS
from netgames_agents.studies import checking, greedy_curves, runs
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.jobs import make_jobs
from netgames_agents.studies.results import Outcome
from netgames_agents.studies.source import Source
from netgames_agents.studies.study import StudyError
from netgames_agents.studies.workers import Workers
from netgames_env import Game, GroupGame
from netgames_env.kernels.lanes import take_replicas
from netgames_env.simulation import Simulation

pytestmark = pytest.mark.slow

TEMPTATIONS = [0.5, 1.02, 1.3, 4]
DILEMMAS = {"name": "weak_dilemma", "temptation": TEMPTATIONS}
MANY = {"name": "weak_dilemma", "temptation": {"from": 0.9, "to": 1.9, "points": 21}}
LATTICE = {"game": DILEMMAS, "network": "lattice", "n_agents": 25}
SWEEP = {"steps": 120, "runs": 2, "per_agent": True, "snapshots": [3, 115], "env": LATTICE, "learners": "fermi"}


def grid_of(**study):
    return make_grid(Source(SWEEP | study), {})


def batches_of(grid, workers=1):
    return [batch for job in make_jobs(grid, lambda cell: range(cell.runs), 1.0, workers) for batch in job]


def check_as_alone(grid):
    for batch in batches_of(grid):
        assert len(batch.keys) > 1
        outcomes = runs.do_batch(batch)
        assert [outcome.error for outcome in outcomes] == [None] * len(batch.keys)
        cells = {cell.key: cell for cell in batch.cells}
        for outcome in outcomes:
            for together in outcome.results:
                (alone,) = runs._run(cells[outcome.cell], [together.run], 1, None)
                np.testing.assert_equal(together[:4], alone[:4])
                if together.run == 0:
                    np.testing.assert_equal(together.snapshots[:2], alone.snapshots[:2])


@pytest.mark.parametrize(
    "study",
    [
        {"update": "sequential", "env": LATTICE | {"game": MANY}},
        {"update": "sequential", "env": LATTICE | {"game": MANY, "network": "scale_free"}, "until_consensus": 0.9},
        {"update": "sequential"},
        {"env": LATTICE | {"game": {"name": "public_goods", "r": [2, 3.9, 6]}, "network": "small_world"}},
        {"learners": {"mix": [{"learner": "constant", "action": 0, "random": 4}, "fermi"]}},
        {"learners": "independent_q", "env": LATTICE | {"interaction": "matching", "max_cycles": 7}},
    ],
    ids=["sequential", "to a consensus", "few cells", "groups", "a random mix", "matching"],
)
def test_a_run_among_other_games_is_the_run_alone(study):
    check_as_alone(grid_of(**study))


@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "best_response"])  # it keeps all the games
def test_no_learner_starts_otherwise_among_other_games(name):
    entry = {"learner": name} | ({"action": 0} if name == "constant" else {})
    interaction = "matching" if name in ("individual_action", "joint_action") else "all_neighbors"
    for family in grid_of(learners=entry, env=LATTICE | {"interaction": interaction}).families:
        if len(family) > 1:
            together = family[0].make([0] * len(family), [cell.setting.arguments["game"] for cell in family]).learner
            for replica, cell in enumerate(family):
                own = take_replicas(together._mind(), [replica], len(family))
                np.testing.assert_equal(own, take_replicas(cell.make([0]).learner._mind(), [0], 1))


def test_workers_other_cells_and_resuming_change_nothing(tmp_path):
    study = SWEEP | {"update": "sequential", "env": LATTICE | {"game": MANY, "network": "scale_free"}}
    run_study(study, tmp_path / "at once", workers=1)
    some = study["env"] | {"game": {"name": "weak_dilemma", "temptation": [1.0, 1.5]}}
    run_study(study | {"runs": 1, "env": some}, tmp_path / "in parts", workers=1)
    run_study(study, tmp_path / "in parts", workers=3)
    for table in ("runs", "curves", "agents"):
        assert read_study(tmp_path / "at once", table).equals(read_study(tmp_path / "in parts", table))


def first_actions(tmp_path, **entry):
    """Return (cells, runs, agents) the actions of the first round, which no payoff has touched."""
    study = {"steps": 1, "runs": 3, "per_agent": True, "env": LATTICE, "learners": {"learner": "fermi"} | entry}
    run_study(study, tmp_path, workers=1)
    return read_study(tmp_path, "agents").share_0.to_numpy().reshape(len(TEMPTATIONS), 3, 25)


def test_cells_share_their_draws_and_runs_do_not(tmp_path):
    actions = first_actions(tmp_path)
    assert (actions == actions[0]).all()
    assert len(np.unique(actions[0], axis=0)) == 3


def test_cells_that_are_to_be_pooled_share_none(tmp_path):
    assert len(np.unique(first_actions(tmp_path, own_networks=True).reshape(-1, 25), axis=0)) == 12


def test_only_games_of_one_kind_run_together():
    chance = [Game.stochastic([[{0: 0.5, high: 0.5}, 0], [0, 1]]) for high in (2, 3)]
    games = [DILEMMAS, "prisoners_dilemma", "stag_hunt", "public_goods", "coordination", *chance]
    grid = grid_of(env=LATTICE | {"game": games}, learners=["fermi", "coordinated_q"])
    assert sorted(map(len, grid.families)) == [1] * 13 + [2, 5]
    assert sorted(cell.key for family in grid.families for cell in family) == sorted(cell.key for cell in grid.cells)


class Picky(CompiledCoin):
    """Reads its one game, as a learner may."""

    _traits = Traits(steady=True, rounds_read=0)

    def __init__(self, env, *, most=10, seed=None):
        if env.game.payoffs.max() > most:
            raise ValueError("That pays too much.")
        super().__init__(env, seed=seed)


def test_a_learner_that_reads_the_game_runs_each_cell_alone():
    assert [len(family) for family in grid_of(learners=Picky).families] == [1] * 4
    with pytest.raises(ValueError, match=r"learners\.most: That pays too much"):
        grid_of(learners={"learner": Picky, "most": 2})


@pytest.mark.parametrize("lanes", [1, 2**21])
def test_the_last_game_is_checked_too(monkeypatch, lanes):
    monkeypatch.setattr(checking, "_MOST_LANES", lanes)
    games = [
        GroupGame(lambda action, cooperators, size, paid=paid: paid, name=str(paid)) for paid in (1.0, 2.0, "much")
    ]
    with pytest.raises(ValueError, match="must be a number, not 'much'"):
        grid_of(env=LATTICE | {"game": games})


def test_a_cell_that_fails_takes_no_other_with_it(tmp_path, monkeypatch):
    whole = run_study(SWEEP, tmp_path / "whole", workers=1)
    scorer = greedy_curves.GameScorer

    def failing(env, learner):
        if any(game.payoffs.max() == 1.3 for game in env.games):
            raise RuntimeError("no score")
        return scorer(env, learner)

    monkeypatch.setattr(greedy_curves, "GameScorer", failing)
    with pytest.raises(StudyError, match=r"(?s)1 cells failed.*temptation = 1\.3.*no score"):
        run_study(SWEEP, tmp_path / "failed", workers=1)
    assert read_study(tmp_path / "failed").equals(whole[whole["game.temptation"] != 1.3].reset_index(drop=True))


def test_a_cell_that_kills_its_worker_takes_no_other_with_it():
    grid = grid_of()
    deadly = grid.cells[2].key

    class Fragile(Workers):
        capacity = 2

        def submit(self, job):
            if any(deadly in batch.keys for batch in job):
                raise BrokenExecutor
            done = Future()
            done.set_result([Outcome(key, [], {}) for batch in job for key in batch.keys])
            return done

    outcomes = [outcome for some in Fragile().outcomes([batches_of(grid)]) for outcome in some]
    assert sorted(outcome.cell for outcome in outcomes) == sorted(cell.key for cell in grid.cells)
    assert [outcome.cell for outcome in outcomes if outcome.error] == [deadly]


@pytest.mark.parametrize(
    ("n_agents", "workers", "widths"),
    [(10_000, 1, [256, 44]), (10_000, 4, [128, 128, 44]), (160_000, 1, [15] * 20), (1_000_000, 1, [4] * 75)],
)
def test_sequential_cells_fill_whole_vectors_within_a_bounded_memory(n_agents, workers, widths):
    game = {"name": "weak_dilemma", "temptation": {"from": 1, "to": 2, "points": 300}}
    grid = grid_of(update="sequential", runs=1, per_agent=False, env=LATTICE | {"game": game})
    grid.sizes.update(dict.fromkeys(grid.sizes, n_agents))
    assert [len(batch.runs) for batch in batches_of(grid, workers)] == widths


def test_a_task_leaves_no_environment_for_the_garbage_collector():
    def environments():
        return sum(type(item) is Simulation for item in gc.get_objects())

    batch = batches_of(grid_of())[0]
    runs.do_batch(batch)  # compiling leaves garbage of its own
    gc.collect()
    gc.disable()
    try:
        before = environments()
        runs.do_batch(batch)
        assert environments() == before
    finally:
        gc.enable()
