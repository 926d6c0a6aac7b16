"""How the groups learn from a round. Each fits the sum of its tables to a target.

A group with one table takes the thesis's target. Several tables that share one error are a linear approximator, which
diverges if it bootstraps from a joint action that was not played. So those take their future from a state value V.
"""

from typing import Any

import numpy as np

from netgames_agents.coordination.cells import find_cells
from netgames_agents.coordination.joint_actions import AFTER, row_of
from netgames_agents.coordination.state import CoordinatedState, Critic
from netgames_agents.core.turn import Turn
from netgames_agents.maxsum.plan import cell_of
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span

_LEVEL_RATE = 0.01


@inline
def update(state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """Q(s, a) += α (target − Q(s, a)), where Q is the sum of a group's tables, and they share the step."""
    scratch, tables = state.scratch, state.learned.tables[replica]
    find_cells(state, turn, replica)
    if state.structure.tabular:
        _aim_at_best_future(state, turn, replica)
    else:
        _aim_at_advantage(state.critic, state, turn, replica)
    for scope in span(0, len(scratch.cell)):
        if scratch.used[scope]:
            group = state.structure.group[scope]
            error = scratch.target[group] - scratch.estimate[group]
            tables[scratch.row[scope], scratch.cell[scope]] += _step(state.critic, state, turn, replica, scope) * error


@inline
def _aim_at_best_future(state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """Rule 3 (Oudah 2012): the target is r + γ Q(h′, a*). Group k has scope k."""
    structure, scratch, learned = state.structure, state.scratch, state.learned
    for group in span(0, len(scratch.target)):
        next_row = row_of(state.histories, state, turn, replica, group, AFTER, False)
        best = structure.table_start[group] + cell_of(
            structure.scopes, group, structure.plan.sizes, learned.best[replica]
        )
        future = learned.tables[replica, next_row, best]
        scratch.target[group] = scratch.reward[group] + scratch.discount[group] * future


@inline
def _aim_at_advantage(critic: Critic | None, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """The target is δ = r + γ V(s′) − V(s), where V(s) is the group's level plus a value for each scope.

    With only one state, the tables can hold the reward itself. A termination then costs the future that it ends.
    """
    scratch = state.scratch
    for group in span(0, len(scratch.target)):
        scratch.target[group] = scratch.reward[group]
    if critic is None:
        for group in span(0, len(scratch.target) if turn.gamma else 0):
            scratch.target[group] -= (turn.gamma - scratch.discount[group]) * _learn_level(state, replica, group)
        return
    for scope in span(0, len(scratch.cell)):
        group = state.structure.group[scope]
        before = critic.values[replica, scratch.row[scope], scope]
        after = critic.values[replica, row_of(state.histories, state, turn, replica, scope, AFTER, False), scope]
        scratch.target[group] += scratch.discount[group] * after - before
    for group in span(0, len(scratch.target)):
        scratch.target[group] -= _decay(state, group) * _learn_level(state, replica, group)
    if state.histories is not None:
        _learn_values(critic, state, replica)


@inline
def _learn_values(critic: Critic, state: CoordinatedState, replica: Any) -> None:
    """V(s) += step × δ. It is the value of the policy that is played, which makes it stable."""
    scratch = state.scratch
    for scope in span(0, len(scratch.cell)):
        if scratch.used[scope]:
            group, row, kind = state.structure.group[scope], scratch.row[scope], _kind(state, scope)
            step = _visit(critic.value_visits[replica], row, scope, critic.steps.of_values[kind])
            critic.values[replica, row, scope] += step / scratch.counts[group, kind] * scratch.target[group]


@inline
def _learn_level(state: CoordinatedState, replica: Any, group: Any) -> float:
    """Return the level at which δ has been 0 on average of late. `scratch.target` is δ without the level's part.

    Left to the values, a level of r / (1 − γ) would reach common states first, and favor the actions that lead there.
    """
    sums = state.learned.levels[replica, group]
    if state.scratch.learns[group]:
        sums[0] += _LEVEL_RATE * (state.scratch.target[group] - sums[0])
        sums[1] += _LEVEL_RATE * (_decay(state, group) - sums[1])
    return sums[0] / sums[1] if sums[1] else 0.0


@inline
def _decay(state: CoordinatedState, group: Any) -> float:
    """Return 1 − γ, but never 0: without a discount, the level then stands for the average reward."""
    return max(1 - state.scratch.discount[group], 1e-9)


@inline
def _step(critic: Critic | None, state: CoordinatedState, turn: Turn, replica: Any, scope: Any) -> float:
    """Return one cell's part of the step: of α, or by default of a step that falls with the cell's own visits."""
    scratch, group = state.scratch, state.structure.group[scope]
    if critic is None:
        return turn.alpha * state.structure.share[group]
    steps = critic.steps.of_tables[_kind(state, scope)]
    alone = _visit(critic.visits[replica], scratch.row[scope], scratch.cell[scope], steps)
    tables = scratch.counts[group, 0] + scratch.counts[group, 1]
    if critic.steps.by_visits:
        return 1 / (1 / alone + tables - 1)  # never more than an even share of the error
    return turn.alpha / tables


@inline
def _kind(state: CoordinatedState, scope: Any) -> Any:
    """Return 1 for a member's own table, else 0."""
    return np.uint64(scope >= state.structure.first_own)


@inline
def _visit(visits: np.ndarray, row: Any, column: Any, steps: np.ndarray) -> float:
    """Count a visit, and return the step for it. The last of the `steps` holds for ever."""
    earlier = min(visits[row, column], len(steps) - 1)
    visits[row, column] = earlier + 1
    return steps[earlier]
