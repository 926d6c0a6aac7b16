"""The arguments that say which network an environment has, or which each of its replicas has."""

import numbers
from typing import Any, NamedTuple

import numpy as np

from netgames_env.networks.generators import RANDOM_NETWORKS
from netgames_env.networks.network import MAX_LINKS, Network
from netgames_env.networks.own_networks import OwnNetworks
from netgames_env.networks.sources import as_network, check_degree


class Recipe(NamedTuple):
    """The environment's arguments for its network, except the seed."""

    network: Any
    n_agents: int | None
    mean_degree: float | None
    weight: str | None

    @property
    def is_random(self) -> bool:
        """Whether another seed gives every replica another network."""
        sources = self.network if _is_list_of_networks(self.network) else [self.network]
        return all(isinstance(source, str) and source in RANDOM_NETWORKS for source in sources)

    def make(self, seed: Any, replicas: int) -> Network:
        """Return one network for all replicas, or `OwnNetworks` if there is a list of networks or of seeds."""
        has_sources = _is_list_of_networks(self.network)
        has_seeds = isinstance(seed, list | tuple | range) or (isinstance(seed, np.ndarray) and seed.ndim > 0)
        if not (has_sources or has_seeds):
            return self._make_one(self.network, seed)
        sources = _one_each("network", self.network, replicas) if has_sources else [self.network] * replicas
        seeds = _one_each("network_seed", seed, replicas) if has_seeds else [seed] * replicas
        if has_seeds and not self.is_random:
            raise not_random()
        first = self._make_one(sources[0], seeds[0])
        if replicas == 1:
            return first
        if not first.complete and first.n_links * replicas > MAX_LINKS:
            raise ValueError(
                f"{replicas:,} networks of {first.n_links:,} links are past the limit of {MAX_LINKS:,} links in all. "
                "Use fewer replicas, or let them share a network."
            )
        return OwnNetworks([first, *map(self._make_one, sources[1:], seeds[1:])])

    def _make_one(self, source: Any, seed: Any) -> Network:
        built = as_network(source, n_agents=self.n_agents, mean_degree=self.mean_degree, seed=seed, weight=self.weight)
        check_degree(source, built, self.mean_degree)
        if isinstance(built, OwnNetworks):
            raise TypeError("network cannot be all the networks of another environment. Give a list of them.")
        return built


def not_random() -> ValueError:
    return ValueError(
        "network_seed would have no effect, since this network is not drawn at random. Leave it out, or make the "
        f"environment with a network that takes it: {', '.join(RANDOM_NETWORKS)}."
    )


def _is_list_of_networks(value: Any) -> bool:
    """Whether it lists networks, and not links or a matrix's rows."""
    if not (isinstance(value, list | tuple) and value):
        return False
    return not any(isinstance(item, list | tuple | np.ndarray | numbers.Number) for item in value)


def _one_each(name: str, values: Any, replicas: int) -> Any:
    count = len(values[: replicas + 1])  # a range may be too long to count
    if count != replicas:
        given = count if count < replicas else "more"
        raise ValueError(
            f"A list as {name} needs one for each replica, so {replicas}, not {given}. "
            f"Make a vector_env with as many replicas, or give one {name} for all."
        )
    return values
