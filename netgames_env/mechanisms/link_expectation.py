"""What a polymatrix game pays on average."""

from typing import Any

import numpy as np

from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.lanes import span
from netgames_env.mechanisms.mechanism import Expectation
from netgames_env.networks.network import Network


class LinkExpectation(Expectation):
    """`payoffs` is (links, A, A, 2), in the order of the network's links. Agent i has the first `counts[i]` actions."""

    def __init__(self, payoffs: np.ndarray, network: Network, counts: np.ndarray) -> None:
        self._payoffs = payoffs
        self._network = network
        self._counts = counts
        self._has_action = np.arange(payoffs.shape[1]) < counts[:, None]
        row, column = network.links
        self._is_cell = self._has_action[row, :, None] & self._has_action[column, None, :]
        self._weighted = np.ascontiguousarray(payoffs * network.link_weights[:, None, None, None])
        self._totals = self._weighted.sum(axis=3)
        self.seats = 2 * network.link_weights.sum()
        self.least = self._totals.min(axis=(1, 2), where=self._is_cell, initial=np.inf).sum() / self.seats
        self.scale = np.abs(self._weighted).max(axis=(1, 2, 3)).sum()

    def with_noise(self, game: Any, noise: np.ndarray) -> "LinkExpectation":
        by_agent = np.broadcast_to(noise, (self._network.n_agents, *noise.shape[-2:]))
        of_row, of_column = by_agent[self._network.links]
        payoffs = np.einsum("lac,lcdp->ladp", of_row, self._payoffs)
        return LinkExpectation(np.einsum("lbd,ladp->labp", of_column, payoffs), self._network, self._counts)

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        values = np.empty((*actions.shape, self._totals.shape[1]))
        values[:] = np.where(self._has_action, 0, -np.inf)
        _add_links(self._network.links, self._weighted, actions, values)
        return values

    def bracket(self) -> tuple[float, float]:
        if_all_alike = self._totals.sum(axis=0).diagonal()[: self._counts.min()]
        return if_all_alike.max(), self._totals.max(axis=(1, 2), where=self._is_cell, initial=-np.inf).sum()

    def factors(self, most_cells: int) -> tuple[Any, np.ndarray, Any] | None:
        if np.count_nonzero(self._is_cell) > most_cells:
            return None
        scopes = self._network.links.T
        if self._is_cell.all():  # one array is read faster than a list
            return scopes, self._counts, self._totals
        shapes = self._counts[scopes].tolist()
        tables = [totals[:rows, :columns] for totals, (rows, columns) in zip(self._totals, shapes, strict=True)]
        return scopes, self._counts, tables


@kernel
def _add_links(links: np.ndarray, payoffs: np.ndarray, actions: np.ndarray, values: np.ndarray) -> None:
    """Add to `values` (replicas, 1, agents, A) what each action would earn against `actions` (replicas, 1, agents).

    `links` is (2, links), and `payoffs` (links, A, A, 2).
    """
    for replica in span(0, len(actions)):
        for link in span(0, links.shape[1]):
            row, column = links[0, link], links[1, link]
            for action in span(0, values.shape[3]):
                values[replica, 0, row, action] += payoffs[link, action, actions[replica, 0, column], 0]
                values[replica, 0, column, action] += payoffs[link, actions[replica, 0, row], action, 1]
