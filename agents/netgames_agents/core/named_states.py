"""A table's states as users see them: the name of each, and the row that holds its values."""

import numpy as np

from netgames_agents.core.histories import name_of_history
from netgames_agents.core.state_rules import StateRule
from netgames_agents.core.state_table import Table
from netgames_agents.core.store import Store
from netgames_agents.core.view import View
from netgames_env import checks

_ROLES = ("row", "column")


def named_states(table: Table, view: View, rule: StateRule | None) -> dict[int, str]:
    """Return the states' names by their numbers, in order. With a store, only of those that some agent has visited."""
    if table.store is None:
        numbers = list(range(len(table.q)))
    else:
        stored, _, _ = _stored_states(table.store, view)
        numbers = np.unique(stored).tolist()
    names = {number: _name_of(number, table, view, rule) for number in numbers}
    return {number: name for number, name in names.items() if name is not None}


def rows_of_states(table: Table, view: View, rule: StateRule | None) -> np.ndarray:
    """Return the row of each of the `named_states`: (states, lanes) with a store, and (states, 1) without."""
    numbers = np.array(list(named_states(table, view, rule)), np.int64)
    if table.store is None:
        return numbers[:, None]
    size = 8 * len(numbers) * view.lanes * (1 + 2 * view.n_actions)  # these rows, and two copies of the values
    checks.fits(f"A table of all {len(numbers):,} states", size, "Use fewer states, agents or replicas.")
    stored, lanes, stored_rows = _stored_states(table.store, view)
    rows = np.zeros((len(numbers), view.lanes), np.int64)
    rows[np.searchsorted(numbers, stored), lanes] = stored_rows
    return rows


def _stored_states(store: Store, view: View) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the number, the lane and the row of every state in the store."""
    slots, lanes = np.nonzero(store.rows)
    keys = store.keys[slots, lanes].astype(np.int64)
    numbers = keys // (2 // view.roles)  # a key's lowest bit is the role, even where there is none
    return numbers, lanes, store.rows[slots, lanes]


def _name_of(number: int, table: Table, view: View, rule: StateRule | None) -> str | None:
    """Return None for a number in which no agent can act."""
    observed, role = divmod(number, view.roles)
    if view.description is None:  # another's environment, where state 0 is that of an absent agent
        return f"observation {observed - 1}" if observed else None
    if view.n_states:  # a task
        return f"observation {observed}"
    if rule is not None:
        name: str | None = rule.name_of(observed)
    elif table.histories is not None:
        name = name_of_history(table.histories, view.description.actions, observed)
    else:
        return _ROLES[role] if view.roles > 1 else "always"
    if name is None or view.roles == 1:
        return name
    return f"{_ROLES[role]}: {name}"
