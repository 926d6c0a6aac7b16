"""What the pools of a group game pay."""

import copy
from typing import Any, Self

import numpy as np

from netgames_env.games import GroupGame
from netgames_env.group_tables import cells_of_joint_actions, counts_by_cell
from netgames_env.kernels.compiler import constant, kernel
from netgames_env.kernels.lanes import span
from netgames_env.mechanisms.mechanism import Expectation
from netgames_env.mechanisms.noisy_pools import noisy_pool_payoffs
from netgames_env.mechanisms.pool_payoffs import PoolCells, pool_cells, pool_payoffs, pool_sizes
from netgames_env.networks.network import Network
from netgames_env.networks.topology import topology_of


class PoolExpectation(Expectation):
    _noise: np.ndarray | None = None

    def __init__(self, game: GroupGame, network: Network) -> None:
        topology = topology_of(network, listed=True)
        hosts = np.arange(network.n_agents)
        self._n_actions = game.n_actions
        self._cells = pool_cells(game, network)
        self._members = np.insert(topology.neighbor, topology.start[1:], hosts)  # of each pool, with its host last
        self._start = topology.start + np.arange(network.n_agents + 1)
        self._sizes = pool_sizes(network)
        self._pools_by_size = np.bincount(network.degrees + 1)[self._sizes]
        self._first_by_size = np.unique(self._cells.first)
        # For each size of pool, the cells in which all play one action.
        self._all_alike = {size: counts_by_cell(size, game.n_actions).argmax(axis=1) for size in self._sizes}
        self.seats = float(len(self._members))
        self._set_payoffs(game)

    def _set_payoffs(self, game: GroupGame) -> None:
        if self._noise is None:
            self._table, totals = pool_payoffs(game, self._sizes)
        else:
            self._table, totals = noisy_pool_payoffs(game, self._sizes, self._noise)
        self._totals = dict(zip(self._sizes, np.split(totals, self._first_by_size[1:]), strict=True))
        self.totals_key = totals.tobytes()
        self.least = min(total.min() / size for size, total in self._totals.items())
        self.scale = self.seats * np.abs(self._table).max()

    def of_game(self, game: GroupGame) -> Self:
        other = copy.copy(self)
        other._set_payoffs(game)
        return other

    def with_noise(self, game: GroupGame, noise: np.ndarray) -> Self:
        other = copy.copy(self)
        other._noise = noise
        return other.of_game(game)

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        values = np.zeros((*actions.shape, self._n_actions))
        up_to = np.zeros(self._n_actions, np.int64)
        _add_pools(
            constant(self._n_actions), self._start, self._members, self._cells, self._table, actions, values, up_to
        )
        return values

    def bracket(self) -> tuple[float, float]:
        by_size = [(*total[self._all_alike[size][::-1]], total.max()) for size, total in self._totals.items()]
        *alike, most = self._pools_by_size @ np.array(by_size)
        return max(alike), most

    def factors(self, most_cells: int) -> tuple[Any, np.ndarray, Any] | None:
        joint_actions = float(self._n_actions) ** np.minimum(self._sizes, 64)  # by size, capped so as not to overflow
        if self._pools_by_size @ joint_actions > most_cells:
            return None
        tables = {size: total[cells_of_joint_actions(size, self._n_actions)] for size, total in self._totals.items()}
        pools = [pool.tolist() for pool in np.split(self._members, self._start[1:-1])]
        return pools, np.full(len(pools), self._n_actions), [tables[len(pool)] for pool in pools]


@kernel
def _add_pools(
    action_set: tuple[int, ...],
    start: np.ndarray,
    members: np.ndarray,
    cells: PoolCells,
    table: np.ndarray,
    actions: np.ndarray,
    values: np.ndarray,
    up_to: np.ndarray,
) -> None:
    """Add to `values` (replicas, 1, agents, A) what each action would earn against `actions` (replicas, 1, agents).

    Pool i has the `members` from `start[i]` to `start[i + 1]`. `table` is (A, cells), as in `PoolPayoffs`.
    `up_to` (A,) is working space for a pool's players on the actions up to each.
    """
    n_actions = len(action_set)
    for replica in span(0, len(actions)):
        for pool in span(0, len(cells.first)):
            in_pool = members[start[pool] : start[pool + np.uint64(1)]]
            for last in range(n_actions - 1):
                players = 0
                for member in in_pool:
                    players += actions[replica, 0, member] <= last
                up_to[last] = players
            for member in in_pool:
                taken = actions[replica, 0, member]
                for action in range(n_actions):
                    cell = np.uint64(cells.first[pool])
                    for last in range(n_actions - 1):
                        cell += cells.terms[last, np.uint64(up_to[last] - (taken <= last) + (action <= last))]
                    values[replica, 0, member, action] += table[action, cell]
