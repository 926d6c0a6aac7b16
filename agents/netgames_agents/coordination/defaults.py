"""The rates that a coordinated learner uses unless told otherwise. They never depend on the game."""

from typing import NamedTuple

import numpy as np

from netgames_agents.coordination.grouping import Grouping
from netgames_agents.core.histories import Histories
from netgames_agents.core.rates import packed
from netgames_agents.core.schedules import Exponential, Linear, Rate
from netgames_agents.core.view import View
from netgames_env.kernels.lanes import SHARED, laid_out

_LEAST_STEP = 0.002  # so that the tables can follow others who go on learning
_HEAD_START = 50  # visits


@laid_out(SHARED)
class Steps(NamedTuple):
    """The step after each number of visits, as (2, visits): for the tables over scopes, and for members' own."""

    of_tables: np.ndarray
    of_values: np.ndarray
    by_visits: bool  # whether the tables take these steps, and not α


def steps_by_visits(n_states: int = 0) -> Steps:
    """A member's own table has a head start, so that it learns first whatever needs no coordination.

    Where the environment has several states, the luck of the next is noise in every target. The tables over scopes
    then take steps of 1 / visits, which average it out fastest.
    """
    own = np.arange(1.0, 3_000)  # the visits that each kind of table is taken to have had
    shared = own + _HEAD_START
    of_scopes = 1.5 / (own + 20) if n_states > 1 else 2 * shared**-0.9
    of_tables = np.maximum([of_scopes, own**-0.8], _LEAST_STEP)
    of_values = np.maximum([0.5 * shared**-0.7, 0.5 * own**-0.7], _LEAST_STEP)
    return Steps(of_tables, of_values, by_visits=True)


def default_gamma(view: View, own: np.ndarray, histories: Histories | None) -> float:
    """γ is 0 unless today's actions can change tomorrow's rewards.

    They can through the state of a task or of another environment, or through agents outside the learner who react.
    """
    return 0.9 if histories is not None and (view.n_states or not own.all()) else 0.0


def default_rates(
    view: View, grouping: Grouping, histories: Histories | None, gamma: Rate, tabular: bool
) -> dict[str, Rate]:
    """Return ε, and α unless each cell's step falls with its visits.

    Uniform exploration comes first, as optimistic starting values fail in the stag hunt. It lasts longer where one
    reward has to be split among more tables and histories, or passed back over more steps. α starts high, where
    exact rewards are fitted fastest, and falls so that random ones average out.
    """
    tables = np.bincount(grouping.group)[grouping.group].mean()  # in the group of a typical table
    states = 1 if histories is None else max(view.n_states, view.n_actions**histories.depth)
    is_drawn = _has_drawn_games(view)
    steps = max(3_000, 600 * tables) if is_drawn else max(1_200, 24 * view.n_actions * tables)
    if not tabular and (histories is not None or view.roles > 1):
        cells = min((states * view.n_actions) ** 2, 2_000)  # of a link's table
        least = 0 if histories is None else max(6_000, 15 * cells)
        return {"epsilon": Linear(1, 0.1, round(max(steps, least)))}
    discount = min(max(packed(gamma, 1).schedule[:2]), 0.99) if tabular else 0
    steps = round(steps * max(min(states, 10), 1 / (1 - discount)))
    alpha = Exponential(0.3, 0.01, steps) if is_drawn else Exponential(1 - discount / 2, 0.02, 16 * steps)
    return {"alpha": alpha, "epsilon": Linear(1, 0.1, steps)}


def _has_drawn_games(view: View) -> bool:
    """Whether chance decides who meets whom, or what they play. Rewards are then random in any game."""
    description = view.description
    if description is None or description.is_task:
        return False
    return description.interaction != "all_neighbors" or description.action_noise > 0
