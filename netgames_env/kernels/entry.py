"""The code through which Python calls a kernel. It reads the arguments straight from their objects.

Numba's own checks each array again, though the dispatcher has just done so. With a hundred arrays in nested tuples,
that is a third of a kernel's code and much of a small call's time. Needs Numba's internals: see `shortcuts.py`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import callwrapper, cgutils
from numba.core.pythonapi import NativeValue

from netgames_env.kernels.fingerprint import fingerprint_of_this_module

FINGERPRINT = fingerprint_of_this_module()

_POINTER = cgutils.voidptr_t
_WORD = cgutils.intp_t
_INT = cgutils.int32_t
_WORD_BYTES = _WORD.width // 8

# Where things are in a tuple and in NumPy's `PyArrayObject`, in bytes.
_ITEMS = tuple.__basicsize__
_DATA, _RANK, _SHAPE, _STRIDES, _BASE, _DTYPE, _FLAGS = (object.__basicsize__ + word * _WORD_BYTES for word in range(7))
_C_CONTIGUOUS = 1  # among the flags


def add_entry(lowering: Any, release_gil: bool) -> None:
    """Add the entry to the library of the kernel that is being lowered."""
    context = lowering.context
    description = lowering.fndesc
    module = context.create_module("wrapper")
    kind = context.call_conv.get_function_type(description.restype, description.argtypes)
    kernel = ir.Function(module, kind, description.llvm_func_name)
    _Wrapper(context, module, kernel, description, lowering.env, lowering.call_helper, release_gil).build()
    lowering.library.add_ir_module(module)


class _Wrapper(callwrapper.PyCallWrapper):
    def build_wrapper(self, api: Any, *rest: Any) -> None:
        api.to_native_value = _Reader(api).read
        super().build_wrapper(api, *rest)


class _Reader:
    """Writes the instructions that turn an object into a value of a known type."""

    def __init__(self, api: Any) -> None:
        self._api = api
        self._builder = api.builder
        self._context = api.context
        self._read_as_numba_does = api.to_native_value

    def read(self, kind: Any, pointer: Any) -> NativeValue:
        if not _is_plain(kind):
            return self._read_as_numba_does(kind, pointer)
        self._is_wrong = cgutils.false_bit
        value = self._value(kind, pointer)
        with cgutils.if_unlikely(self._builder, self._is_wrong):
            self._api.err_set_string("PyExc_TypeError", "An array has changed its type since the kernel was pinned.")
        return NativeValue(value, is_error=self._is_wrong)

    def _value(self, kind: Any, pointer: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            items = [self._load(pointer, _ITEMS + place * _WORD_BYTES, _POINTER) for place in range(len(kind))]
            return self._context.make_tuple(self._builder, kind, list(map(self._value, kind, items)))
        if isinstance(kind, types.Array):
            return self._array(kind, pointer)
        if isinstance(kind, types.Integer):
            bits = self._call("PyLong_AsUnsignedLongLongMask", ir.IntType(64), pointer)
            return self._context.cast(self._builder, bits, types.uint64, kind)
        if isinstance(kind, types.Float):
            return self._context.cast(self._builder, self._api.float_as_double(pointer), types.float64, kind)
        if isinstance(kind, types.Boolean):
            return cgutils.as_bool_bit(self._builder, self._api.object_istrue(pointer))
        return self._context.get_dummy_value()  # for None

    def _array(self, kind: Any, pointer: Any) -> Any:
        builder = self._builder
        context = self._context
        shape = self._words(pointer, _SHAPE, kind.ndim)
        strides = self._words(pointer, _STRIDES, kind.ndim)
        size = _WORD(1)
        for length in shape:
            size = builder.mul(size, length)
        item = context.get_data_type(kind.dtype)
        item_bytes = _WORD(context.get_abi_sizeof(item))
        self._check_rank_and_layout(kind, pointer)
        if kind.layout == "C" and kind.ndim:
            self._check_stride(strides[-1], item_bytes, shape[-1], size)
        fields = {
            "nitems": size,
            "itemsize": item_bytes,
            "data": self._load(pointer, _DATA, item.as_pointer()),
            "shape": cgutils.pack_array(builder, shape, _WORD),
            "strides": cgutils.pack_array(builder, strides, _WORD),
        }
        model = context.data_model_manager[kind]
        array = model.get_value_type()(None)
        for name, value in fields.items():
            array = model.set(builder, array, value, name)
        return array

    def _check_rank_and_layout(self, kind: Any, pointer: Any) -> None:
        """A pinned kernel has no dispatcher to check its arguments. NumPy's flag vouches for all the strides."""
        builder = self._builder
        differences = builder.xor(self._load(pointer, _RANK, _INT), _INT(kind.ndim))
        if kind.layout == "C":
            missing_flags = builder.not_(self._load(pointer, _FLAGS, _INT))
            differences = builder.or_(differences, builder.and_(missing_flags, _INT(_C_CONTIGUOUS)))
        self._is_wrong = builder.or_(self._is_wrong, builder.icmp_signed("!=", differences, _INT(0)))

    def _check_stride(self, stride: Any, item_bytes: Any, length: Any, size: Any) -> None:
        """The last stride gives away most arrays whose items have another size."""
        builder = self._builder
        has_stride = builder.and_(builder.icmp_signed(">", length, _WORD(1)), builder.icmp_signed(">", size, _WORD(0)))
        differs = builder.and_(has_stride, builder.icmp_signed("!=", stride, item_bytes))
        self._is_wrong = builder.or_(self._is_wrong, differs)

    def _words(self, pointer: Any, offset: int, count: int) -> list[Any]:
        """Follow the pointer at this offset to a list of integers."""
        first = self._load(pointer, offset, _POINTER)
        return [self._load(first, place * _WORD_BYTES, _WORD) for place in range(count)]

    def _load(self, pointer: Any, offset: int, kind: Any) -> Any:
        address = self._builder.gep(pointer, [_WORD(offset)], inbounds=True)
        return self._builder.load(self._builder.bitcast(address, kind.as_pointer()))

    def _call(self, name: str, result: Any, pointer: Any) -> Any:
        function = cgutils.get_or_insert_function(self._builder.module, ir.FunctionType(result, [_POINTER]), name)
        return self._builder.call(function, [pointer])


def _is_plain(kind: Any) -> bool:
    """Whether it is made only of tuples, arrays, real numbers and None."""
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_plain, kind))
    return isinstance(kind, types.Array | types.Integer | types.Float | types.Boolean | types.NoneType)
