"""What it takes for Numba's cache on disk never to hand out the wrong code."""

import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import types

_PACKAGES = ("netgames_env.", "netgames_agents.")
_PIPELINE = hashlib.sha256(Path(__file__).with_name("pipeline.py").read_bytes()).hexdigest()
_IMPORT = re.compile(rb"^from (netgames_\w+\.[\w.]+) import", re.MULTILINE)
_COMPILED = re.compile(rb"kernels\.compiler import|NamedTuple|numba")


class CarefulCache:
    """One kernel's cache, with two of its faults closed."""

    def __init__(self, cache: Any) -> None:
        self._cache = cache

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Two processes that save at the same moment can leave one's code under the other's argument types."""
        found = self._cache.load_overload(signature, context)
        return found if found is not None and tuple(found.signature.args) == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """A user's type in the index would make every later process import that module, or fail to."""
        if all(map(_is_ours, signature)):
            self._cache.save_overload(signature, compiled)


def _is_ours(kind: Any) -> bool:
    if isinstance(kind, types.BaseNamedTuple) and not kind.instance_class.__module__.startswith(_PACKAGES):
        return False
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_ours, kind))
    return isinstance(kind, types.Array | types.Number | types.Boolean | types.NoneType)


def digest_of(function: Callable[..., Any]) -> str | None:
    """Hash all the source that a function can reach, since Numba watches only the file that defines it.

    Returns None for a user's function, whose reach is unknown, and which is therefore never cached.
    """
    if not function.__module__.startswith(_PACKAGES):
        return None
    callees = [digest_of(callee) for callee in getattr(function, "callees", ())]
    return None if None in callees else short_hash([_PIPELINE, _module_digest(function.__module__), *callees])


@functools.cache
def _module_digest(name: str) -> str:
    """Hash a module, the constants that it sees, and the modules from which it can have kernels or their tuples."""
    module, source = sys.modules[name], _source(name)
    constants = {key: value for key, value in vars(module).items() if isinstance(value, int | float)}
    imported = [found.decode() for found in _IMPORT.findall(source)]
    return short_hash(
        [source, constants, *(_module_digest(other) for other in imported if _COMPILED.search(_source(other)))]
    )


@functools.cache
def _source(name: str) -> bytes:
    return Path(str(sys.modules[name].__file__)).read_bytes()


def short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]
