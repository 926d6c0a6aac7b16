"""Making and reading dicts by agent, which is where most of the time of a ParallelEnv's step goes."""

from collections import deque
from collections.abc import Collection, Iterable, Mapping
from operator import attrgetter
from typing import Any

import numpy as np

MAPPINGS = (dict, Mapping)  # for `isinstance`, which takes ten times as long to find that a dict is a Mapping
_dtype_of = attrgetter("dtype")


def with_values(template: dict[Any, Any], values: Iterable[Any]) -> dict[Any, Any]:
    """Return a dict with the template's keys. Filling a copy is faster than growing a new one."""
    by_agent = template.copy()
    by_agent.update(zip(template, values))  # noqa: B905  (`strict` would take a tenth of the time)
    return by_agent


def with_empty_dicts(template: dict[Any, Any]) -> dict[Any, dict[str, Any]]:
    """Return a dict with the template's keys, and a new empty dict for each."""
    by_agent = template.copy()
    for agent in template:
        by_agent[agent] = {}
    return by_agent


def values_for(agents: list[Any], by_agent: Mapping[Any, Any]) -> Collection[Any]:
    """Return the agents' values. A dict that is in their order, as most are, needs no look-ups."""
    if list(by_agent) == agents:
        return by_agent.values()
    return [by_agent[agent] for agent in agents]


class Rows:
    """Splits an array of observations into a row for each agent, and stacks rows into an array again.

    Rows share their array's memory, so that array holds their numbers even after they were changed in place.
    Where the very rows of a recent array come back, it is therefore returned, and nothing is stacked.
    Other rows, such as a wrapper's, are joined as bytes if they are alike, which is faster than `np.array`.
    """

    def __init__(self) -> None:
        self._recent: deque[tuple[list[Any], np.ndarray]] = deque(maxlen=2)  # before a step and after it
        self._is_read = False  # until then, nothing is kept
        self._alike: list[Any] = [None]  # the last rows that were joined: a learner gets the same ones three times

    def __reduce__(self) -> Any:
        return Rows, ()  # copies of the rows would not share the memory of their array's copy

    def split(self, array: np.ndarray) -> Iterable[Any]:
        if not self._is_read:
            return array
        rows = list(array)
        self._recent.append((rows, array))
        return rows

    def stack(self, rows: list[Any], dtype: type) -> np.ndarray:
        """Return what `np.array(rows, dtype)` does, but not always as a copy."""
        self._is_read = True
        for known, array in tuple(self._recent):
            if rows[0] is known[0] and _are_the_same(rows, known):
                return array.astype(dtype, copy=False)
        try:
            if self._can_join(rows, dtype):
                return np.frombuffer(bytearray().join(rows), dtype).reshape(len(rows), len(rows[0]))
        except (AttributeError, TypeError, ValueError):
            pass  # a row is no array, is not contiguous, or has more axes
        return np.array(rows, dtype)

    def _can_join(self, rows: list[Any], dtype: type) -> bool:
        """Whether all are vectors of this type and of one length."""
        first = rows[0]
        if not (isinstance(first, np.ndarray) and first.ndim == 1 and len(first) > 1 and first.dtype == dtype):
            return False
        if first is self._alike[0] and _are_the_same(rows, self._alike):
            return True
        has_one_type = list(map(_dtype_of, rows)).count(first.dtype) == len(rows)
        are_alike = has_one_type and list(map(len, rows)).count(len(first)) == len(rows)
        if are_alike:
            self._alike = rows
        return are_alike


def _are_the_same(rows: list[Any], known: list[Any]) -> bool:
    """Lists compare their items by identity first. Any other array makes that raise, since it has several numbers."""
    try:
        return rows == known
    except (ValueError, TypeError, RuntimeError):  # as from NumPy's arrays and PyTorch's tensors
        return False
