"""Threads that share one large replica, each taking a part of its agents.

They meet on CPython's own locks, which need no GIL and exist on every platform.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from netgames_env.engine.state import Rules
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.shortcuts import c_function

_acquire = c_function("PyThread_acquire_lock", ctypes.c_int, ctypes.c_size_t, ctypes.c_int)
_release = c_function("PyThread_release_lock", None, ctypes.c_size_t)
_ARRIVED, _MAY_GO = range(2)
_SPINS = 2_000  # tries before a thread sleeps, as waking takes longer than most waits


class Hand(NamedTuple):
    """One thread's part. Rank 0 also does all the work that cannot be divided."""

    rank: int
    locks: np.ndarray  # (threads − 1, 2) addresses
    first_lane: int
    last_lane: int
    first_block: int
    last_block: int


@inline
def meet(hand: Hand) -> None:
    """Wait until every thread has come this far."""
    if hand.rank:
        _release(hand.locks[hand.rank - 1, _ARRIVED])
        _wait(hand.locks[hand.rank - 1, _MAY_GO])
    else:
        for other in range(len(hand.locks)):
            _wait(hand.locks[other, _ARRIVED])
        for other in range(len(hand.locks)):
            _release(hand.locks[other, _MAY_GO])


@inline
def _wait(lock: int) -> None:
    tries = 0
    while not _acquire(lock, tries > _SPINS):
        tries += 1


def alone(rules: Rules, replicas: int) -> Hand:
    return Hand(0, np.zeros((0, 2), np.uintp), 0, rules.n_agents * replicas, 0, len(rules.seats.start) - 1)


@contextmanager
def crew(rules: Rules, size: int) -> Iterator[list[Hand]]:
    """Divide one replica that `play_neighbors` plays: its agents evenly, and its blocks by their seats."""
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
        lanes = [rules.n_agents * rank // size for rank in range(size + 1)]
        work = rules.seats.start + np.linspace(0, rules.n_agents, len(rules.seats.start))
        blocks = [*np.searchsorted(work, work[-1] * np.arange(size) / size).tolist(), len(work) - 1]
        yield [Hand(rank, locks, lanes[rank], lanes[rank + 1], blocks[rank], blocks[rank + 1]) for rank in range(size)]
    finally:
        for address in addresses:
            free(address)
