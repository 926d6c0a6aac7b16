"""Where to draw each agent. A network always gets the same layout."""

from collections.abc import Hashable

import numpy as np

from netgames_env.networks.network import Network

_SPRING_AGENTS = 300  # up to which a force-directed layout is quick enough
_PIVOTS = 24
_CELLS_PER_AGENT = 10  # at most. Pairs of numbers that are spread more thinly are only names.


def agent_grid(network: Network) -> np.ndarray | None:
    """Return (rows, columns) the agent in each cell of a lattice, and −1 in an empty cell. None for other networks.

    A graph counts as a lattice if its nodes are (row, column), unless it has positions.
    """
    if network.positions is not None:
        return None
    if network.columns:
        cells = np.stack(np.divmod(np.arange(network.n_agents), network.columns), axis=1)
    elif all(_is_cell(node) for node in network.labels):
        cells = np.array(network.labels, float)
        cells -= cells.min(axis=0)
    else:
        return None
    shape = cells.max(axis=0) + 1
    if shape.prod() > _CELLS_PER_AGENT * network.n_agents:
        return None
    grid = np.full(shape.astype(int), -1)
    rows, columns = cells.astype(int).T
    grid[rows, columns] = np.arange(network.n_agents)
    return grid


def _is_cell(node: Hashable) -> bool:
    return isinstance(node, tuple) and len(node) == 2 and all(isinstance(part, int | np.integer) for part in node)


def free_layout(network: Network) -> np.ndarray:
    """Return (agents, 2) places in the unit disc, or in the square around it. As on a screen, y points down."""
    n = network.n_agents
    if network.positions is not None:
        return _fitted(network.positions)
    if network.complete:
        return _circle(n) if n <= 60 else _sunflower(n)
    is_ring = network.n_links == n and np.isin(np.ptp(network.links, axis=0), (1, n - 1)).all()
    if is_ring:
        return _circle(n)
    is_star = network.n_links == n - 1 and network.degrees[0] == n - 1
    if is_star:
        return np.concatenate([[[0, 0]], _circle(n - 1)]) if n <= 100 else _sunflower(n)
    places = _springs(network) if n <= _SPRING_AGENTS else _by_distances(network)
    return _spread(places)


def _fitted(positions: np.ndarray) -> np.ndarray:
    """Center a given drawing, and scale both axes alike."""
    low = positions.min(axis=0) / 2
    high = positions.max(axis=0) / 2
    return (positions - (low + high)) / (high - low).max() * [1, -1]


def _circle(n: int) -> np.ndarray:
    return _polar(np.ones(n), 2 * np.pi * np.arange(n) / n)


def _sunflower(n: int) -> np.ndarray:
    return _polar(np.sqrt(np.arange(n) / (n - 1)), np.pi * (3 - np.sqrt(5)) * np.arange(n))


def _polar(radius: np.ndarray, angle: np.ndarray) -> np.ndarray:
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)


def _springs(network: Network) -> np.ndarray:
    import networkx as nx

    graph = nx.empty_graph(network.n_agents)
    graph.add_edges_from(network.links.T.tolist())
    return np.array(list(nx.spring_layout(graph, iterations=100, seed=0).values()))


def _by_distances(network: Network) -> np.ndarray:
    """Take the two principal components of the distances to a few agents, which needs time linear in the links."""
    from scipy.sparse import csgraph, csr_array

    n = network.n_agents
    rng = np.random.default_rng(0)
    adjacency = csr_array((np.ones(network.n_links), network.links.astype(np.int32)), (n, n))
    component = csgraph.connected_components(adjacency, directed=False)[1]
    main = component == np.bincount(component).argmax()
    pivots = rng.choice(np.flatnonzero(main), _PIVOTS)
    distances = csgraph.dijkstra(adjacency, directed=False, indices=pivots, unweighted=True).T[main]
    distances += rng.uniform(0, 0.5, distances.shape)  # parts agents with the same neighbors
    distances -= distances.mean(axis=1, keepdims=True)
    distances -= distances.mean(axis=0)
    # The other components go around the main one.
    radius = rng.uniform(1e6, 2e6, n)
    angle = rng.uniform(0, 2 * np.pi, n)[component] + rng.uniform(0, 0.05, n)
    places = _polar(radius, angle)
    _, axes = np.linalg.eigh(distances.T @ distances)
    places[main] = distances @ axes[:, -2:]
    return places


def _spread(places: np.ndarray) -> np.ndarray:
    """Even out the density over a disc, since hubs otherwise pull everyone into one knot."""
    places = places - np.median(places, axis=0)
    n = len(places)
    by_radius = _ranks(np.hypot(*places.T))
    by_angle = _ranks(np.arctan2(*places.T))
    return _polar(np.sqrt((by_radius + 0.5) / n), 2 * np.pi * by_angle / n)


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(values, kind="stable"))
