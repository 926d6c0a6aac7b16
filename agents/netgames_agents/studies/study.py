"""Running a study, and reading one back."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netgames_agents.studies.adoption import adopt
from netgames_agents.studies.cells import code_by_learner
from netgames_agents.studies.execution import check_workers, execute
from netgames_agents.studies.export import FILES, write_tables
from netgames_agents.studies.grid import Grid, make_grid
from netgames_agents.studies.lock import only_writer
from netgames_agents.studies.source import Source
from netgames_agents.studies.store import FILE, open_store
from netgames_agents.studies.stored_cells import describe
from netgames_agents.studies.tables import TABLES
from netgames_env import checks

if TYPE_CHECKING:
    import pandas as pd

Progress = Callable[[int], AbstractContextManager[Callable[[int], Any]]]  # from the steps to take, to a bar
_COMPILES_OFTEN = (
    "An agent's actions depend on its links, so each highest degree among the runs' networks needs its own kernels, "
    "at about 10 s for each learner the first time. With a network_seed, all runs have one network."
)


class StudyError(RuntimeError):
    """Some cells failed. All the others have been stored, and `read_study` returns them."""


@checks.known_arguments
def run_study(
    study: str | Path | Mapping[str, Any],
    out: str | Path,
    *,
    learners: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "pd.DataFrame":
    """Make whichever of a study's runs the folder `out` does not hold yet, and return all of them, a row each.

    Args:
        study: A TOML file, or the same as a dict, in which learners may be classes and networks graphs.
        out: The folder for the results.
        learners: Your own learners' classes, by the names that the study calls them.
        workers: All local cores by default.
        scheduler: The address of a Dask scheduler, to run there instead.
    """
    grid = make_grid(Source(study), learners or {})
    no_bar = nullcontext(lambda steps: None)
    failures = run_grid(grid, Path(out), workers, scheduler, lambda total: no_bar, print)
    if failures:
        raise StudyError("\n".join([f"{len(failures)} cells failed. The others are stored in {out}.", *failures[:10]]))
    return read_study(out)


def read_study(out: str | Path, table: str = "runs") -> "pd.DataFrame":
    """Return a stored study's "runs", its "summary" by cell, its "curves" by bin of steps, or its "agents"."""
    import pandas as pd

    rows = TABLES[checks.one_of("table", table, TABLES)]
    with open_store(Path(out)) as store:
        return pd.DataFrame(rows(store))


def run_grid(
    grid: Grid, out: Path, workers: int | None, scheduler: str | None, bar: Progress, notify: Callable[[str], Any]
) -> list[str]:
    """Run and store what is missing, write the tables, and return a line for each cell that failed."""
    check_workers(workers, scheduler)
    _refuse_to_overwrite(grid, out)
    code = code_by_learner(grid.cells)
    out.mkdir(parents=True, exist_ok=True)
    with only_writer(out, notify), open_store(out, create=True) as store:
        if steps := adopt(store, grid, code, out):
            if any(cell.setting.actions_follow_networks for cell in grid.cells):
                notify(_COMPILES_OFTEN)
            with bar(steps) as progress:
                execute(store, grid, workers, scheduler, progress, notify)
        write_tables(store, out)
        return [f"{describe(cell.columns)}: {cell.error}" for cell in store.cells() if cell.error]


def _refuse_to_overwrite(grid: Grid, out: Path) -> None:
    """In a folder without a study, a file with one of our names is somebody else's."""
    if (out / FILE).exists():
        return
    pictures = ["curves.png", "snapshots.png"] if grid.cells[0].protocol.snapshots else ["curves.png"]
    for name in (*FILES, *pictures, "claims.csv", "report.html"):
        if (out / name).exists():
            raise ValueError(f"{out / name} is not from this study, and would be overwritten. Use another folder.")
