"""The generated networks. Each takes the number of agents, the mean degree and a random generator."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.randomness import below, draw
from netgames_env.networks.lattices import lattice
from netgames_env.networks.network import Network, check_size, pair_numbers

DEFAULT_DEGREE = 4
REWIRING = 0.1


def random(n: int, degree: float, rng: Generator) -> Network:
    """Erdős and Rényi's G(n, m): every graph with n × degree / 2 links is equally likely."""
    links = round(n * _feasible(n, degree) / 2)
    pairs = rng.choice(n * (n - 1) // 2, links, replace=False, shuffle=False)
    pairs_before = np.cumsum(np.arange(n, dtype=np.int64))  # of the pairs whose later agent is 1, 2, ...
    later = np.searchsorted(pairs_before, pairs, side="right")
    return Network.from_pairs(n, pairs - pairs_before[later - 1], later)


def scale_free(n: int, degree: float, rng: Generator) -> Network:
    """Barabási and Albert's model: each newcomer links to degree / 2 agents, in proportion to their degrees."""
    least = min(2, n - 1)
    if degree < least:
        raise ValueError(
            f"A scale_free network is connected, so its mean_degree must be at least {least}, not {degree:g}."
        )
    links_before = np.floor(np.arange(n + 1) * max(_feasible(n, degree), 2) / 2).astype(np.int64)  # by newcomer
    new_links = np.minimum(np.diff(links_before), np.arange(n))  # at most one to each earlier agent
    newcomers = np.repeat(np.arange(n), new_links)
    ends = np.stack([newcomers, newcomers], axis=1).ravel()
    _attach(ends, np.zeros(n, np.int64), rng.integers(2**64, dtype=np.uint64))
    return Network.from_pairs(n, ends[::2], ends[1::2])


@kernel
def _attach(ends: np.ndarray, last_chosen_by: np.ndarray, key: np.uint64) -> None:
    """Give each newcomer's link its other end. Drawing among the earlier ends favors agents by their degree.

    Args:
        ends: (2 × links,) each link's newcomer twice. The second is replaced.
        last_chosen_by: (agents,) zeros, as working space.
    """
    ends[1] = 0
    earlier = 2  # the number of ends that were there before this newcomer
    draws = 0
    for place in range(2, len(ends), 2):
        newcomer = ends[place]
        if newcomer != ends[place - 2]:
            earlier = place
        while ends[place + 1] == newcomer:
            candidate = ends[below(draw(key, draws), earlier)]
            draws += 1
            if last_chosen_by[candidate] != newcomer:
                last_chosen_by[candidate] = newcomer
                ends[place + 1] = candidate


def small_world(n: int, degree: float, rng: Generator) -> Network:
    """Watts and Strogatz's model: a ring of nearest neighbors, with a tenth of the links rewired."""
    if _feasible(n, degree) == n - 1:
        return complete(n, degree, rng)
    if degree % 2:
        raise ValueError(f"A small_world network needs an even mean_degree, not {degree:g}.")
    tails = np.tile(np.arange(n), int(degree) // 2)
    heads = (tails + 1 + np.arange(len(tails)) // n) % n
    pending = np.flatnonzero(rng.random(len(tails)) < REWIRING)
    for _ in range(100):  # in a dense network, a link with nowhere to go stays
        proposed = (tails[pending] + rng.integers(1, n, len(pending))) % n
        pairs, first = np.unique(pair_numbers(n, tails[pending], proposed), return_index=True)
        free = first[~np.isin(pairs, pair_numbers(n, tails, heads), assume_unique=True)]
        heads[pending[free]] = proposed[free]
        pending = np.delete(pending, free)
        if not len(pending):
            break
    return Network.from_pairs(n, tails, heads)


def regular(n: int, degree: float, rng: Generator) -> Network:
    """A random graph in which every agent has the same degree."""
    import networkx as nx

    degree = _feasible(n, degree)
    if degree % 1 or n * degree % 2:
        raise ValueError(
            f"A regular network needs a whole mean_degree, and an even one for {n} agents, not {degree:g}."
        )
    sparse_degree = min(int(degree), n - 1 - int(degree))  # networkx can take forever over a dense graph
    graph = nx.random_regular_graph(sparse_degree, n, seed=int(rng.integers(2**32)))
    if sparse_degree != degree:
        graph = nx.complement(graph)
    tails, heads = np.array(graph.edges).T
    return Network.from_pairs(n, tails, heads)


def ring(n: int, degree: float, rng: Generator) -> Network:
    return Network.from_pairs(n, np.arange(n), (np.arange(n) + 1) % n)


def star(n: int, degree: float, rng: Generator) -> Network:
    """Agent 0 is the hub."""
    return Network.from_pairs(n, np.zeros(n - 1, int), np.arange(1, n))


def complete(n: int, degree: float, rng: Generator) -> Network:
    return Network(n, None)


def _feasible(n: int, degree: float) -> float:
    """Return the degree, if n agents can have it."""
    if degree > n - 1:
        raise ValueError(f"With {n} agents, mean_degree can be at most {n - 1}, not {degree:g}.")
    check_size(n, round(n * degree / 2))
    return degree


GENERATORS: dict[str, Callable[[int, float, Generator], Network]] = {
    generator.__name__: generator
    for generator in (random, scale_free, small_world, regular, lattice, ring, star, complete)
}
RANDOM_NETWORKS = ("random", "scale_free", "small_world", "regular")  # the others need no seed
NETWORKS_BY_DEGREE = (*RANDOM_NETWORKS, "lattice")  # those that a mean degree shapes
