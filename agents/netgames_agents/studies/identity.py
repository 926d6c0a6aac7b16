"""Telling whether two settings, or two versions of a learner, are the same."""

import abc
import argparse
import copy
import dataclasses
import functools
import hashlib
import inspect
import json
import numbers
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from netgames_agents.core.references import globals_of, steps_of
from netgames_agents.studies.contents import contents_of, pickled_parts, stand_in_for
from netgames_agents.studies.own_code import imported_names, is_ours_or_standard, is_users, sources_of
from netgames_env.games import Game, GroupGame
from netgames_env.networks.network import Network

_WRAPPED = ("py_func", "__func__", "fget", "__wrapped__")  # where decorators keep the function
_WITH_FUNC = (functools.partial, functools.partialmethod, functools.cached_property)  # these keep it as `func`
_PLAIN = (
    type(None),
    bool,
    int,
    float,
    str,
    range,
    np.bool_,
    np.integer,
    np.floating,
    np.str_,
    Network,
    Game,
    GroupGame,
)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def seed_from(*settings: str | int) -> int:
    return int.from_bytes(hashlib.sha256(repr(settings).encode()).digest()[:8])


def canonical(value: Any) -> Any:
    """Return JSON data that is equal for equal settings, in any process."""
    if isinstance(value, np.longdouble):  # `tolist` would return it as it is
        return canonical(float(value))
    if isinstance(value, np.generic | np.ndarray):
        return canonical(value.tolist())
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, numbers.Integral):
        return repr(int(value))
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
        return code_of(value) if is_users(type(value).__module__) else canonical(value.payoff)
    if isinstance(value, functools.partial):
        return canonical([value.func, value.args, value.keywords])
    if isinstance(value, type | types.FunctionType):
        return code_of(value)
    if hasattr(value, "is_directed"):
        links = [list(map(repr, value)), list(map(repr, value.edges))]
        return [*links, code_of(contents_of(value))] if _has_more_than_links(value) else links
    if dataclasses.is_dataclass(value):
        if is_users(type(value).__module__):  # its methods count too
            return code_of(value)
        return [type(value).__name__, canonical(vars(value))]
    raise TypeError(f"A study cannot tell whether a {type(value).__name__} has changed. Give plain data instead.")


def _has_more_than_links(graph: Any) -> bool:
    attributes = (item[-1] for view in (graph.nodes, graph.edges) for item in view(data=True))
    return graph.is_directed() or any(attributes)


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
    """Hash a class, a function or an object, with the user's functions, classes and values that it refers to.

    The rest of its file does not count, since that may be the script in which the grid is being extended.
    """
    name = getattr(thing, "__qualname__", type(thing).__name__)
    try:
        return digest(_Walk(getattr(thing, "__module__", None), name).visit(thing))
    except RecursionError:
        raise TypeError(
            f"A study cannot tell whether {name} has changed: its values are nested too deeply. Use flatter data."
        ) from None


class _Walk:
    """Turns code, and all that it refers to, into JSON data."""

    def __init__(self, module: str | None, name: str) -> None:
        self._package = None if module is None or is_ours_or_standard(module) else module.partition(".")[0]
        self._inside = [name]  # the functions and classes that led here
        self._seen: dict[int, tuple[int, Any]] = {}  # holding each item keeps its id from being reused

    def visit(self, item: Any) -> Any:
        if isinstance(item, types.ModuleType):
            return [item.__name__, self._files([item.__name__])]
        if isinstance(item, types.CodeType):
            return [item.co_code.hex(), item.co_names, [self.visit(constant) for constant in item.co_consts]]
        if word := stand_in_for(item):
            return word
        if "cython_function" in type(item).__name__:  # Cython exports no class to test for
            return [item.__module__, item.__qualname__]
        if isinstance(item, type | types.FunctionType) and self._is_known_by_name(item):
            return item.__qualname__
        if not self._is_own(type(item).__module__):
            if isinstance(item, tuple):
                return [self.visit(part) for part in item]
            if _is_plain(item):
                return canonical(item)
        if id(item) in self._seen:
            number, _ = self._seen[id(item)]
            return f"again {number}" if number else "again"
        self._seen[id(item)] = len(self._seen), item
        if isinstance(item, type | types.FunctionType):
            self._inside.append(item.__qualname__)
            parts = self._of_class(item) if isinstance(item, type) else self._of_function(item)
            self._inside.pop()
            return parts
        return self._of_object(item)

    def _is_own(self, module: str | None) -> bool:
        """The hashed thing's own package counts even if it is installed."""
        return module is not None and (module.partition(".")[0] == self._package or is_users(module))

    def _is_known_by_name(self, code: Any) -> bool:
        """A library's name stands for its code, but not for a function that it made from the user's arguments."""
        if code.__module__ is None or self._is_own(code.__module__):
            return False
        return isinstance(code, type) or "<" not in code.__qualname__ or is_ours_or_standard(code.__module__)

    def _files(self, modules: list[str]) -> dict[str, str]:
        return {name: digest(source.hex()) for name, source in sources_of(modules, self._is_own).items()}

    def _of_class(self, kind: type) -> Any:
        members = {k: v for k, v in vars(kind).items() if not k.startswith("__") or inspect.isfunction(v)}
        return [[self.visit(base) for base in kind.__bases__], self.visit(sorted(members.items()))]

    def _of_function(self, function: Any) -> Any:
        is_own = function.__module__ is None or self._is_own(function.__module__)
        used = list(globals_of(function, self._is_own)) if is_own else []
        imported = sorted(self._files(list(_imports_in(function))).items())
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        return self.visit([function.__code__, function.__defaults__, function.__kwdefaults__, closure, used, imported])

    def _of_object(self, item: Any) -> Any:
        kind = type(item)
        if kind in (list, dict):
            return [self.visit(part) for part in (item.items() if kind is dict else item)]
        if isinstance(item, set | frozenset):  # their order differs from process to process
            return sorted(digest(self._fork().visit(part)) for part in item)
        if isinstance(item, list | tuple | dict):
            return self.visit([kind, self._read(pickled_parts, item)])
        inner = [part for name in _WRAPPED if callable(part := getattr(item, name, None))]
        if isinstance(item, _WITH_FUNC):
            inner.append(item.func)
        if isinstance(item, types.MethodType):
            inner.append(item.__self__)
        if self._is_own(kind.__module__) or isinstance(item, types.SimpleNamespace | argparse.Namespace):
            inner += [kind, getattr(item, "__dict__", None)]
            if self._has_state_outside_dict(kind):
                inner.append(self._read(contents_of, item))
        if not inner:
            return self.visit([kind, self._read(contents_of, item)])
        return self.visit([*inner, getattr(item, "args", None), getattr(item, "keywords", None)])

    def _has_state_outside_dict(self, kind: type) -> bool:
        """Slots hold such state, and so may a base class from a library."""
        plain_bases = (object, abc.ABC, typing.Generic, types.SimpleNamespace, argparse.Namespace)
        if kind in plain_bases:
            return False
        if vars(kind).get("__slots__") or not self._is_own(kind.__module__):
            return True
        return any(map(self._has_state_outside_dict, kind.__bases__))

    def _fork(self) -> "_Walk":
        fork = copy.copy(self)
        fork._seen = dict(self._seen)
        return fork

    def _read(self, parts_of: Callable[[Any], Any], item: Any) -> Any:
        try:
            return parts_of(item)
        except TypeError:
            raise TypeError(
                f"{self._inside[-1]} refers to a {type(item).__name__}, and a study cannot tell whether that has "
                "changed. Make it inside the function that uses it, or keep the plain data that it gives instead."
            ) from None


def _is_plain(item: Any) -> bool:
    """Whether `canonical` tells all of it."""
    if isinstance(item, np.ndarray):
        return item.dtype.kind in "biufU"
    if isinstance(item, set | frozenset):
        return all(isinstance(part, _PLAIN) for part in item)
    return isinstance(item, _PLAIN)


def _imports_in(function: Any) -> Iterator[str]:
    steps, package = steps_of(function.__code__), function.__globals__.get("__package__") or ""
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield from imported_names(step.argval, level.argval, names.argval or (), package)
