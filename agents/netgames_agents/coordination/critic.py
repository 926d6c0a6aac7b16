"""How a sum of tables learns from states or roles: it is fitted to the advantage δ = r + γ V(s′) − V(s).

Several tables that share one error are a linear approximator, which diverges if it bootstraps from a joint action that
was not played. So the future comes from a state value V, which is the group's level plus a value for each scope.
"""

from typing import Any

import numpy as np

from netgames_agents.coordination.cells import find_cells
from netgames_agents.coordination.joint_actions import AFTER, BEFORE, row_of
from netgames_agents.coordination.state import CoordinatedState, Critic, Structure
from netgames_agents.coordination.update import decay_of, learn_level
from netgames_agents.core.histories import Histories
from netgames_agents.core.turn import Turn
from netgames_agents.maxsum.plan import places_of
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span


@inline
def update_by_advantage(histories: Histories | None, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """V(s) += step × δ, and each cell that counts += its step × (δ − the sum of those cells)."""
    structure, scratch = state.structure, state.scratch
    critic: Any = state.critic
    work = critic.work
    tables = state.learned.tables[replica]
    find_cells(structure, scratch.joint, scratch.cell)
    _sum_cells_that_count(critic, state, turn, replica)
    _find_advantages(critic, state, turn, replica)
    for scope in span(0, len(structure.group)):
        if not work.used[scope]:
            continue
        group = structure.group[scope]
        kind = _kind(structure, scope)
        row = scratch.row[scope]
        cell = scratch.cell[scope]
        if histories is not None:  # V is the value of the policy that is played, which makes it stable
            value_step = _visit(critic.value_visits[replica], row, scope, critic.steps.of_values[kind])
            critic.values[replica, row, scope] += value_step / work.counts[group, kind] * work.advantage[group]
        step_alone = _visit(critic.visits[replica], row, cell, critic.steps.of_tables[kind])
        n_tables = work.counts[group, 0] + work.counts[group, 1]
        # By default a step falls with the cell's own visits, and is never more than an even share of the error.
        step = 1 / (1 / step_alone + n_tables - 1) if critic.steps.by_visits else turn.alpha / n_tables
        tables[row, cell] += step * (work.advantage[group] - scratch.estimate[group])


@inline
def _sum_cells_that_count(critic: Critic, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """Find each table's row and whether it counts in this round, and sum those that do into their groups' estimates."""
    structure = state.structure
    scratch = state.scratch
    work = critic.work
    scratch.estimate[:] = 0
    work.counts[:] = 0
    for scope in span(0, len(structure.group)):
        group = structure.group[scope]
        used = scratch.learns[group] & _is_in_play(state, turn, replica, scope)
        row = row_of(state.histories, state, turn, replica, scope, BEFORE, used)
        scratch.row[scope] = row
        work.used[scope] = used
        scratch.estimate[group] += state.learned.tables[replica, row, scratch.cell[scope]] if used else 0.0
        work.counts[group, _kind(structure, scope)] += used


@inline
def _is_in_play(state: CoordinatedState, turn: Turn, replica: Any, scope: Any) -> bool:
    """Under matching, two agents can only have met if both played, and in opposite roles. Such rounds are counted."""
    if len(turn.role_set) == 1:
        return True
    scopes = state.structure.scopes
    in_play = True
    for place in places_of(scopes, scope):
        in_play &= state.scratch.in_play[scopes.items[place]]
    state.learned.rounds[replica, scope] += in_play
    return in_play


@inline
def _find_advantages(critic: Critic, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """Fill `work.advantage` with each group's δ, and let its level learn."""
    scratch = state.scratch
    advantage = critic.work.advantage
    for group in span(0, len(advantage)):
        advantage[group] = scratch.reward[group]
    for scope in span(0, len(scratch.cell)):
        group = state.structure.group[scope]
        next_row = row_of(state.histories, state, turn, replica, scope, AFTER, False)
        before = critic.values[replica, scratch.row[scope], scope]
        after = critic.values[replica, next_row, scope]
        advantage[group] += scratch.discount[group] * after - before
    for group in span(0, len(advantage)):
        discount = scratch.discount[group]
        level = learn_level(state.learned.levels[replica, group], advantage[group], discount, scratch.learns[group])
        advantage[group] -= decay_of(discount) * level


@inline
def _kind(structure: Structure, scope: Any) -> Any:
    """Return 1 for a member's own table, else 0."""
    return np.uint64(scope >= structure.first_own)


@inline
def _visit(visits: np.ndarray, row: Any, column: Any, steps: np.ndarray) -> float:
    """Count a visit, and return the step for it. The last of the `steps` holds for ever."""
    earlier = min(visits[row, column], len(steps) - 1)
    visits[row, column] = earlier + 1
    return steps[earlier]
