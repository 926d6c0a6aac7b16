"""The processor's instruction for `fetching.py`. Needs Numba's internals: see `shortcuts.py`."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from netgames_env.kernels.fingerprint import fingerprint_of_this_module


@intrinsic
def prefetch_entry(_: Any, array: Any, index: Any) -> Any:
    """Begin to fetch `array[index]`, of a one-dimensional array."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        entries = context.make_array(array)(context, builder, values[0]).data
        address = builder.gep(entries, [values[1]])
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_writing = word(1)  # a line that is only read would still be shared with another core's cache
        locality = word(2)  # from 0, for what is used once, to 3, for what should stay in the fastest cache
        as_data = word(1)  # and not as instructions
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), for_writing, locality, as_data])

    return numba.void(array, numba.int64), emit


prefetch_entry.netgames_fingerprint = fingerprint_of_this_module()
