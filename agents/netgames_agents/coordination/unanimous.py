"""Oudah's (2012) learner as the text of §3.1.3 has it: a delegate weighs only actions that all its members share.

Groups with a common member must then agree, so Max-Sum is one sum for each connected part of the factor graph.
"""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.coordination.grouping import Grouping
from netgames_agents.core.observations import NONE, own_action
from netgames_agents.core.turn import (
    DELEGATE,
    SOLVING,
    Experience,
    Mind,
    Turn,
    actions_of,
    chance,
    make_turn,
    note_chance,
)
from netgames_agents.core.view import View
from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.exact import best_value
from netgames_agents.maxsum.plan import ONE
from netgames_agents.maxsum.ragged import Ragged
from netgames_env import checks
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import REPLICA_FIRST, SCRATCH, SHARED, laid_out, lane_of, span
from netgames_env.kernels.randomness import below, draw, happens

NO_ORDER = 255


@laid_out(SHARED)
class Groups(NamedTuple):
    members: Ragged
    part: np.ndarray  # (groups,) the connected part of the factor graph that each is in


@laid_out(REPLICA_FIRST)
class Delegates(NamedTuple):
    q: np.ndarray  # (replicas, groups, histories, actions)
    history: np.ndarray  # (replicas, groups) its digits are 1 + each past order, the newest lowest, and 0 for none
    order: np.ndarray  # (replicas, groups) the one given in this round, or `NO_ORDER`


@laid_out(SCRATCH)
class Sums(NamedTuple):
    total: np.ndarray  # (parts, actions)
    best: np.ndarray  # (parts,)
    history: np.ndarray  # (groups,) before the round
    order: np.ndarray  # (groups,) that each learns about, or `NO_ORDER`


class UnanimousState(NamedTuple):
    groups: Groups
    delegates: Delegates
    sums: Sums


def make_unanimous(view: View, grouping: Grouping, horizon: int, max_cells: int) -> UnanimousState:
    from scipy.sparse import csgraph, csr_array

    members = grouping.members
    n_groups = ragged.count(grouping.members)
    histories = (1 + view.n_actions) ** (checks.integer("horizon", horizon, 1, 40) - 1)
    shape = view.replicas, n_groups, histories, view.n_actions
    if view.replicas * n_groups * histories * view.n_actions > max_cells:
        raise ValueError(
            f"Each of the {n_groups:,} delegates needs {histories:,} histories, which max_cells={max_cells:,} cannot "
            "hold. Use a shorter horizon or fewer replicas, or raise max_cells."
        )
    incidence = csr_array((np.ones(len(members.items)), members.items, members.start), (n_groups, view.n_agents))
    n_parts, part = csgraph.connected_components(incidence @ incidence.T)
    return UnanimousState(
        Groups(ragged.compact(members), part.astype(np.uint32)),
        Delegates(np.zeros(shape), np.zeros(shape[:2], np.int64), np.full(shape[:2], NO_ORDER, np.uint8)),
        Sums(
            np.zeros((n_parts, view.n_actions)),
            np.zeros(n_parts, np.uint8),
            np.zeros(n_groups, np.int64),
            np.zeros(n_groups, np.uint8),
        ),
    )


@inline
def act(mind: Mind, seen: Experience, first: int, last: int) -> None:
    """Order the best action, or with probability ε a random one. A shared member follows the delegate that explores."""
    state = mind.state
    turn = make_turn(mind, seen, False)
    for replica in span(0, turn.replicas):
        _read_histories(state, turn, replica)
        _solve(state, turn, replica, state.sums.history, turn.acts)
        for group in span(0, len(state.groups.part)):
            _give_order(state, turn, replica, group, state.sums.best[state.groups.part[group]])
        for group in span(0, len(state.groups.part)):
            bits = draw(chance(turn, replica, DELEGATE, turn.acts), group)
            if happens(bits, turn.epsilon):
                _give_order(state, turn, replica, group, below(bits, len(turn.action_set)))


@inline
def learn(mind: Mind, seen: Experience, first: int, last: int) -> None:
    """Rule 3: Q(h, x) += α (r + γ Q(h′, x*) − Q(h, x)), for the order x that was given, and the members' rewards r."""
    state = mind.state
    turn = make_turn(mind, seen, True)
    members = state.groups.members
    delegates = state.delegates
    is_scored = not turn.own[members.items[0]]  # then nobody explores or learns
    for replica in span(0, turn.replicas):
        q = delegates.q[replica]
        before = state.sums.history
        after = delegates.history[replica]
        orders = state.sums.order
        _read_histories(state, turn, replica)
        for group in span(0, len(q)):
            order = NO_ORDER if is_scored else delegates.order[replica, group]
            if order == NO_ORDER:  # the actions were greedy, or not the learner's own
                order = _shared_action(state, turn, replica, group)
            orders[group] = order
            digit = 0 if order == NO_ORDER else 1 + order
            after[group] = (before[group] * (1 + len(turn.action_set)) + digit) % q.shape[1]
        if is_scored:
            continue
        _solve(state, turn, replica, after, turn.updates + 1)
        for group in span(0, len(q)):
            delegates.order[replica, group] = NO_ORDER
            if orders[group] == NO_ORDER:
                continue
            reward = 0.0
            goes_on = False
            for place in span(members.start[group], members.start[group + ONE]):
                lane = lane_of(members.items[place], replica, turn.replicas)
                reward += turn.rewards[lane]
                goes_on |= not turn.terminated[lane]
            future = q[group, after[group], state.sums.best[state.groups.part[group]]] * goes_on
            cell = group, before[group], orders[group]
            q[cell] += turn.alpha * (reward + turn.gamma * future - q[cell])


@inline
def _read_histories(state: UnanimousState, turn: Turn, replica: Any) -> None:
    """Fill `sums.history`. An episode begins with none."""
    has_histories = state.delegates.q.shape[2] > 1
    goes_on = has_histories and own_action(turn, turn.observations, replica, 0) != NONE
    for group in span(0, len(state.groups.part)):
        state.sums.history[group] = state.delegates.history[replica, group] if goes_on else 0


@inline
def _solve(state: UnanimousState, turn: Turn, replica: Any, histories: np.ndarray, step: int) -> None:
    """Fill `sums.best` with the action that has the highest sum of tables in each part."""
    total = state.sums.total
    n_actions = len(turn.action_set)
    total[:] = 0
    for group in span(0, len(histories)):
        for action in actions_of(turn):
            total[state.groups.part[group], action] += state.delegates.q[replica, group, histories[group], action]
    for part in span(0, len(total)):
        state.sums.best[part] = best_value(total[part], 0, n_actions, chance(turn, replica, SOLVING, step), part)


@inline
def _give_order(state: UnanimousState, turn: Turn, replica: Any, group: Any, order: Any) -> None:
    members = state.groups.members
    total = state.sums.total[state.groups.part[group]]
    as_good = 0
    for action in actions_of(turn):
        as_good += total[action] == total[order]
    for place in span(members.start[group], members.start[group + ONE]):
        lane = lane_of(members.items[place], replica, turn.replicas)
        turn.actions[lane] = order
        note_chance(turn, lane, as_good > 1)
    if turn.explore:
        state.delegates.order[replica, group] = order


@inline
def _shared_action(state: UnanimousState, turn: Turn, replica: Any, group: Any) -> Any:
    """Return the action that all of a group's members played, or `NO_ORDER` if they differ."""
    members = state.groups.members
    shared = np.int64(turn.actions[lane_of(members.items[members.start[group]], replica, turn.replicas)])
    for place in span(members.start[group], members.start[group + ONE]):
        if turn.actions[lane_of(members.items[place], replica, turn.replicas)] != shared:
            shared = np.int64(NO_ORDER)
    return shared
