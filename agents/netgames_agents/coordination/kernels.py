"""A coordinated learner's step, for each replica in turn."""

from typing import Any

from netgames_agents.coordination.cells import read_actions, read_rewards
from netgames_agents.coordination.joint_actions import AFTER, choose_actions, read_histories, solve
from netgames_agents.coordination.state import CoordinatedState
from netgames_agents.coordination.update import update
from netgames_agents.core.histories import Histories
from netgames_agents.core.turn import Experience, Mind, Turn, make_turn
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span


@inline
def act(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, False)
    for replica in span(0, turn.replicas):
        choose_actions(mind.state, turn, replica)


@inline
def learn(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, True)
    for replica in span(0, turn.replicas):
        learn_tables(mind.state, turn, replica)


@inline
def learn_tables(state: CoordinatedState, turn: Turn, replica: Any) -> None:
    read_histories(state.histories, state, turn, replica)
    if read_rewards(state, turn, replica):
        read_actions(state.histories, state, turn, replica)
        _solve_and_update(state.histories, state, turn, replica)


@inline
def _solve_and_update(histories: Histories | None, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    if histories is None:  # the last a* serves for the update, and the new one can already reflect it
        update(state, turn, replica)
        solve(histories, state, turn, replica, AFTER, turn.updates, True)
    else:  # a* for the next history comes first, as in the thesis
        solved_for, following = state.learned.solved_for[replica], state.scratch.history[AFTER]
        is_same = True
        for agent in span(0, len(solved_for)):
            is_same &= solved_for[agent] == following[agent]
            solved_for[agent] = following[agent]
        solve(histories, state, turn, replica, AFTER, turn.updates + 1, is_same)
        update(state, turn, replica)
