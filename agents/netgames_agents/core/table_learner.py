"""Learners with a row of values for each state: an agent's role, what it has seen, or its observation elsewhere."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import FrameType
from typing import Any, ClassVar

import numpy as np

from netgames_agents.core.histories import Histories, make_histories
from netgames_agents.core.last_round_states import last_round_state
from netgames_agents.core.named_states import named_states, rows_of_states
from netgames_agents.core.rule_learner import RULES, RuleLearner
from netgames_agents.core.state_rules import Numbering, StateRule, locate_by_rule, locate_next_by_rule, own_state
from netgames_agents.core.state_table import (
    Located,
    Table,
    copy_row,
    fetch_and_copy_row,
    fetch_for_learn,
    locate_by_history,
    locate_next_by_history,
    move_on,
    values_of,
)
from netgames_agents.core.steps import Step, Steps, nothing
from netgames_agents.core.store import MAX_CELLS, Growth
from netgames_agents.core.traits import Traits
from netgames_env import checks
from netgames_env.kernels.compiler import bind
from netgames_env.runner import read_only

# Past this many states, only those that occur get a row.
_FEW_STATES = 200  # for a horizon, most of whose histories never occur
_MANY_STATES = 2_000  # for a rule that numbers the states

_MANY_AGENTS = 5_000  # from here, only one replica's rows stay in the cache
_CELLS_IN_CACHE = 2**22  # of one replica's table
_ROWS_FOLLOWED = 16  # up to here, the processor fetches ahead by itself
_NOT_SAVED = ("state/numbering/", "state/located/")  # the first follows from the options, and each call finds the other
_LARGEST_VALUE = 1e250


class TableLearner(RuleLearner, traits=Traits(runs_anywhere=True)):
    """A `RuleLearner` whose `state` is a `Table`, which finds each state's row, grows, and is saved.

    For a state of its own, a subclass lists `state_names` and has a rule `state_of` that returns a place in that list.
    Its `remember` then runs before `learn`, so that the next state can follow from its memory.

    Args:
        env: Ours, or any ParallelEnv with Discrete actions, whose observation is then the state.
        state: What the state holds of the last round: "opponent_counts", "own_action" or "both".
        horizon: Without `state`, it holds the agent's own action and its opponents' commonest in the last
            `horizon` − 1 rounds. Under matching, every state also holds the agent's role.
        initial_q: The values to start from: one number, or one for each action.
        max_cells: The cap on values stored for states.
    """

    state_of: ClassVar[Callable[..., int] | None] = None
    state_names: Sequence[str] | None = None
    state: Table
    _rule_names = (*RULES, "state_of")

    def __init__(
        self,
        env: Any,
        *,
        state: str | None = None,
        horizon: int = 1,
        initial_q: float | np.ndarray = 0.0,
        max_cells: int = MAX_CELLS,
        **options: Any,
    ) -> None:
        super().__init__(env, **options)
        view = self._view
        max_cells = checks.integer("max_cells", max_cells, 1)
        histories = make_histories(view, horizon, with_opponents=True)
        self._state_rule = self._chosen_state(state, horizon)
        self._initial_row = self._row_of_values(initial_q)
        numbering = None
        if self._state_rule is not None:
            histories = None
            numbering = self._number_states(self._state_rule, is_users=state is None)
        if histories is not None:
            self.rounds_read = max(self.rounds_read, histories.depth)
        self._make_table(histories, numbering, max_cells)
        if self.state.located is not None and view.n_agents >= _MANY_AGENTS:
            self._traits = replace(self._traits, vectorised=False)

    def _chosen_state(self, state: str | None, horizon: int) -> StateRule | None:
        """Return the rule that numbers the states: the subclass's, the one that `state` names, or None."""
        name = type(self).__name__
        state_of = type(self).state_of
        if state_of is None and self.state_names is not None:
            raise TypeError(f"{name} has state_names, but no rule state_of(state, turn, lane) that picks one. Add it.")
        if state_of is not None:
            if state is not None or horizon != 1:
                raise ValueError(f"{name} has a state of its own, in state_of. Leave state and horizon out.")
            return own_state(name, state_of, self.state_names)
        if state is not None and horizon != 1:
            raise ValueError(f"state={state!r} holds only the last round. Give either state or horizon.")
        return None if state is None else last_round_state(state, self._view)

    def _row_of_values(self, initial_q: Any) -> np.ndarray:
        """Return (actions, agents), with −inf for an action that an agent does not have."""
        is_by_action = isinstance(initial_q, list | tuple) or np.ndim(initial_q) > 0
        values = initial_q if is_by_action else [initial_q] * self.n_actions
        if len(values) != self.n_actions:
            raise ValueError(f"initial_q must be one number, or one for each of the {self.n_actions} actions.")
        row = np.array([checks.number("initial_q", value, -_LARGEST_VALUE, _LARGEST_VALUE) for value in values])
        exists = np.arange(self.n_actions)[:, None] < self._view.sizes
        return np.where(exists, row[:, None], -np.inf)

    def _number_states(self, rule: StateRule, is_users: bool) -> Numbering:
        if self._view.n_states:
            raise ValueError(
                f"In this environment the observation is the state. Remove {type(self).__name__}.state_of."
            )
        self.rounds_read = max(self.rounds_read, 1)
        self._traits = replace(
            self._traits,
            reads_only_to_learn=False,
            divisible=self._traits.divisible and not is_users,
            uses_network=self._traits.uses_network or rule.opponents is not None,
        )
        faulty = np.zeros(self.lanes, bool) if is_users else None
        return Numbering(rule.n_states, rule.opponents, faulty)

    def _make_table(self, histories: Histories | None, numbering: Numbering | None, max_cells: int) -> None:
        view = self._view
        numbered = histories or numbering
        rows = view.roles
        has_every_row = True
        located = None
        if numbered is not None:
            states = numbered.n_states * view.roles
            located = self._room_to_locate(states)
            row_cells = view.n_actions * view.lanes
            self._growth = Growth(1 + states, row_cells, max_cells, view.lanes, {"state/q": 0})
            most = _FEW_STATES if histories is not None else _MANY_STATES
            has_every_row = states <= most and states * row_cells <= min(max_cells, MAX_CELLS)
            rows = states if has_every_row else self._growth.first_rows()
        q = self.table(rows=rows)
        if self._initial_row.any():  # zeros take neither time nor memory until they are used
            q[:] = np.repeat(self._initial_row, view.replicas, axis=1)
        visited = np.zeros((rows, view.lanes), bool) if has_every_row and rows > 1 else None
        state_counts = None if type(self).state_of is None else np.zeros(view.lanes, np.int64)
        self.state = Table(q, histories, None, visited, numbering, located, state_counts, parts=None, extra=None)
        if self._growth is not None and not has_every_row:
            self.state = self._growth.with_rows(self.state, rows)

    def _room_to_locate(self, states: int) -> Located:
        now = np.zeros(self.lanes, np.uint32 if states < 2**32 else np.uint64)
        values = self.table(rows=1) if self._calls(values_of, ["choose"]) else None
        return Located(now, now.copy(), values)

    @property
    def states(self) -> list[str]:
        """The names of the states. Where rows are stored on demand, only of those that some agent has visited."""
        return list(named_states(self.state, self._view, self._state_rule).values())

    @property
    def q(self) -> np.ndarray:
        """A read-only copy of the values, as (replicas, agents, states, actions).

        A state not yet `visited` has `initial_q`. To change the learner's values, assign to `q` itself.
        """
        by_lane = np.take_along_axis(self.state.q, self._rows()[:, None], axis=0)
        return read_only(self.by_agent(by_lane))

    @q.setter
    def q(self, values: Any) -> None:
        if self.state.store is not None:
            raise AttributeError("q cannot be assigned where only the states that occur are stored. Use initial_q.")
        q = self.q.copy()
        values = np.asarray(values)
        if values.dtype.kind not in "iuf" or values.shape != q.shape[q.ndim - values.ndim :]:
            raise ValueError(f"q must be numbers of the shape {q.shape}, or of its last axes, not {values!r:.60}.")
        exists = q > -np.inf
        np.copyto(q, values, where=exists)
        if not (np.abs(q[exists]) <= _LARGEST_VALUE).all():
            raise ValueError(f"q must be finite, and at most {_LARGEST_VALUE} in size.")
        by_lane = q.transpose(2, 3, 1, 0).reshape(-1, self.n_actions, self.lanes)
        self.state.q[self._rows()[:, 0]] = by_lane

    @property
    def visited(self) -> np.ndarray:
        """Whether each agent has acted in each state while learning, as (replicas, agents, states)."""
        rows = self._rows()
        visited = self.state.visited
        if self.state.store is not None:
            by_lane = rows > 0
        elif visited is None:  # there is only one state
            by_lane = np.repeat(self._own & (self.steps > 0), self._view.replicas)[None]
        else:
            by_lane = np.take_along_axis(visited, rows, axis=0)
        return read_only(self.by_agent(by_lane))

    def _rows(self) -> np.ndarray:
        return rows_of_states(self.state, self._view, self._state_rule)

    @property
    def _steps(self) -> Steps:
        if self.state.located is None:
            return Steps()
        if self._state_rule is None:
            locate = locate_by_history
            locate_next = locate_next_by_history
        else:
            locate = bind(locate_by_rule, state_of=self._state_rule.state_of)
            locate_next = bind(locate_next_by_rule, state_of=self._state_rule.state_of)
        is_large = self._outgrows_cache
        # A user's `state_of` may read what `learn` has written since the next state was found.
        has_own_state = type(self).state_of is not None
        before_choose = [Step(locate, shortcut=locate if has_own_state else move_on)]
        if self.state.located.values is not None:
            copy_values = fetch_and_copy_row if is_large else copy_row
            before_choose.append(Step(copy_values, shortcut=copy_values))
        return Steps(
            before_choose=before_choose,
            before_prepare=[Step(locate, shortcut=nothing)],
            before_learn=locate_next,
            after_learn=fetch_for_learn if is_large else nothing,
            remembers_first=has_own_state,
        )

    @property
    def _outgrows_cache(self) -> bool:
        """Whether fetching rows ahead pays. With a store, finding a row twice would cost more than it saves."""
        q = self.state.q
        cells = q.size // self._view.replicas
        return self.state.store is None and len(q) > _ROWS_FOLLOWED and cells > _CELLS_IN_CACHE

    def keep_parts(self, parts: Any) -> None:
        """Like `keep`, into `state.parts`, for a base class that leaves `extra` to its subclasses."""
        self.state = self.state._replace(parts=parts)

    def _assigns_rate(self, name: str, caller: FrameType | None) -> bool:
        if name == "state_names" and "_state_rule" in vars(self):
            raise AttributeError("state_names cannot be changed. Set it on the class, or before super().__init__.")
        return super()._assigns_rate(name, caller)

    def _count(self, acts: int, updates: int) -> None:
        super()._count(acts, updates)
        numbering = self.state.numbering
        if numbering is None or numbering.faulty is None or not numbering.faulty.any():
            return
        is_ours = numbering.faulty.reshape(self._view.n_agents, -1)[self._own].any()  # the rule runs for all agents
        numbering.faulty[:] = False
        if is_ours:
            raise ValueError(
                f"{type(self).__name__}.state_of returned a state that does not exist. Return one from 0 to "
                f"{numbering.n_states - 1}, and start again with a new learner."
            )

    def _check_can_play(self, env: Any) -> None:
        super()._check_can_play(env)
        if self._state_rule is not None:  # its states may mean something else on another network
            self._check_can_learn(env)

    @property
    def _own_state_names(self) -> list[str] | None:
        rule = self._state_rule
        if rule is None or type(self).state_of is None:
            return None
        return [rule.name_of(number) for number in range(rule.n_states)]

    def _saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        header, arrays = super()._saved()
        return header | {"state_names": self._own_state_names}, arrays

    def _restore(self, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        saved = header.get("state_names")
        names = self._own_state_names
        if saved != names:
            raise ValueError(
                f"its state_names were {saved!r:.200}, and those of {type(self).__name__} are {names!r:.200}. "
                "Define the states as they were."
            )
        super()._restore(header, arrays)

    def _state_to_save(self) -> dict[str, np.ndarray]:
        return {name: leaf for name, leaf in super()._state_to_save().items() if not name.startswith(_NOT_SAVED)}

    def _restore_state(self, arrays: dict[str, np.ndarray]) -> None:
        made = self.state
        if made.store is not None:  # a file may have a store where a new learner has none
            made = made._replace(visited=None)
        if made.visited is not None and "state/visited" not in arrays:  # as in format 1, where all values began at 0
            values = arrays["state/q"]
            arrays = arrays | {"state/visited": (np.isfinite(values) & (values != 0)).any(axis=1)}
        self.state = made._replace(numbering=None, located=None)
        super()._restore_state(arrays)
        self.state = self.state._replace(numbering=made.numbering, located=made.located)
        saved = self.state.histories
        # Kernels index by the constants, so those never come from a file.
        if made.histories is not None and saved is not None:
            self.state = self.state._replace(histories=made.histories._replace(record=saved.record))

    def _is_sound(self) -> bool:
        histories = self.state.histories
        in_range = histories is None or 0 <= histories.record.min() <= histories.record.max() < histories.n_states
        return in_range and super()._is_sound()

    def _state_to_rehearse(self) -> Table:
        if not self._traits.steady:
            return super()._state_to_rehearse()
        changing = {field: getattr(self.state, field) for field in ("histories", "located", "state_counts", "extra")}
        return self.state._replace(**copy.deepcopy(changing))
