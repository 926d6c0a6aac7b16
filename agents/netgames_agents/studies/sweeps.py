"""How the lists in a study sweep. A sweep can be counted without being expanded."""

import functools
import itertools
import math
import numbers
import types
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from netgames_agents.core.schedules import Schedule
from netgames_agents.core.strategy_learner import Start
from netgames_agents.studies.ranges import Range, is_range
from netgames_env.games import GAMES

_NEVER_SWEPT = ("matrix", "actions", "agents", "mix")  # their values are lists
_COUNTS = ("hubs", "random")  # of agents in a mix


def combinations(table: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield every choice of one item from each list, also in the tables inside."""
    for values in itertools.product(*(choices(key, value) for key, value in table.items())):
        yield dict(zip(table, values, strict=True))


def choices(key: str, value: Any) -> list[Any]:
    """Return each value that one key of a study sweeps over."""
    items = _items(key, value)
    return [choice for item in _as_list(items) for choice in _expanded(item)]


def _as_list(value: Any) -> Any:
    """Return an array as a list, and anything else as it is."""
    return value.tolist() if isinstance(value, np.ndarray) else value


def _expanded(item: Any) -> Iterable[Any]:
    if isinstance(item, Range):
        return item.values()
    return combinations(item) if isinstance(item, dict) else [item]


def count_choices(key: str, value: Any) -> int:
    """Return the length that `choices` would have."""
    items = _items(key, value)
    if isinstance(items, range):
        return items.index(items[-1]) + 1  # `len` overflows
    if isinstance(items, np.ndarray):
        return len(items)
    return sum(map(_count, items))


def _count(item: Any) -> int:
    if isinstance(item, Range):
        return item.points
    if isinstance(item, dict):
        return math.prod(count_choices(key, value) for key, value in item.items())
    return 1


def with_ranges(owner: Any, key: str, value: Any) -> Any:
    """Return the value of one of `owner`'s options, with each range in it read, also inside lists and tables."""
    if key in _NEVER_SWEPT:
        return value
    if is_range(value):
        return Range.of(value, _takes_whole_numbers(owner, key))
    if isinstance(value, list):
        return [with_ranges(owner, key, item) if isinstance(item, dict) else item for item in value]
    if not isinstance(value, dict):
        return value
    inner = _owner_of_table(key, value)
    return {name: with_ranges(inner, name, item) for name, item in value.items()}


def _owner_of_table(key: str, table: dict[str, Any]) -> Any:
    """Return the game's factory or the class that takes a table's keys, or None if that is not known."""
    if key == "game":
        return GAMES.get(str(table.get("name")))
    return Schedule if "start" in table else None


def _takes_whole_numbers(owner: Any, key: str) -> bool:
    kinds = _kinds(owner, key) if owner is not None else ()
    return key in _COUNTS or (int in kinds and float not in kinds)


def _items(key: str, value: Any) -> Sequence[Any] | np.ndarray:
    """Return the items that a value sweeps over, which may be only itself. Tables among them are not expanded."""
    if isinstance(value, range) or (isinstance(value, np.ndarray) and value.ndim == 1):
        is_numbers = isinstance(value, range) or value.dtype != object
        is_empty = len(value[:1]) == 0  # `len` overflows on a long range
        if is_numbers and not is_empty and key not in _NEVER_SWEPT:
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
    if _annotations(learner).get(option) == Start:  # one action for each agent
        return [_as_list(value)]
    kinds = _kinds(learner, option)
    for kind in kinds:
        if typing.get_origin(kind) in (list, Sequence) and typing.get_args(kind):
            (item_kind,) = typing.get_args(kind)
            if item_kind in kinds or not isinstance(item_kind, type) or item_kind is Any:
                continue  # each item may be a value by itself
            accepted = numbers.Real if item_kind in (int, float) else item_kind
            if all(isinstance(item, accepted) for item in value):
                return [_as_list(value)]
    return value


def is_rate(learner: Any, option: str) -> bool:
    """Whether the option is annotated as a `Rate`, which may have a number for each agent."""
    return {Schedule, np.ndarray} <= set(_kinds(learner, option))


def _kinds(owner: Any, option: str) -> tuple[Any, ...]:
    """Return the types that the option is annotated to take."""
    annotation = _annotations(owner).get(option)
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)


@functools.cache
def _annotations(owner: Any) -> dict[str, Any]:
    """Return the types of a function's or a class's options. Bases count too, since `**options` may go on to them."""
    if hasattr(owner, "__signature__"):  # as a task's `parallel_env` has
        return {name: parameter.annotation for name, parameter in owner.__signature__.parameters.items()}
    functions = [owner]
    if isinstance(owner, type):
        functions = [base.__init__ for base in reversed(owner.__mro__)]  # type: ignore[misc]
    annotations: dict[str, Any] = {}
    for function in functions:
        with suppress(NameError, TypeError):  # an annotation may make sense only to a type checker
            annotations |= typing.get_type_hints(function)
    return annotations
