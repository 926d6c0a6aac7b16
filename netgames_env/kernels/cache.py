"""Kernels' machine code on disk. It never hands out the wrong code, and never stops a run.

Each file is named after all that its code depends on, and opens with a checksum. There is no index, so processes that
compile at once cannot mix up their files. Needs Numba's internals: see `shortcuts.py`.
"""

import hashlib
import importlib
import os
import pickle
import sys
import uuid
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import types
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from netgames_env.kernels.fingerprint import fingerprint, fingerprint_of_this_module, is_ours, short_hash

_FORMAT = fingerprint_of_this_module()
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT", "USING_SVML")


class KernelCache(caching.NullCache):
    """One kernel's cache. Numba calls `load_overload` for each new signature, and `save_overload` if it compiled.

    Args:
        function: The kernel's own copy of its Python function, which this renames.
        compiled_by: A hash of our changes to the compiler.
    """

    def __init__(self, function: Any, compiled_by: str) -> None:
        self._function = function
        self._compiled_by = compiled_by
        self._wanted: Path | None = None  # the file that was last looked for

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._wanted = path = self._path(signature, context)
        if path is None:
            return None
        # The name goes into the code's symbols, which must differ from those of any other code that a process loads.
        self._function.__qualname__ = f"{self._function.__name__}_{short_hash(path.name)}"
        try:
            saved_signature, parts = pickle.loads(_read(path))
        except Exception:  # the file is missing or damaged, or names a type that is gone
            return None
        if saved_signature != tuple(signature):  # a reloaded module's old types have the same names as its new ones
            return None
        _define_symbols(context)
        return compiler.CompileResult._rebuild(context, *parts)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        path = self._path(signature, compiled.target_context)
        if path is None or path != self._wanted:  # another thread may have changed the code meanwhile
            return
        if compiled.library.has_dynamic_globals:  # addresses, which hold only in this process
            return
        with suppress(OSError):
            _write(path, serialize.dumps((tuple(signature), compiled._reduce())))

    def _path(self, signature: Any, context: Any) -> Path | None:
        """Return the file for the code that is in memory now, or None if that cannot be cached."""
        code = fingerprint(self._function)
        arguments = [_describe_type(kind) for kind in signature]
        if code is None or None in arguments or self._folder is None:
            return None
        cpu = short_hash(context.codegen().magic_tuple())[:8]  # the system, the CPU's model and its features
        versions = [sys.version, np.__version__, llvmlite.__version__, _FORMAT, self._compiled_by]
        settings = [getattr(numba.config, name, None) for name in _SETTINGS]
        key = short_hash([self._function.__module__, code, arguments, versions, settings])
        name = self._function.__name__.strip("<>")
        return self._folder / f"{name}-{key}-cpu{cpu}-numba{numba.__version__}.nbc"

    @cached_property
    def _folder(self) -> Path | None:
        """The first that can be written of NUMBA_CACHE_DIR, the source's `__pycache__` and the user's cache."""
        try:
            return Path(caching.CompileResultCacheImpl(self._function).locator.get_cache_path())
        except (RuntimeError, OSError, ValueError):
            return None


def _define_symbols(context: Any) -> None:
    """Define what machine code may refer to. Numba's own cache loads all of the compiler, which takes far longer."""
    rtsys.initialize(context)
    importlib.import_module("numba.cpython.hashing")


def _describe_type(kind: Any) -> str | None:
    """Return None for a user's type, which can be read back only by importing the user's module."""
    if isinstance(kind, types.Array | types.Number | types.Boolean | types.NoneType):
        return str(kind)
    if not isinstance(kind, types.BaseTuple):
        return None
    parts = [_describe_type(part) for part in kind]
    if None in parts:
        return None
    if not isinstance(kind, types.BaseNamedTuple):
        return f"({parts})"
    named = kind.instance_class
    if not is_ours(named):
        return None
    return short_hash([type(kind).__name__, named.__module__, named.__qualname__, named._fields, parts])


def _checksum(path: Path, content: bytes) -> bytes:
    """Cover the name too, so that a sound file in another's place is not taken for it."""
    return hashlib.sha256(path.name.encode() + content).digest()


def _read(path: Path) -> bytes:
    whole = path.read_bytes()
    content = whole[_CHECKSUM_BYTES:]
    if whole[:_CHECKSUM_BYTES] != _checksum(path, content):
        raise ValueError(f"{path} is damaged.")
    return content


def _write(path: Path, content: bytes) -> None:
    """Let other processes see the whole file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(_checksum(path, content) + content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
