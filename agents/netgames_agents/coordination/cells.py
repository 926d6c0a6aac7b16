"""Reading a round: what each group was paid, which joint action was played, and which cells of the tables that is."""

from typing import Any

import numpy as np

from netgames_agents.coordination.joint_actions import agent_of, explore, variable_of
from netgames_agents.coordination.state import CoordinatedState, Structure
from netgames_agents.core.histories import Histories
from netgames_agents.core.turn import SAMPLING, Turn, plays
from netgames_agents.maxsum.plan import cell_of, places_of
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span


@inline
def read_rewards(state: CoordinatedState, turn: Turn, replica: Any) -> bool:
    """Credit each group with its members' rewards, and return whether any group has something to learn."""
    members = state.structure.members
    scratch = state.scratch
    anyone = False
    for group in span(0, len(scratch.reward)):
        reward = 0.0
        learns = goes_on = False
        for place in places_of(members, group):
            agent = agent_of(turn, members.items[place])
            lane = lane_of(agent, replica, turn.replicas)
            has_this_role = variable_of(turn, agent, lane) == members.items[place]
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
        explore(state.structure.delegates, state, turn, replica, state.learned.best[replica], SAMPLING, turn.updates)
    if len(turn.role_set) > 1:
        scratch.in_play[:] = False
    for agent in span(0, len(turn.own)):
        lane = lane_of(agent, replica, turn.replicas)
        if turn.own[agent] & plays(turn, lane):
            variable = variable_of(turn, agent, lane)
            scratch.joint[variable] = turn.actions[lane]
            if len(turn.role_set) > 1:
                scratch.in_play[variable] = True


@inline
def find_cells(structure: Structure, joint: np.ndarray, cells: np.ndarray) -> None:
    """Fill `cells` (scopes,) with each table's cell for a joint action."""
    for scope in span(0, len(cells)):
        cells[scope] = structure.table_start[scope] + cell_of(structure.plan, structure.scopes, scope, joint)
