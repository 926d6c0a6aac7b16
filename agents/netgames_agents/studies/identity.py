"""Telling whether two settings, or two versions of a learner, are the same."""

import dataclasses
import functools
import hashlib
import importlib.metadata
import inspect
import json
import numbers
import platform
import sys
import sysconfig
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import netgames_agents
import netgames_env
from netgames_env.games import Game, GroupGame
from netgames_env.networks.network import Network

_COMPUTING = {
    netgames_env: ["engine/*.py", "games.py", "networks/generators.py"],
    netgames_agents: ["coordination/*.py", "core/*.py", "evaluation/*.py", "learners/*.py", "maxsum/*.py"],
}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def seed_from(*settings: str | int) -> int:
    return int.from_bytes(hashlib.sha256(repr(settings).encode()).digest()[:8])


def canonical(value: Any) -> Any:
    """Return JSON data that is equal for equal settings, in any process."""
    if isinstance(value, np.generic | np.ndarray):
        return canonical(value.tolist())
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, numbers.Real):
        return repr(int(value)) if float(value).is_integer() else repr(float(value))  # type: ignore[call-overload]
    if isinstance(value, Mapping):
        return {str(key): canonical(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [canonical(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(digest, map(canonical, value)))
    if isinstance(value, Network):
        return value.fingerprint
    if isinstance(value, Game):
        return canonical([value.outcomes, value.probabilities])
    if isinstance(value, GroupGame):
        return canonical(value.payoff)
    if isinstance(value, functools.partial):
        return canonical([value.func, value.args, value.keywords])
    if isinstance(value, type | types.FunctionType):
        return code_of(value)
    if hasattr(value, "is_directed"):
        return canonical([list(map(repr, value)), list(map(repr, value.edges))])
    if dataclasses.is_dataclass(value):
        return [type(value).__name__, canonical(vars(value))]
    raise TypeError(f"A study cannot tell whether a {type(value).__name__} has changed. Give plain data instead.")


def without_defaults(function: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Stating a default, or sweeping through it, must give the runs that leaving it out does."""
    defaults = _defaults(function)
    return {key: same for key, value in options.items() if (same := canonical(value)) != defaults.get(key, ...)}


@functools.cache
def _defaults(function: Any) -> dict[str, Any]:
    found = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.default is not parameter.empty:
            try:
                found[name] = canonical(parameter.default)
            except TypeError:
                continue
    return found


def is_users(module_name: str | None) -> bool:
    """Whether a module is neither ours nor installed."""
    if module_name is None or module_name.partition(".")[0] in (
        "netgames_env",
        "netgames_agents",
        *sys.stdlib_module_names,
    ):
        return False
    file = getattr(sys.modules.get(module_name), "__file__", None)
    return file is None or not any(
        Path(file).is_relative_to(sysconfig.get_path(kind)) for kind in ("purelib", "platlib")
    )


def code_of(thing: Any) -> str:
    """Hash a class or a function, with the user's functions, classes and constants that it refers to.

    The rest of its file does not count, since that may be the script in which the grid is being extended.
    """
    seen: set[int] = set()

    def visit(item: Any, always: bool = False) -> Any:
        item = getattr(item, "py_func", getattr(item, "__func__", getattr(item, "fget", item)))
        if isinstance(item, types.CodeType):
            return [item.co_code.hex(), item.co_names, [visit(constant) for constant in item.co_consts]]
        if isinstance(item, types.ModuleType):
            file = getattr(item, "__file__", None)
            return digest(Path(file).read_bytes().hex()) if file and is_users(item.__name__) else item.__name__
        if not isinstance(item, type | types.FunctionType):
            try:
                return canonical(item)
            except TypeError:
                return type(item).__name__
        ours = item.__module__.startswith("netgames_")
        if ours or id(item) in seen or not (always or is_users(item.__module__)):
            return item.__qualname__
        seen.add(id(item))
        if isinstance(item, type):
            members = {k: v for k, v in vars(item).items() if not k.startswith("__") or inspect.isfunction(v)}
            return [[visit(base) for base in item.__bases__], {name: visit(v) for name, v in members.items()}]
        used = {name: item.__globals__[name] for name in _names_in(item.__code__) if name in item.__globals__}
        closure = [cell.cell_contents for cell in item.__closure__ or ()]
        parts = [item.__code__, item.__defaults__, item.__kwdefaults__, *closure]
        return [[visit(part) for part in parts], {name: visit(value) for name, value in sorted(used.items())}]

    return digest(visit(thing, always=True))


def _names_in(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(
        *(_names_in(inner) for inner in code.co_consts if isinstance(inner, types.CodeType))
    )


@functools.cache
def engine_digest() -> str:
    """Hash our own source that decides a run's numbers."""
    files = [
        file
        for package, patterns in _COMPUTING.items()
        for pattern in patterns
        for file in sorted(Path(str(package.__file__)).parent.glob(pattern))
    ]
    return digest([file.read_text(encoding="utf-8") for file in files])


@functools.cache
def versions() -> dict[str, str]:
    packages = ("netgames", "numpy", "numba", "networkx", "scipy", "pettingzoo", "gymnasium")
    return {"python": platform.python_version()} | {name: importlib.metadata.version(name) for name in packages}
