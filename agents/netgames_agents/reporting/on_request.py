"""Drawing the one figure that a user asks for, or saying what can be asked for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from matplotlib.figure import Figure

from netgames_agents.reporting.against_degree import against_degree, kept_by_agent
from netgames_agents.reporting.against_setting import against_setting
from netgames_agents.reporting.against_step import against_step, has_curve
from netgames_agents.reporting.arrangement import PANELS, having, main_axes, values_of
from netgames_agents.reporting.heat_maps import heat_maps
from netgames_agents.reporting.labels import OF_A_MEMBER, setting_name, short_name, varying
from netgames_agents.reporting.readings import Readings
from netgames_agents.reporting.scales import is_number
from netgames_agents.reporting.snapshots import snapshot_rows
from netgames_agents.studies.quantities import leading_quantity, quantities, quantity
from netgames_agents.studies.store import Store
from netgames_agents.studies.summaries import Summary, summaries

STEP = "step"
DEGREE = "degree"
SNAPSHOTS = "snapshots"
_MOST_LISTED = 30


def requested_figure(store: Store, y: str | None, x: Sequence[str], where: Mapping[str, Any]) -> Figure:
    cells = _selected(list(summaries(store)), where)
    figures = _snapshots(store, cells, x) if y == SNAPSHOTS else _figures(store, cells, y, x)
    figure = next(figures)
    if next(figures, None) is not None:
        raise ValueError(
            f"These {len(cells):,} cells are too many for one figure, which has up to {PANELS} panels, or a few rows "
            f"of snapshots of one game. Choose among them with where (--where SETTING=VALUE): {_settings(cells)}."
        )
    return figure


def _figures(store: Store, cells: list[Summary], y: str | None, x: Sequence[str]) -> Iterator[Figure]:
    y = leading_quantity([summary.cell for summary in cells]).name if y is None else y
    cells = _with_measure(y, cells) or cells
    _check_quantity(y, cells)
    readings = Readings(store, y, cells)
    last_resort = "learner" if readings.is_time else STEP
    axes = _axes(cells, x) or main_axes(cells) or (last_resort,)
    if axes == (STEP,):
        with_curves = [one.column for one in quantities(cells[0].cell) if has_curve(cells[0], one.column)]
        _check_among(readings, STEP, with_curves)
        return against_step(readings, cells)
    if axes == (DEGREE,):
        if not cells[0].cell.protocol["per_agent"]:
            raise ValueError("The study kept no results by agent. Run it with per_agent = true, into a new folder.")
        _check_among(readings, DEGREE, kept_by_agent(store, cells))
        return against_degree(readings, cells)
    if len(axes) == 1:
        return against_setting(readings, cells, *axes)
    if not having(cells, axes):
        raise ValueError(f"No cell has both {' and '.join(map(setting_name, axes))}. Draw them one at a time.")
    return heat_maps(readings, having(cells, axes), *axes)


def _snapshots(store: Store, cells: list[Summary], x: Sequence[str]) -> Iterator[Figure]:
    if x:
        raise ValueError("Snapshots take no x. To choose their cells, use where (--where SETTING=VALUE).")
    if not cells[0].cell.protocol["snapshots"]:
        raise ValueError("The study took no snapshots. Run it with, say, snapshots = [1, 10, 100], into a new folder.")
    if not any(store.snapshots(summary.cell) for summary in cells):
        raise ValueError("Snapshots are of a cell's first run, which is not finished. Run the study again.")
    return snapshot_rows(store, cells)


def _with_measure(name: str, cells: list[Summary]) -> list[Summary]:
    """Return the cells whose learner keeps a measure of this name."""
    keeping = [summary for summary in cells if name in summary.cell.measures]
    if keeping and all(math.isnan(summary.figures[name]) for summary in keeping):
        raise ValueError(f"No cell has a mean of {name}, since each has a run without a value. See runs.csv.")
    return keeping


def _check_quantity(name: str, cells: Sequence[Summary]) -> None:
    lacking = [summary for summary in cells if not _has(summary, name)]
    if len(lacking) == len(cells):
        names = [one.name for summary in cells for one in quantities(summary.cell) if one.column in summary.figures]
        if cells[0].cell.protocol["snapshots"]:
            names.append(SNAPSHOTS)
        raise ValueError(f"The study has no quantity {name!r}. For y, choose from: {_listed(names)}.")
    if lacking:
        raise ValueError(
            f"{len(lacking):,} of the {len(cells):,} cells have no {name}, as in the game "
            f"{lacking[0].cell.played}. Choose the others with where (--where SETTING=VALUE): "
            f"{_settings(cells)}."
        )


def _has(summary: Summary, name: str) -> bool:
    try:
        return quantity(name, summary.cell).column in summary.figures
    except ValueError:
        return False


def _check_among(readings: Readings, axis: str, columns: Sequence[str]) -> None:
    first = readings.cells[0]
    asked = readings.quantity(first)
    if asked.column not in columns:
        names = [one.name for one in quantities(first.cell) if one.column in columns]
        raise ValueError(f"The study has no {asked.name} by {axis}. For y, choose from: {_listed(names)}.")


def _axes(cells: Sequence[Summary], x: Sequence[str]) -> tuple[str, ...]:
    """Return the columns that x names."""
    if len(x) == 1 and x[0] in (STEP, DEGREE):
        return (x[0],)
    if len(x) > 2 or STEP in x or DEGREE in x:
        raise ValueError(f"x takes {STEP}, {DEGREE}, one setting, or two settings for a heat map, not {', '.join(x)}.")
    keys = list(dict.fromkeys([*varying(cells), "learner"]))
    columns = {name: _column(name, keys) for name in x}
    unknown = [name for name in x if not columns[name]]
    if unknown:
        choices = _listed([*_names(keys), STEP, DEGREE])
        raise ValueError(f"{unknown[0]!r} is not a setting that these cells sweep. For x, choose from: {choices}.")
    axes = tuple(columns[name] for name in x)
    if len(set(axes)) < len(axes):
        raise ValueError(f"A heat map needs two different settings, not {x[0]} twice.")
    return axes


def _selected(cells: list[Summary], where: Mapping[str, Any]) -> list[Summary]:
    if not cells:
        raise ValueError("The study has no finished run yet. Run it first.")
    keys = list(dict.fromkeys(key for summary in cells for key in summary.cell.columns))
    for name, given in where.items():
        column = _column(name, keys)
        if not column:
            raise ValueError(f"The study has no setting {name!r}. For where, choose from: {_listed(_names(keys))}.")
        values = values_of(cells, column)
        alternatives = given if isinstance(given, list | tuple) and given else [given]
        chosen = []
        for wanted in alternatives:
            matching = [value for value in values if _is_same(value, wanted)]
            if not matching:
                raise ValueError(f"No cell has {name} = {wanted}. Choose from: {_listed(values) or 'nothing'}.")
            chosen += matching
        cells = [summary for summary in cells if summary.cell.columns.get(column) in chosen]
    return cells


def _is_same(value: Any, wanted: Any) -> bool:
    """A number may come as text, and need not have a range's rounding errors."""
    if is_number(value):
        with suppress(ValueError, TypeError):
            return math.isclose(value, float(wanted), rel_tol=1e-9, abs_tol=1e-15)
    return str(value) == str(wanted)


def _column(name: str, keys: Sequence[str]) -> str:
    """Return the one of `keys` that a name stands for, or "". A prefix such as "game." may be left out."""
    if name in keys:
        return name
    meant = [key for key in keys if name in (setting_name(key), OF_A_MEMBER.sub(r"\g<option>", key))]
    if len(meant) > 1:
        raise ValueError(f"{name!r} could be {' or '.join(meant)}. Write it in full.")
    return meant[0] if meant else ""


def _names(keys: Sequence[str]) -> list[str]:
    return [short_name(key, keys) for key in keys]


def _settings(cells: Sequence[Summary]) -> str:
    return _listed(_names(varying(cells)))


def _listed(items: Sequence[Any]) -> str:
    texts = list(dict.fromkeys(f"{item:.12g}" if isinstance(item, float) else str(item) for item in items))
    if len(texts) > _MOST_LISTED:
        texts = [*texts[: _MOST_LISTED - 5], "…", *texts[-5:]]
    return ", ".join(texts)
