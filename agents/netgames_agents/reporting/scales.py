"""An axis for the values of a setting: linear, logarithmic, or a place for each name."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, ScalarFormatter

from netgames_agents.reporting.labels import TEXT, axis_label, value_text, wrapped

_FEW = 7  # values, up to which each may have a tick
_MOST_NAMES = 24  # on an axis
_EVEN = 1e-3  # the unevenness of gaps that no eye sees, and that a rounded range stays below
_WIDE = 8  # the ratio of the largest value to the smallest, from which an axis may be logarithmic


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def is_quantitative(key: str, values: Iterable[Any]) -> bool:
    """Whether a setting's values belong on a numeric axis. A seed is only a name."""
    return key != "network_seed" and all(map(is_number, values))


class Scale:
    """Places a setting's values. It is logarithmic where that spaces them more evenly, and then 0 lies before them."""

    def __init__(self, key: str, values: Iterable[Any]) -> None:
        self._key = key
        self.values = list(dict.fromkeys(values))
        self.is_numeric = is_quantitative(key, self.values)
        if self.is_numeric:
            self.values.sort()
        self.is_log = self.is_numeric and _asks_for_log(np.array(self.values, float))

    def place(self, value: Any) -> float:
        return value if self.is_numeric else self.values.index(value)

    def apply(self, panel: Any, side: str = "x") -> None:
        """Give the panel's "x" or "y" axis its scale and its ticks."""
        axis = getattr(panel, f"{side}axis")
        axis.set_label_text(wrapped(axis_label(self._key), 36), **TEXT)
        if not self.is_numeric:
            self._name_ticks(axis, side)
            return
        set_scale = getattr(panel, f"set_{side}scale")
        if self.is_log and self.values[0] == 0:
            set_scale("symlog", linthresh=self.values[1], linscale=0.9 * math.log10(self.values[2] / self.values[1]))
            panel.set(**{f"{side}lim": self.edges()[[0, -1]]})
        elif self.is_log:
            set_scale("log")
        axis.set_minor_locator(NullLocator())
        if self._ticks_at_values():
            axis.set_ticks(self.values)
            axis.set_major_formatter(FuncFormatter(_tick_label))
        elif self.is_log:
            log_ticks(axis, min(filter(None, self.values)), self.values[-1], with_zero=self.values[0] == 0)
        else:
            whole = all(isinstance(value, int) for value in self.values)
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=3))
            axis.set_major_formatter(ScalarFormatter(useOffset=False))

    def space_evenly(self) -> None:
        """Give each value as much room as the next, if their own spacing does not."""
        if self.is_numeric and len(self.values) > 2 and _unevenness(self._along_the_axis()) > _EVEN:
            self.is_numeric = False
            self.is_log = False

    def edges(self) -> np.ndarray:
        """Return the (values + 1,) edges of a heat map's cells, which lie halfway between the values."""
        if not self.is_log:
            return _halfway(np.array([self.place(value) for value in self.values], float))
        edges = np.exp(_halfway(self._along_the_axis()))
        if self.values[0] == 0:
            return np.concatenate([[-self.values[1] / 2, self.values[1] / 2], edges[1:]])
        return edges

    def _along_the_axis(self) -> np.ndarray:
        """Return the numbers, or on a log axis the logarithms of those above 0."""
        return np.log([value for value in self.values if value > 0]) if self.is_log else np.array(self.values)

    def _ticks_at_values(self) -> bool:
        """Whether the values are few and round, and far enough apart to label."""
        if len(self.values) > _FEW or any(not math.isclose(value, float(f"{value:.3g}")) for value in self.values):
            return False
        gaps = np.diff(self._along_the_axis())
        return not len(gaps) or gaps.min() >= gaps.sum() / 10

    def _name_ticks(self, axis: Any, side: str) -> None:
        places = range(0, len(self.values), math.ceil(len(self.values) / _MOST_NAMES))
        names = [value_text(self._key, self.values[place]) for place in places]
        crowded = side == "x" and len(names) * max(map(len, names)) > 32
        slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        axis.set_ticks(places, [wrapped(name, 24) for name in names], fontsize=8 if crowded else 10, **slant, **TEXT)


def spans_decades(values: np.ndarray) -> bool:
    """Whether positive values lie far enough apart for a logarithmic axis."""
    return bool(len(values) and values.max() >= _WIDE * values.min())


def log_ticks(axis: Any, low: float, high: float, with_zero: bool = False) -> None:
    """Put ticks at powers of ten, and at 2 and 5 times those if the range is short."""
    locator = LogLocator(subs=(1, 2, 5) if high / low <= 200 else (1,), numticks=7)
    if with_zero:
        axis.set_ticks([0, *(tick for tick in locator.tick_values(low, high) if low <= tick <= high)])
    else:
        axis.set_major_locator(locator)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(_tick_label))


def _tick_label(value: float, place: int | None) -> str:
    return f"{value + 0.0:,.10g}".replace("-", "−")


def _asks_for_log(values: np.ndarray) -> bool:
    positive = values[values > 0]
    if values[0] < 0 or len(positive) < 3 or not spans_decades(positive):
        return False
    return _unevenness(np.log(positive)) < _unevenness(positive)


def _unevenness(values: np.ndarray) -> float:
    gaps = np.diff(values)
    return float(gaps.std() / gaps.mean())


def _halfway(places: np.ndarray) -> np.ndarray:
    if len(places) == 1:
        return places + np.array([-0.5, 0.5])
    between = (places[:-1] + places[1:]) / 2
    return np.concatenate([[2 * places[0] - between[0]], between, [2 * places[-1] - between[-1]]])
