"""A network for each replica."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from netgames_env.networks.network import Network, check_size


class OwnNetworks(Network):
    """Each replica's network, all of one size. What only a single network has, such as `links`, raises an error.

    Attributes:
        parts: Each replica's network.
    """

    def __init__(self, parts: Sequence[Network]) -> None:
        _check_alike(parts)
        self._parts = tuple(parts)
        self.n_agents = parts[0].n_agents
        self.complete = parts[0].complete
        self.weights = None if parts[0].weights is None else np.concatenate([part.link_weights for part in parts])
        self.columns = None
        self.notes = []

    @property
    def parts(self) -> tuple[Network, ...]:
        return self._parts

    def _refuse(self) -> NoReturn:
        raise ValueError(
            "This needs one network for all replicas, and here each has its own. Make an environment for each network."
        )

    links: Any = property(_refuse)
    degrees: Any = property(_refuse)

    @property
    def labels(self) -> Any:  # type: ignore[override]
        """The nodes' labels where all the networks have the same, and else the agents' numbers."""
        first = self.parts[0].labels
        return first if all(list(part.labels) == list(first) for part in self.parts) else range(self.n_agents)

    @cached_property
    def by_label(self) -> dict[str, int]:
        """The labels that stand for the same agent in all the networks."""
        first, *others = self.parts
        pairs = first.by_label.items()
        return {label: agent for label, agent in pairs if all(part.by_label.get(label) == agent for part in others)}

    @cached_property
    def has_other_numbers(self) -> bool:
        return any(part.has_other_numbers for part in self.parts)

    def check_not_a_label(self, number: int) -> None:
        for part in self.parts:
            part.check_not_a_label(number)

    @property
    def edge_index(self) -> np.ndarray:
        """One network's after the other's. Replica k's agents are numbered from k × `n_agents` on."""
        return np.hstack([part.edge_index + replica * self.n_agents for replica, part in enumerate(self.parts)])

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(" ".join(part.fingerprint for part in self.parts).encode()).hexdigest()[:16]

    def __str__(self) -> str:
        return f"{len(self.parts):,} networks of {self.n_agents:,} nodes"


def joined(networks: Sequence[Network]) -> Network:
    """Return the networks side by side as one, whose agents are their lanes."""
    replicas = len(networks)
    check_size(0, sum(network.n_links for network in networks))
    links = np.hstack([network.links * replicas + replica for replica, network in enumerate(networks)])
    weights = None if networks[0].weights is None else np.concatenate([network.link_weights for network in networks])
    return Network(networks[0].n_agents * replicas, links, weights)


def _check_alike(parts: Sequence[Network]) -> None:
    first = parts[0]
    for replica, part in enumerate(parts):
        which = f"networks 0 and {replica}"
        if part.n_agents != first.n_agents:
            raise ValueError(
                f"All replicas need the same number of agents, but {which} have {first.n_agents:,} and "
                f"{part.n_agents:,}. Make an environment for each size."
            )
        if (part.weights is None) != (first.weights is None):
            raise ValueError(f"Of {which} only one has weights. Give weights to all, or to none.")
        if part.complete != first.complete:
            raise ValueError(
                f"Of {which} only one is 'complete', which has no list of links. Give networkx.complete_graph instead."
            )
