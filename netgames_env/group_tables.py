"""A group game's table: a row for each own action, and a cell for each way to divide the group among the actions.

With p_j players on the actions 0 to j, the cell is the sum of C(p_j + j, j + 1) over all actions but the last. That
leaves no gaps, and with two actions it is the number of cooperators.
"""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

MAX_ENTRIES = 50_000_000  # payoffs in all the tables of one environment


def check_entries(sizes: Iterable[int], n_actions: int, n_games: int = 1) -> None:
    """Refuse tables that would be too large for groups of these sizes."""
    cells = {size: math.comb(size + n_actions - 1, n_actions - 1) for size in sizes}
    if n_games * n_actions * sum(cells.values()) > MAX_ENTRIES:
        fewer = "fewer actions" if n_games == 1 else "fewer actions or games"
        raise ValueError(
            f"With {n_actions} actions and groups of up to {max(cells):,} players, the tables would have more than the "
            f"limit of {MAX_ENTRIES:,} payoffs. Use {fewer}, or a network with smaller hubs."
        )


def cell_of(counts: Sequence[int]) -> int:
    """Return the cell of a group with so many players on each action."""
    return sum(math.comb(players + j, j + 1) for j, players in enumerate(itertools.accumulate(counts[:-1])))


def cell_terms(size: int, n_actions: int) -> np.ndarray:
    """Return (A − 1, size + 1), with C(p + j, j + 1) at [j, p]."""
    terms = [np.arange(size + 1)]
    for _ in range(n_actions - 2):
        terms.append(terms[-1].cumsum())
    return np.array(terms, np.uint32)


def counts_by_cell(size: int, n_actions: int) -> np.ndarray:
    """Return (A, cells), the players on each action."""
    up_to = np.arange(size + 1)[None]  # (j + 1, cells) the players on the actions 0 to 0, ..., 0 to j
    for _ in range(n_actions - 2):
        lengths = np.bincount(up_to[-1]).cumsum()  # p players on the actions up to the next go with these first cells
        earlier = np.concatenate([up_to[:, :length] for length in lengths], axis=1)
        up_to = np.vstack([earlier, np.repeat(np.arange(size + 1), lengths)])
    return np.diff(up_to, axis=0, prepend=0, append=size)


def cells_of_joint_actions(size: int, n_actions: int) -> np.ndarray:
    """Return the cell of each joint action, with an axis for each player."""
    cells = np.zeros((n_actions,) * size, np.uint32)
    for last, terms in enumerate(cell_terms(size, n_actions)):
        players = np.zeros((), np.uint8)
        for _ in range(size):
            players = np.stack([players + (action <= last) for action in range(n_actions)])
        cells += terms[players]
    return cells


def possible_payoffs(table: np.ndarray, size: int) -> np.ndarray:
    """Return the payoffs of the actions that someone takes."""
    return table[counts_by_cell(size, len(table)) > 0]


def is_linear(table: np.ndarray, size: int) -> bool:
    """Whether each action's payoff is a sum of terms in one other player's action."""
    if size == 1:
        return True
    counts = counts_by_cell(size, len(table))
    for action, payoffs in enumerate(table):
        is_taken = counts[action] > 0
        others = counts[:, is_taken]
        others[action] -= 1
        if_all_alike = payoffs[is_taken][others.argmax(axis=1)]
        if np.abs(if_all_alike @ others / (size - 1) - payoffs[is_taken]).max() > 1e-12 * np.abs(table).max():
            return False
    return True
