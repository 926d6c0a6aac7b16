"""Making and reading dicts by agent, which is where most of the time of a ParallelEnv's step goes."""

from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any

import numpy as np

_dtype_of = attrgetter("dtype")


def with_values(template: dict[Any, Any], values: Iterable[Any]) -> dict[Any, Any]:
    """Return a dict with the template's keys. Filling a copy is faster than growing a new one."""
    by_agent = template.copy()
    by_agent.update(zip(template, values, strict=True))
    return by_agent


def values_for(agents: list[Any], by_agent: Mapping[Any, Any]) -> list[Any]:
    """Return the agents' values. A dict that is in their order, as most are, needs no look-ups."""
    if list(by_agent) == agents:
        return list(by_agent.values())
    return [by_agent[agent] for agent in agents]


class Stacker:
    """Does what `np.array(rows, dtype)` does. Vectors of that type and one length are joined as bytes, which is faster.

    A learner gets the same arrays three times, so the last ones that were found alike are not looked at again.
    Their numbers are always read anew.
    """

    def __init__(self) -> None:
        self._alike: list[Any] = [None]

    def __reduce__(self) -> Any:
        return Stacker, ()

    def __call__(self, rows: list[Any], dtype: type) -> np.ndarray:
        first = rows[0]
        if isinstance(first, np.ndarray) and first.ndim == 1 and len(first) > 1 and first.dtype == dtype:
            try:
                is_known = first is self._alike[0] and rows == self._alike  # this raises for an array that is new
                if is_known or _are_alike(rows):
                    self._alike = rows
                    return np.frombuffer(bytearray().join(rows), dtype).reshape(len(rows), len(first))
            except (AttributeError, TypeError, ValueError):
                pass  # one is no array, is not contiguous, or has more axes
        return np.array(rows, dtype)


def _are_alike(rows: list[Any]) -> bool:
    has_one_type = list(map(_dtype_of, rows)).count(rows[0].dtype) == len(rows)
    return has_one_type and list(map(len, rows)).count(len(rows[0])) == len(rows)
