"""The rates that a coordinated learner uses unless told otherwise. They never depend on the game."""

import numpy as np

from netgames_agents.coordination.grouping import Grouping
from netgames_agents.core.histories import Histories
from netgames_agents.core.schedules import Exponential, Linear, Rate, pack
from netgames_agents.core.view import View


def default_rates(
    view: View, own: np.ndarray, grouping: Grouping, histories: Histories | None, gamma: Rate | None
) -> tuple[Rate, ...]:
    """Return α, γ and ε.

    Uniform exploration comes first, as optimistic starting values fail in the stag hunt. It lasts longer where one
    reward has to be split among more tables and histories, or passed back over more steps. α starts high, where
    exact rewards are fitted fastest, and falls so that random ones average out.

    γ is 0 unless today's actions can change tomorrow's rewards: through another environment's state, or through
    agents outside the learner who react. Otherwise it changes no best policy, and only slows learning.
    """
    description = view.description
    if gamma is None:
        gamma = 0.9 if histories is not None and (description is None or not own.all()) else 0.0
    discount = min(max(pack("gamma", gamma)[:2]), 0.99)
    tables = np.bincount(grouping.group)[grouping.group].mean()  # in the group of a typical table
    states = 1 if histories is None else min(max(view.n_states, view.n_actions**histories.depth), 10)
    longer = max(states, 1 / (1 - discount))
    if description is not None and description.interaction != "all_neighbors":
        steps = round(max(3_000, 600 * tables) * longer)
        return Exponential(0.3, 0.01, steps), gamma, Linear(1, 0.1, steps)
    steps = round(max(1_200, 40 * tables) * longer)
    return Exponential(1 - discount / 2, 0.02, 16 * steps), gamma, Linear(1, 0.1, steps)
