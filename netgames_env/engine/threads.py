"""Threads that share one large replica, each taking a part of its agents.

They meet on CPython's own locks, which need no GIL and exist on every platform.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from netgames_env.kernels.compiler import inline
from netgames_env.kernels.shortcuts import c_function

_acquire = c_function("PyThread_acquire_lock", ctypes.c_int, ctypes.c_size_t, ctypes.c_int)
_release = c_function("PyThread_release_lock", None, ctypes.c_size_t)
_ARRIVED, _MAY_GO = range(2)
_SPINS = 2_000  # tries before a thread sleeps, as waking takes longer than most waits


class Portion(NamedTuple):
    """One thread's part. Rank 0 also does all the work that cannot be divided."""

    rank: int
    locks: np.ndarray  # (threads − 1, 2) addresses
    first_lane: int
    last_lane: int
    first_block: int
    last_block: int


@inline
def barrier(portion: Portion) -> None:
    """Wait until every thread has come this far."""
    if portion.rank:
        _release(portion.locks[portion.rank - 1, _ARRIVED])
        _wait(portion.locks[portion.rank - 1, _MAY_GO])
    else:
        for other in range(len(portion.locks)):
            _wait(portion.locks[other, _ARRIVED])
        for other in range(len(portion.locks)):
            _release(portion.locks[other, _MAY_GO])


@inline
def _wait(lock: int) -> None:
    tries = 0
    while not _acquire(lock, tries > _SPINS):
        tries += 1


def whole(lanes: int, work_by_block: np.ndarray | None) -> Portion:
    """Return the portion of a thread that works alone."""
    blocks = 0 if work_by_block is None else len(work_by_block) - 1
    return Portion(0, np.zeros((0, 2), np.uintp), 0, lanes, 0, blocks)


@contextmanager
def portions(lanes: int, work_by_block: np.ndarray | None, size: int) -> Iterator[list[Portion]]:
    """Divide one replica among `size` threads: its lanes evenly, and its blocks of agents by their work.

    `work_by_block` (blocks + 1,) is cumulative: the work before each block, and then all of it.
    """
    if size == 1 or work_by_block is None:
        yield [whole(lanes, work_by_block)]
        return
    lane_cuts = [lanes * rank // size for rank in range(size + 1)]
    work_before = work_by_block[-1] * np.arange(size) / size
    block_cuts = [*np.searchsorted(work_by_block, work_before).tolist(), len(work_by_block) - 1]
    with _held_locks(2 * (size - 1)) as addresses:
        locks = np.array(addresses, np.uintp).reshape(-1, 2)
        yield [
            Portion(rank, locks, lane_cuts[rank], lane_cuts[rank + 1], block_cuts[rank], block_cuts[rank + 1])
            for rank in range(size)
        ]


@contextmanager
def _held_locks(count: int) -> Iterator[list[int]]:
    """Yield the addresses of new locks, which have been acquired, and free them afterwards."""
    allocate = _python_api("PyThread_allocate_lock", ctypes.c_void_p)
    acquire = _python_api("PyThread_acquire_lock", ctypes.c_int, ctypes.c_void_p, ctypes.c_int)
    free = _python_api("PyThread_free_lock", None, ctypes.c_void_p)
    addresses = [allocate() for _ in range(count)]
    try:
        for address in addresses:
            acquire(address, 0)
        yield addresses
    finally:
        for address in addresses:
            free(address)


def _python_api(name: str, result: Any, *arguments: Any) -> Any:
    """Return a function of Python's C API, for Python itself to call."""
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))
