"""A coordinated learner's step, for each replica in turn."""

from collections.abc import Callable
from typing import Any

from netgames_agents.coordination.cells import read_actions, read_rewards
from netgames_agents.coordination.joint_actions import AFTER, choose_actions, read_histories, solve
from netgames_agents.coordination.state import CoordinatedState
from netgames_agents.core.controller import Kernel
from netgames_agents.core.histories import Histories
from netgames_agents.core.turn import Experience, Mind, Turn, make_turn
from netgames_env.kernels.compiler import bind, inline
from netgames_env.kernels.lanes import span

ReplicaKernel = Callable[[Histories | None, CoordinatedState, Turn, Any], None]  # its last argument is the replica

update: Any = None  # the templates' callees, which `bind` supplies
learn_replica: Any = None


@inline
def act(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, False)
    for replica in span(0, turn.replicas):
        choose_actions(mind.state.histories, mind.state, turn, replica)


def learning_kernel(learn_replica: ReplicaKernel) -> Kernel:
    """Return the kernel that calls `learn_replica` for each replica."""
    return bind(_learn, learn_replica=learn_replica)


def learning_of_tables(update: ReplicaKernel) -> ReplicaKernel:
    """Return one replica's learning by a rule of `update.py` or `critic.py`, with its search for the new a*."""
    return bind(_learn_tables, update=update)


def _learn(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, True)
    for replica in span(0, turn.replicas):
        learn_replica(mind.state.histories, mind.state, turn, replica)


def _learn_tables(histories: Histories | None, state: CoordinatedState, turn: Turn, replica: Any) -> None:
    if histories is not None:
        read_histories(histories, state, turn, replica)
    if not read_rewards(state, turn, replica):
        return
    read_actions(histories, state, turn, replica)
    if histories is None:  # the last a* serves for the update, and the new one can already reflect it
        update(histories, state, turn, replica)
        solve(state, turn, replica, AFTER, turn.updates, True)
    else:  # a* for the next history comes first, as in the thesis
        solved_for = state.learned.solved_for[replica]
        following = state.scratch.history[AFTER]
        is_same = True
        for agent in span(0, len(solved_for)):
            is_same &= solved_for[agent] == following[agent]
            solved_for[agent] = following[agent]
        solve(state, turn, replica, AFTER, turn.updates + 1, is_same)
        update(histories, state, turn, replica)
