"""Coordinated Q-learning (Oudah 2012, §3; Zhang and Lesser 2011): groups learn tables, and Max-Sum joins them."""

import copy
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from netgames_agents.coordination.defaults import default_rates
from netgames_agents.coordination.grouping import by_role, make_grouping
from netgames_agents.coordination.joint_actions import (
    AFTER,
    BEFORE,
    agent_of,
    choose_actions,
    read_actions,
    read_histories,
    row_of,
    solve,
    variable_of,
)
from netgames_agents.coordination.state import CoordinatedState, make_state
from netgames_agents.core.controller import Kernel
from netgames_agents.core.group import Group
from netgames_agents.core.histories import Histories, make_histories
from netgames_agents.core.learner import Agents, Learner
from netgames_agents.core.schedules import Rate
from netgames_agents.core.store import MAX_CELLS, is_sound, make_store
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import Experience, Mind, Turn, make_turn, plays
from netgames_agents.maxsum.exact import ONE
from netgames_agents.maxsum.plan import cell_of
from netgames_env import checks
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.kernels.randomness import Seed


@inline
def _act(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, False)
    for replica in span(0, turn.replicas):
        choose_actions(mind.state, turn, replica)


@inline
def _learn(mind: Mind, seen: Experience, first: int, last: int) -> None:
    state, turn = mind.state, make_turn(mind, seen, True)
    for replica in span(0, turn.replicas):
        read_histories(state.histories, state, turn, replica)
        if not _collect_rewards(state, turn, replica):
            continue
        read_actions(state.histories, state, turn, replica)
        _solve_and_update(state.histories, state, turn, replica)


@inline
def _solve_and_update(histories: Histories | None, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    best = state.learned.best[replica]
    if histories is None:  # the last a* serves for the update, and the new one can already reflect it
        _update(state, turn, replica)
        solve(histories, state, turn, replica, AFTER, turn.updates, best)
    else:  # a* for the next history comes first, as in the thesis
        solve(histories, state, turn, replica, AFTER, turn.updates + 1, best)
        for agent in span(0, state.structure.n_agents):
            state.learned.solved_for[replica, agent] = state.scratch.history[AFTER, agent]
        _update(state, turn, replica)


@inline
def _collect_rewards(state: CoordinatedState, turn: Turn, replica: Any) -> bool:
    """Start each group's error from its members' rewards, and return whether any group has something to learn."""
    members, scratch, anyone = state.structure.members, state.scratch, False
    for group in span(0, len(scratch.error)):
        reward, learns, goes_on = 0.0, False, False
        for place in span(members.start[group], members.start[group + ONE]):
            agent = agent_of(state, members.items[place])
            lane = lane_of(agent, replica, turn.replicas)
            seated = plays(turn, lane) & (variable_of(state, turn, agent, lane) == members.items[place])
            if turn.own[agent] & (seated | state.structure.team):
                reward, learns, goes_on = reward + turn.rewards[lane], True, goes_on | (not turn.terminated[lane])
        scratch.error[group], scratch.learns[group], scratch.discount[group] = reward, learns, turn.gamma * goes_on
        state.learned.rounds[replica, group] += learns
        anyone |= learns
    return anyone


@inline
def _update(state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """Rule 3. Each group takes δ = r + γ Q(h′, a*) − Q(h, a), and spreads α δ evenly over the cells that it used."""
    structure, scratch, tables = state.structure, state.scratch, state.learned.tables[replica]
    scopes, sizes, best = structure.scopes, structure.plan.sizes, state.learned.best[replica]
    for scope in span(0, len(structure.group)):
        group, start = structure.group[scope], structure.table_start[scope]
        row = row_of(state.histories, state, turn, replica, scope, BEFORE, scratch.learns[group])
        cell = start + cell_of(scopes, scope, sizes, scratch.joint)
        future = 0.0
        if turn.gamma:
            next_row = row_of(state.histories, state, turn, replica, scope, AFTER, False)
            future = scratch.discount[group] * tables[next_row, start + cell_of(scopes, scope, sizes, best)]
        scratch.error[group] += future - tables[row, cell]
        scratch.row[scope], scratch.cell[scope] = row, cell
    for group in span(0, len(scratch.error)):
        scratch.error[group] *= turn.alpha * structure.share[group] * scratch.learns[group]
    for scope in span(0, len(structure.group)):
        tables[np.uint64(0 if len(tables) == 1 else scratch.row[scope]), scratch.cell[scope]] += scratch.error[
            structure.group[scope]
        ]


class CoordinatedQ(Learner):
    """Groups of agents learn Q-tables over joint actions, and all play the joint action with the highest sum.

    Args:
        env: Ours, or any ParallelEnv with Discrete spaces, whose observations are then the state.
        grouping: "links", "acyclic", "covering", or a list of `Group`.
        n_groups: For "acyclic" and "covering". 3 by default.
        horizon: Tables also depend on their agents' last `horizon` − 1 joint actions.
        alpha: The learning rate. By default, this and the next two follow from the structure of the task.
        gamma: The discount.
        epsilon: The chance of exploring.
        exploration: Whether each "agent" explores on its own, or each "delegate" for its whole group.
        graph: A networkx graph of who coordinates with whom. The game's network by default, and in another
            environment everyone with everyone.
        max_cells: The cap on stored Q-values.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    state: CoordinatedState
    _traits = Traits(steady=True, vectorised=False)
    _uses_network = True

    @checks.known_arguments
    def __init__(
        self,
        env: Any,
        *,
        grouping: str | Sequence[Group] = "links",
        n_groups: int | None = None,
        horizon: int = 1,
        alpha: Rate | None = None,
        gamma: Rate | None = None,
        epsilon: Rate | None = None,
        exploration: str = "agent",
        graph: Any = None,
        max_cells: int = MAX_CELLS,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed)
        view = self._view
        histories = make_histories(view, horizon, with_opponents=False)
        by_delegate = checks.one_of("exploration", exploration, ("agent", "delegate")) == "delegate"
        max_cells = checks.integer("max_cells", max_cells, 1, 2**32 - 1)
        self._grouping = tabled = make_grouping(view, self._own, grouping, n_groups, graph, max_cells)
        given = {"alpha": alpha, "gamma": gamma, "epsilon": epsilon}
        defaults = zip(given.items(), default_rates(view, self._own, tabled, histories, gamma), strict=True)
        self._set_rates(**{name: default if rate is None else rate for (name, rate), default in defaults})
        if view.description is not None and view.description.has_roles:
            if grouping != "links":
                raise ValueError(
                    "Under matching an agent has an action per role, which only grouping='links' represents."
                )
            tabled = by_role(tabled, view.n_agents, view.description.reward == "team", max_cells)
        remedy = "Use grouping='links', whose tables are over pairs of agents."
        if grouping == "links":
            remedy = (
                "A group game that is not linear needs a table per pool. Use smaller neighborhoods, or IndependentQ."
            )
            remedy = remedy if view.description and not view.description.pairwise else "Use a smaller network."
        self.rounds_read = 0 if histories is None else histories.depth
        self.state, self._growth = make_state(view, tabled, histories, by_delegate, max_cells, remedy)

    @property
    def groups(self) -> list[Group]:
        """The groups, with agents by number, or by name where the nodes have other numbers as labels."""
        view = self._view
        by_name = view.description is not None and view.description.network.has_other_numbers
        return self._grouping.as_groups(view.names if by_name else range(view.n_agents))

    @property
    def exact(self) -> bool:
        """Whether Max-Sum always finds the best joint action for the tables."""
        return self.state.structure.plan.core is None

    @property
    def _kernels(self) -> tuple[Kernel, Kernel]:
        return _act, _learn

    @classmethod
    def _from_saved(cls, header: dict[str, Any], arrays: dict[str, np.ndarray], env: Any) -> Self:
        if header["format"] == 1 and cls is CoordinatedQ:  # the default was higher
            header["options"].setdefault("max_cells", 2**29)
        return super()._from_saved(header, arrays, env)

    def _restore_state(self, arrays: dict[str, np.ndarray]) -> None:
        state = self.state
        if state.store is not None:  # the file decides how many rows there are
            rows = arrays["state/learned/tables"].shape[1]
            learned = state.learned._replace(tables=state.learned.tables[:, :1].repeat(rows, axis=1))
            self.state = state._replace(learned=learned, store=make_store(rows, len(state.store.used)))
        super()._restore_state(arrays)

    def _state_to_rehearse(self) -> CoordinatedState:
        learned = self.state.learned._replace(messages=self.state.learned.messages.copy())
        return self.state._replace(learned=learned, histories=copy.deepcopy(self.state.histories))

    def _room(self, mind: Any) -> float:
        state = mind.state
        return math.inf if state.store is None else self._growth.room(state.store, state.learned.tables.shape[1])

    def _grow(self) -> None:
        assert self.state.store is not None
        store, tables = self._growth.grow(self.state.store, self.state.learned.tables, axis=1)
        self.state = self.state._replace(store=store, learned=self.state.learned._replace(tables=tables))

    def _is_sound(self) -> bool:
        learned, sizes = self.state.learned, self.state.structure.plan.sizes
        return is_sound(self.state.store, learned.tables.shape[1]) and bool((learned.best < sizes).all())
