"""Types that spare Numba needless work. Neither changes what a kernel computes."""

from typing import Any, TypeVar

import numba
from numba.core.imputils import lower_constant
from numba.extending import models, register_model, typeof_impl

T = TypeVar("T", bound=type)


class _WholeTuple(numba.types.NamedTuple):
    pass


@register_model(_WholeTuple)
class _WholeTupleModel(models.TupleModel):
    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    def from_argument(self, builder: Any, value: Any) -> Any:
        return value


def passed_whole(named_tuple: T) -> T:
    """Have kernels pass a large named tuple on as one value. Numba would take it apart and rebuild it in every call."""

    @typeof_impl.register(named_tuple)
    def _(value: Any, context: Any) -> Any:
        parts = [typeof_impl(part, context) for part in value]
        return None if None in parts else _WholeTuple(parts, named_tuple)

    return named_tuple


class Helper(numba.types.Dispatcher):
    """The type of a function that kernels call. Numba would compile it anew for each literal argument."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return super().get_call_type(context, tuple(map(numba.types.unliteral, args)), kws)


register_model(Helper)(models.OpaqueModel)
lower_constant(Helper)(lambda context, *_: context.get_dummy_value())
