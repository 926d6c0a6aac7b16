"""Gradient learners inside the coordination approach (Oudah 2012, §5.2).

Each agent has a mixed policy. Its gradient for an action is the sum of all the tables that it appears in, at that
action, with the others at Max-Sum's best joint action.
"""

from typing import Any

import numpy as np

from netgames_agents.coordination.joint_actions import agent_of
from netgames_agents.coordination.kernels import learn_tables
from netgames_agents.coordination.state import CoordinatedState
from netgames_agents.core.controller import Kernel
from netgames_agents.core.turn import Experience, Mind, Turn, make_turn, n_actions_of, own_actions_of, plays, role_of
from netgames_agents.core.view import View
from netgames_agents.learners import giga, giga_wolf, wpl
from netgames_agents.learners.gradients import GradientState, choose
from netgames_agents.maxsum.exact import ONE
from netgames_agents.maxsum.plan import cell_of
from netgames_env.kernels.compiler import bind, inline
from netgames_env.kernels.lanes import lane_of, span

ASCENTS = {"giga": giga.ascend, "giga_wolf": giga_wolf.ascend, "wpl": wpl.ascend}

ascend: Any = None  # the template's callee, which `bind` supplies


def uniform_policies(view: View) -> GradientState:
    mask = view.mask_in_lanes()
    policy = np.tile(mask / mask.sum(axis=0), (view.roles, 1, 1))
    return GradientState(policy, np.zeros_like(policy), policy.copy())


def kernels_for(policy: str) -> tuple[Kernel, Kernel]:
    return _act, bind(_learn, ascend=ASCENTS[policy])


@inline
def _act(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, False)
    for agent in span(0, len(turn.own)):
        if turn.own[agent]:
            for lane in span(lane_of(agent, 0, turn.replicas), lane_of(agent + ONE, 0, turn.replicas)):
                turn.actions[lane] = choose(mind.state.mixed, turn, lane)


def _learn(mind: Mind, seen: Experience, first: int, last: int) -> None:
    state, turn = mind.state, make_turn(mind, seen, True)
    state.mixed.values[:] = 0
    for replica in span(0, turn.replicas):
        learn_tables(state, turn, replica)
        _add_gradients(state, turn, replica)
        for agent in span(0, len(turn.own)):
            lane = lane_of(agent, replica, turn.replicas)
            if turn.own[agent] & plays(turn, lane):
                ascend(state.mixed, turn, lane, role_of(turn, lane))


@inline
def _add_gradients(state: CoordinatedState, turn: Turn, replica: Any) -> None:
    structure, best = state.structure, state.learned.best[replica]
    scopes = structure.scopes
    tables = state.scratch.tables if len(turn.role_set) > 1 else state.learned.tables[replica, 0]  # as Max-Sum had them
    for scope in span(0, len(structure.group)):
        best_cell = np.int64(structure.table_start[scope] + cell_of(scopes, scope, structure.plan.sizes, best))
        stride = np.int64(structure.table_start[scope + ONE] - structure.table_start[scope])
        for place in span(scopes.start[scope], scopes.start[scope + ONE]):
            variable = scopes.items[place]
            role = np.uint64(variable >= structure.n_agents)
            lane = lane_of(agent_of(state, variable), replica, turn.replicas)
            stride //= n_actions_of(turn, lane)
            for action in own_actions_of(turn, lane):
                state.mixed.values[role, action, lane] += tables[
                    best_cell + (action - np.int64(best[variable])) * stride
                ]
