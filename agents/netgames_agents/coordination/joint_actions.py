"""Finding one replica's best joint action, and exploring around it."""

from typing import Any

import numpy as np

from netgames_agents.coordination.state import CoordinatedState
from netgames_agents.core.histories import Histories, history_after, history_before
from netgames_agents.core.store import claim_row, find_row
from netgames_agents.core.turn import CHOICE, DELEGATE, SOLVING, Turn, chance, note_chance, role_of
from netgames_agents.maxsum.exact import ONE
from netgames_agents.maxsum.plan import Plan, Workspace
from netgames_agents.maxsum.search import search
from netgames_env.kernels.compiler import inline, routine
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.kernels.randomness import below, draw, happens

BEFORE, AFTER = range(2)
_SWEEPS_FROM_SCRATCH = 4


@inline
def solve(
    histories: Histories | None, state: CoordinatedState, turn: Turn, replica: Any, when: Any, step: int, goes_on: bool
) -> None:
    """Run Max-Sum on the tables in force `when`: for `learned.best` after a round, and before one for `scratch.greedy`.

    Where the state is that of the last solve, one sweep `goes_on` from its messages and its answer.
    """
    structure, learned, scratch = state.structure, state.learned, state.scratch
    tables = learned.tables[replica, 0]
    if histories is not None or len(turn.role_set) > 1:
        tables = scratch.tables
        for scope in span(0, len(structure.group)):
            row = row_of(histories, state, turn, replica, scope, when, False)
            # Under matching, a table counts as often as it is in play.
            weight = learned.rounds[replica, scope] / max(step, 1) if len(turn.role_set) > 1 else 1.0
            for cell in span(structure.table_start[scope], structure.table_start[scope + ONE]):
                tables[cell] = weight * learned.tables[replica, row, cell]
    first, sweeps = (step, 1) if goes_on else (0, _SWEEPS_FROM_SCRATCH)
    messages = learned.messages[replica] if when == AFTER else scratch.messages
    values = learned.best[replica] if when == AFTER else scratch.greedy
    key = chance(turn, replica, SOLVING, step)
    _search(structure.plan, scratch.solver, tables, messages, values, key, first, sweeps)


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
    scopes, key, owner = state.structure.scopes, np.uint64(0), lane_of(scope, replica, turn.replicas)
    for place in span(scopes.start[scope], scopes.start[scope + ONE]):
        key = draw(key, state.scratch.history[when, agent_of(state, scopes.items[place])])
    return claim_row(state.store, owner, key) if claim else find_row(state.store, owner, key)  # type: ignore[arg-type]


@inline
def agent_of(state: CoordinatedState, variable: Any) -> Any:
    n_agents = np.uint64(state.structure.n_agents)
    return np.uint64(variable) - (n_agents if variable >= n_agents else np.uint64(0))


@inline
def variable_of(state: CoordinatedState, turn: Turn, agent: Any, lane: Any) -> Any:
    return role_of(turn, lane) * np.uint64(state.structure.n_agents) + agent


@inline
def _is_solved(histories: Histories | None, state: CoordinatedState, turn: Turn, replica: Any) -> bool:
    """Whether the last update has found this round's best joint action. With state, not when an episode begins."""
    known = turn.updates > 0
    if histories is not None:
        for agent in span(0, state.structure.n_agents):
            history = history_before(histories, turn, lane_of(agent, replica, turn.replicas))
            state.scratch.history[BEFORE, agent] = history
            known &= history == state.learned.solved_for[replica, agent]
    return known


@inline
def read_histories(histories: Histories | None, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    if histories is not None:
        for agent in span(0, state.structure.n_agents):
            lane = lane_of(agent, replica, turn.replicas)
            before = history_before(histories, turn, lane)
            after = 0 if turn.terminated[lane] else history_after(histories, turn, lane, before)
            state.scratch.history[BEFORE, agent], state.scratch.history[AFTER, agent] = before, after
            histories.record[lane] = after


@inline
def explore(state: CoordinatedState, turn: Turn, replica: Any, greedy: np.ndarray, purpose: int, step: int) -> None:
    """Fill `scratch.joint` with the greedy actions, and random ones where an agent or one of its delegates explores."""
    structure, joint, members = state.structure, state.scratch.joint, state.structure.members
    for variable in span(0, len(joint)):
        bits = _bits(state, turn, replica, variable, purpose, step)
        explores = happens(bits, turn.epsilon) & (not structure.by_delegate)
        joint[variable] = below(bits, structure.plan.sizes[variable]) if explores else np.int64(greedy[variable])
    for group in span(0, len(structure.share) if structure.by_delegate else 0):
        if happens(draw(draw(chance(turn, replica, DELEGATE, step), purpose), group), turn.epsilon):
            for place in span(members.start[group], members.start[group + ONE]):
                variable = members.items[place]
                joint[variable] = below(
                    _bits(state, turn, replica, variable, purpose, step), structure.plan.sizes[variable]
                )


@inline
def _bits(state: CoordinatedState, turn: Turn, replica: Any, variable: Any, purpose: int, step: int) -> Any:
    bits = chance(turn, lane_of(agent_of(state, variable), replica, turn.replicas), purpose, step)
    return draw(bits, variable) if len(turn.role_set) > 1 else bits


@inline
def choose_actions(state: CoordinatedState, turn: Turn, replica: Any) -> None:
    greedy = state.learned.best[replica]
    if not _is_solved(state.histories, state, turn, replica):
        greedy = state.scratch.greedy
        solve(state.histories, state, turn, replica, BEFORE, turn.updates, state.histories is None)
        for agent in span(0, state.structure.n_agents):  # Max-Sum breaks its ties at random
            note_chance(turn, lane_of(agent, replica, turn.replicas), True)
    explore(state, turn, replica, greedy, CHOICE, turn.acts)
    for agent in span(0, state.structure.n_agents):
        lane = lane_of(agent, replica, turn.replicas)
        if turn.own[agent]:
            turn.actions[lane] = state.scratch.joint[variable_of(state, turn, agent, lane)]
