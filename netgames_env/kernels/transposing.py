"""Copying between lanes and the order that users have, (replicas, agents, d), a square tile at a time."""

import numpy as np

from netgames_env.kernels.compiler import constant, kernel
from netgames_env.kernels.shortcuts import USE_INTERNALS

if USE_INTERNALS:
    from netgames_env.kernels.tiles import copy_tile

_VECTOR_BYTES = 64
_WIDEST = 16  # rows of a tile, which must all fit into registers
_WORTH_TILES = 4096  # numbers, below which NumPy is done before a kernel has been called
_INWARDS, _OUTWARDS = constant(1), constant(0)  # into lanes, and out of them


def to_lanes(outer: np.ndarray, planes: np.ndarray) -> None:
    """Copy users' (replicas, agents, d) into (d, lanes). Both are contiguous, and of one type."""
    if _is_plain(planes, len(outer)):
        planes.reshape(outer.shape[::-1])[...] = outer.T
    else:
        _transpose(planes, *_tiled(outer), _INWARDS)


def from_lanes(planes: np.ndarray, replicas: int) -> np.ndarray:
    """Return a copy of contiguous (d, lanes) as users' (replicas, agents, d)."""
    if _is_plain(planes, replicas):
        return planes.reshape(len(planes), -1, replicas).T.copy()
    outer = np.empty((replicas, planes.shape[1] // replicas, len(planes)), planes.dtype)
    _transpose(planes, *_tiled(outer), _OUTWARDS)
    return outer


def _is_plain(planes: np.ndarray, replicas: int) -> bool:
    """Whether NumPy does the copying: for few numbers, and where they are in the same order on both sides."""
    return not USE_INTERNALS or planes.size < _WORTH_TILES or replicas == len(planes) == 1


def _tiled(outer: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """Return a matrix with a row per replica, or per agent of the only one, and the side of its tiles."""
    matrix = outer[0] if len(outer) == 1 else outer.reshape(len(outer), -1)
    most = min(*matrix.shape, _VECTOR_BYTES // outer.itemsize, _WIDEST)
    power_of_two = 1 << (most.bit_length() - 1)
    return matrix, constant(power_of_two)


@kernel
def _transpose(planes: np.ndarray, matrix: np.ndarray, side: tuple[int, ...], inwards: tuple[int, ...]) -> None:
    """Copy between (d, lanes) and the matrix of `_tiled`. The last tiles overlap their neighbors, so all are whole."""
    rows, columns = matrix.shape
    for column in range(0, columns, len(side)):
        for row in range(0, rows, len(side)):
            copy_tile(planes, matrix, min(row, rows - len(side)), min(column, columns - len(side)), side, inwards)
