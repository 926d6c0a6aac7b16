"""How groups learn without a critic: each moves the sum of its tables towards a target, by α times the error.

That serves where there is only one state, or where each group has one table. For the rest, see `critic.py`.
"""

from typing import Any

import numpy as np

from netgames_agents.coordination.cells import find_cells
from netgames_agents.coordination.joint_actions import AFTER, BEFORE, row_of
from netgames_agents.coordination.state import CoordinatedState
from netgames_agents.core.histories import Histories
from netgames_agents.core.turn import Turn
from netgames_agents.maxsum.plan import cell_of
from netgames_env.kernels.compiler import bind, inline
from netgames_env.kernels.lanes import span

_LEVEL_RATE = 0.01

target_of: Any = None  # the template's callee, which `bind` supplies


def _update(histories: Histories | None, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """Q(s, a) += α (target − Q(s, a)), where Q is the sum of a group's tables, and they share the step."""
    structure, scratch = state.structure, state.scratch
    tables = state.learned.tables[replica]
    find_cells(structure, scratch.joint, scratch.cell)
    if histories is not None:
        for scope in span(0, len(structure.group)):
            learns = scratch.learns[structure.group[scope]]
            scratch.row[scope] = row_of(histories, state, turn, replica, scope, BEFORE, learns)

    for group in span(0, len(structure.share)):
        scratch.estimate[group] = 0
    for scope in span(0, len(structure.group)):
        row = np.uint32(0) if histories is None else scratch.row[scope]
        scratch.estimate[structure.group[scope]] += tables[row, scratch.cell[scope]]

    for group in span(0, len(structure.share)):
        error = target_of(state, turn, replica, group) - scratch.estimate[group]
        scratch.change[group] = turn.alpha * structure.share[group] * error if scratch.learns[group] else 0.0
    for back in span(0, len(structure.group)):  # from the last tables, which are still in the processor's cache
        scope = np.uint64(len(structure.group) - 1) - back
        row = np.uint32(0) if histories is None else scratch.row[scope]
        tables[row, scratch.cell[scope]] += scratch.change[structure.group[scope]]


def _reward_and_best_future(state: CoordinatedState, turn: Turn, replica: Any, group: Any) -> float:
    """Rule 3 (Oudah 2012): the target is r + γ Q(h′, a*). Group k has one table, that of scope k."""
    structure, scratch, learned = state.structure, state.scratch, state.learned
    row = row_of(state.histories, state, turn, replica, group, AFTER, False)
    cell = structure.table_start[group] + cell_of(structure.plan, structure.scopes, group, learned.best[replica])
    return scratch.reward[group] + scratch.discount[group] * learned.tables[replica, row, cell]


def _reward(state: CoordinatedState, turn: Turn, replica: Any, group: Any) -> float:
    """With only one state, the tables can hold the reward itself. A termination then costs the future that it ends."""
    scratch = state.scratch
    reward = scratch.reward[group]
    discount = scratch.discount[group]
    if not turn.gamma:
        return reward
    level = learn_level(state.learned.levels[replica, group], reward, discount, scratch.learns[group])
    return reward - (turn.gamma - discount) * level


@inline
def learn_level(sums: np.ndarray, delta: float, discount: float, learns: bool) -> float:
    """Return the part of a group's V that all states share: the level at which δ has been 0 on average of late.

    `delta` is δ without the level's part, and `sums` (2,) are the running means of that and of 1 − γ. Left to the
    states' own values, a level of r / (1 − γ) would reach common states first, and favor the actions that lead there.
    """
    if learns:
        sums[0] += _LEVEL_RATE * (delta - sums[0])
        sums[1] += _LEVEL_RATE * (decay_of(discount) - sums[1])
    return sums[0] / sums[1] if sums[1] else 0.0


@inline
def decay_of(discount: float) -> float:
    """Return 1 − γ, but never 0: without a discount, the level then stands for the average reward."""
    return max(1 - discount, 1e-9)


update_by_rule_3 = bind(_update, target_of=_reward_and_best_future)
update_by_reward = bind(_update, target_of=_reward)
