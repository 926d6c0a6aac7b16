"""A row of values for each state of each agent, and how a rule finds it.

A state's number is that of what the agent has observed, times the number of roles, plus its role.
"""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.histories import Histories, history_after, history_before
from netgames_agents.core.state_rules import Numbering
from netgames_agents.core.store import Store, claim_row, find_row
from netgames_agents.core.tables import add_to, entry
from netgames_agents.core.turn import Turn, actions_of, next_role_of, role_of
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.fetching import prefetch

_LANES_AHEAD = 24


class Located(NamedTuple):
    """Each agent's state in this call. Finding it in loops of their own lets the other loops vectorise."""

    now: np.ndarray  # (lanes,) the number of what it has observed
    after: np.ndarray  # (lanes,) the same after the round
    values: Any  # (1, actions, lanes) a copy of its row, or None unless `choose` calls `values_of`


class Table(NamedTuple):
    """The state of a `TableLearner`. Rules read and write only `q`, and what their class keeps in `extra`."""

    q: np.ndarray  # (rows, actions, lanes)
    histories: Histories | None
    store: Store | None  # None where every state has its row from the start
    visited: np.ndarray | None  # (rows, lanes) or None where there is a store, or only one row
    numbering: Numbering | None  # where a rule `state_of` numbers the states
    located: Located | None  # None where the role is the only state
    state_counts: np.ndarray | None  # (lanes,) the states left behind, which key the draws of a user's `state_of`
    parts: Any  # what a built-in learner keeps, so that `extra` is free for its subclasses
    extra: Any  # what a subclass keeps


@inline
def locate_by_history(table: Any, turn: Turn, lane: Any) -> None:
    """Note the history that the agent acts on."""
    table.located.now[lane] = history_before(table.histories, turn, lane)


@inline
def locate_next_by_history(table: Any, turn: Turn, lane: Any) -> None:
    """Note the history that the round has led to."""
    history = history_after(table.histories, turn, lane, np.int64(table.located.now[lane]))
    table.located.after[lane] = history
    table.histories.record[lane] = history


@inline
def move_on(table: Any, turn: Turn, lane: Any) -> None:
    """Take the state that the last round led to as the present one."""
    table.located.now[lane] = table.located.after[lane]


@inline
def copy_row(table: Any, turn: Turn, lane: Any) -> None:
    """Copy the row of the agent's state for `values_of`."""
    row = row_of(table, turn, lane)
    for action in actions_of(turn):
        table.located.values[0, action, lane] = table.q[row, action, lane]


@inline
def fetch_and_copy_row(table: Any, turn: Turn, lane: Any) -> None:
    """Like `copy_row`, for a table too large for the cache. It begins to fetch the row of a lane that comes soon."""
    coming = _lane_ahead(turn, lane)
    _fetch_row(table, turn, coming, row_of(table, turn, coming))
    copy_row(table, turn, lane)


@inline
def fetch_for_learn(table: Any, turn: Turn, lane: Any) -> None:
    """Begin to fetch what `learn` will need for a lane that comes soon."""
    coming = _lane_ahead(turn, lane)
    state, next_state = states_of(table, turn, coming)
    prefetch(table.q[row_for(table, turn, coming, state), np.uint64(turn.actions[coming])], coming, 1)
    _fetch_row(table, turn, coming, row_for(table, turn, coming, next_state))


@inline
def _lane_ahead(turn: Turn, lane: Any) -> Any:
    return min(lane + np.uint64(_LANES_AHEAD), np.uint64(len(turn.keys) - 1))


@inline
def _fetch_row(table: Any, turn: Turn, lane: Any, row: Any) -> None:
    for action in actions_of(turn):
        prefetch(table.q[row, action], lane, 1)


@inline
def values_of(table: Table, turn: Turn, lane: Any) -> tuple[np.ndarray, Any]:
    """Return a table and a row with the values of the agent's state, in `choose`. It is faster than `row_of`."""
    return _values(table.located, table.q, turn, lane)


@inline
def _values(located: Located | None, q: np.ndarray, turn: Turn, lane: Any) -> tuple[np.ndarray, Any]:
    if located is None:
        return q, role_of(turn, lane)
    return located.values, np.uint64(0)


@inline
def row_of(table: Table, turn: Turn, lane: Any) -> Any:
    """Return the row of the agent's state, in `choose`."""
    return row_for(table, turn, lane, _number(table.located, turn, lane, False))


@inline
def rows_of(table: Table, turn: Turn, lane: Any) -> tuple[Any, Any]:
    """Return the row that was acted on and that of the next state. `learn` calls it, and writes only to the first."""
    state, next_state = states_of(table, turn, lane)
    return visit(table, turn, lane, state), row_for(table, turn, lane, next_state)


@inline
def states_of(table: Table, turn: Turn, lane: Any) -> tuple[Any, Any]:
    """Return the numbers of the state that was acted in and of the next one, in `learn`."""
    return _number(table.located, turn, lane, False), _number(table.located, turn, lane, True)


@inline
def row_for(table: Table, turn: Turn, lane: Any, state: Any) -> Any:
    """Return the row of the state with this number, for reading."""
    return _row(table.store, turn, lane, np.uint64(state), False)


@inline
def visit(table: Table, turn: Turn, lane: Any, state: Any) -> Any:
    """Mark the state that was acted in as visited, and return its row, for writing."""
    _mark(table.visited, lane, np.uint64(state))
    return _row(table.store, turn, lane, np.uint64(state), True)


@inline
def value_in(table: Table, row: Any, action: Any, turn: Turn, lane: Any) -> float:
    """Return the value of an action in a row."""
    if _varies(table.located, turn):
        return table.q[row, np.uint64(action), lane]
    return entry(table.q, row, action, turn, lane)


@inline
def add_to_value(table: Table, row: Any, action: Any, turn: Turn, lane: Any, change: float) -> None:
    """Add to the value of an action in a row."""
    if _varies(table.located, turn):
        table.q[row, np.uint64(action), lane] += change
    else:
        add_to(table.q, row, action, turn, lane, change)


@inline
def _varies(located: Located | None, turn: Turn) -> bool:
    """Whether the row differs between lanes. No loop then vectorises, and indexing is faster than selecting."""
    return located is not None or len(turn.role_set) > 1


@inline
def _number(located: Located | None, turn: Turn, lane: Any, is_next: bool) -> Any:
    """Return the number of the agent's state, or of its next one."""
    role = next_role_of(turn, lane) if is_next else role_of(turn, lane)
    if located is None:
        return role
    observed = located.after[lane] if is_next else located.now[lane]
    return np.uint64(observed) * np.uint64(len(turn.role_set)) + role


@inline
def _row(store: Store | None, turn: Turn, lane: Any, state: Any, claim: bool) -> Any:
    """Return a state's row. If the store has none for it, that is a new one with `claim`, and otherwise row 0."""
    if store is None:
        return state
    key = state * np.uint64(2 // len(turn.role_set))  # a key's lowest bit is the role, even where there is none
    return claim_row(store, lane, key) if claim else find_row(store, lane, key)


@inline
def _mark(visited: np.ndarray | None, lane: Any, row: Any) -> None:
    if visited is not None:
        visited[row, lane] = True
