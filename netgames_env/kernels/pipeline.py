"""Numba's pipeline, without the work that kernels do not need. It halves the time to compile.

Without it, kernels compute the same. Needs Numba's internals: see `shortcuts.py`.
"""

import gc
import inspect
from collections import Counter
from typing import Any

from llvmlite import ir as llvm
from numba.core import compiler, compiler_machinery, ir, lowering, typed_passes, untyped_passes

from netgames_env.kernels.entry import add_entry
from netgames_env.kernels.fingerprint import fingerprint_of_this_module
from netgames_env.kernels.libraries import HelperLibrary, KernelLibrary

FINGERPRINT = fingerprint_of_this_module()

# They mark where variables die, for reference counts, and fuse expressions over arrays. Kernels have neither.
_NEEDLESS = (typed_passes.IRLegalization, typed_passes.NopythonRewrites)


class _Lower(lowering.Lower):
    """Numba's translation into LLVM code, made cheaper for functions that take large tuples."""

    def init(self) -> None:
        """Keep what is only assigned on entry out of memory, from where LLVM would fetch a tuple field by field."""
        super().init()
        self.library.is_hot = "hot_span" in self.func_ir.func_id.code.co_names
        if self.func_ir.is_generator:  # it is entered again after each yield
            return
        assignments = Counter(name for block in self.blocks.values() for name in _assigned_in(block))
        on_entry = _assigned_in(self.blocks[self.firstblk])
        self._singly_assigned_vars |= {name for name in on_entry if assignments[name] == 1}

    def extract_function_arguments(self) -> Any:
        """LLVM knows two readings of a field to be the same only if it has seen the tuple being put together."""
        arguments = super().extract_function_arguments()
        if not self.fndesc.inline:
            self.fnargs = arguments = [_rebuilt(self.builder, argument) for argument in arguments]
        return arguments

    def lower_block(self, block: Any) -> None:
        """Keep LLVM from unrolling loops of unknown length. That takes a tenth of the time to compile, and few gain."""
        label = next(label for label, other in self.blocks.items() if other is block)
        super().lower_block(block)
        jumps_back = any(target <= label for target in block.terminator.get_targets())
        if jumps_back and not self.library.is_hot:
            self.builder.block.terminator.set_metadata("llvm.loop", _NotUnrolled(self.module))

    def emit_environment_object(self) -> None:
        """Code that calls Python, as `print` does, declares its environment itself. No other helper needs one."""
        if not self.flags.no_cpython_wrapper:
            super().emit_environment_object()

    def create_cpython_wrapper(self, release_gil: bool = False) -> None:
        add_entry(self, release_gil)


def _assigned_in(block: Any) -> list[str]:
    """Return the name of the variable that each of a block's assignments writes."""
    return [assignment.target.name for assignment in block.find_insts(ir.Assign)]


class _NotUnrolled(llvm.values.MDValue):
    """The metadata of one loop, which must begin by naming itself."""

    def __init__(self, module: Any) -> None:
        hint = module.add_metadata(["llvm.loop.unroll.runtime.disable"])
        super().__init__(module, [hint], name=str(len(module.metadata)))

    def descr(self, text: list[str]) -> None:
        text.append(f"distinct !{{{self.get_reference()}, {self.operands[0].get_reference()}}}\n")


def _rebuilt(builder: Any, value: Any) -> Any:
    """Take a nested value apart, and put it together again."""
    if not isinstance(value.type, llvm.Aggregate):
        return value
    whole = value.type(llvm.Undefined)
    for place in range(len(value.type.elements)):
        whole = builder.insert_value(whole, _rebuilt(builder, builder.extract_value(value, place)), place)
    return whole


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "netgames_lowering"
    lowering_class = _Lower


class _Flags(compiler.Flags):
    """Quick to compare, which Numba does for every overload of every operator that it meets."""

    def __hash__(self) -> int:
        return 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Flags) and self._values == other._values


class Pipeline(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, library, *rest)
        self.state.flags = _Flags(self.state.flags)
        if self.state.flags.no_cpython_wrapper:
            self.state.library = HelperLibrary(target.codegen(), "helper")
        else:
            self.state.library = KernelLibrary(target.codegen(), "kernel")
            self.state.library.enable_object_caching()

    def define_pipelines(self) -> Any:
        (manager,) = super().define_pipelines()
        has_inner_functions = any(map(inspect.iscode, self.state.func_id.code.co_consts))
        needless = _NEEDLESS if has_inner_functions else (*_NEEDLESS, untyped_passes.InlineClosureLikes)
        kept = [(step, name) for step, name in manager.passes if step not in needless]
        manager.passes = [(_Lowering if step is typed_passes.NativeLowering else step, name) for step, name in kept]
        manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> Any:
        """Pause the garbage collector, which would walk the compiler's many objects again and again."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()
