"""The kernel that scores a round. Each replica's sums are its own, so they do not depend on the other replicas."""

import numpy as np

from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.lanes import span


@kernel
def add_round(
    actions: np.ndarray, values: np.ndarray, earned: np.ndarray, gaps: np.ndarray, taken: np.ndarray, most: np.ndarray
) -> None:
    """Add one round to the sums.

    Args:
        actions: (replicas, roles, agents) what was played.
        values: (replicas, roles, agents, A) what each action would have paid, given the others' actions.
        earned: (replicas, agents) the sum of each agent's payoffs.
        gaps: (replicas,) the sum of the most that one agent could have gained.
        taken: (replicas, agents, A) how often each agent took each action.
        most: (replicas,) the highest total payoff of any round.
    """
    for replica in span(0, len(actions)):
        gap = total = 0.0
        for agent in span(0, actions.shape[2]):
            payoff = gain = 0.0
            for role in span(0, actions.shape[1]):
                own = best = values[replica, role, agent, actions[replica, role, agent]]
                for action in span(0, values.shape[3]):
                    best = max(best, values[replica, role, agent, action])
                payoff += own
                gain += best - own
                taken[replica, agent, actions[replica, role, agent]] += 1 / actions.shape[1]
            earned[replica, agent] += payoff
            total += payoff
            gap = max(gap, gain)
        gaps[replica] += gap
        most[replica] = max(most[replica], total)
