"""Independent Q-learning (Oudah 2012, §2.3.2): each agent learns alone, and takes the others for the weather."""

import copy
import math
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.histories import Histories, history_after, history_before, make_histories
from netgames_agents.core.learner import Agents
from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.core.schedules import Rate
from netgames_agents.core.store import MAX_CELLS, Growth, Store, claim_row, find_row, is_sound, make_store
from netgames_agents.core.tables import add_to_played, epsilon_greedy, highest, played
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import Turn, plays, role_in, role_of
from netgames_env import checks
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.randomness import Seed

_FEW_STATES = 200


class QState(NamedTuple):
    q: np.ndarray  # (rows, actions, lanes) a row is a role, or a role and a history
    histories: Histories | None
    store: Store | None  # None where every history has its row from the start


@inline
def choose(state: QState, turn: Turn, lane: Any) -> int:
    return epsilon_greedy(state.q, _row(state.histories, state.store, turn, lane), turn, lane)


@inline
def learn(state: QState, turn: Turn, lane: Any) -> None:
    """Rule 1: Q(s, a) += α (r + γ max Q(s′, ·) − Q(s, a))."""
    row, error = td_error(state, turn, lane)
    add_to_played(state.q, row, turn, lane, turn.alpha * error)


@inline
def td_error(state: QState, turn: Turn, lane: Any) -> tuple[Any, float]:
    """Return the row that was acted on, and r + γ max Q(s′, ·) − Q(s, a)."""
    row, next_row = _rows(state.histories, state.store, turn, lane)
    future = turn.gamma * highest(state.q, next_row, turn, lane)
    return row, turn.rewards[lane] + (0.0 if turn.terminated[lane] else future) - played(state.q, row, turn, lane)


@inline
def remember(state: QState, turn: Turn, lane: Any) -> None:
    _record(state.histories, turn, lane)


@inline
def _row(histories: Histories | None, store: Any, turn: Turn, lane: Any) -> Any:
    if histories is None:
        return role_of(turn, lane)
    return _row_for(store, turn, lane, history_before(histories, turn, lane), role_of(turn, lane), False)


@inline
def _rows(histories: Histories | None, store: Any, turn: Turn, lane: Any) -> tuple[Any, Any]:
    role, next_role = role_of(turn, lane), role_in(turn, turn.next_observations, lane)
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
    if histories is not None and not (plays(turn, lane) and turn.own[np.uint32(lane) // np.uint32(turn.replicas)]):
        histories.record[lane] = history_after(histories, turn, lane, history_before(histories, turn, lane))


class IndependentQ(RuleLearner):
    """ε-greedy Q-learning from zero, for each agent alone.

    Args:
        env: Ours, or any ParallelEnv with Discrete spaces, whose observation is then the state.
        alpha: The learning rate.
        gamma: The discount.
        epsilon: The chance of a random action.
        horizon: The state holds the agent's own action and its opponents' commonest in the last `horizon` − 1
            rounds, and its role under matching.
        max_cells: The cap on Q-values stored for histories.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    choose, learn, remember = choose, learn, remember
    state: QState
    rounds_read = 0
    _traits = Traits(steady=True, divisible=True)
    _runs_anywhere = True

    @checks.known_arguments
    def __init__(
        self,
        env: Any,
        *,
        alpha: Rate = 0.1,
        gamma: Rate = 0.9,
        epsilon: Rate = 0.1,
        horizon: int = 1,
        max_cells: int = MAX_CELLS,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, alpha=alpha, gamma=gamma, epsilon=epsilon)
        view, max_cells = self._view, checks.integer("max_cells", max_cells, 1)
        histories = make_histories(view, horizon, with_opponents=True)
        if histories is None:
            self.state = QState(self.table(), None, None)
            return
        self.rounds_read = histories.depth
        states = histories.n_states * view.roles
        self._growth = Growth(1 + states, view.n_actions * view.lanes, max_cells)
        few = states <= _FEW_STATES and states * self._growth.row_cells <= min(max_cells, MAX_CELLS)
        self._start(histories, states if few else self._growth.first_rows(), stored=not few)

    def _start(self, histories: Histories, rows: int, stored: bool) -> None:
        """Make the table, with a row for every state, or with a store that hands them out."""
        view, q = self._view, self.table(rows=rows)
        q[:, np.arange(view.n_actions)[:, None] >= np.repeat(view.sizes, view.replicas)] = -np.inf
        self.state = QState(q, histories, make_store(rows, view.lanes) if stored else None)

    def _restore_state(self, arrays: dict[str, np.ndarray]) -> None:
        histories = self.state.histories
        if histories is not None and "state/store/rows" in arrays:  # the file decides
            self._start(histories, len(arrays["state/q"]), stored=True)
        super()._restore_state(arrays)
        if histories is not None:  # kernels index by its constants, so those are never taken from a file
            self.state = self.state._replace(histories=histories._replace(record=self.state.histories.record))  # type: ignore[union-attr]

    def _state_to_rehearse(self) -> QState:
        if not self._traits.steady:
            return super()._state_to_rehearse()
        return self.state._replace(histories=copy.deepcopy(self.state.histories))

    @property
    def q(self) -> np.ndarray:
        """A copy of the Q-values at `horizon=1`, as (replicas, agents, roles, actions)."""
        if self.state.histories is not None:
            raise AttributeError("q is only available without state, at horizon=1 in a netgames environment.")
        return self.by_agent(self.state.q)

    def _room(self, mind: Any) -> float:
        return math.inf if mind.state.store is None else self._growth.room(mind.state.store, len(mind.state.q))

    def _grow(self) -> None:
        assert self.state.store is not None
        store, rows = self._growth.grow(self.state.store, len(self.state.q))
        copied = np.arange(rows)
        q = self.state.q[np.where(copied < len(self.state.q), copied, 0)]  # row 0 has the starting values
        self.state = self.state._replace(store=store, q=q)

    def _is_sound(self) -> bool:
        histories = self.state.histories
        in_range = histories is None or 0 <= histories.record.min() <= histories.record.max() < histories.n_states
        return in_range and is_sound(self.state.store, len(self.state.q))
