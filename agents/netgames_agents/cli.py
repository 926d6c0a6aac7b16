"""The `netgames` command. It imports nothing heavy until a subcommand runs."""

import argparse
import gc
import importlib.metadata
import io
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from netgames_agents.commands.env_options import ENV_OPTIONS, TASK_OPTIONS, flags_of
from netgames_agents.studies import defaults
from netgames_agents.studies.errors import text_of

_LEARNERS = ["independent_q", "coordinated_q"]
_SEQUENTIAL_LEARNERS = ["independent_q", "fermi"]  # coordinated agents cannot revise one at a time
_DEFAULT = "(default: %(default)s)"

AddArgument = Callable[..., Any]  # a subcommand's `add_argument`


class _Names(argparse.Action):
    """Collects names that come with spaces or commas between them, or with the option repeated."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        earlier = getattr(namespace, self.dest)
        # Commas also stand inside brackets, matrices and paths, so only a list of bare words is split at them.
        names = []
        for value in values:
            parts = value.split(",") if re.fullmatch(r"[\w\s,-]+", value) else [value]
            names += [part.strip() for part in parts if part.strip()]
        if not names:
            raise argparse.ArgumentError(self, "give at least one name")
        setattr(namespace, self.dest, names if earlier is self.default else earlier + names)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="netgames", description="Learning in games on networks.")
    parser.add_argument("--version", action="store_true", help="print the installed version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, about: str) -> AddArgument:
        return commands.add_parser(name, help=about, description=about).add_argument

    _add_compare(
        command("compare", "Train learners side by side, print a table, and write curves.png and summary.csv.")
    )
    _add_run(command("run", "Run a study, or the part of it that --out does not hold yet."))
    _add_report(
        command("report", "Write a study's page with its figures, or with any option one figure, as PNG and PDF.")
    )
    _add_reproduce(command("reproduce", "Run published experiments, and check their claims."))
    _add_watch(command("watch", "Show learners side by side as they learn, in a window or as a GIF."))
    return parser


def _add_compare(add: AddArgument) -> None:
    for option, names in (("--game", defaults.COMPARED_GAMES), ("--network", defaults.COMPARED_NETWORKS)):
        add(option, nargs="+", action=_Names, metavar="NAME", help=f"one or more (default: {' '.join(names)})")
    _add_settings(add, agents=10, steps=defaults.STEPS)
    add("--runs", type=int, default=defaults.RUNS, metavar="N", help=f"each on a newly generated network {_DEFAULT}")
    add("--final-steps", type=int, metavar="N", help="over which results are taken (default: the last tenth)")
    add("--until-consensus", type=float, metavar="SHARE", help="stop each run once one action has this share")
    add("--snapshots", type=int, nargs="+", metavar="STEP", help="keep the first run's actions, for netgames report")
    add("--greedy-curve", action="store_true", help="score the greedy policy at every point of the curves")
    add("--per-agent", action="store_true", help="also write agents.csv, under the network's own labels")
    _add_output(add)


def _add_run(add: AddArgument) -> None:
    add("study", type=Path, help="a TOML file")
    own = "a learner of your own to import. Repeat the flag for each"
    add("--learner", action="append", default=[], metavar="[NAME=]MODULE:CLASS", help=own)
    _add_output(add, required=True)


def _add_report(add: AddArgument) -> None:
    add("folder", type=Path, metavar="DIR", help="where the study was run")
    quantities = "payoff, greedy_payoff, share:ACTION, majority, time_to_consensus, nash_gap or snapshots"
    quantities += ", in a task reward or greedy_reward, or one of your learner's measures"
    add("--y", metavar="QUANTITY", help=f"{quantities} (default: what the table leads with)")
    axes = "a swept setting, two for a heat map, learner, step or degree (default: what the study sweeps)"
    add("--x", nargs="+", action=_Names, default=[], metavar="SETTING", help=axes)
    add("--where", nargs="+", action="extend", default=[], metavar="SETTING=VALUE", help="draw only these cells")
    add("--out", type=Path, metavar="FILE", help="a .png, .pdf or .svg (default: a PNG and a PDF in DIR/figures)")


def _add_reproduce(add: AddArgument) -> None:
    add("paper", metavar="PAPER", help="oudah2012, hao2013 or classics")
    _add_output(add)


def _add_watch(add: AddArgument) -> None:
    add("--game", metavar="NAME", help="(default: prisoners_dilemma)")
    add("--network", metavar="NAME", help="(default: scale_free)")
    _add_settings(add, agents=defaults.WATCHED_AGENTS, steps=2_000)
    frames = f"{defaults.WINDOW_FRAMES} in a window, {defaults.GIF_FRAMES} in a GIF"
    add("--frames", type=int, metavar="N", help=f"spread over the steps (default: {frames})")
    add("--out", type=Path, metavar="FILE", help="a GIF to write, instead of opening a window")


def _add_output(add: AddArgument, required: bool = False) -> None:
    default = "" if required else " (default: a new folder under results/)"
    add("--out", type=Path, required=required, metavar="DIR", help=f"where to keep the results{default}")
    add("--workers", type=int, metavar="N", help="runs at a time (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler to run on instead")


def _add_settings(add: AddArgument, agents: int, steps: int) -> None:
    tasks = "netgames (default), or the task sensors or sysadmin, which has its own default network and size"
    add("--env", default="netgames", metavar="NAME", help=tasks)
    learners = f"one or more (default: {' '.join(_LEARNERS)})"
    add("--learners", nargs="+", action=_Names, default=_LEARNERS, metavar="NAME", help=learners)
    for name, (metavar, about, _) in (ENV_OPTIONS | TASK_OPTIONS).items():
        how = {"nargs": "+" if metavar else "*", "metavar": metavar or "true|false", "action": "extend"}
        add(*flags_of(name), dest=name, help=about.format(agents=agents), **how)
    add("--columns", nargs=2, metavar="COLUMN", help="of a table: the links' ends, by name or counting from 1")
    add("--header", action=argparse.BooleanOptionalAction, help="whether a table's first row names its columns")
    add("--format", metavar="NAME", help="of a network file, such as edgelist, matrix, two-mode or adjlist")
    add("--sheet", metavar="NAME", help="one of a file's sheets, graphs or relations, by name or counting from 1")
    add("--encoding", metavar="NAME", help="of a network file (default: utf-8)")
    updates = f"synchronous, sequential (one agent at a time) or both (default: {defaults.UPDATE})"
    updates += f". With sequential, the default learners are {' '.join(_SEQUENTIAL_LEARNERS)}"
    add("--update", nargs="+", action=_Names, metavar="NAME", help=updates)
    add("--steps", type=int, default=steps, metavar="N", help=f"rounds in each run {_DEFAULT}")
    add("--seed", type=int, default=defaults.SEED, metavar="N", help=f"for the networks and the learners {_DEFAULT}")


def _command(name: str, *, owns_process: bool) -> ModuleType:
    """Import a command. What it imports lasts until the end, so the garbage collector need never walk it."""
    module = f"netgames_agents.commands.{name}"
    if not owns_process:
        return importlib.import_module(module)
    gc.disable()
    command = importlib.import_module(module)
    gc.freeze()
    gc.enable()
    return command


def main(arguments: Sequence[str] | None = None) -> int:
    parser = make_parser()
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        remedy = ""
        if getattr(options, "learner", None) and not unknown[0].startswith("-"):
            remedy = ". For several learners, repeat the flag: --learner module:One --learner module:Other"
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{remedy}")
    if options.version:
        print("netgames", importlib.metadata.version("netgames"))
        return 0
    if options.command is None:
        parser.print_help()
        return 2
    if getattr(options, "learners", None) is _LEARNERS and "sequential" in (options.update or ()):
        options.learners = _SEQUENTIAL_LEARNERS
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every character
        sys.stdout.reconfigure(errors="replace")
    try:
        return _command(options.command, owns_process=arguments is None).run(options)
    except (ValueError, TypeError, OSError, MemoryError) as error:
        print(f"netgames {options.command}: error: {text_of(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(
            "Interrupted. A study goes on from its finished runs if you run it again with the same --out.",
            file=sys.stderr,
        )
        return 130
