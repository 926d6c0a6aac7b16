"""Telling whether two settings are the same."""

import dataclasses
import functools
import hashlib
import inspect
import json
import numbers
import types
from collections.abc import Mapping
from typing import Any

import numpy as np

from netgames_agents.studies.code_hash import graph_parts, hash_code
from netgames_agents.studies.own_code import is_ours_or_standard, is_users
from netgames_env.games import Game, GroupGame, Polymatrix
from netgames_env.runner import Network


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
    if isinstance(value, Polymatrix):
        return canonical(value.definition)
    if isinstance(value, GroupGame):
        if is_users(type(value).__module__):
            return code_of(value)
        return canonical([value.payoff, value.actions] if value.takes_counts else value.payoff)
    if isinstance(value, functools.partial):
        return canonical([value.func, value.args, value.keywords])
    if isinstance(value, type | types.FunctionType):
        return code_of(value)
    if hasattr(value, "is_directed"):
        return _canonical_graph(value)
    if dataclasses.is_dataclass(value):
        if is_users(type(value).__module__):  # its methods count too
            return code_of(value)
        return [type(value).__name__, canonical(vars(value))]
    raise TypeError(f"A study cannot tell whether a {type(value).__name__} has changed. Give plain data instead.")


def _canonical_graph(graph: Any) -> list[Any]:
    links = [list(map(repr, graph)), list(map(repr, graph.edges))]
    attributes = (item[-1] for view in (graph.nodes, graph.edges) for item in view(data=True))
    if not (graph.is_directed() or any(attributes)):
        return links
    try:
        return [*links, digest(canonical(graph_parts(graph)))]
    except TypeError:  # it holds more than plain data
        return [*links, hash_code(graph_parts(graph))]


def without_defaults(function: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that differ from their defaults, as JSON data.

    Stating a default, or sweeping through it, must give the runs that leaving it out does.
    """
    defaults = _defaults(function)
    stated = {key: canonical(value) for key, value in options.items()}
    return {key: value for key, value in stated.items() if key not in defaults or value != defaults[key]}


@functools.cache
def parameters_of(make: Any) -> Mapping[str, inspect.Parameter]:
    """Return what a function or a class takes. Early releases of Python 3.11 would ask an inherited `__new__`."""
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
    """Hash a user's code. Ours goes by its name, since `RESULTS_VERSION` tells when it has changed."""
    if isinstance(thing, type | types.FunctionType) and is_ours_or_standard(thing.__module__ or "__main__"):
        return digest(thing.__qualname__)
    return hash_code(thing)
