"""Hashing a user's code with all that it refers to, so that changed code never gets stored results.

cloudpickle takes the values apart, and its bytes go into a hash. This file deals with what a pickle would get wrong
for that purpose: it gives code by name only, and it holds things that differ from one process to the next.
"""

import functools
import hashlib
import io
import logging
import random
import sys
import threading
from collections.abc import Mapping
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np

from netgames_agents.core.references import globals_of
from netgames_agents.studies.own_code import imports_in, is_ours_or_standard, is_users, sources_of
from netgames_env.games import Game
from netgames_env.kernels.compiler import is_bound
from netgames_env.runner import Network

_PLAIN = {type(None), bool, int, float, str, bytes, tuple}
_WITHOUT_CONTENT = (logging.Logger, logging.LoggerAdapter, type(threading.Lock()), type(threading.RLock()))
_GLOBAL_GENERATORS = (random.seed.__self__, np.random.mtrand._rand)  # type: ignore[attr-defined]


def hash_code(thing: Any) -> str:
    """Hash a class, a function or an object, with the user's functions, classes and values that it refers to.

    The rest of its file does not count, since that may be the script in which the grid is being extended.
    """
    package = _package_of(getattr(thing, "__module__", None) or "")
    name = getattr(thing, "__qualname__", type(thing).__name__)
    return _Hasher(package, name, seen={}).hash(thing)


class _Hasher(cloudpickle.Pickler):
    """Hashes one thing. Code in `package` counts as the user's even if it is installed."""

    def __init__(self, package: str, name: str, seen: dict[int, tuple[int, Any]]) -> None:
        self._sha = hashlib.sha256()
        super().__init__(SimpleNamespace(write=self._sha.update))
        self.fast = True  # pickle's own memo would tell equal strings apart by their addresses
        self._package = package
        self._seen = seen  # by id: each item's number, and the item, which keeps its id from being reused
        self._waiting: list[tuple[str, Any]] = []  # parts to hash, with the name of the code that they belong to
        self._owner = name  # the code whose parts are being hashed
        self._item: Any = None  # the value that was reached last

    def hash(self, thing: Any) -> str:
        self._waiting.append((self._owner, thing))
        while self._waiting:
            self._owner, parts = self._waiting.pop()
            try:
                self.dump(parts)
            except Exception as error:  # a class may refuse to be pickled with any kind of error
                is_deep = isinstance(error.__cause__, RecursionError)
                what = "values that are nested too deeply" if is_deep else f"a {type(self._item).__name__}"
                raise TypeError(
                    f"{self._owner} refers to {what}, and a study cannot tell whether that has changed. "
                    "Make it inside the function that uses it, or keep the plain data that it gives instead."
                ) from None
        return self._sha.hexdigest()[:20]

    def persistent_id(self, item: Any) -> Any:
        """Pickle asks this of every value. Return what to hash in its place, or None to hash its pickle."""
        self._item = item
        if type(item) in _PLAIN:
            return None
        if _affects_no_result(item):
            return "nothing"
        if isinstance(item, CodeType):  # without its file and line numbers
            return item.co_code, item.co_consts, item.co_names, item.co_varnames, item.co_exceptiontable
        if type(item) is frozenset:  # equal constants may be one object or several, so it gets no number
            return self._sorted_hashes(item)
        if id(item) in self._seen:
            number, _ = self._seen[id(item)]
            return number
        self._seen[id(item)] = len(self._seen), item

        if isinstance(item, ModuleType):
            return item.__name__, sources_of([item.__name__], self._is_own)
        if isinstance(item, type | FunctionType):
            return self._code(item)
        if self._is_own(type(item).__module__):  # its own `__getstate__` may leave attributes out
            self._waiting.append((self._owner, (type(item), object.__getstate__(item))))
        if isinstance(item, set | frozenset):
            return self._sorted_hashes(item)
        return _content(item)

    def _is_own(self, module: str) -> bool:
        return not is_ours_or_standard(module) and (_package_of(module) == self._package or is_users(module))

    def _sorted_hashes(self, members: Any) -> list[str]:
        """The order of a set differs from process to process."""
        return sorted(_Hasher(self._package, self._owner, dict(self._seen)).hash(member) for member in members)

    def _code(self, code: Any) -> Any:
        """A library's code goes by its name, unless it is a function that was made from the user's arguments."""
        module = code.__module__ or "__main__"
        name = code.__qualname__
        if isinstance(code, type) and self._is_own(module):
            self._waiting.append((name, _class_parts(code)))
        elif self._is_own(module):
            imported = imports_in(code.__code__, code.__globals__.get("__package__") or "")
            used = list(globals_of(code, self._is_own)), sources_of(imported, self._is_own)
            self._waiting.append((name, (_function_parts(code), used)))
        elif isinstance(code, FunctionType) and "<" in name and not is_ours_or_standard(module):
            self._waiting.append((name, _function_parts(code)))
        elif isinstance(code, FunctionType) and is_bound(code):  # such as a task's `start` and `show` in our templates
            callees = [used for used in globals_of(code, self._is_own) if isinstance(used, FunctionType)]
            self._waiting.append((name, (name, callees)))
        else:
            return _package_of(module), name
        return "code"


def _package_of(module: str) -> str:
    return module.partition(".")[0]


def _class_parts(kind: type) -> Any:
    """Leave out what Python notes in a class, such as its module and its first line."""
    members = {name: member for name, member in vars(kind).items() if callable(member) or not name.startswith("__")}
    members.pop("_abc_impl", None)
    return kind.__bases__, sorted(members.items())


def _function_parts(function: Any) -> Any:
    attributes = {name: value for name, value in vars(function).items() if not name.startswith("_")}
    return function.__code__, function.__defaults__, function.__kwdefaults__, function.__closure__, attributes


def _affects_no_result(item: Any) -> bool:
    if isinstance(item, io.IOBase):
        return item is sys.stdout or item is sys.stderr or item.closed or not item.readable()
    is_seeded_by_the_study = any(item is generator for generator in _GLOBAL_GENERATORS)
    return is_seeded_by_the_study or isinstance(item, _WITHOUT_CONTENT)


def _content(item: Any) -> Any:
    """Return what an object holds, if its pickle also has caches, addresses or padding. Otherwise return None."""
    kind = type(item)
    if isinstance(item, io.TextIOWrapper):  # cloudpickle would read it
        raise TypeError("The file is open for reading.")
    if callable(item) and hasattr(item, "__wrapped__") and not isinstance(item, MethodType | functools.partial):
        return kind, item.__wrapped__  # a cached or compiled function
    if isinstance(item, Network):
        return item.fingerprint
    if kind.__module__.startswith("netgames_env.adapters.") and hasattr(kind, "structure"):
        return kind, item.structure
    if isinstance(item, Game):
        return item.outcomes, item.probabilities
    if isinstance(item, Mapping) and not isinstance(item, dict):
        return kind, list(item.items())
    if hasattr(kind, "is_directed"):
        return graph_parts(item)
    if pandas := sys.modules.get("pandas"):
        if isinstance(item, pandas.DataFrame):
            return item.columns, item.index, list(item.itertuples(index=False, name=None))
        if isinstance(item, pandas.Series):
            return item.name, item.index, item.tolist()
        if isinstance(item, pandas.Index):
            return list(item.names), item.tolist()
    if isinstance(item, np.inexact):
        return repr(item)
    if hasattr(kind, "tolist"):  # an array or a tensor
        return str(getattr(item, "dtype", "")), item.tolist()
    return None


def graph_parts(graph: Any) -> list[Any]:
    """Return all that a networkx graph holds, with attributes as lists of (name, value)."""
    nodes = [(node, list(attributes.items())) for node, attributes in graph.nodes(data=True)]
    links = [(one, other, list(attributes.items())) for one, other, attributes in graph.edges(data=True)]
    return [graph.is_directed(), list(graph.graph.items()), nodes, links]
