"""How the lists in a study sweep. A sweep can be counted without being expanded."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from netgames_agents.core.group import Group

_NEVER_SWEPT = ("matrix", "actions", "agents", "mix")  # their values are lists


def combinations(table: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield every choice of one item from each list, also in the tables inside."""
    for values in itertools.product(*(choices(key, value) for key, value in table.items())):
        yield dict(zip(table, values, strict=True))


def choices(key: str, value: Any) -> list[Any]:
    items = _items(key, value)
    items = items.tolist() if isinstance(items, np.ndarray) else items
    return [choice for item in items for choice in (combinations(item) if isinstance(item, dict) else [item])]


def count_choices(key: str, value: Any) -> int:
    """Return the length that `choices` would have."""
    items = _items(key, value)
    if isinstance(items, range):
        return items.index(items[-1]) + 1  # `len` overflows
    if isinstance(items, np.ndarray):
        return len(items)
    return sum(_count_combinations(item) if isinstance(item, dict) else 1 for item in items)


def _count_combinations(table: Mapping[str, Any]) -> int:
    return math.prod(count_choices(key, value) for key, value in table.items())


def _items(key: str, value: Any) -> Sequence[Any] | np.ndarray:
    """Return the items that a value sweeps over, which may be only itself. Tables among them are not expanded."""
    if isinstance(value, range) or (isinstance(value, np.ndarray) and value.ndim == 1):
        is_numbers = isinstance(value, range) or value.dtype != object
        if is_numbers and len(value[:1]) and key not in (*_NEVER_SWEPT, "initial"):
            return value
        value = np.asarray(value).tolist()
    if not isinstance(value, list):
        return [value]
    if value and all(isinstance(item, Group) for item in value):
        return [value]
    if key in _NEVER_SWEPT or (key == "game" and _is_matrix(value)):
        return [value]
    if key == "initial" and np.ndim(value[:1]) == 1:  # one list of shares
        return [value]
    if not value:
        raise ValueError(f"The list of {key} is empty. Give at least one value.")
    return value


def _is_matrix(value: Any) -> bool:
    """A list of matrices can have the shape of a bimatrix, so only rows of numbers are taken as they stand."""
    if not (isinstance(value, list) and value and all(isinstance(row, list) for row in value)):
        return False
    if any(isinstance(cell, list) for row in value for cell in row):
        raise ValueError("This could be one bimatrix or several games. Write each game as { matrix = [...] }.")
    return True
