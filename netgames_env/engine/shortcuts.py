"""Two ways to spare Numba needless work, which halve the time to compile. Neither changes what a kernel computes."""

from typing import Any, TypeVar

import numba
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


def _helper_options() -> dict[str, Any]:
    """Return the options with which a helper is only optimised, and turned into machine code, inside its callers.

    Numba does both for each helper on its own too, at every level of nesting. Stopping it takes private methods,
    so releases that we have not tested go the long way.
    """
    if numba.version_info.short > (0, 68):
        return {}
    from numba.core import codegen, compiler

    class Library(codegen.JITCodeLibrary):
        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalized = True
            self._get_module_for_linking()  # keeps a copy for the callers
            for function in self._final_module.functions:
                if not function.is_declaration:
                    function.linkage = "available_externally"
            super()._finalize_final_module()

    class Pipeline(compiler.Compiler):
        def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
            super().__init__(typing, target, Library(target.codegen(), "helper"), *rest)

    return {"pipeline_class": Pipeline}


HELPER_OPTIONS = _helper_options()
