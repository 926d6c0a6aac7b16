"""Room for a few numbers that the compiler can keep in registers. Needs Numba's internals: see `shortcuts.py`."""

from typing import Any

import numba
import numpy as np
from numba.extending import lower_builtin, type_callable

from netgames_env.kernels.fingerprint import fingerprint_of_this_module


def local_floats(length: tuple[int, ...], spare: np.ndarray) -> Any:
    """Return room for as many floats as the compile-time constant `length` says, or `spare` if that is ().

    The room can only be indexed, and lasts until the function that asked for it returns. The compiler knows that it is
    part of no array, so writing to it makes nothing be read again.
    """
    return spare


local_floats.netgames_fingerprint = fingerprint_of_this_module()  # type: ignore[attr-defined]


@type_callable(local_floats)
def _type(context: Any) -> Any:
    return lambda length, spare: numba.types.CPointer(numba.float64)


@lower_builtin(local_floats, numba.types.BaseTuple, numba.types.Array)
def _emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    length, spare = signature.args
    if not len(length):
        return context.make_array(spare)(context, builder, values[1]).data
    with builder.goto_entry_block():
        return builder.alloca(context.get_data_type(numba.float64), size=len(length))
