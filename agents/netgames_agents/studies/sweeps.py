"""How the lists in a study sweep. A sweep can be counted without being expanded."""

import functools
import itertools
import math
import numbers
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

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
        if is_numbers and len(value[:1]) and key not in _NEVER_SWEPT:
            return value
        value = np.asarray(value).tolist()
    if not isinstance(value, list) or key in _NEVER_SWEPT or (key == "game" and _is_matrix(value)):
        return [value]
    if not value:
        raise ValueError(f"The list of {key} is empty. Give at least one value.")
    return value


def _is_matrix(value: list[Any]) -> bool:
    """A list of matrices can have the shape of a bimatrix, so only rows of numbers are taken as they stand."""
    if not (value and all(isinstance(row, list) for row in value)):
        return False
    if any(isinstance(cell, list) for row in value for cell in row):
        raise ValueError("This could be one bimatrix or several games. Write each game as { matrix = [...] }.")
    return True


def as_sweep(learner: Any, option: str, value: Any) -> Any:
    """Wrap a list that the option takes whole, as `Sequence[float]` takes [0.2, 0.8], into a sweep of one value."""
    is_list = isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim == 1)
    if not is_list or option in _NEVER_SWEPT:
        return value
    annotation = _annotations(learner).get(option)
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    kinds = typing.get_args(annotation) if is_union else (annotation,)
    for kind in kinds:
        if typing.get_origin(kind) in (list, Sequence) and typing.get_args(kind):
            (item_kind,) = typing.get_args(kind)
            if item_kind in kinds or not isinstance(item_kind, type) or item_kind is Any:
                continue  # each item may be a value by itself
            if all(isinstance(item, numbers.Real if item_kind in (int, float) else item_kind) for item in value):
                return [value.tolist() if isinstance(value, np.ndarray) else value]
    return value


@functools.cache
def _annotations(learner: Any) -> dict[str, Any]:
    """Those of its bases count too, since a class may pass `**options` on to them."""
    functions = [base.__init__ for base in reversed(learner.__mro__)] if isinstance(learner, type) else [learner]  # type: ignore[misc]
    annotations: dict[str, Any] = {}
    for function in functions:
        with suppress(NameError, TypeError):  # an annotation may make sense only to a type checker
            annotations |= typing.get_type_hints(function)
    return annotations
