"""Learners with a row of values for each state: an agent's role, its recent rounds, or its observation elsewhere."""

import copy
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.histories import Histories, history_after, history_before, make_histories
from netgames_agents.core.neighbors import agent_of
from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.core.store import MAX_CELLS, Growth, Store, claim_row, find_row
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import Turn, next_role_of, plays, role_of
from netgames_env import checks
from netgames_env.kernels.compiler import inline

_FEW_STATES = 200


class Table(NamedTuple):
    """The state of a `TableLearner`. Rules read and write only `q`."""

    q: np.ndarray  # (rows, actions, lanes) a row is a role, or a role and a history
    histories: Histories | None
    store: Store | None  # None where every history has its row from the start


@inline
def row_of(table: Table, turn: Turn, lane: Any) -> Any:
    """Return the row of the agent's state, in `choose`."""
    return _row(table.histories, table.store, turn, lane)


@inline
def rows_of(table: Table, turn: Turn, lane: Any) -> tuple[Any, Any]:
    """Return the row that was acted on and that of the next state. `learn` calls it, and writes only to the first."""
    return _rows(table.histories, table.store, turn, lane)


@inline
def _remember(table: Table, turn: Turn, lane: Any) -> None:
    _record(table.histories, turn, lane)


@inline
def _row(histories: Histories | None, store: Any, turn: Turn, lane: Any) -> Any:
    if histories is None:
        return role_of(turn, lane)
    return _row_for(store, turn, lane, history_before(histories, turn, lane), role_of(turn, lane), False)


@inline
def _rows(histories: Histories | None, store: Any, turn: Turn, lane: Any) -> tuple[Any, Any]:
    role, next_role = role_of(turn, lane), next_role_of(turn, lane)
    if histories is None:
        return role, next_role
    before = history_before(histories, turn, lane)
    row = _row_for(store, turn, lane, before, role, True)
    histories.record[lane] = after = history_after(histories, turn, lane, before)
    return row, _row_for(store, turn, lane, after, next_role, False)


@inline
def _row_for(store: Store | None, turn: Turn, lane: Any, history: int, role: Any, claim: bool) -> Any:
    if store is None:
        return np.uint64(history * len(turn.role_set)) + role
    key = np.uint64(2 * history) + role
    return claim_row(store, lane, key) if claim else find_row(store, lane, key)


@inline
def _record(histories: Histories | None, turn: Turn, lane: Any) -> None:
    """Follow the episode also for an agent that has not learned from this round."""
    if histories is not None and not (plays(turn, lane) and turn.own[np.uint64(agent_of(turn, lane))]):
        histories.record[lane] = history_after(histories, turn, lane, history_before(histories, turn, lane))


class TableLearner(RuleLearner, traits=Traits(runs_anywhere=True)):
    """A `RuleLearner` whose `state` is a `Table` of zeros, which finds each state's row, grows, and is saved.

    Args:
        env: Ours, or any ParallelEnv with Discrete actions, whose observation is then the state.
        horizon: The state holds the agent's own action and its opponents' commonest in the last `horizon` − 1
            rounds, and its role under matching.
        max_cells: The cap on values stored for histories.
    """

    remember = _remember
    state: Table

    def __init__(self, env: Any, *, horizon: int = 1, max_cells: int = MAX_CELLS, **options: Any) -> None:
        super().__init__(env, **options)
        view, max_cells = self._view, checks.integer("max_cells", max_cells, 1)
        histories = make_histories(view, horizon, with_opponents=True)
        if histories is None:
            self.state = Table(self.table(), None, None)
            return
        if histories.depth and type(self).remember is not _remember:
            raise TypeError(
                f"{type(self).__name__}.remember replaces the rule that follows the last rounds. Remove it. "
                "To be scored without learning, state traits=Traits(steady=True)."
            )
        self.rounds_read = max(self.rounds_read, histories.depth)
        states, row_cells = histories.n_states * view.roles, view.n_actions * view.lanes
        self._growth = Growth(1 + states, row_cells, max_cells, view.lanes, {"state/q": 0})
        are_few = states <= _FEW_STATES and states * row_cells <= min(max_cells, MAX_CELLS)
        rows = states if are_few else self._growth.first_rows()
        q = self.table(rows=rows)
        q[:, np.arange(view.n_actions)[:, None] >= np.repeat(view.sizes, view.replicas)] = -np.inf  # no such action
        self.state = Table(q, histories, None)
        if not are_few:
            self.state = self._growth.with_rows(self.state, rows)

    @property
    def q(self) -> np.ndarray:
        """A copy of the values at `horizon=1`, as (replicas, agents, roles, actions)."""
        if self.state.histories is not None:
            raise AttributeError("q is only available without state, at horizon=1 in a netgames environment.")
        return self.by_agent(self.state.q)

    def _restore_state(self, arrays: dict[str, np.ndarray]) -> None:
        made = self.state.histories
        super()._restore_state(arrays)
        saved = self.state.histories
        if made is not None and saved is not None:  # kernels index by its constants, so those never come from a file
            self.state = self.state._replace(histories=made._replace(record=saved.record))

    def _is_sound(self) -> bool:
        histories = self.state.histories
        in_range = histories is None or 0 <= histories.record.min() <= histories.record.max() < histories.n_states
        return in_range and super()._is_sound()

    def _state_to_rehearse(self) -> Table:
        if not self._traits.steady:
            return super()._state_to_rehearse()
        return self.state._replace(histories=copy.deepcopy(self.state.histories))
