"""Asking the processor to fetch memory that a kernel will soon need. Needs Numba's internals: see `shortcuts.py`."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from netgames_env.kernels.compiler import inline
from netgames_env.kernels.fingerprint import fingerprint_of_this_module

_CACHE_LINE = 64  # bytes


@inline
def prefetch(array: np.ndarray, first: Any, count: int) -> None:
    """Begin to fetch `count` entries of a one-dimensional array. It changes no result."""
    for place in range(0, count, _CACHE_LINE // array.itemsize):
        _prefetch_entry(array, np.int64(first) + place)


@intrinsic
def _prefetch_entry(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), word(0), word(2), word(1)])

    return numba.void(array, numba.int64), emit


_prefetch_entry.netgames_fingerprint = fingerprint_of_this_module()
