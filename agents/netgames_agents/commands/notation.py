"""Settings as they are typed on the command line. They are parsed, and never run."""

import ast
import importlib
import os
import re
import shlex
import sys
import tomllib
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from netgames_agents.commands.env_options import ENV_OPTIONS, TASK_OPTIONS, EnvOption
from netgames_agents.studies.environments import ENVIRONMENTS, defaults_of
from netgames_env import checks
from netgames_env.runner import GENERATORS, NETWORKS_BY_DEGREE, RANDOM_NETWORKS

_NETWORKS_OF: dict[str, Callable[[str], bool]] = {  # the arguments that mean something only for some networks
    "n_agents": lambda network: network in GENERATORS,
    "mean_degree": lambda network: network in NETWORKS_BY_DEGREE,
    "network_seed": lambda network: network in RANDOM_NETWORKS,
    "weight": lambda network: network not in GENERATORS,
}


def default_network(options: Namespace) -> str:
    return defaults_of(checks.one_of("environment", options.env, ENVIRONMENTS))["network"]


def env_table(options: Namespace, game: str | None, network: str, networks: list[str]) -> dict[str, Any]:
    """Return a study's `env` table for one game and one of the `networks`.

    An option goes to the networks that it means something for. If there is none, the environment judges it.
    """

    def applies(argument: str) -> bool:
        is_for = _NETWORKS_OF.get(argument)
        return is_for is None or is_for(network) or not any(map(is_for, networks))

    reading = _file_options(options)
    if reading and not any(map(_is_file, networks)):
        raise ValueError(f"--{next(iter(reading))} applies only to a network file. Leave it out.")
    table: dict[str, Any] = {"name": options.env}
    if game is not None:
        table["game"] = game_from(game)
    table["network"] = {"file": network, **reading} if reading and _is_file(network) else network
    for argument, option in (ENV_OPTIONS | TASK_OPTIONS).items():
        texts = getattr(options, argument)
        if texts is not None and applies(argument):
            table[argument] = [_value(text, option) for text in texts or ["true"]]
    return table


def _value(text: str, option: EnvOption) -> Any:
    """Read a number, true or false, or a range. Any other text stays as it is, for the environment to judge."""
    if option.metavar == "NAME":
        return text
    for read in (option.number, float):
        with suppress(ValueError):
            return read(text)
    if text.lstrip().startswith("{"):
        return _toml(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _toml(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        raise ValueError(f"Cannot read {text!r}. Write a range as {{from=1.0, to=1.1, points=21}}.") from None


def _is_file(network: str) -> bool:
    return network not in GENERATORS and (Path(network).is_file() or Path(network).stem != network)


def _file_options(options: Namespace) -> dict[str, Any]:
    """Return the options of `read_network` that were typed."""
    typed = {
        "columns": options.columns and [_name_or_number(column) for column in options.columns],
        "header": options.header,
        "format": options.format,
        "sheet": options.sheet and _name_or_number(options.sheet),
        "encoding": options.encoding,
    }
    return {key: value for key, value in typed.items() if value is not None}


def _name_or_number(text: str) -> str | int:
    """Digits count from 1. A name that is made of digits stands in quotes of its own."""
    return int(text) if text.isdecimal() else re.sub(r"^'(\d+)'$", r"\1", text)


def as_flags(choice: dict[str, Any]) -> str:
    """Write options of `read_network` as they are typed on the command line."""
    words = []
    for key, value in choice.items():
        if key == "header":
            words.append("--header" if value else "--no-header")
            continue
        words.append(f"--{key}")
        items = value if isinstance(value, tuple) else [value]
        for item in items:
            is_digits = key != "weight" and isinstance(item, str) and item.isdecimal()
            words.append(f"\"'{item}'\"" if is_digits else shlex.quote(str(item)))
    return " ".join(words)


def game_from(text: str) -> Any:
    """Read `stag_hunt`, `public_goods(r=1.5)`, `3 0; 5 1` or `[[3, 0], [5, 1]]`, as a study would state it."""
    text = text.strip().replace("−", "-").replace("\n", "" if "[" in text else ";")
    if text.startswith("["):
        return {"matrix": _literal(text)}
    if ";" in text or not re.match(r"[^\W\d]", text):
        return {"matrix": _rows(text)}
    name, options = _call(text)
    return {"name": name, **options} if options else name


def _rows(text: str) -> list[list[Any]]:
    """Read a matrix whose rows end at semicolons. A cell is a number, or a pair with a comma, perhaps in brackets."""
    without_brackets = re.sub(r"\)\s*,|[()]", " ", text)
    with_tight_commas = re.sub(r"\s*,\s*", ",", without_brackets)
    rows = [row.split() for row in with_tight_commas.split(";") if row.strip()]
    try:
        cells = [[[float(part) for part in cell.split(",")] for cell in row] for row in rows]
    except ValueError as error:
        raise ValueError(
            f"Cannot read the game {text!r}: {error}. Write it as '3 0; 5 1', or '3,3 0,5; 5,0 1,1'."
        ) from None
    if all(len(row) == 1 for row in cells) and len(cells) > 1:  # commas part the columns, as in 3, 0; 5, 1
        return [row[0] for row in cells]
    return [[cell[0] if len(cell) == 1 else cell for cell in row] for row in cells]


def learners_from(texts: list[str]) -> tuple[list[dict[str, Any]], dict[str, type]]:
    """Return a study's learners, and the classes of those that are named by `module:Class`."""
    entries = [_learner_from(text) for text in texts]
    names = [member.get("learner") or member["policy"] for entry in entries for member in entry.get("mix", [entry])]
    return entries, import_learners([name for name in names if ":" in name])


def _learner_from(text: str) -> dict[str, Any]:
    """Read `wpl`, `fermi(noise=0.5)`, or a mix such as `constant(action=1, hubs=2)+independent_q`."""
    members = [_member_from(part) for part in re.split(r"\+(?![^(]*\))", text)]
    return members[0] if len(members) == 1 else {"mix": members, "label": text}


def _member_from(text: str) -> dict[str, Any]:
    """A trained policy is written as `policy=module:function`."""
    name, options = _call(text)
    if name.startswith("policy="):
        return {"policy": name.removeprefix("policy="), **options}
    return {"learner": name, **options}


def _call(text: str) -> tuple[str, dict[str, Any]]:
    """Read `name` or `name(option=value, ...)`. A bare word among the values is text."""
    name, bracket, _ = text.strip().partition("(")
    if not bracket:
        return name, {}
    # A table such as a range may be written as in a study file.
    arguments = re.sub(r"\{\s*\w+\s*=[^{}]*\}", lambda table: repr(_toml(table[0])), text.strip()[len(name) :])
    try:
        call = ast.parse("f" + arguments, mode="eval").body
    except SyntaxError:
        call = None
    if not isinstance(call, ast.Call) or call.args or not all(keyword.arg for keyword in call.keywords):
        raise ValueError(f"Cannot read {text!r}. Write it as {name}(option=value, ...).")
    options = {}
    for keyword in call.keywords:
        value = keyword.value
        options[str(keyword.arg)] = value.id if isinstance(value, ast.Name) else _literal(ast.unparse(value))
    return name.strip(), options


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        raise ValueError(f"Cannot read {text!r}. Use finite numbers, quoted text and matching brackets.") from None


def import_learners(paths: list[str]) -> dict[str, type]:
    """Import each `module:Class` or `NAME=module:Class`, from the current folder too."""
    found = {}
    if paths and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    for path in paths:
        name, _, target = path.rpartition("=")
        module, _, attribute = target.rpartition(":" if ":" in target else ".")
        try:
            found[name or attribute] = getattr(importlib.import_module(module.removesuffix(".py")), attribute)
        except (ImportError, AttributeError, ValueError) as error:
            raise ValueError(f"Cannot import {target}: {error}. Write it as module:Class.") from None
        found[target] = found[name or attribute]
    return found
