"""Finding one replica's best joint action, and exploring around it."""

from typing import Any

import numpy as np

from netgames_agents.coordination.state import CoordinatedState
from netgames_agents.core.histories import Histories, history_after, history_before
from netgames_agents.core.store import claim_row, find_row
from netgames_agents.core.turn import CHOICE, DELEGATE, SOLVING, Turn, chance, note_chance, role_of
from netgames_agents.maxsum.exact import best_value
from netgames_agents.maxsum.plan import ONE, Plan, Scopes, Workspace, places_of, size_of
from netgames_agents.maxsum.search import search
from netgames_env.kernels.compiler import inline, routine
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.kernels.randomness import below, draw, happens

BEFORE, AFTER = range(2)
_SWEEPS_FROM_SCRATCH = 4


@inline
def solve(state: CoordinatedState, turn: Turn, replica: Any, when: Any, step: int, goes_on: bool) -> None:
    """Run Max-Sum on the tables in force `when`: for `learned.best` after a round, and before one for `scratch.greedy`.

    Where the state is that of the last solve, one sweep `goes_on` from its messages and its answer.
    """
    learned, scratch = state.learned, state.scratch
    tables = tables_in_force(scratch.tables, learned.tables[replica, 0])
    _gather_rows(scratch.tables, state, turn, replica, when, step)
    first_sweep = step if goes_on else 0
    sweeps = 1 if goes_on else _SWEEPS_FROM_SCRATCH
    messages = learned.messages[replica] if when == AFTER else scratch.messages
    values = learned.best[replica] if when == AFTER else scratch.greedy
    key = chance(turn, replica, SOLVING, step)
    _search(state.structure.plan, scratch.solver, tables, messages, values, key, first_sweep, sweeps)


@inline
def tables_in_force(gathered: np.ndarray | None, only_row: np.ndarray) -> np.ndarray:
    """Return the flat tables that Max-Sum maximises: `scratch.tables` if there is one, else those that are learned."""
    if gathered is None:
        return only_row
    return gathered


@inline
def _gather_rows(
    gathered: np.ndarray | None, state: CoordinatedState, turn: Turn, replica: Any, when: Any, step: int
) -> None:
    """Copy each table's row for the present histories. Under matching, a table counts as often as it is in play."""
    if gathered is None:
        return
    structure, learned = state.structure, state.learned
    for scope in span(0, len(structure.group)):
        row = row_of(state.histories, state, turn, replica, scope, when, False)
        weight = learned.rounds[replica, scope] / max(step, 1) if len(turn.role_set) > 1 else 1.0
        for cell in span(structure.table_start[scope], structure.table_start[scope + ONE]):
            gathered[cell] = weight * learned.tables[replica, row, cell]


@routine
def _search(
    plan: Plan, work: Workspace, tables: Any, messages: Any, values: Any, key: Any, first: int, sweeps: int
) -> None:
    """`search`, compiled once for acting and learning. A call copies its arguments, so it gets no more than these."""
    search(plan, work, tables, messages, values, key, first, sweeps)


@inline
def row_of(
    histories: Histories | None, state: CoordinatedState, turn: Turn, replica: Any, scope: Any, when: Any, claim: bool
) -> Any:
    """Return the row of a scope's table for its agents' histories, which a 64-bit hash stands for."""
    if histories is None:
        return np.uint64(0)
    scopes = state.structure.scopes
    key = np.uint64(0)
    for place in places_of(scopes, scope):
        key = draw(key, state.scratch.history[when, agent_of(turn, scopes.items[place])])
    owner = lane_of(scope, replica, turn.replicas)
    return claim_row(state.store, owner, key) if claim else find_row(state.store, owner, key)  # type: ignore[arg-type]


@inline
def agent_of(turn: Turn, variable: Any) -> Any:
    """Return the agent whose action a variable is. Variables are numbered `role × n_agents + agent`."""
    n_agents = np.uint64(len(turn.own))
    is_second_role = (len(turn.role_set) > 1) & (variable >= n_agents)
    return np.uint64(variable) - n_agents * np.uint64(is_second_role)


@inline
def variable_of(turn: Turn, agent: Any, lane: Any) -> Any:
    """Return the variable for an agent's action in the role that it has in this round."""
    return role_of(turn, lane) * np.uint64(len(turn.own)) + agent


@inline
def read_histories(histories: Histories, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """Fill `scratch.history` for the round just played, and record the new histories."""
    for agent in span(0, len(turn.own)):
        lane = lane_of(agent, replica, turn.replicas)
        before = history_before(histories, turn, lane)
        after = 0 if turn.terminated[lane] else history_after(histories, turn, lane, before)
        state.scratch.history[BEFORE, agent] = before
        state.scratch.history[AFTER, agent] = after
        histories.record[lane] = after


@inline
def choose_actions(histories: Histories | None, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """Fill `turn.actions`. The last update has usually found a*, but not at first, or when an episode begins."""
    is_solved = turn.updates > 0
    if histories is not None:
        for agent in span(0, len(turn.own)):
            history = history_before(histories, turn, lane_of(agent, replica, turn.replicas))
            state.scratch.history[BEFORE, agent] = history
            is_solved &= history == state.learned.solved_for[replica, agent]
    greedy = state.learned.best[replica]
    if not is_solved:
        greedy = state.scratch.greedy
        if histories is None:  # nothing has been learned, so all actions tie
            key = chance(turn, replica, SOLVING, turn.updates)
            for variable in span(0, len(greedy)):
                size = size_of(state.structure.plan, variable)
                greedy[variable] = best_value(state.scratch.tied, 0, size, key, variable)
        else:
            solve(state, turn, replica, BEFORE, turn.updates, False)
        for agent in span(0, len(turn.own)):  # Max-Sum breaks its ties at random
            note_chance(turn, lane_of(agent, replica, turn.replicas), True)
    explore(state.structure.delegates, state, turn, replica, greedy, CHOICE, turn.acts)
    for agent in span(0, len(turn.own)):
        lane = lane_of(agent, replica, turn.replicas)
        if turn.own[agent]:
            turn.actions[lane] = state.scratch.joint[variable_of(turn, agent, lane)]


@inline
def explore(
    delegates: Scopes | None,
    state: CoordinatedState,
    turn: Turn,
    replica: Any,
    greedy: np.ndarray,
    purpose: int,
    step: int,
) -> None:
    """Fill `scratch.joint` with the greedy actions, and random ones where an agent or one of its delegates explores."""
    plan = state.structure.plan
    joint = state.scratch.joint
    epsilon = turn.epsilon if delegates is None else 0.0
    for variable in span(0, len(joint)):
        bits = _bits(turn, replica, variable, purpose, step)
        best = np.int64(greedy[variable])
        joint[variable] = below(bits, size_of(plan, variable)) if happens(bits, epsilon) else best
    if delegates is not None:
        key = draw(chance(turn, replica, DELEGATE, step), purpose)
        for group in span(0, len(state.structure.share)):
            if happens(draw(key, group), turn.epsilon):
                for place in places_of(delegates, group):
                    member = np.uint64(delegates.items[place])
                    joint[member] = below(_bits(turn, replica, member, purpose, step), size_of(plan, member))


@inline
def _bits(turn: Turn, replica: Any, variable: Any, purpose: int, step: int) -> Any:
    bits = chance(turn, lane_of(agent_of(turn, variable), replica, turn.replicas), purpose, step)
    return draw(bits, variable) if len(turn.role_set) > 1 else bits
