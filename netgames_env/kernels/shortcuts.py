"""The gate to Numba's internals, which make kernels quicker to compile, to load and to run.

Only the releases that we have tested get them. Later ones get Numba's public interface, and compute the same numbers.
They have no cache on disk, because Numba's own would run a damaged file.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from netgames_env.kernels.fingerprint import fingerprint_of_this_module, short_hash

_NEWEST_TESTED = (0, 68)
USE_INTERNALS = numba.version_info.short <= _NEWEST_TESTED and not numba.config.DISABLE_JIT

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
if USE_INTERNALS:
    from netgames_env.kernels import cache, entry, libraries, numba_types, pipeline

    # Without Numba's runtime there are no reference counts, which would cost more than a small step does.
    _OPTIONS |= {"_nrt": False, "no_cfunc_wrapper": True, "pipeline_class": pipeline.Pipeline}
    _PARTS = [part.FINGERPRINT for part in (entry, libraries, numba_types, pipeline)]
    _COMPILER = short_hash([fingerprint_of_this_module(), *_PARTS])
OVERLOAD_OPTIONS = _OPTIONS | {"forceinline": True}  # for what teaches Numba an operator


def jit_kernel(function: Callable[..., Any]) -> Any:
    """Return Numba's dispatcher for a function that Python calls."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    if USE_INTERNALS:
        dispatcher._cache = cache.KernelCache(function, _COMPILER)
    return dispatcher


def jit_helper(function: Callable[..., Any], *, inlined: bool) -> Any:
    """Return Numba's dispatcher for a function that only kernels call."""
    if USE_INTERNALS:
        return numba.njit(forceinline=inlined, no_cpython_wrapper=True, **_OPTIONS)(function)
    return numba.njit(forceinline=inlined, **_OPTIONS)(function)


def type_of_helper(helper: Any) -> Any:
    return numba_types.Helper(helper) if USE_INTERNALS else numba.typeof(helper)


def result_type(helper: Any, argument_types: tuple[Any, ...]) -> Any:
    """Compile a helper for these types, and return its result's type."""
    if USE_INTERNALS:
        helper.compile(argument_types)
        return helper.overloads[argument_types].signature.return_type
    compiled = numba.njit(argument_types, **_OPTIONS)(helper.py_func)
    return compiled.nopython_signatures[0].return_type


def entry_point(kernel: Any, arguments: tuple[Any, ...]) -> Any:
    """Return what runs a kernel on arguments of these ones' types, if possible without checking them."""
    return kernel.compile(tuple(map(numba.typeof, arguments))) if USE_INTERNALS else kernel


def c_function(name: str, result: Any, *arguments: Any) -> Any:
    """Let kernels call a function of Python's C API that needs no GIL. The types are numbers of `ctypes`, or None."""
    if not USE_INTERNALS:
        return ctypes.CFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))
    # Code that calls it by name, and not by address, can be cached.
    returned = numba.void if result is None else numba.from_dtype(np.dtype(result))
    signature = returned(*(numba.from_dtype(np.dtype(argument)) for argument in arguments))
    function = numba.types.ExternalFunction(name, signature)
    function.netgames_fingerprint = f"{name}{signature}"
    return function
