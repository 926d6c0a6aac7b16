"""Sweeps that are written as `{ from = 1.0, to = 1.1, points = 21 }`."""

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from netgames_env import checks

_NEEDED = ("from", "to", "points")
_DIGITS = 6  # significant, of the inner points on a log axis


def is_range(value: Any) -> bool:
    return isinstance(value, dict) and sum(key in value for key in _NEEDED) >= 2


@dataclass(frozen=True)
class Range:
    """Evenly spaced numbers, both ends included. They are listed only when asked for."""

    first: float
    last: float
    points: int
    log: bool
    whole: bool  # whether the option takes only whole numbers

    @classmethod
    def of(cls, table: Mapping[str, Any], whole: bool) -> Self:
        for key in table:
            checks.one_of("key of a range", key, [*_NEEDED, "log"])
        if missing := [key for key in _NEEDED if key not in table]:
            raise ValueError(f"The range has no {missing[0]}. Write it as {{ from = 1.0, to = 1.1, points = 21 }}.")
        first = _end("from", table["from"], whole)
        last = _end("to", table["to"], whole)
        log = checks.flag("log", table.get("log", False))
        if log and min(first, last) <= 0:
            raise ValueError("A range on a log axis needs ends above 0. To add 0, write [0, { from = ... }].")
        return cls(first, last, checks.integer("points", table["points"], 2), log, whole)

    def values(self) -> list[Any]:
        """Return the points: ints if the option needs that, or if the ends are ints and every point is whole."""
        if self.log:
            inner = np.geomspace(float(self.first), float(self.last), self.points)[1:-1].tolist()
            if not self.whole:
                inner = [float(f"{point:.{_DIGITS}g}") for point in inner]
            exact = [self.first, *inner, self.last]
        else:  # in decimals as they were written, so that 1.005 is not 1.0050000000000001
            first, last = Fraction(str(self.first)), Fraction(str(self.last))
            exact = [first + (last - first) * Fraction(point, self.points - 1) for point in range(self.points)]
        has_int_ends = isinstance(self.first, int) and isinstance(self.last, int)
        as_ints = self.whole or (has_int_ends and all(value % 1 == 0 for value in exact))
        values = [round(value) if as_ints else float(value) for value in exact]
        if len(set(values)) < self.points:
            raise ValueError(
                f"The range from {self.first} to {self.last} does not have {self.points} different "
                f"{'whole numbers' if self.whole else 'points'}. Ask for fewer, or list the values."
            )
        return values


def _end(name: str, value: Any, whole: bool) -> float:
    number = checks.number(name, value)
    if whole and not number.is_integer():
        raise ValueError(f"This option takes whole numbers, so its range cannot have {name} = {value}.")
    return int(value) if isinstance(value, numbers.Integral) else number
