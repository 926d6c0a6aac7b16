"""Bringing a folder up to date with a study."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from netgames_agents.studies.cells import Cell
from netgames_agents.studies.grid import Grid
from netgames_agents.studies.jobs import LARGE_CLUSTER, make_jobs, seconds_in_python, seconds_per_run
from netgames_agents.studies.runs import Task
from netgames_agents.studies.store import Store, StoredCell, describe, protocol_as_stored, runs_left
from netgames_agents.studies.version import RESULTS_VERSION
from netgames_agents.studies.workers import Cluster, Processes, Threads, Workers
from netgames_env import checks
from netgames_env.kernels.cores import cores
from netgames_env.runner import Network

_PROCESS_START_SECONDS = 2.0
_NEW_FOLDER = "Nothing was changed. Choose a new folder for the results."


def adopt(store: Store, grid: Grid, code: dict[Any, str], folder: Path) -> int:
    """Make the folder this study's, unless that would drop or mix results. Return the steps that are left to take."""
    cells = {cell.key: _as_stored(cell, code) for cell in grid.cells}
    counts = {} if store.is_new else store.counts()
    results_version = store.results_version if counts else RESULTS_VERSION
    for old in [] if store.is_new else store.cells():
        if old.key in counts and (reason := _conflict(old, counts[old.key][1], cells)):
            if results_version != RESULTS_VERSION and reason.endswith("changed since"):
                reason += ", or the netgames that stored them hashed it in another way"
            raise ValueError(f"{folder} holds results of {describe(old.columns)}, {reason}. {_NEW_FOLDER}")
    left = sum(runs_left(cell, counts) * cell.protocol.steps for cell in grid.cells)
    if left and results_version != RESULTS_VERSION:
        raise ValueError(
            f"{folder} holds results of another version of netgames ({store.versions()[0]['netgames']}), and new runs "
            f"might differ from them. {_NEW_FOLDER}"
        )
    store.set_study(grid.name, results_version, list(cells.values()))
    return left


def _conflict(old: StoredCell, last_run: int, cells: dict[str, StoredCell]) -> str | None:
    if new := cells.get(old.key):
        if new.settings["code"] != old.settings["code"]:
            return "and that learner's code has changed since"
        if new.settings.get("env_code") != old.settings.get("env_code"):
            return "and that environment's code has changed since"
        if new.nodes != old.nodes:
            return "and that network's labels have changed since"
        return f"with more runs than this study's {new.runs}" if last_run >= new.runs else None
    for new in cells.values():
        if _is_unbroken_twin(new, old):
            return "in episodes of 100 rounds, and this study plays unbroken. State max_cycles = 100 to keep them"
        if new.columns == old.columns:
            changed = [key for key in old.protocol if old.protocol[key] != new.protocol[key]]
            if changed and old.protocol[changed[0]] in (None, []):
                return f"from a different study, without {changed[0]}"
            if changed:
                return f"from a different study, with {changed[0]} = {old.protocol[changed[0]]}"
            return "and that network, game or learner has changed since"
    return "from a different study: this one has no such cell"


def _is_unbroken_twin(new: StoredCell, old: StoredCell) -> bool:
    """Whether they differ only in that the old cell has the environment's default `max_cycles`."""
    unbroken = old.settings | {"env": {"max_cycles": None} | old.settings["env"]}
    return "max_cycles" not in old.settings["env"] and (new.settings, new.protocol) == (unbroken, old.protocol)


def _as_stored(cell: Cell, code: dict[Any, str]) -> StoredCell:
    network, members = cell.setting.arguments.get("network"), cell.player.members
    nodes = list(map(str, network.labels)) if cell.protocol.per_agent and isinstance(network, Network) else None
    settings = {"env": cell.setting.stated, "learners": cell.player.stated, "code": [code[m.make] for m in members]}
    settings |= cell.stated
    if cell.setting.code:
        settings["env_code"] = cell.setting.code
    actions = list(cell.setting.actions)
    protocol = protocol_as_stored(cell.protocol._asdict())
    return StoredCell(cell.key, cell.columns, settings, protocol, cell.runs, actions, nodes, cell.player.member_names)


def _without(failed: set[str], job: list[Task]) -> list[Task]:
    tasks = (task.only(set(task.keys) - failed) for task in job) if failed else job
    return [task for task in tasks if task.runs]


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
    left = [(cell, runs_left(cell, counts)) for cell in grid.cells]
    n_runs = sum(runs for _, runs in left)
    in_kernels = sum(runs * seconds_per_run(grid, cell) for cell, runs in left)
    in_python = sum(seconds_in_python(family, [runs_left(cell, counts) for cell in family]) for family in grid.families)

    def missing(cell: Cell) -> Sequence[int]:
        return sorted(set(range(cell.runs)) - store.finished(cell.key)) if cell.key in counts else range(cell.runs)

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
    steps, failed = grid.cells[0].protocol.steps, set[str]()
    jobs = make_jobs(grid, missing, in_kernels + in_python, workers, 0 if scheduler is None else LARGE_CLUSTER)
    with closing(pool):
        for outcomes in pool.outcomes(kept for job in jobs if (kept := _without(failed, job))):
            store.add(outcomes)
            failed.update(outcome.cell for outcome in outcomes if outcome.error is not None)
            if not pool.reports_steps:
                progress(steps * sum(len(outcome.results) for outcome in outcomes))
