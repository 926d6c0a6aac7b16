"""A group game's tables by the actions chosen, as expectations over the actions that noise makes of them."""

import math

import numpy as np

from netgames_env.games import GroupGame
from netgames_env.group_tables import cell_terms, counts_by_cell
from netgames_env.mechanisms.pool_payoffs import PoolPayoffs

_MOST_CHANCES = 400_000_000  # worked out on the way to the largest pool


def check_noisy_pools(largest: int, n_actions: int) -> None:
    """Refuse pools for which the expectation would take too long."""
    chances = 0
    for others in range(largest):
        chances += math.comb(others + n_actions - 1, others) ** 2
        if chances > _MOST_CHANCES:
            raise ValueError(
                f"With action_noise and {n_actions} actions, a group may have up to {others:,} players, and one here "
                f"has {largest:,}. Use a network with smaller hubs."
            )


def noisy_pool_payoffs(game: GroupGame, sizes: list[int], noise: np.ndarray) -> PoolPayoffs:
    """Like `pool_payoffs`. `noise` is (A, A), the chance of each action played, by the action chosen."""
    tables = []
    totals = []
    others = np.ones((1, 1))  # the chance that a player's others play each cell, by the cell that they chose
    for size in range(1, sizes[-1] + 1):
        joined = _cells_with_one_more(size - 1, game.n_actions)
        if size in sizes:
            table = np.zeros_like(game.table(size))
            by_others_played = np.take_along_axis(game.table(size), joined, axis=1)
            np.put_along_axis(table, joined, noise @ by_others_played @ others.T, axis=1)
            tables.append(table)
            totals.append((counts_by_cell(size, game.n_actions) * table).sum(axis=0))
        if size < sizes[-1]:
            others = _chances_with_one_more(others, joined, noise)
    return PoolPayoffs(np.concatenate(tables, axis=1), np.concatenate(totals))


def _cells_with_one_more(size: int, n_actions: int) -> np.ndarray:
    """Return (A, cells), what each cell of a group becomes when one more player joins on each action."""
    up_to = counts_by_cell(size, n_actions).cumsum(axis=0)
    terms = cell_terms(size + 1, n_actions)
    joined = np.zeros(up_to.shape, np.int64)
    for action in range(n_actions):
        for last in range(n_actions - 1):
            joined[action] += terms[last, up_to[last] + (action <= last)]
    return joined


def _chances_with_one_more(chances: np.ndarray, joined: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Each cell of the larger group is some cell of the smaller one, with a newcomer who chose some action."""
    cells, first = np.unique(joined, return_index=True)
    chosen, smaller = np.divmod(first, joined.shape[1])
    before = chances[smaller]
    after = np.zeros((len(cells), len(cells)))
    for played in range(len(noise)):
        after[:, joined[played]] += noise[chosen, played, None] * before
    return after
