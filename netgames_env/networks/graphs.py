"""Networks from networkx graphs and SciPy adjacency matrices, and back to networkx."""

import numbers
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from netgames_env import checks
from netgames_env.networks.network import Network, check_size

if TYPE_CHECKING:
    import networkx as nx

# What each takes in a networkx graph:
_NODE_BYTES = 400
_LINK_BYTES = 110
_WEIGHT_BYTES = 220
_LINKS_AT_A_TIME = 100_000  # as Python lists they take more room than the graph does


def from_graph(graph: Any, weight: str | None) -> Network:
    """Agent i is the graph's i-th node. As in networkx, a link without the attribute has weight 1."""
    index = {label: agent for agent, label in enumerate(graph)}
    ends = np.fromiter((index[end] for link in graph.edges() for end in link), np.int64)
    weights = None if weight is None or not len(ends) else _weights(graph, weight)
    network = Network.from_pairs(
        len(index), ends[::2], ends[1::2], weights=weights, directed=graph.is_directed(), labels=list(index)
    )
    if weight is not None:
        network.note_missing_weights(sum(weight not in attributes for _, _, attributes in graph.edges(data=True)))
    positions = graph.nodes(data="pos")  # where networkx's own generators put them
    if all(_is_point(position) for _, position in positions):
        network.place(np.array([position for _, position in positions], float))
    return network


def _is_point(value: Any) -> bool:
    pair = value.tolist() if isinstance(value, np.ndarray) else value
    return isinstance(pair, tuple | list) and len(pair) == 2 and all(isinstance(part, numbers.Real) for part in pair)


def _weights(graph: Any, weight: str) -> np.ndarray:
    if not any(weight in attributes for _, _, attributes in graph.edges(data=True)):
        known = sorted({str(name) for _, _, attributes in graph.edges(data=True) for name in attributes})
        remedy = checks.suggestion(weight, known) if known else "The links have no attributes: use weight=None."
        raise ValueError(f"No link has the attribute {weight!r}. {remedy}")
    weights = []
    for tail, head, value in graph.edges(data=weight, default=1):
        if not isinstance(value, numbers.Real):
            raise TypeError(
                f"The {weight!r} of the link between {tail!r} and {head!r} must be a number, not {value!r}."
            )
        weights.append(value)
    return np.array(weights, float)


def from_adjacency(matrix: Any, weighted: bool, labels: Sequence[Hashable] | None = None) -> Network:
    """A symmetric matrix is an undirected graph, and any other a directed one."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"An adjacency matrix must be square, and this one has shape {matrix.shape}.")
    if matrix.dtype.kind == "c":
        raise TypeError("An adjacency matrix must hold real numbers, not complex ones.")
    check_size(matrix.shape[0], matrix.nnz // 2)
    matrix = matrix.tocsr().astype(float)
    if np.isnan(matrix.data).any():
        raise ValueError("The adjacency matrix holds NaN. Put 0 where there is no link.")
    # Rounding must not turn an undirected graph into a directed one, whose weights would be doubled.
    directed = bool((abs(matrix - matrix.T) > 1e-6 * abs(matrix)).nnz)
    entries = matrix.tocoo()
    kept = (entries.data != 0) & (directed | (entries.row <= entries.col))
    weights = entries.data[kept] if weighted else None
    return Network.from_pairs(
        matrix.shape[0], entries.row[kept], entries.col[kept], weights=weights, directed=directed, labels=labels
    )


class _FrozenAttributes(dict[Any, Any]):
    """A node's or a link's attributes, which `networkx.freeze` would leave open."""

    __slots__ = ()

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError("An environment's graph cannot be changed. Edit graph.copy(), and make a new environment.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return _FrozenAttributes, (dict(self),)


def to_graph(network: Network, weight: str | None) -> "nx.Graph":
    """Return the network as a frozen undirected graph, with any weights under the attribute `weight`."""
    import networkx as nx

    link_bytes = _LINK_BYTES if network.weights is None else _LINK_BYTES + _WEIGHT_BYTES
    checks.fits(
        f"A networkx graph of {network.n_agents:,} nodes and {network.n_links:,} links",
        _NODE_BYTES * network.n_agents + link_bytes * network.n_links,
        "Use env.edge_index, which has the links as an array.",
    )
    weight = weight or getattr(network, "weight", None) or "weight"  # a network from a file knows the name
    labels = list(network.labels)
    graph = nx.empty_graph(labels)
    # networkx's own dicts are filled directly, so that all nodes and links without attributes share one empty dict.
    neighbors = graph._adj
    nothing = _FrozenAttributes()
    graph._node.update(dict.fromkeys(labels, nothing))
    for first in range(0, network.n_links, _LINKS_AT_A_TIME):
        part = slice(first, first + _LINKS_AT_A_TIME)
        rows, columns = network.links[:, part].tolist()
        if network.weights is None:
            attributes = [nothing] * len(rows)
        else:
            attributes = [_FrozenAttributes({weight: value}) for value in network.weights[part].tolist()]
        for row, column, of_link in zip(rows, columns, attributes, strict=True):
            neighbors[labels[row]][labels[column]] = of_link
            neighbors[labels[column]][labels[row]] = of_link
    return nx.freeze(graph)
