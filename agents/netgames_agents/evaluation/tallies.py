"""The kernel that scores a round. Each replica's sums are its own, so they do not depend on the other replicas."""

import numpy as np

from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.lanes import span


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
