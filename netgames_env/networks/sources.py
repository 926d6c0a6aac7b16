"""Turning the environment's `network` argument into a `Network`."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.networks.files.reading import FileNetwork, read_network
from netgames_env.networks.generators import DEFAULT_DEGREE, GENERATORS, NETWORKS_BY_DEGREE, RANDOM_NETWORKS
from netgames_env.networks.graphs import from_adjacency, from_graph
from netgames_env.networks.network import Network, check_size

DEFAULT_AGENTS = 10
REAL_NETWORKS = ("karate_club", "florentine_families", "les_miserables", "davis_southern_women")
NETWORKS = (*GENERATORS, *REAL_NETWORKS)


def as_network(
    source: Any, *, n_agents: int | None, mean_degree: float | None, seed: int, weight: str | None
) -> Network:
    """Return the network for a name, a file, a networkx graph or a SciPy sparse adjacency matrix."""
    if n_agents is not None:
        n_agents = checks.integer("n_agents", n_agents, 2)
        check_size(n_agents, 0)
    if mean_degree is not None:
        mean_degree = checks.number("mean_degree", mean_degree, 0)
    seed = checks.integer("network_seed", seed, 0)
    if seed and not (isinstance(source, str) and source in RANDOM_NETWORKS):
        raise ValueError(
            f"network_seed={seed} would have no effect, since this network is not drawn at random. "
            f"Leave it out, or choose a network that takes it: {', '.join(RANDOM_NETWORKS)}."
        )
    if weight is not None and not isinstance(weight, str):
        raise TypeError(f"weight must be the name of a link attribute, such as 'weight', or None, not {weight!r}.")
    if isinstance(source, str) and source in GENERATORS:
        if weight is not None:
            raise ValueError(f"A generated {source} network has no weights. Use weight=None, or pass your own graph.")
        n_agents = n_agents or DEFAULT_AGENTS
        if mean_degree is None:
            mean_degree = DEFAULT_DEGREE if source == "lattice" else min(DEFAULT_DEGREE, n_agents - 1)
        return GENERATORS[source](n_agents, mean_degree, np.random.default_rng(seed))
    network = _given_network(source, weight)
    if n_agents not in (None, network.n_agents):
        raise ValueError(f"The network has {network.n_agents} nodes, but n_agents is {n_agents}. Leave n_agents out.")
    return network


def check_degree(source: Any, network: Network, mean_degree: float | None) -> None:
    """Refuse a stated mean degree that neither shaped the network nor is true of it."""
    if mean_degree is None or (isinstance(source, str) and source in RANDOM_NETWORKS):
        return
    actual = 2 * network.n_links / network.n_agents
    if math.isclose(mean_degree, actual):
        return
    if isinstance(source, str) and source == "lattice":
        raise ValueError(f"A lattice of {network.n_agents} agents has degree {actual:g}. Use n_agents=5 or more.")
    raise ValueError(
        f"mean_degree={mean_degree} would have no effect on this network, whose mean degree is {actual:g}. "
        f"Leave it out, or choose a network that takes it: {', '.join(NETWORKS_BY_DEGREE)}."
    )


def _check_weight(network: Network, weight: str | None) -> None:
    """A network that has been read has its weights already, or has lost them."""
    if weight is None:
        return
    if network.weights is None:
        raise ValueError(f"This network was read without weights. Give weight={weight!r} to read_network instead.")
    if isinstance(network, FileNetwork) and weight != network.weight:
        raise ValueError(
            f"This network was read with weight={network.weight!r}, not {weight!r}. Give weight to read_network alone."
        )


def _given_network(source: Any, weight: str | None) -> Network:
    if isinstance(source, Network):
        _check_weight(source, weight)
        return source
    if isinstance(source, os.PathLike) or (isinstance(source, str) and source not in REAL_NETWORKS):
        path = Path(source).expanduser()
        if isinstance(source, str) and not (path.is_file() or path.suffix or path.parent.name):
            checks.one_of("network", source, NETWORKS)
        return read_network(source, weight=weight)
    import networkx as nx

    if isinstance(source, str):
        source = getattr(nx, f"{source}_graph")()
    if isinstance(source, nx.Graph):
        return from_graph(source, weight)
    if hasattr(source, "tocoo"):
        return from_adjacency(source, weight is not None)
    raise TypeError(
        f"network must be a name, a file, a networkx graph or a SciPy sparse matrix, not {type(source).__name__}. "
        "Wrap a list of links in networkx.Graph, and a dense adjacency matrix in scipy.sparse.csr_array."
    )
