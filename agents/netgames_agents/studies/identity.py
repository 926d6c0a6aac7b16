"""Telling whether two settings, or two versions of a learner, are the same."""

import argparse
import dataclasses
import functools
import hashlib
import inspect
import json
import numbers
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from netgames_agents.core.references import globals_of, steps_of
from netgames_agents.studies.own_code import imported_names, is_ours_or_standard, is_users, sources_of
from netgames_env.games import Game, GroupGame
from netgames_env.networks.network import Network

_WRAPPED = ("py_func", "__func__", "fget", "__wrapped__", "func")  # where decorators keep the function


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
def parameters_of(make: Any) -> Mapping[str, inspect.Parameter]:
    """Of a class, those of `__init__`: early releases of Python 3.11 would give those of an inherited `__new__`."""
    if isinstance(make, type) and inspect.isfunction(init := make.__init__):  # type: ignore[misc]
        return inspect.signature(types.MethodType(init, make)).parameters
    return inspect.signature(make).parameters


@functools.cache
def _defaults(function: Any) -> dict[str, Any]:
    found = {}
    for name, parameter in parameters_of(function).items():
        if parameter.default is not parameter.empty:
            try:
                found[name] = canonical(parameter.default)
            except TypeError:
                continue
    return found


def code_of(thing: Any) -> str:
    """Hash a class or a function, with the user's functions, classes and constants that it refers to.

    The rest of its file does not count, since that may be the script in which the grid is being extended.
    """
    seen: dict[int, Any] = {}  # holding each item keeps its id from being reused

    package = None if is_ours_or_standard(thing.__module__) else thing.__module__.partition(".")[0]

    def is_own(module: str | None) -> bool:
        """The thing's own package counts even if it is installed."""
        return module is not None and (module.partition(".")[0] == package or is_users(module))

    def files(modules: list[str]) -> Any:
        return {name: digest(source.hex()) for name, source in sources_of(modules, is_own).items()}

    def visit(item: Any) -> Any:
        if isinstance(item, types.ModuleType):
            return [item.__name__, files([item.__name__])]
        if isinstance(item, types.CodeType):
            return [item.co_code.hex(), item.co_names, [visit(constant) for constant in item.co_consts]]
        if isinstance(item, tuple):
            return [visit(part) for part in item]
        is_code = isinstance(item, type | types.FunctionType)
        if is_code and not is_own(item.__module__):
            return item.__qualname__
        inner = [part for name in _WRAPPED if callable(part := getattr(item, name, None))]
        has_parts = is_own(type(item).__module__) or isinstance(item, types.SimpleNamespace | argparse.Namespace)
        if not (is_code or inner or has_parts or isinstance(item, list | dict)):
            try:
                return canonical(item)
            except TypeError:
                return type(item).__name__
        if id(item) in seen:
            return "again"
        seen[id(item)] = item
        if isinstance(item, list | dict):
            return [visit(part) for part in (item.items() if isinstance(item, dict) else item)]
        if isinstance(item, type):
            members = {k: v for k, v in vars(item).items() if not k.startswith("__") or inspect.isfunction(v)}
            return [[visit(base) for base in item.__bases__], visit(sorted(members.items()))]
        if not is_code:
            own = [type(item), getattr(item, "__dict__", None)] if has_parts else []
            return visit([*inner, *own, getattr(item, "args", None), getattr(item, "keywords", None)])
        used = list(globals_of(item, is_own))
        imported = sorted(files(list(_imports_in(item))).items())
        closure = [cell.cell_contents for cell in item.__closure__ or ()]
        return visit([item.__code__, item.__defaults__, item.__kwdefaults__, closure, used, imported])

    return digest(visit(thing))


def _imports_in(function: Any) -> Iterator[str]:
    steps, package = steps_of(function.__code__), function.__globals__.get("__package__") or ""
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield from imported_names(step.argval, level.argval, names.argval or (), package)
