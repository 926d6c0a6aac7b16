"""A study's tables, with the place where each value was written, so that a complaint can point to it."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from netgames_agents.studies.source import Place, Source
from netgames_agents.studies.sweeps import choices, with_ranges
from netgames_env import checks

Placed = dict[str, tuple[Any, Place]]  # each key's value, and where it was written


def placed_in(table: Mapping[str, Any], place: Place) -> Placed:
    return {key: (value, (*place, key)) for key, value in table.items()}


def ranges_read(source: Source, owner: Any, placed: Placed) -> Placed:
    """Read the ranges among the options of `owner`, whose annotations say which take whole numbers."""
    read: Placed = {}
    for key, (value, place) in placed.items():
        with source.at(*place):
            read[key] = with_ranges(owner, key, value), place
    return read


def swept(source: Source, placed: Placed) -> Iterator[dict[str, Any]]:
    """Yield every choice of one value for each key."""
    sweeps = []
    for key, (value, place) in placed.items():
        with source.at(*place):
            sweeps.append(choices(key, value))
    for values in itertools.product(*sweeps):
        yield dict(zip(placed, values, strict=True))


def tables_in(source: Source, value: Any, place: Place) -> list[tuple[Any, Place]]:
    """Return each table of a list with its place. A single table counts as a list of one."""
    with source.at(*place):
        if value is None or (isinstance(value, list) and not value):
            raise ValueError(f"The study has no {place[-1]}. Add a [[{place[-1]}]] table.")
    if not isinstance(value, list):
        return [(value, place)]
    return [(item, (*place, number)) for number, item in enumerate(value)]


def check_keys(source: Source, table: Any, keys: Any, place: Place) -> None:
    with source.at(*place):
        if not isinstance(table, Mapping):
            raise TypeError(f"This must be a table of settings, not {table!r}.")
    for key in table:
        with source.at(*place, key):
            checks.one_of("key", key, keys)


def blame(
    source: Source, make: Callable[[dict[str, Any]], Any], values: dict[str, Any], placed: Placed, place: Place
) -> Any:
    """Return `make(values)`. If it complains, name the last key without which it would not, or not like that."""
    try:
        return make(values)
    except (ValueError, TypeError) as error:
        message = str(error)
        suspects = [key for key in reversed(values) if key in placed]
        suspects.sort(key=lambda key: key not in message)  # first those that it names
        for key in suspects:
            try:
                make({other: value for other, value in values.items() if other != key})
            except (ValueError, TypeError) as other_error:
                if str(other_error) == message:
                    continue
            place = placed[key][1]
            break
        with source.at(*place):
            raise
