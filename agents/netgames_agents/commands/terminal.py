"""What the commands show while they work."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from netgames_agents.reporting.summary import TextTable
from netgames_env.kernels.compiler import while_compiling

messages = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
MOST_ROWS = 100


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say so, once, if anything has to be compiled."""
    notice = "Compiling kernels: a few seconds for each new learner and kind of game, and for ours only the first time."
    with while_compiling(functools.cache(lambda: messages.print(notice))):
        yield


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[int], None]]:
    with Progress(console=messages) as bar:
        yield functools.partial(bar.advance, bar.add_task("Training", total=total))


def print_table(text: TextTable) -> None:
    """Print a table whole, even past the edge of the terminal: a number must never be cut short."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for column, name in enumerate(text.header):
        is_figure = column >= len(text.header) - text.numeric
        table.add_column(Text(name), justify="right" if is_figure else "left", max_width=62)
    for row in text.rows[:MOST_ROWS]:
        table.add_row(*map(Text, row))
    Console(width=10_000).print(table)
    print()
    if len(text.rows) > MOST_ROWS:
        print(f"{len(text.rows) - MOST_ROWS:,} more rows are in summary.csv.")
    for note in text.notes:
        print(note)
