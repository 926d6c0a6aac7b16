"""Taking over the tables of a learner that was saved in format 1, where every table followed rule 3.

Only constants move, which leave the best joint action of every state as it is.
"""

import numpy as np

from netgames_agents.coordination.state import CoordinatedState
from netgames_env.kernels.lanes import arrays_in

_DIVERGED = 1e9  # rule 3 could take a sum of tables this far, from where no step brings it back
_VISITS = 100  # what a cell that has been learned is taken to have had


def upgraded(
    saved: dict[str, np.ndarray], blank: CoordinatedState, gamma: float, tabular: bool
) -> dict[str, np.ndarray]:
    """Return the arrays of today's format. `blank` is a new learner's state, with as many rows as were saved."""
    structure = blank.structure
    new = {name: array for name, array, _ in arrays_in(blank, "state")}
    arrays = {name: array.copy() for name, array in new.items()} | saved
    for name in ("state/learned/tables", "state/store/keys", "state/store/rows", "state/store/used"):
        if name in saved:  # the members' own tables are new, and come last
            arrays[name] = _widened(saved[name], new[name])
    groups = structure.group[: blank.learned.rounds.shape[1]]
    arrays["state/learned/rounds"] = saved["state/learned/rounds"][:, groups]
    if tabular:
        return arrays

    tables = arrays["state/learned/tables"]
    if not np.isfinite(tables).all():
        tables[...] = np.nan_to_num(tables)
    for replica in tables:
        if gamma and np.abs(replica).max() > _DIVERGED:
            replica /= np.abs(replica).max()
    highest = np.maximum.reduceat(tables, structure.table_start[:-1], axis=2)  # (replicas, rows, scopes)
    cells = np.diff(structure.table_start)
    if blank.critic is None:  # Q is r + γ V, and now the tables hold only r
        tables -= np.repeat(gamma * highest, cells, axis=2)
    else:
        arrays["state/critic/visits"][tables != 0] = _VISITS
        arrays["state/critic/value_visits"][highest != 0] = _VISITS
        tables -= np.repeat(highest, cells, axis=2)
    return arrays


def _widened(array: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Return the array with zeros at the end of its last axis, up to the length of that in `like`."""
    return np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, like.shape[-1] - array.shape[-1])])
