"""Checking users' tables, and laying them end to end."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.ragged import Ragged

MAX_ENTRY = 1e200
Tables = Sequence[ArrayLike] | np.ndarray

_MANY = "Give one array of shape (problems, factors, ...), or a list with an array (problems, ...) for each factor."


class TableLayout:
    """The shape of each factor's table, and where it starts among a problem's cells."""

    def __init__(self, scopes: Ragged, sizes: np.ndarray) -> None:
        self.start = ragged.starts(ragged.table_cells(scopes, sizes).astype(np.int64))
        self._shapes = ragged.to_lists(Ragged(scopes.start, sizes[scopes.items]))
        self._distinct_shapes = set(self._shapes)

    def one(self, tables: Tables) -> np.ndarray:
        """Return one problem's tables as (1, cells)."""
        self._check_count(tables)
        if type(tables) is np.ndarray and self._distinct_shapes == {tables.shape[1:]}:
            flat = tables.ravel()
        else:
            arrays = (self._table(factor, table, ()).ravel() for factor, table in enumerate(tables))
            flat = np.concatenate([np.zeros(0), *arrays])
        return self._checked_entries(flat[None])

    def many(self, tables: Tables) -> np.ndarray:
        """Return many problems' tables as (problems, cells)."""
        if isinstance(tables, np.ndarray):
            return self._checked_entries(self._stacked(tables))
        self._check_count(tables, f" {_MANY}")
        leading = self._array(0, tables[0]).shape[:1] if len(tables) else ()
        if not leading:
            raise ValueError(f"The tables have no axis over problems. {_MANY}")
        arrays = [self._table(factor, table, leading) for factor, table in enumerate(tables)]
        flat = [array.reshape(*leading, cells) for array, cells in zip(arrays, np.diff(self.start), strict=True)]
        return self._checked_entries(np.concatenate(flat, axis=1))

    def _stacked(self, tables: np.ndarray) -> np.ndarray:
        if np.ma.is_masked(tables):
            raise TypeError("The tables are masked. To forbid their masked cells, pass tables.filled(-np.inf).")
        if tables.shape[1:2] != (len(self._shapes),) or not self._distinct_shapes <= {tables.shape[2:]}:
            raise ValueError(
                f"The tables have shape {tables.shape}, but there are {len(self._shapes)} factors, of shapes "
                f"{sorted(self._distinct_shapes)!s:.80}. {_MANY}"
            )
        return np.asarray(tables).reshape(len(tables), self.start[-1])

    def _check_count(self, tables: Tables, advice: str = "") -> None:
        if isinstance(tables, Mapping):
            raise TypeError(f"Give the tables as a list, in the order of the scopes, and not as a dict.{advice}")
        if not hasattr(tables, "__len__") or len(tables) != len(self._shapes):
            count = len(tables) if hasattr(tables, "__len__") else type(tables).__name__
            raise ValueError(
                f"There are {len(self._shapes)} scopes, so give a list of as many tables, not {count}.{advice}"
            )

    def _table(self, factor: int, table: ArrayLike, leading: tuple[int, ...]) -> np.ndarray:
        array = self._array(factor, table)
        shape = leading + self._shapes[factor]
        if array.shape != shape:
            advice = f" {_MANY}" if leading else ""
            raise ValueError(f"Table {factor} has shape {array.shape}, but its scope needs {shape}.{advice}")
        return array

    def _array(self, factor: int, table: ArrayLike) -> np.ndarray:
        if np.ma.is_masked(table):
            raise TypeError(f"Table {factor} is masked. To forbid its masked cells, pass table.filled(-np.inf).")
        try:
            return np.asarray(table)
        except ValueError:
            raise ValueError(f"Table {factor} is ragged. Its scope needs shape {self._shapes[factor]}.") from None

    def _checked_entries(self, flat: np.ndarray) -> np.ndarray:
        if flat.dtype.kind not in "biuf":
            raise TypeError(f"Tables must hold real numbers, not {flat.dtype}.")
        flat = np.require(flat, float, ["C", "W", "A"])
        if flat.min(initial=0) >= -MAX_ENTRY and flat.max(initial=0) <= MAX_ENTRY:
            return flat
        valid = ((flat >= -MAX_ENTRY) & (flat <= MAX_ENTRY)) | (flat == -np.inf)
        if not valid.all():
            problem, cell = np.argwhere(~valid)[0]
            which = f" of problem {problem}" if len(flat) > 1 else ""
            raise ValueError(
                f"Table {np.searchsorted(self.start, cell, 'right') - 1}{which} holds {flat[problem, cell]}. Entries "
                f"must be numbers within ±{MAX_ENTRY:g}, not NaN, or -inf for a forbidden cell."
            )
        return flat
