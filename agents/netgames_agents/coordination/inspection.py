"""A coordinated learner's tables, as users read them."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from netgames_agents.coordination.state import MAX_TABLE, CoordinatedState
from netgames_agents.core.view import View
from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.ragged import Ragged
from netgames_env.kernels.randomness import draw
from netgames_env.runner import read_only

Key = tuple[int, tuple[Any, ...]]  # a group's number, and a scope


class FixedTables(Mapping[Key, np.ndarray]):
    """Tables that are already laid out. Unlike a dict it refuses assignment, and unlike a proxy it can be pickled."""

    def __init__(self, tables: dict[Key, np.ndarray]) -> None:
        self._tables = tables

    def __len__(self) -> int:
        return len(self._tables)

    def __iter__(self) -> Iterator[Key]:
        return iter(self._tables)

    def __getitem__(self, key: Key) -> np.ndarray:
        return self._tables[key]

    def __repr__(self) -> str:
        return repr(self._tables)


class Tables(Mapping[Key, np.ndarray]):
    """Each table is laid out when it is asked for, with its part of the group's state value added to it.

    They are as they stood when this was made, whatever is learned later.
    """

    def __init__(self, state: CoordinatedState, view: View, agents: Sequence[Any], gamma: float) -> None:
        learned, critic, store = copy.deepcopy((state.learned, state.critic, state.store))
        self._state = state._replace(learned=learned, critic=critic, store=store)
        self._view = view
        self._gamma = gamma
        structure = state.structure
        self._groups_per_role = len(structure.share) // (1 if structure.team else view.roles)
        self._scopes = ragged.to_lists(Ragged(structure.scopes.start, structure.scopes.items))
        self._numbers: dict[Key, list[int]] = {}  # of the scopes behind each key: one for each role, say
        for number, (group, scope) in enumerate(zip(structure.group.tolist(), self._scopes, strict=True)):
            key = group % self._groups_per_role, tuple(agents[variable % view.n_agents] for variable in scope)
            self._numbers.setdefault(key, []).append(number)

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Key]:
        return iter(self._numbers)

    def __getitem__(self, key: Key) -> np.ndarray:
        if key not in self._numbers:
            raise KeyError(
                f"There is no table {key!r}. A key is a group's number and a scope, as in {next(iter(self))}."
            )
        by_role: list[Any] = [0] * self._view.roles
        for number in self._numbers[key]:
            by_role[self._scopes[number][0] // self._view.n_agents] += self._table(number)
        return read_only(np.stack(by_role, axis=1) if len(by_role) > 1 else by_role[0])

    def __repr__(self) -> str:
        return f"<{len(self):,} tables, by group and scope, such as {next(iter(self))}>"

    def _table(self, number: int) -> np.ndarray:
        """Return (replicas, states of each agent..., actions of each agent...)."""
        state = self._state
        structure = self._state.structure
        cells = slice(*structure.table_start[number : number + 2])
        rows = self._rows(number)
        replicas = np.arange(len(rows)).reshape(-1, *[1] * (rows.ndim - 1))
        table = state.learned.tables[..., cells][replicas, rows]
        if state.critic is not None:
            table += state.critic.values[..., number][replicas, rows][..., None]
        table += self._part_of_level(number)[replicas][..., None]
        return table.reshape(*rows.shape, *structure.plan.sizes[list(self._scopes[number])].tolist())

    def _part_of_level(self, number: int) -> np.ndarray:
        """Return (replicas,). The level goes to the members' own tables, if any, since those always count."""
        state = self._state
        structure = self._state.structure
        group = structure.group[number]
        total, decay = state.learned.levels[:, group].T
        level = total / np.where(decay > 0, decay, 1)
        if state.critic is None:
            return self._gamma * level * structure.share[group]
        own = np.flatnonzero(structure.group[structure.first_own :] == group) + structure.first_own
        if not len(own):
            return level * structure.share[group]
        return level * (number in own) / len(own)

    def _rows(self, number: int) -> np.ndarray:
        """Return the row of each joint state, as (replicas, states of each agent...), and 0 where it has none."""
        state = self._state
        replicas = self._view.replicas
        if state.histories is None or state.store is None:
            return np.zeros(replicas, np.int64)
        states = np.arange(self._view.description is None, state.histories.n_states, dtype=np.uint64)  # 0 is "absent"
        cells = np.diff(state.structure.table_start[number : number + 2]).item()
        if replicas * len(states) ** len(self._scopes[number]) * cells > MAX_TABLE:
            raise ValueError(f"This table has over {MAX_TABLE:,} values for all its states. Use a shorter horizon.")
        keys = np.zeros(1, np.uint64)
        for _ in self._scopes[number]:
            keys = draw(keys[..., None], states)
        rows = np.zeros((replicas, keys.size), np.int64)
        for replica in range(replicas):
            owner = number * replicas + replica
            taken = state.store.rows[:, owner] > 0
            row_by_key = dict(zip(state.store.keys[taken, owner].tolist(), state.store.rows[taken, owner], strict=True))
            rows[replica] = [row_by_key.get(key, 0) for key in keys.ravel().tolist()]
        return rows.reshape(replicas, *keys.shape[1:])
