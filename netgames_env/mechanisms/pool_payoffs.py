"""A group game's tables for all the sizes of pool in a network, end to end."""

from typing import NamedTuple

import numpy as np

from netgames_env.games import GroupGame
from netgames_env.group_tables import cell_terms
from netgames_env.networks.network import Network


class PoolCells(NamedTuple):
    """What gives a pool's cell, in any game on one network."""

    first: np.ndarray  # (agents,) where the table of the pool that each one hosts begins
    terms: np.ndarray  # as `group_tables.cell_terms` has them


class PoolPayoffs(NamedTuple):
    """Where each replica has a game of its own, both have a last axis over replicas."""

    table: np.ndarray  # (A, cells) by own action
    totals: np.ndarray  # (cells,) what the pool pays in all


def pool_sizes(network: Network) -> list[int]:
    return np.flatnonzero(np.bincount(network.degrees + 1)).tolist()


def pool_cells(game: GroupGame, network: Network) -> PoolCells:
    sizes = pool_sizes(network)
    starts = np.cumsum([0] + [game.table(size).shape[1] for size in sizes], dtype=np.uint32)
    first = starts[np.searchsorted(sizes, network.degrees + 1)]
    return PoolCells(first, cell_terms(sizes[-1], game.n_actions))


def pool_payoffs(game: GroupGame, sizes: list[int]) -> PoolPayoffs:
    table = np.concatenate([game.table(size) for size in sizes], axis=1)
    return PoolPayoffs(table, np.concatenate([game.totals(size) for size in sizes]))
