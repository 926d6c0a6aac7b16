"""What the commands show while they work."""

import functools
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from netgames_env.engine.compiler import while_compiling

messages = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say so, once, if anything has to be compiled."""
    notice = "Compiling kernels. This takes up to half a minute, and only the first time."
    with while_compiling(functools.cache(lambda: messages.print(notice))):
        yield


@contextmanager
def progress_bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    with Progress(console=messages) as bar:
        yield functools.partial(bar.advance, bar.add_task(description, total=total))


def print_table(table: Table) -> None:
    """Print a table whole, even past the edge of the terminal: a number must never be cut short."""
    Console(width=10_000).print(table)


def unused_folder(name: str) -> Path:
    """Return results/NAME-1, or the next number that overwrites nothing."""
    folders = (Path("results") / f"{name}-{number}" for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())
