"""The layout of all state: one lane per agent and replica, with `lane = agent * replicas + replica`.

State is a tree of named tuples. The last axis of each array in it runs over lanes, or at least has the replica as
its fastest index, unless its tuple is `laid_out` otherwise.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from netgames_env.kernels.compiler import inline

SHARED = "shared"  # constant, and the same for all replicas
SCRATCH = "scratch"  # holds nothing between calls, but each thread needs its own
REPLICA_FIRST = "replica first"  # the first axis runs over replicas

CACHE_LINE = 64  # bytes

T = TypeVar("T", bound=type)
Replicas = slice | np.ndarray  # a range of them, or their numbers


def laid_out(layout: str) -> Callable[[T], T]:
    """Return a decorator that marks a named tuple as SHARED, SCRATCH or REPLICA_FIRST."""

    def mark(named_tuple: T) -> T:
        named_tuple._laid_out = layout  # type: ignore[attr-defined]  # no field can have this name
        return named_tuple

    return mark


def layout_of(state: Any, outer: str | None) -> str | None:
    """Return how a part of a state is laid out: as it is marked, or else as the tuple around it is."""
    return getattr(state, "_laid_out", outer)


@inline
def span(first: Any, last: Any) -> Any:
    """`range` over unsigned integers. Signed indices may count from the end, and that test stops vectorising."""
    return range(np.uint64(first), np.uint64(last))


@inline
def hot_span(first: Any, last: Any) -> Any:
    """Like `span`, but a function that names it is optimised harder: by itself, and with its loops unrolled.

    That takes longer to compile, and helps few loops. Use it where a benchmark shows a gain.
    """
    return span(first, last)


@inline
def lane_of(agent: Any, replica: Any, replicas: Any) -> Any:
    return np.uint64(agent) * np.uint64(replicas) + np.uint64(replica)


def by_replica(array: np.ndarray, replicas: int) -> np.ndarray:
    """Return a copy of (..., lanes) as (replicas, agents, ...)."""
    replicas_last = array.reshape(*array.shape[:-1], -1, replicas)
    other_axes = range(array.ndim - 1)
    return replicas_last.transpose(-1, -2, *other_axes).copy()


def in_lanes(rows: Any, replicas: int) -> np.ndarray:
    """Return (lanes,) from rows of (agents,): one for each replica, or one for all."""
    return np.repeat(np.transpose(rows), replicas // len(rows), axis=1).ravel()


def take_replicas(state: Any, chosen: Replicas, replicas: int, layout: str | None = None) -> Any:
    """Return the state of some replicas, laid out as if there were no others. `put_replicas` writes it back."""
    if isinstance(state, tuple):
        layout = layout_of(state, layout)
        if layout == SHARED:
            return state
        return _like(state, [take_replicas(part, chosen, replicas, layout) for part in state])
    if not isinstance(state, np.ndarray):
        return state
    if layout == SCRATCH:
        return _aligned_copy(state)
    if layout == REPLICA_FIRST:
        return state[chosen]
    whole = _unflat(state, replicas)
    if isinstance(chosen, slice):
        return _flat(_aligned_copy(whole[..., chosen]))
    part = aligned_empty((*whole.shape[:-1], len(chosen)), whole.dtype)
    return _flat(np.take(whole, chosen, axis=-1, out=part, mode="clip"))  # in this mode it needs no buffer


def put_replicas(
    state: Any, chosen: Replicas, replicas: int, part: Any, places: Replicas = slice(None), width: int | None = None
) -> None:
    """Write a `part` that `take_replicas` returned back into the `chosen` replicas of `state`.

    To write only some of the part's replicas, give their `places` in it, and its number of replicas as `width`.
    """
    if width is None:
        width = len(np.arange(replicas)[chosen])
    chosen = _as_slice(chosen)
    places = _as_slice(places)
    for (_, whole, layout), (_, array, _) in zip(arrays_in(state), arrays_in(part), strict=True):
        if layout is None:
            _unflat(whole, replicas)[..., chosen] = _unflat(array, width)[..., places]
        else:
            whole[chosen] = array[places]


def _as_slice(chosen: Replicas) -> Replicas:
    """Consecutive numbers copy several times faster as a slice."""
    if isinstance(chosen, slice) or not len(chosen) or (np.diff(chosen) != 1).any():
        return chosen
    return slice(chosen[0], chosen[-1] + 1)


def arrays_in(state: Any, path: str = "", layout: str | None = None) -> Iterator[tuple[str, np.ndarray, str | None]]:
    """Yield the path, the array and the layout of everything in a state that differs between replicas."""
    layout = layout_of(state, layout)
    if isinstance(state, np.ndarray):
        yield path, state, layout
    elif isinstance(state, tuple) and layout not in (SHARED, SCRATCH):
        for name, part in _named_parts(state):
            yield from arrays_in(part, f"{path}/{name}", layout)


def map_leaves(change: Callable[[str, Any, str | None], Any], state: Any, path: str = "", layout: Any = None) -> Any:
    """Return a state with `change(path, leaf, layout)` for each array and number. Scratch space stays as it is."""
    layout = layout_of(state, layout)
    if state is None or layout == SCRATCH:
        return state
    if not isinstance(state, tuple):
        return change(path, state, layout)
    return _like(state, [map_leaves(change, part, f"{path}/{name}", layout) for name, part in _named_parts(state)])


def writable(state: Any) -> Any:
    """Copy any read-only arrays, such as Ray and joblib leave in what they unpickle."""
    if isinstance(state, tuple):
        return _like(state, [writable(part) for part in state])
    if isinstance(state, np.ndarray):
        return np.require(state, requirements=["WRITEABLE", "ALIGNED", "ENSUREARRAY"])
    return state


def _named_parts(state: tuple[Any, ...]) -> Iterator[tuple[Any, Any]]:
    """Pair each part with its field's name, or in a plain tuple with its place."""
    names = getattr(state, "_fields", range(len(state)))
    return zip(names, state, strict=True)


def _like(state: tuple[Any, ...], parts: list[Any]) -> Any:
    """Return a tuple of the same class with these parts."""
    return type(state)(*parts) if hasattr(state, "_fields") else tuple(parts)


def _aligned_copy(array: np.ndarray) -> np.ndarray:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
    """Return an array on cache lines of its own: vectors then straddle none, and threads share none."""
    return _aligned(np.zeros, shape, dtype)


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
    """Like `aligned_zeros`, for an array that is about to be filled."""
    return _aligned(np.empty, shape, dtype)


def _aligned(allocate: Callable[..., np.ndarray], shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = allocate(size + 2 * CACHE_LINE, np.uint8)
    start = -spare.ctypes.data % CACHE_LINE
    return spare[start : start + size].view(dtype).reshape(shape)


def _unflat(array: np.ndarray, replicas: int) -> np.ndarray:
    """Return (..., lanes) as (..., agents, replicas)."""
    return array.reshape(*array.shape[:-1], array.shape[-1] // replicas, replicas)


def _flat(array: np.ndarray) -> np.ndarray:
    """Return (..., agents, replicas) as (..., lanes)."""
    return array.reshape(*array.shape[:-2], array.shape[-2] * array.shape[-1])
