"""Reading a round: what each group was paid, which joint action was played, and which cells of the tables that is."""

from typing import Any

import numpy as np

from netgames_agents.coordination.joint_actions import BEFORE, agent_of, explore, row_of, variable_of
from netgames_agents.coordination.state import CoordinatedState
from netgames_agents.core.histories import Histories
from netgames_agents.core.turn import SAMPLING, Turn, plays
from netgames_agents.maxsum.exact import ONE
from netgames_agents.maxsum.plan import cell_of
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span


@inline
def read_rewards(state: CoordinatedState, turn: Turn, replica: Any) -> bool:
    """Credit each group with its members' rewards, and return whether any group has something to learn."""
    members, scratch, anyone = state.structure.members, state.scratch, False
    for group in span(0, len(scratch.reward)):
        reward, learns, goes_on = 0.0, False, False
        for place in span(members.start[group], members.start[group + ONE]):
            agent = agent_of(state, members.items[place])
            lane = lane_of(agent, replica, turn.replicas)
            has_this_role = variable_of(state, turn, agent, lane) == members.items[place]
            if turn.own[agent] & has_this_role & (plays(turn, lane) | state.structure.team):
                reward += turn.rewards[lane]
                learns = True
                goes_on |= not turn.terminated[lane]
        scratch.reward[group] = reward
        scratch.learns[group] = learns
        scratch.discount[group] = turn.gamma * goes_on
        anyone |= learns
    return anyone


@inline
def read_actions(histories: Histories | None, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """Fill `scratch.joint` with the actions played. An agent that has left gets one as it would have been drawn."""
    scratch = state.scratch
    if histories is not None:
        explore(state, turn, replica, state.learned.best[replica], SAMPLING, turn.updates)
    if len(turn.role_set) > 1:
        scratch.in_play[:] = False
    for agent in span(0, state.structure.n_agents):
        lane = lane_of(agent, replica, turn.replicas)
        if turn.own[agent] & plays(turn, lane):
            variable = variable_of(state, turn, agent, lane)
            scratch.joint[variable] = turn.actions[lane]
            scratch.in_play[variable] = True


@inline
def find_cells(state: CoordinatedState, turn: Turn, replica: Any) -> None:
    """Find each table's cell for the round, and sum those that count into their groups' estimates."""
    structure, scratch, tables = state.structure, state.scratch, state.learned.tables[replica]
    scratch.estimate[:] = 0
    if state.critic is not None:
        scratch.counts[:] = 0
    for scope in span(0, len(structure.group)):
        group = structure.group[scope]
        used = scratch.learns[group] & _is_in_play(state, turn, replica, scope)
        row = row_of(state.histories, state, turn, replica, scope, BEFORE, used)
        cell = structure.table_start[scope] + cell_of(structure.scopes, scope, structure.plan.sizes, scratch.joint)
        scratch.row[scope] = row
        scratch.cell[scope] = cell
        scratch.used[scope] = used
        scratch.estimate[group] += tables[row, cell] if used else 0.0
        if state.critic is not None:
            scratch.counts[group, np.uint64(scope >= structure.first_own)] += used


@inline
def _is_in_play(state: CoordinatedState, turn: Turn, replica: Any, scope: Any) -> bool:
    """Under matching, two agents can only have met if both played, and in opposite roles. Such rounds are counted."""
    if len(turn.role_set) == 1:
        return True
    scopes, in_play = state.structure.scopes, True
    for place in span(scopes.start[scope], scopes.start[scope + ONE]):
        in_play &= state.scratch.in_play[scopes.items[place]]
    state.learned.rounds[replica, scope] += in_play
    return in_play
