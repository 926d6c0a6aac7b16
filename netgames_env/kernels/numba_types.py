"""Types that spare Numba needless work. Neither changes what a kernel computes.

Needs Numba's internals: see `shortcuts.py`.
"""

from typing import Any

import numba
from numba.core.imputils import lower_constant
from numba.extending import models, register_model

from netgames_env.kernels.fingerprint import fingerprint_of_this_module, is_ours

FINGERPRINT = fingerprint_of_this_module()


class _WholeTupleModel(models.TupleModel):
    """Passes a tuple on as one value. Numba would take it apart and rebuild it in every call."""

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


class Helper(numba.types.Dispatcher):
    """The type of a function that kernels call. Numba would compile it anew for each literal argument."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return super().get_call_type(context, tuple(map(numba.types.unliteral, args)), kws)


register_model(Helper)(models.OpaqueModel)
lower_constant(Helper)(lambda context, *_: context.get_dummy_value())
