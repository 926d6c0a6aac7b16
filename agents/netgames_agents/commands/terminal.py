"""What the commands show while they work, and the part of the work that they share."""

import functools
import itertools
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from netgames_agents.reporting.summary import TextTable
from netgames_agents.studies.grid import Grid, make_grid
from netgames_agents.studies.source import Source
from netgames_agents.studies.study import run_grid
from netgames_env.engine.compiler import while_compiling

messages = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
_MOST_ROWS = 100


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say so, once, if anything has to be compiled."""
    notice = "Compiling kernels. This takes up to half a minute, and only the first time."
    with while_compiling(functools.cache(lambda: messages.print(notice))):
        yield


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[int], None]]:
    with Progress(console=messages) as bar:
        yield functools.partial(bar.advance, bar.add_task("Training", total=total))


def checked_grid(source: Source, learners: dict[str, type]) -> Grid:
    """Check a study, and say what was read of each network."""
    grid = make_grid(source, learners)
    for name, network in grid.networks.items():
        messages.print(f"{name}: {network}")
    return grid


def carry_out(source: Source, options: Namespace, learners: dict[str, type] | None = None) -> tuple[Path, int]:
    """Check and run a study, and return its folder and the exit status."""
    with compile_notice():
        grid = checked_grid(source, learners or {})
        out = options.out or _unused_folder(options.command)
        failures = run_grid(grid, out, options.workers, options.scheduler, _progress_bar, messages.print)
    for failure in failures[:_MOST_ROWS]:
        messages.print(f"Failed: {failure}")
    if failures:
        messages.print(f"{len(failures)} of {len(grid.cells)} cells failed. The same command tries them again.")
    return out, 1 if failures else 0


def print_table(text: TextTable) -> None:
    """Print a table whole, even past the edge of the terminal: a number must never be cut short."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for column, name in enumerate(text.header):
        is_figure = column >= len(text.header) - text.numeric
        table.add_column(Text(name.replace("to c", "to\nc")), justify="right" if is_figure else "left", max_width=62)
    for row in text.rows[:_MOST_ROWS]:
        table.add_row(*map(Text, row))
    Console(width=10_000).print(table)
    hidden = len(text.rows) - _MOST_ROWS
    print("", *[f"{hidden:,} more rows are in summary.csv."] * (hidden > 0), *text.notes, sep="\n")


def _unused_folder(name: str) -> Path:
    """Return results/NAME-1, or the next number that overwrites nothing."""
    folders = (Path("results") / f"{name}-{number}" for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())
