"""Compiling kernels.

Kernels check no bounds, raise nothing and allocate nothing: Python validates and allocates first.
"""

import functools
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from numba.core import event
from numba.extending import typeof_impl

from netgames_env.kernels import shortcuts
from netgames_env.kernels.fingerprint import fingerprint

F = TypeVar("F", bound=Callable[..., Any])

_CALLS_BEFORE_PINNING = 50  # pinning costs about as much as it saves in that many


def kernel(function: F) -> F:
    """Compile a function for Python to call, and keep its machine code on disk."""
    return _kernel(function)


@functools.cache
def _kernel(function: Callable[..., Any]) -> Any:
    return shortcuts.jit_kernel(_copy(function, function.__qualname__))


def inline(function: F) -> F:
    """Let kernels call a function, at no cost. It stays a plain function for Python."""
    function.__dict__.setdefault("inlined", True)
    return function


def routine(function: F) -> F:
    """Like `inline`, for a function too long to be copied to each of its callers."""
    function.__dict__["inlined"] = False
    return function


_type_of_others = typeof_impl.dispatch(types.FunctionType)


@typeof_impl.register(types.FunctionType)
def _type_of(function: Any, context: Any) -> Any:
    """Give Numba the type of a function that has the attribute `inlined`, which `inline` and `routine` set.

    Unlike an entry in a registry, an attribute travels with a user's rule that is sent to a worker as code.
    """
    if not hasattr(function, "inlined"):
        return _type_of_others(function, context)
    return shortcuts.type_of_helper(_helper(function, fingerprint(function)))


@functools.cache
def _helper(function: Any, code: str | None) -> Any:
    """Make a new helper whenever the fingerprint `code` changes, so that no kernel is built from stale parts."""
    name = function.__qualname__ if code is None else f"{function.__qualname__}_{code}"
    return shortcuts.jit_helper(_copy(function, name), inlined=function.inlined)


def result_type(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Compile a helper for these types of arguments, as a kernel that calls it would, and return its result's type."""
    helper = _helper(inline(function), fingerprint(function))
    return shortcuts.result_type(helper, arguments)


@functools.cache
def bind(template: Callable[..., Any], **callees: Callable[..., Any]) -> Any:
    """Return an `inline` copy of `template` that calls `callees` by their names.

    Passing them as arguments would do the same, but Numba could not cache the result.
    """
    for callee in callees.values():
        inline(callee)
    return inline(_copy(template, template.__qualname__, **callees))


def is_bound(function: Any) -> bool:
    """Whether it comes from `bind`, so that what it does depends on more than its name."""
    module = sys.modules.get(function.__module__)
    return hasattr(function, "inlined") and module is not None and function.__globals__ is not vars(module)


class Pinned:
    """A kernel whose arguments always have the same types. Once it is in heavy use, calls skip finding them."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._entry = _kernel(function)
        self._calls = 0

    def __call__(self, *arguments: Any) -> Any:
        self._calls += 1
        if self._calls == _CALLS_BEFORE_PINNING:
            self._entry = shortcuts.entry_point(self._entry, arguments)
        return self._entry(*arguments)


@contextmanager
def while_compiling(notify: Callable[[], Any]) -> Iterator[None]:
    """Call `notify` whenever Numba starts to compile, which it does not for a kernel in the cache."""

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            notify()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def constant(value: int) -> tuple[int, ...]:
    """Return a tuple whose length is `value`. A tuple's length is part of its type, so loops over it unroll."""
    return (0,) * value


def _copy(function: F, name: str, **callees: Any) -> F:
    """Return the same code under another name, with `callees` in the place of the globals of those names."""
    scope = {**function.__globals__, **callees} if callees else function.__globals__
    copy = types.FunctionType(function.__code__, scope, function.__name__, function.__defaults__, function.__closure__)
    copy.__qualname__ = name
    copy.__kwdefaults__ = function.__kwdefaults__
    return cast(F, copy)
