"""Measure every target, and print a table. Give names of files or functions here to run only those."""

import importlib
import sys

from rich import box
from rich.console import Console
from rich.table import Table

MODULES = [
    "main_job",
    "q_options",
    "env_options",
    "own_networks",
    "coordination",
    "tasks",
    "max_sum",
    "populations",
    "trainers",
    "recording",
    "studies",
    "evolution",
    "graph_learning",
    "inputs",
    "compiling",
]


def chosen_benchmarks(wanted):
    for module in MODULES:
        for benchmark in importlib.import_module(module).BENCHMARKS:
            if not wanted or wanted & {module, benchmark.__name__}:
                yield benchmark


def main(wanted):
    table = Table("What", "Ours", "Rival", "Result", "Target", "Met", box=box.MARKDOWN)
    missed = False
    for benchmark in chosen_benchmarks(wanted):
        print(f"Running {benchmark.__name__}", file=sys.stderr)
        for *cells, met in benchmark():
            print("  " + "  ".join(cells), file=sys.stderr)
            if met is None:
                table.add_row(*cells, "")
            else:
                table.add_row(*cells, "yes" if met else "NO")
                missed |= not met
    if not table.row_count:
        sys.exit(f"There is no benchmark called {' or '.join(wanted)}. The files are {', '.join(MODULES)}.")
    Console(width=200, markup=False).print(table)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(set(sys.argv[1:])))
