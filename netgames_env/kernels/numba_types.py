"""Types that spare Numba needless work. Neither changes what a kernel computes.

Needs Numba's internals: see `shortcuts.py`.
"""

from typing import Any

import numba
from numba.core.imputils import lower_constant
from numba.extending import models, register_model, typeof_impl

from netgames_env.kernels.fingerprint import fingerprint_of_this_module, is_ours

FINGERPRINT = fingerprint_of_this_module()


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


@register_model(numba.types.NamedTuple)
def _model_of(models_in_use: Any, kind: Any) -> Any:
    """Others' named tuples keep Numba's own model."""
    model = _WholeTupleModel if is_ours(kind.instance_class) else models.TupleModel
    return model(models_in_use, kind)


def whole_tuple(named_tuple: type, value: Any, context: Any) -> Any:
    """Return the type of a named tuple that is passed on as one value."""
    parts = [typeof_impl(part, context) for part in value]
    return None if None in parts else _WholeTuple(parts, named_tuple)


class Helper(numba.types.Dispatcher):
    """The type of a function that kernels call. Numba would compile it anew for each literal argument."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return super().get_call_type(context, tuple(map(numba.types.unliteral, args)), kws)


register_model(Helper)(models.OpaqueModel)
lower_constant(Helper)(lambda context, *_: context.get_dummy_value())
