"""A hash of all that goes into a function's machine code: its bytecode, and every function and constant it reaches.

It is taken from the objects in memory, which are what Numba compiles. The files on disk may have changed since.
"""

import builtins
import dis
import functools
import hashlib
import inspect
import math
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_PACKAGES = ("netgames_env.", "netgames_agents.")
_LIBRARIES = (builtins, math, np)  # their versions say what their names mean
_LITERALS = (type(None), type(...), bool, int, float, complex, str, bytes)


class _UnknownReach(Exception):
    """Something was reached whose effect on the machine code cannot be told from its content."""


def fingerprint(function: Callable[..., Any]) -> str | None:
    """Hash a function and all that it reaches. Returns None if that includes a user's code, or an unknown object."""
    walk = _Walk()
    try:
        return short_hash(walk.function(function))
    except _UnknownReach:
        return None


def fingerprint_of_this_module() -> str:
    """Hash the code of the module that calls this while it is being imported."""
    frame: Any = inspect.currentframe()
    return _hash_code(frame.f_back.f_code)


def short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:20]


def is_ours(definition: Any) -> bool:
    """Whether a function or a class was defined in one of our packages."""
    return str(definition.__module__).startswith(_PACKAGES)


class _Walk:
    """Describes values as nested lists of literals, whose text is the same in every process."""

    def __init__(self) -> None:
        self._numbers: dict[Any, int] = {}  # of the functions that have been described

    def function(self, function: Any) -> Any:
        if function in self._numbers:
            return self._numbers[function]
        if not is_ours(function):
            raise _UnknownReach
        self._numbers[function] = len(self._numbers)
        scope = ChainMap(function.__globals__, vars(builtins))
        used = [_look_up(scope, path) for path in _global_paths(function.__code__)]
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        defaults = [function.__defaults__, tuple((function.__kwdefaults__ or {}).items())]
        values = [self.value(value) for value in (*used, *enclosed, *defaults)]
        return [_hash_code(function.__code__), getattr(function, "inlined", None), values]

    def value(self, value: Any) -> Any:
        if type(value) in _LITERALS:
            return repr(value)
        if isinstance(value, FunctionType) and hasattr(value, "inlined"):
            return self.function(value)
        if isinstance(value, ModuleType) and value in _LIBRARIES:
            return ["library", value.__name__]
        if isinstance(value, tuple):
            return ["tuple", self.value(type(value)), [self.value(part) for part in value]]
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            layout = [type(value).__name__, repr(value.dtype), value.shape, value.strides]
            return ["array", layout, hashlib.sha256(value.tobytes()).hexdigest()]
        if isinstance(value, type) and hasattr(value, "_fields") and is_ours(value):
            defaults = self.value(value.__new__.__defaults__)
            return ["named tuple", value.__module__, value.__qualname__, value._fields, defaults]
        if hasattr(value, "netgames_fingerprint"):  # what is not Python code, and so states its own
            return ["stated", value.netgames_fingerprint]
        name = getattr(value, "__name__", "")
        for library in _LIBRARIES:
            if vars(library).get(name) is value:
                return ["library", library.__name__, name]
        raise _UnknownReach


def _look_up(scope: Mapping[str, Any], path: tuple[str, ...]) -> Any:
    """Follow a dotted name for as long as it leads through modules, other than the known libraries."""
    if path[0] not in scope:
        raise _UnknownReach
    value = scope[path[0]]
    for name in path[1:]:
        if not isinstance(value, ModuleType) or value in _LIBRARIES:
            break
        value = getattr(value, name, value)
    return value


@functools.cache
def _global_paths(code: CodeType) -> list[tuple[str, ...]]:
    """Return each global name that the code loads, with the attributes after it: `a.b.c` as ("a", "b", "c")."""
    paths: list[list[str]] = []
    in_path = False
    for instruction in _instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            paths.append([instruction.argval])
            in_path = True
        elif in_path and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and not instruction.is_jump_target:
            paths[-1].append(instruction.argval)
        else:
            in_path = False
    return list(dict.fromkeys(map(tuple, paths)))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for nested in filter(inspect.iscode, code.co_consts):
        yield from _instructions(nested)


@functools.cache
def _hash_code(code: CodeType) -> str:
    """Leave out the file and the lines, so that a new comment compiles nothing."""
    flags = code.co_flags & ~inspect.CO_OPTIMIZED  # which Numba clears under a profiler
    arguments = [code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, flags]
    names = [code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars]
    constants = [_describe_constant(constant) for constant in code.co_consts]
    return short_hash([code.co_code, code.co_exceptiontable, arguments, names, constants])


def _describe_constant(constant: Any) -> Any:
    if isinstance(constant, CodeType):
        return ["code", _hash_code(constant)]
    if isinstance(constant, frozenset):  # whose order differs between processes
        return ["set", sorted(map(repr, constant))]
    return repr(constant)
