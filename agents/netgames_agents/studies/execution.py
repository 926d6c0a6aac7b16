"""Making the runs that a study's folder does not hold yet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

from netgames_agents.studies.cells import Cell
from netgames_agents.studies.compiling_ahead import compiling_ahead
from netgames_agents.studies.grid import Grid
from netgames_agents.studies.jobs import LARGE_CLUSTER, make_jobs, seconds_in_python, seconds_per_run, slowest_first
from netgames_agents.studies.runs import Job
from netgames_agents.studies.store import Store, runs_left
from netgames_agents.studies.workers import Cluster, Processes, Threads, Workers
from netgames_env import checks
from netgames_env.kernels.cores import cores

_PROCESS_START_SECONDS = 2.0


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None:
        checks.integer("workers", workers, 1, 4096)
        if scheduler is not None:
            raise ValueError("A scheduler decides how many workers there are. Leave out workers.")


def execute(
    store: Store,
    grid: Grid,
    workers: int | None,
    scheduler: str | None,
    progress: Callable[[int], Any],
    notify: Callable[[str], Any],
) -> None:
    """Make the runs that are missing. A cell that fails is noted in the store, and the others go on."""
    counts = store.counts()
    n_runs = sum(runs_left(cell, counts) for cell in grid.cells)
    # Rough seconds, which only decide how the work is divided.
    in_kernels = sum(runs_left(cell, counts) * seconds_per_run(grid, cell) for cell in grid.cells)
    in_python = sum(seconds_in_python(family, [runs_left(cell, counts) for cell in family]) for family in grid.families)

    def missing(cell: Cell) -> Sequence[int]:
        if cell.key not in counts:
            return range(cell.runs)
        return sorted(set(range(cell.runs)) - store.finished(cell.key))

    pool: Workers
    workers = workers or cores()
    processes_pay = workers > 1 and in_python >= _PROCESS_START_SECONDS + in_kernels / 10
    if scheduler is not None:
        pool = Cluster(scheduler, notify)
        workers = pool.capacity // 2
    elif processes_pay or not all(cell.is_ours for cell in grid.cells):
        pool = Processes(min(workers, n_runs))
    else:
        pool = Threads(workers, max(1, workers // n_runs), progress)
    for cell in grid.cells:
        if cell.key in counts or not isinstance(pool, Threads):  # it is done, or other processes build their own
            cell.first_start = None

    workers_to_come = 0 if scheduler is None else LARGE_CLUSTER
    jobs = make_jobs(grid, missing, in_kernels + in_python, workers, workers_to_come)
    steps = grid.cells[0].protocol.steps
    failed: set[str] = set()
    families_left = [family for family in slowest_first(grid) if any(runs_left(cell, counts) for cell in family)]
    first_cells = [family[0] for family in families_left]
    compilers = workers if isinstance(pool, Threads) else 1  # other workers each compile for themselves
    with closing(pool), compiling_ahead(first_cells, grid.sizes, compilers):
        for outcomes in pool.outcomes(_without_cells(jobs, failed)):
            store.add(outcomes)
            failed.update(outcome.cell for outcome in outcomes if outcome.error is not None)
            if not pool.reports_steps:
                progress(steps * sum(len(outcome.results) for outcome in outcomes))


def _without_cells(jobs: Iterable[Job], failed: set[str]) -> Iterator[Job]:
    """Yield what is left of each job without the cells that have failed by then."""
    for job in jobs:
        if failed:
            batches = [batch.only(set(batch.keys) - failed) for batch in job]
            job = [batch for batch in batches if batch.runs]
        if job:
            yield job
