"""What the pools of a group game pay."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np

from netgames_env.games import GroupGame
from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.lanes import span
from netgames_env.mechanisms.mechanism import Expectation
from netgames_env.networks.network import Network
from netgames_env.networks.topology import topology_of


class PoolPayoffs(NamedTuple):
    table: np.ndarray  # (2, cells) by own action, and `first_cell[host] + cooperators`
    first_cell: np.ndarray  # (agents,)


def pool_payoffs(game: GroupGame, network: Network) -> PoolPayoffs:
    sizes, size_of_host = np.unique(network.degrees + 1, return_inverse=True)
    table = np.concatenate([game.table(size) for size in sizes.tolist()], axis=1)
    return PoolPayoffs(table, (np.cumsum(sizes + 1) - sizes - 1)[size_of_host])


class PoolExpectation(Expectation):
    def __init__(self, game: GroupGame, network: Network) -> None:
        topology, hosts = topology_of(network, listed=True), np.arange(network.n_agents)
        self._network = network
        self._members = np.insert(topology.neighbor, topology.start[1:], hosts)  # of each pool, with its host last
        self._start = topology.start + np.arange(network.n_agents + 1)
        self._sizes = network.degrees + 1
        self.seats = float(len(self._members))
        self._set_payoffs(game)

    def _set_payoffs(self, game: GroupGame) -> None:
        self._payoffs = pool_payoffs(game, self._network)
        sizes, self._pools_by_size = np.unique(self._sizes, return_counts=True)
        self._totals = {size: _totals(game.table(size)) for size in sizes.tolist()}
        self.totals_key = np.concatenate(list(self._totals.values())).tobytes()
        self.least = min(total.min() / size for size, total in self._totals.items())
        self.scale = self.seats * np.abs(self._payoffs.table).max()

    def of_game(self, game: GroupGame) -> Self:
        other = copy.copy(self)
        other._set_payoffs(game)
        return other

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        values = np.zeros((*actions.shape, 2))
        _add_pools(self._start, self._members, self._payoffs, actions, values)
        return values

    def bracket(self) -> tuple[float, float]:
        by_size = np.array([(total[0], total[-1], total.max()) for total in self._totals.values()])
        all_defect, all_cooperate, most = self._pools_by_size @ by_size
        return max(all_defect, all_cooperate), most

    def factors(self, most_cells: int) -> tuple[Any, np.ndarray, Any] | None:
        if self._pools_by_size @ 2.0 ** np.minimum(list(self._totals), 64) > most_cells:
            return None
        tables = {size: total[_cooperators(size)] for size, total in self._totals.items()}
        pools = [pool.tolist() for pool in np.split(self._members, self._start[1:-1])]
        return pools, np.full(len(pools), 2), [tables[size] for size in self._sizes.tolist()]


def _totals(table: np.ndarray) -> np.ndarray:
    """Return what a pool pays in all, by its number of cooperators."""
    cooperators = np.arange(table.shape[1])
    return cooperators * table[0] + cooperators[::-1] * table[1]


def _cooperators(size: int) -> np.ndarray:
    """Return the number of cooperators in each joint action of a pool."""
    counts = np.zeros((), np.uint8)
    for _ in range(size):
        counts = np.stack([counts + 1, counts])
    return counts


@kernel
def _add_pools(
    start: np.ndarray, members: np.ndarray, payoffs: PoolPayoffs, actions: np.ndarray, values: np.ndarray
) -> None:
    """Add to `values` (replicas, 1, agents, 2) what each action would earn against `actions` (replicas, 1, agents)."""
    for replica in span(0, len(actions)):
        for pool in span(0, len(payoffs.first_cell)):
            in_pool = members[start[pool] : start[pool + np.uint64(1)]]
            cell = payoffs.first_cell[pool]
            for member in in_pool:
                cell += actions[replica, 0, member] == 0
            for member in in_pool:
                without_it = cell - (actions[replica, 0, member] == 0)
                values[replica, 0, member, 0] += payoffs.table[0, without_it + 1]
                values[replica, 0, member, 1] += payoffs.table[1, without_it]
