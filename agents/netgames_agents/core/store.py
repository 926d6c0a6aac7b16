"""Rows of a table for only the histories that occur.

Each owner (an agent, or a scope) has a hash table from its histories to rows. Row 0 keeps the starting values, and
stands in for every history that has not been learned from.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from netgames_env.kernels.compiler import inline, kernel
from netgames_env.kernels.lanes import map_leaves, span
from netgames_env.kernels.randomness import below, scramble

MAX_CELLS = 2**27  # 1 GiB of Q-values


class Store(NamedTuple):
    keys: np.ndarray  # (slots, owners)
    rows: np.ndarray  # (slots, owners) 0 in a free slot
    used: np.ndarray  # (owners,) the highest row given out


class Growth(NamedTuple):
    """Grows, checks and restores the tables of a state that has a field `store`."""

    possible: float  # rows, if every history occurred
    row_cells: int
    max_cells: int
    owners: int
    axes: dict[str, int]  # by the path of each table in the state, the axis of its rows

    @property
    def _allowed_rows(self) -> int:
        return self.max_cells // self.row_cells

    def first_rows(self) -> int:
        """Return the rows to begin with: about 2²⁰ values' worth, but from 4 to 8,192."""
        if self._allowed_rows < 2:
            raise ValueError(self._full(1))
        wanted = max(4, min(2**20 // self.row_cells, 8192))
        return int(min(wanted, self.possible, self._allowed_rows))

    def with_rows(self, state: Any, rows: int) -> Any:
        """Return the state with an empty store of this many rows. A table's new rows are copies of its row 0."""

        def resized(path: str, leaf: Any, layout: str | None) -> Any:
            if path not in self.axes:
                return leaf
            axis = self.axes[path]
            table = np.zeros((*leaf.shape[:axis], rows, *leaf.shape[axis + 1 :]), leaf.dtype)
            old = np.moveaxis(leaf, axis, 0)[:rows]
            new = np.moveaxis(table, axis, 0)
            new[: len(old)] = old
            if old[0].any():  # zeros take neither time nor memory until they are used
                new[len(old) :] = old[0]
            return table

        shape = (_slots_for(rows), self.owners)
        store = Store(np.zeros(shape, np.uint64), np.zeros(shape, np.uint32), np.zeros(self.owners, np.uint32))
        return map_leaves(resized, state, "state")._replace(store=store)

    def room(self, state: Any) -> float:
        """Return the steps that can be taken before the store should grow: each takes at most one row."""
        if state.store is None:
            return math.inf
        rows = _rows_in(len(state.store.rows))
        if rows >= self.possible:
            return math.inf
        free = rows - 1 - int(state.store.used.max())
        should_grow = 4 * free < rows and rows < self._allowed_rows
        return 0 if should_grow else free

    def grown(self, state: Any) -> Any:
        """Return the state with more rows, or raise MemoryError at the cap."""
        rows = _rows_in(len(state.store.rows))
        most = int(min(self.possible, self._allowed_rows))
        more = 2 * rows if 4 * rows <= most else most  # old and new exist together, so the last step is a long one
        if more <= rows:
            raise MemoryError(self._full(rows))
        larger = self.with_rows(state, more)
        _rehash(state.store, larger.store)
        return larger

    def shaped_like(self, state: Any, saved: dict[str, np.ndarray]) -> Any:
        """Return the state with as many rows as a file has, ready to be filled from it."""
        if "state/store/rows" not in saved:
            return state
        return self.with_rows(state, _rows_in(len(saved["state/store/rows"])))

    def is_sound(self, state: Any) -> bool:
        """Whether a store from a file gives out only rows that exist."""
        store = state.store
        if store is None:
            return True
        counted = (np.count_nonzero(store.rows, axis=0) == store.used).all()
        return bool(counted and (store.rows <= store.used).all() and store.used.max() < _rows_in(len(store.rows)))

    def _full(self, rows: int) -> str:
        return (
            f"The learner has reached its cap on stored histories: {rows - 1:,} per table, at {self.row_cells:,} "
            f"Q-values each and max_cells={self.max_cells:,}. Use a shorter horizon, smaller groups or fewer "
            "replicas, or raise max_cells."
        )


def _slots_for(rows: int) -> int:
    """A third of the slots stay free, so that searches are short."""
    return rows + rows // 2 + 1


def _rows_in(slots: int) -> int:
    """Undo `_slots_for`."""
    return (2 * slots - 1) // 3


@inline
def find_row(store: Store, owner: Any, key: Any) -> Any:
    """Return the history's row, or 0 if it has none."""
    return np.uint64(store.rows[_slot(store, owner, np.uint64(key)), owner])


@inline
def claim_row(store: Store, owner: Any, key: Any) -> Any:
    """Return the history's row, a new one if it has none."""
    slot = _slot(store, owner, np.uint64(key))
    if store.rows[slot, owner] == 0:
        store.used[owner] += 1
        store.keys[slot, owner] = np.uint64(key)
        store.rows[slot, owner] = store.used[owner]
    return np.uint64(store.rows[slot, owner])


@inline
def _slot(store: Store, owner: Any, key: Any) -> Any:
    """Return the key's slot, or the free one where it belongs, by linear probing."""
    slot = below(scramble(key), len(store.rows))
    while store.rows[slot, owner] != 0 and store.keys[slot, owner] != key:
        slot = slot + 1 if slot + 1 < len(store.rows) else 0
    return slot


@kernel
def _rehash(old: Store, new: Store) -> None:
    """Enter every history of a store in an empty, larger one, with the same row."""
    for slot in span(0, len(old.rows)):
        for owner in span(0, len(old.used)):
            if old.rows[slot, owner] != 0:
                place = _slot(new, owner, old.keys[slot, owner])
                new.keys[place, owner] = old.keys[slot, owner]
                new.rows[place, owner] = old.rows[slot, owner]
                new.used[owner] += 1
