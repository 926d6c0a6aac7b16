"""Transposing one square tile in registers. Needs Numba's internals: see `shortcuts.py`."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from netgames_env.kernels.fingerprint import fingerprint_of_this_module


@intrinsic
def copy_tile(_: Any, planes: Any, matrix: Any, row: Any, column: Any, side: Any, inwards: Any) -> Any:
    """Load a tile's rows as vectors, transpose them in registers, and store them. LLVM does not find this itself.

    `matrix` is (rows, columns) and `planes` is (d, lanes). `matrix[row, column]` corresponds to
    `planes[column % d, column // d * rows + row]`. The tile's first entry is at `row` and `column`. Its `side` is a
    compile-time constant, and so is `inwards`: 1 to copy into the planes, and 0 to copy out of them.
    """

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        lanes = context.make_array(planes)(context, builder, values[0])
        outer = context.make_array(matrix)(context, builder, values[1])
        depth, width = (builder.extract_value(lanes.shape, axis) for axis in (0, 1))
        rows, columns = (builder.extract_value(outer.shape, axis) for axis in (0, 1))
        vector = ir.VectorType(context.get_data_type(planes.dtype), len(side))

        def at(array: Any, major: Any, stride: Any, minor: Any) -> Any:
            place = builder.gep(array.data, [builder.add(builder.mul(major, stride), minor)])
            return builder.bitcast(place, vector.as_pointer())

        first_row, first_column = values[2:4]
        in_planes = []  # the addresses of the tile's columns,
        in_matrix = []  # and of its rows
        agent = builder.udiv(first_column, depth)
        plane = builder.urem(first_column, depth)
        for step in range(len(side)):
            in_matrix.append(at(outer, builder.add(first_row, rows.type(step)), columns, first_column))
            in_planes.append(at(lanes, plane, width, builder.add(builder.mul(agent, rows), first_row)))
            plane = builder.add(plane, depth.type(1))
            wraps = builder.icmp_unsigned("==", plane, depth)
            agent = builder.add(agent, builder.zext(wraps, depth.type))
            plane = builder.select(wraps, depth.type(0), plane)
        sources, targets = (in_matrix, in_planes) if len(inwards) else (in_planes, in_matrix)
        turned = _transposed(builder, [builder.load(source, align=1) for source in sources])
        for line, target in zip(turned, targets, strict=True):
            builder.store(line, target, align=1)

    return numba.void(planes, matrix, numba.intp, numba.intp, side, inwards), emit


copy_tile.netgames_fingerprint = fingerprint_of_this_module()


def _transposed(builder: Any, lines: list[Any]) -> list[Any]:
    """Interleaving the first half of n lines with the second, log₂ n times over, transposes them."""
    n = len(lines)
    half = n // 2
    woven = [place + offset for place in range(n) for offset in (0, n)]
    masks = [ir.VectorType(ir.IntType(32), n)(part) for part in (woven[:n], woven[n:])]
    for _ in range(n.bit_length() - 1):
        lines = [builder.shuffle_vector(lines[k], lines[half + k], mask) for k in range(half) for mask in masks]
    return lines
