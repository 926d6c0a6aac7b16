"""Gradient learners inside the coordination approach (Oudah 2012, §5.2).

Each agent has a mixed policy. Its gradient for an action is the sum of all the tables that it appears in, at that
action, with the others at Max-Sum's best joint action.
"""

from typing import Any

import numpy as np

from netgames_agents.coordination.joint_actions import agent_of, tables_in_force
from netgames_agents.coordination.kernels import ReplicaKernel, learning_kernel
from netgames_agents.coordination.state import CoordinatedState
from netgames_agents.core.controller import Kernel
from netgames_agents.core.turn import Experience, Mind, Turn, make_turn, n_actions_of, own_actions_of, plays, role_of
from netgames_agents.core.view import View
from netgames_agents.learners import giga, giga_wolf, wpl
from netgames_agents.learners.gradients import GradientState, choose
from netgames_agents.maxsum.plan import ONE, cell_of, places_of
from netgames_env.kernels.compiler import bind, inline
from netgames_env.kernels.lanes import lane_of, span

ASCENTS = {"giga": giga.ascend, "giga_wolf": giga_wolf.ascend, "wpl": wpl.ascend}

learn_tables: Any = None  # the template's callees, which `bind` supplies
ascend: Any = None


def uniform_policies(view: View) -> GradientState:
    mask = view.mask_in_lanes()
    policy = np.tile(mask / mask.sum(axis=0), (view.roles, 1, 1))
    return GradientState(policy, np.zeros_like(policy), policy.copy())


def kernels_for(policy: str, learn_tables: ReplicaKernel) -> tuple[Kernel, Kernel]:
    return _act, learning_kernel(bind(_learn_policies, learn_tables=learn_tables, ascend=ASCENTS[policy]))


@inline
def _act(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, False)
    for agent in span(0, len(turn.own)):
        if turn.own[agent]:
            for lane in span(lane_of(agent, 0, turn.replicas), lane_of(agent + ONE, 0, turn.replicas)):
                turn.actions[lane] = choose(mind.state.mixed, turn, lane)


def _learn_policies(histories: None, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    learn_tables(histories, state, turn, replica)
    _find_gradients(state, turn, replica)
    for agent in span(0, len(turn.own)):
        lane = lane_of(agent, replica, turn.replicas)
        if turn.own[agent] & plays(turn, lane):
            ascend(state.mixed, turn, lane, role_of(turn, lane))


@inline
def _find_gradients(state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """Fill this replica's part of `mixed.values` (roles, actions, lanes)."""
    structure = state.structure
    gradients = state.mixed.values
    scopes = structure.scopes
    best = state.learned.best[replica]
    tables = tables_in_force(state.scratch.tables, state.learned.tables[replica, 0])
    for agent in span(0, len(turn.own)):
        gradients[:, :, lane_of(agent, replica, turn.replicas)] = 0
    for scope in span(0, len(structure.group)):
        best_cell = np.int64(structure.table_start[scope] + cell_of(structure.plan, scopes, scope, best))
        stride = np.int64(structure.table_start[scope + ONE] - structure.table_start[scope])
        for place in places_of(scopes, scope):
            variable = scopes.items[place]
            role = np.uint64(variable >= len(turn.own))
            lane = lane_of(agent_of(turn, variable), replica, turn.replicas)
            stride //= n_actions_of(turn, lane)
            for action in own_actions_of(turn, lane):
                cell = best_cell + (action - np.int64(best[variable])) * stride
                gradients[role, action, lane] += tables[cell]
