"""Where a function's LLVM code is kept, linked and optimised. Numba would do all of that for every helper.

Needs Numba's internals: see `shortcuts.py`.
"""

from typing import Any

from llvmlite import binding as llvm
from numba.core import codegen

from netgames_env.kernels.fingerprint import fingerprint_of_this_module

FINGERPRINT = fingerprint_of_this_module()

_ENVIRONMENT = "_ZN08NumbaEnv"  # begins the name of the variable through which compiled code reaches Python
_HAS_PASS_BUILDER = hasattr(codegen.CPUCodegen, "_pass_builder")  # from Numba 0.62


class KernelLibrary(codegen.JITCodeLibrary):
    """Only tidies each function before linking. All is optimised afterwards anyway, once the helpers are inlined."""

    is_hot = False  # see `lanes.hot_span`

    def _optimize_functions(self, module: Any) -> None:
        if self.is_hot or not _HAS_PASS_BUILDER:
            super()._optimize_functions(module)
            return
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, self._codegen._pass_builder())


class HelperLibrary(KernelLibrary):
    """Is linked, optimised and made machine code only inside a kernel, and not also at each level of nesting."""

    @property
    def codegen(self) -> Any:
        """Numba goes on to set a finished helper's environment, for which it would make machine code."""
        return _NoEnvironment if self._finalized and not self._calls_python else self._codegen

    @property
    def _calls_python(self) -> bool:
        return any(variable.name.startswith(_ENVIRONMENT) for variable in self._final_module.global_variables)

    def finalize(self) -> None:
        self._finalized = True
        if self._calls_python:
            only_variables = self._final_module.clone()
            _relink(only_variables, "available_externally")
            self._codegen._add_module(only_variables)

    def _get_module_for_linking(self) -> Any:
        """Return one module with this helper and all that it calls."""
        helpers: list[Any] = [self]
        others: list[Any] = []
        for helper in helpers:  # the list grows as callees are found
            for callee in helper._linking_libraries:
                found = helpers if isinstance(callee, HelperLibrary) else others
                if callee not in found:
                    found.append(callee)
        module = self._final_module.clone()
        for helper in helpers[1:]:
            module.link_in(helper._final_module, preserve=True)
        for other in others:
            module.link_in(other._get_module_for_linking(), preserve=True)
        _relink(module, "linkonce_odr")
        return module


class _NoEnvironment:
    @staticmethod
    def set_env(name: str, environment: Any) -> None:
        pass


def _relink(module: Any, linkage: str) -> None:
    for function in module.functions:
        if not function.is_declaration and function.linkage.name == "external":
            function.linkage = linkage
