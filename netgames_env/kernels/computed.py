"""A stand-in for an array, whose entries are worked out only when a kernel reads them.

It needs only Numba's interface for extensions.
"""

import operator
from typing import Any

import numba
from numba.extending import intrinsic, make_attribute_wrapper, models, overload, register_model

from netgames_env.kernels.fingerprint import fingerprint_of_this_module
from netgames_env.kernels.shortcuts import OVERLOAD_OPTIONS


class _Computed(numba.types.Type):
    """It can only be indexed. A tuple would also have a length and a sum, and both would be wrong."""

    def __init__(self, function: Any, data: Any) -> None:
        self.function = function
        self.data = data
        super().__init__(f"Computed({function}, {data})")

    @property
    def key(self) -> Any:
        return self.function, self.data


@register_model(_Computed)
class _Model(models.StructModel):
    def __init__(self, manager: Any, kind: _Computed) -> None:
        super().__init__(manager, kind, [("function", kind.function), ("data", kind.data)])


make_attribute_wrapper(_Computed, "function", "_function")
make_attribute_wrapper(_Computed, "data", "_data")


@intrinsic
def computed(_: Any, function: Any, data: Any) -> Any:
    """Return something whose `[index]` is `function(data, index)`."""
    kind = _Computed(function, data)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        made = context.make_helper(builder, kind)
        made.function, made.data = values
        if context.enable_nrt:
            context.nrt.incref(builder, data, values[1])
        return made._getvalue()

    return kind(function, data), emit


computed.netgames_fingerprint = fingerprint_of_this_module()


@overload(operator.getitem, jit_options=OVERLOAD_OPTIONS)
def _entry(values: Any, index: Any) -> Any:
    if not (isinstance(values, _Computed) and isinstance(index, numba.types.Integer)):
        return None

    def entry(values: Any, index: Any) -> Any:
        return values._function(values._data, index)

    return entry
