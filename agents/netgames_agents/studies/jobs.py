"""Cutting the runs that are still to do into jobs: long enough to be worth sending, and short enough to lose."""

from collections.abc import Callable, Iterator, Sequence

from netgames_agents.studies.cells import Cell
from netgames_agents.studies.grid import Grid
from netgames_agents.studies.runs import Task

BATCH = 64  # runs on one network that are made together, however long they take
LARGE_CLUSTER = 256  # workers, for which jobs are cut because a scheduler cannot tell how many are yet to come
_JOB_SECONDS = 0.5
_MOST_REPLICAS, _MOST_LANES = 128, 2**18


def seconds_per_run(grid: Grid, cell: Cell) -> float:
    """A rough guess, which only decides how the work is divided."""
    agents = grid.sizes[cell.setting.key]
    vectorised = cell.player.is_compiled and all(member.make._traits.vectorised for member in cell.player.members)
    per_agent = 3e-6 if not cell.player.is_compiled else 1e-8 if vectorised else 1.5e-7
    return cell.protocol.steps * agents * per_agent


def python_seconds(cell: Cell) -> float:
    """What one task spends outside the kernels. Scoring a policy that reacts takes whole episodes."""
    return 0.002 if cell.is_steady else 0.02


def make_jobs(
    grid: Grid, missing: Callable[[Cell], Sequence[int]], seconds: float, workers: int, to_come: int = 0
) -> Iterator[list[Task]]:
    """Yield jobs of about `_JOB_SECONDS`, or shorter ones if the `seconds` in all would leave workers idle.

    Batches are narrowed so that `to_come` workers would each get one, unless that makes them too short to send.
    """
    longest = max(_JOB_SECONDS, seconds / max(to_come, 1))
    target, job, cost = min(_JOB_SECONDS, seconds / (4 * workers)), [], 0.0
    for cell in grid.cells:
        runs, each, width = missing(cell), seconds_per_run(grid, cell), 1
        if cell.batches:
            room = min(
                _MOST_LANES // grid.sizes[cell.setting.key],
                4 * _MOST_REPLICAS // (cell.setting.arguments["game"].n_actions + 2),
            )
            width = max(1, min(room, max(int(target / each), BATCH), -(-len(runs) // workers)))
            width = max(1, min(width, int(longest / each))) if to_come else width
        for first in range(0, len(runs), width):
            job.append(Task(cell, runs[first : first + width]))
            cost += python_seconds(cell) + each * len(job[-1].runs)
            if cost >= target:
                yield job
                job, cost = [], 0.0
    if job:
        yield job
