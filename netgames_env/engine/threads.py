"""Threads that share one large replica, each taking a part of its agents.

They meet on CPython's own locks, which need no GIL and exist on every platform.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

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
    blocks = 0 if work_by_block is None else len(work_by_block) - 1
    return Portion(0, np.zeros((0, 2), np.uintp), 0, lanes, 0, blocks)


@contextmanager
def portions(lanes: int, work_by_block: np.ndarray | None, size: int) -> Iterator[list[Portion]]:
    """Divide one replica among `size` threads: its lanes evenly, and its blocks of agents by their work."""
    if size == 1 or work_by_block is None:
        yield [whole(lanes, work_by_block)]
        return
    allocate = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))
    acquire = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(
        ("PyThread_acquire_lock", ctypes.pythonapi)
    )
    free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyThread_free_lock", ctypes.pythonapi))
    addresses = [allocate() for _ in range(2 * (size - 1))]
    try:
        for address in addresses:
            acquire(address, 0)
        locks = np.array(addresses, np.uintp).reshape(-1, 2)
        cuts = [lanes * rank // size for rank in range(size + 1)]
        shares = work_by_block[-1] * np.arange(size) / size
        blocks = [*np.searchsorted(work_by_block, shares).tolist(), len(work_by_block) - 1]
        yield [Portion(rank, locks, *cuts[rank : rank + 2], *blocks[rank : rank + 2]) for rank in range(size)]
    finally:
        for address in addresses:
            free(address)
