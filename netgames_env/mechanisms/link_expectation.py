"""What a polymatrix game pays on average."""

from typing import Any

import numpy as np

from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.lanes import span
from netgames_env.mechanisms.mechanism import Expectation
from netgames_env.networks.network import Network


class LinkExpectation(Expectation):
    """`payoffs` is (links, A, A, 2), in the order of the network's links."""

    def __init__(self, payoffs: np.ndarray, network: Network) -> None:
        self._payoffs, self._network = payoffs, network
        self._weighted = np.ascontiguousarray(payoffs * network.link_weights[:, None, None, None])
        self._totals = self._weighted.sum(axis=3)
        self.seats = 2 * network.link_weights.sum()
        self.least = self._totals.min(axis=(1, 2)).sum() / self.seats
        self.scale = np.abs(self._weighted).max(axis=(1, 2, 3)).sum()

    def with_noise(self, game: Any, noise: np.ndarray) -> "LinkExpectation":
        return LinkExpectation(np.einsum("ac,bd,lcdp->labp", noise, noise, self._payoffs, optimize=True), self._network)

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        values = np.zeros((*actions.shape, self._totals.shape[1]))
        _add_links(self._network.links, self._weighted, actions, values)
        return values

    def bracket(self) -> tuple[float, float]:
        return self._totals.sum(axis=0).diagonal().max(), self._totals.max(axis=(1, 2)).sum()

    def factors(self, most_cells: int) -> tuple[Any, np.ndarray, Any] | None:
        if self._totals.size > most_cells:
            return None
        return self._network.links.T, np.full(self._network.n_agents, self._totals.shape[1]), self._totals


@kernel
def _add_links(links: np.ndarray, payoffs: np.ndarray, actions: np.ndarray, values: np.ndarray) -> None:
    """Add to `values` (replicas, 1, agents, A) what each action would earn against `actions` (replicas, 1, agents)."""
    for replica in span(0, len(actions)):
        for link in span(0, links.shape[1]):
            row, column = links[0, link], links[1, link]
            for action in span(0, values.shape[3]):
                values[replica, 0, row, action] += payoffs[link, action, actions[replica, 0, column], 0]
                values[replica, 0, column, action] += payoffs[link, actions[replica, 0, row], action, 1]
