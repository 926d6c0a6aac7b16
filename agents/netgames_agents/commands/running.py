"""Checking and running a study for a command."""

import itertools
from argparse import Namespace
from pathlib import Path

from netgames_agents.commands.notation import as_flags
from netgames_agents.commands.terminal import MOST_ROWS, compile_notice, messages, progress_bar
from netgames_agents.studies.export import FILES
from netgames_agents.studies.grid import Grid, make_grid
from netgames_agents.studies.source import Source
from netgames_agents.studies.study import run_grid


def checked_grid(source: Source, learners: dict[str, type]) -> Grid:
    """Check a study, and say what was read of each network."""
    try:
        grid = make_grid(source, learners)
    except ValueError as error:
        spelled = getattr(error.__cause__, "spelled", None)  # a network file needs an option
        if spelled is None or source.path is not None:
            raise
        raise ValueError(spelled(as_flags)) from None
    for name, network in grid.networks:
        messages.print(f"{name}: {network}")
    return grid


def carry_out(source: Source, options: Namespace, learners: dict[str, type] | None = None) -> tuple[Path, int]:
    """Check and run a study, and return its folder and the exit status."""
    with compile_notice():
        grid = checked_grid(source, learners or {})
        out = options.out or unused_folder(options.command)
        failures = run_grid(grid, out, options.workers, options.scheduler, progress_bar, messages.print)
    for failure in failures[:MOST_ROWS]:
        messages.print(f"Failed: {failure}")
    if failures:
        messages.print(f"{len(failures)} of {len(grid.cells)} cells failed. The same command tries them again.")
    return out, 1 if failures else 0


def tables_in(out: Path) -> str:
    return ", ".join(name for name in FILES if (out / name).exists())


def unused_folder(name: str) -> Path:
    """Return results/NAME-1, or the next number that overwrites nothing."""
    folders = (Path("results") / f"{name}-{number}" for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())
