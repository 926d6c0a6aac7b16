"""The kernels that score a round. Each replica's sums are its own, so they do not depend on the other replicas."""

import numpy as np

from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.lanes import span


@kernel
def add_games(
    ends: np.ndarray, games: np.ndarray, payoffs: np.ndarray, actions: np.ndarray, values: np.ndarray
) -> None:
    """Add to `values` what each action would earn in each role, against `actions` (replicas, roles, agents).

    `ends` and `games` are (2, links), the latter the weight of the games with each end as the row player. `payoffs` is
    (2, A, A) by role, the other's action and one's own. `values` is (replicas, roles, agents, A).
    """
    last = actions.shape[1] - 1
    for replica in span(0, len(actions)):
        for end in range(2):
            for link in span(0, ends.shape[1]):
                row, column, weight = ends[end, link], ends[1 - end, link], games[end, link]
                a, b = actions[replica, 0, row], actions[replica, last, column]
                for action in span(0, values.shape[3] if weight else 0):
                    values[replica, 0, row, action] += weight * payoffs[0, b, action]
                    values[replica, last, column, action] += weight * payoffs[1, a, action]


@kernel
def add_pools(
    start: np.ndarray,
    members: np.ndarray,
    first_cell: np.ndarray,
    table: np.ndarray,
    actions: np.ndarray,
    values: np.ndarray,
) -> None:
    """Likewise in a group game. A pool has `members[start[pool] : start[pool + 1]]`, and cells in `table`."""
    for replica in span(0, len(actions)):
        for pool in span(0, len(first_cell)):
            cell, seats = first_cell[pool], (start[pool], start[pool + np.uint64(1)])
            for seat in span(*seats):
                cell += actions[replica, 0, members[seat]] == 0
            for seat in span(*seats):
                others = cell - (actions[replica, 0, members[seat]] == 0)
                values[replica, 0, members[seat], 0] += table[0, others + 1]
                values[replica, 0, members[seat], 1] += table[1, others]


@kernel
def add_round(
    actions: np.ndarray, values: np.ndarray, earned: np.ndarray, gaps: np.ndarray, taken: np.ndarray, most: np.ndarray
) -> None:
    """Add each agent's payoff (replicas, agents), the best gain (replicas,) and its actions (replicas, agents, A).

    `most` (replicas,) keeps the highest total payoff of any round.
    """
    for replica in span(0, len(actions)):
        gap = total = 0.0
        for agent in span(0, actions.shape[2]):
            payoff = gain = 0.0
            for role in span(0, actions.shape[1]):
                own = best = values[replica, role, agent, actions[replica, role, agent]]
                for action in span(0, values.shape[3]):
                    best = max(best, values[replica, role, agent, action])
                payoff, gain = payoff + own, gain + (best - own)
                taken[replica, agent, actions[replica, role, agent]] += 1 / actions.shape[1]
            earned[replica, agent] += payoff
            total += payoff
            gap = max(gap, gain)
        gaps[replica] += gap
        most[replica] = max(most[replica], total)
