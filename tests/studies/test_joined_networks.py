"""Runs on different networks that are made together have the numbers that each has alone."""

import numpy as np
import pytest

from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.jobs import make_jobs
from netgames_agents.studies.runs import Batch, do_batch
from netgames_agents.studies.source import Source

ENV = {"network": "random", "n_agents": 14, "game": {"name": "weak_dilemma", "temptation": [1.2, 1.7]}}
STUDY = {"runs": 3, "steps": 40, "env": ENV, "per_agent": True, "snapshots": [1, 40]}


def batches_of(study):
    grid = make_grid(Source(study), {})
    return [batch for job in make_jobs(grid, lambda cell: range(cell.runs), 100.0, 1) for batch in job]


def comparable(result):
    snapshots = result.snapshots and (result.snapshots.actions, result.snapshots.network.fingerprint)
    return tuple(result._replace(snapshots=snapshots))


@pytest.mark.slow
@pytest.mark.parametrize("more", [{"learners": "independent_q"}, {"learners": "fermi", "until_consensus": 0.9}])
def test_a_batch_of_networks_changes_no_result(more):
    (batch,) = batches_of(STUDY | more)
    assert list(batch.runs) == [0, 1, 2, 0, 1, 2]
    together = [result for outcome in do_batch(batch) for result in outcome.results]
    alone = [do_batch(Batch([cell], [run]))[0].results[0] for cell, run in zip(*batch, strict=True)]
    np.testing.assert_equal(list(map(comparable, together)), list(map(comparable, alone)))


@pytest.mark.parametrize(
    "changes",
    [
        {"learners": "coordinated_q"},
        {"learners": {"mix": [{"learner": "constant", "action": 1, "hubs": 1}, "independent_q"]}},
        {"learners": "best_response", "env": {"game": "public_goods"}},
        {"learners": "independent_q", "env": ENV | {"game": {"name": "donation", "benefit": list(range(2, 10))}}},
    ],
)
def test_where_it_cannot_or_gains_nothing_each_task_has_one_network(changes):
    assert all(len(set(batch.runs)) == 1 for batch in batches_of(STUDY | changes))
