"""The `netgames` command. It imports nothing heavy until a subcommand runs."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any


class _Names(argparse.Action):
    """Collects names that come with spaces or commas between them, or with the option repeated."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        earlier = getattr(namespace, self.dest)
        names = [name.strip() for value in values for name in value.split(",") if name.strip()]
        if not names:
            raise argparse.ArgumentError(self, "give at least one name")
        setattr(namespace, self.dest, names if earlier is self.default else earlier + names)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="netgames", description="Learning in games on networks.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    about = "Train learners side by side, print a table, and write curves.png and summary.csv."
    compare = commands.add_parser("compare", help=about, description=about)
    for option, default in (
        ("--game", ["prisoners_dilemma", "coordination"]),
        ("--network", ["random", "scale_free"]),
        ("--learners", ["independent_q", "coordinated_q"]),
    ):
        described = f"one or more names (default: {' '.join(default)})"
        compare.add_argument(option, nargs="+", action=_Names, default=default, metavar="NAME", help=described)
    add = compare.add_argument
    add("--agents", type=int, metavar="N", help="in a generated network (default: 10)")
    add("--mean-degree", type=float, default=4, metavar="K", help="of a generated network (default: 4)")
    add(
        "--interaction",
        default="all_neighbors",
        metavar="NAME",
        help="all_neighbors (default), matching or random_neighbor",
    )
    add("--steps", type=int, default=30_000, metavar="N", help="rounds in each run (default: 30000)")
    add("--runs", type=int, default=15, metavar="N", help="each on a newly generated network (default: 15)")
    add("--seed", type=int, default=0, metavar="N", help="for the networks and the learners (default: 0)")
    add("--out", type=Path, metavar="DIR", help="where to write (default: a new folder under results/)")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = make_parser()
    options = parser.parse_args(arguments)
    if options.command is None:
        parser.print_help()
        return 2
    try:
        return importlib.import_module(f"netgames_agents.commands.{options.command}").run(options)
    except (ValueError, TypeError, OSError, MemoryError) as error:
        print(f"netgames {options.command}: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
