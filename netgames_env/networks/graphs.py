"""Networks from networkx graphs and SciPy adjacency matrices."""

import numbers
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.networks.network import Network, check_size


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
    return network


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


def from_adjacency(matrix: Any, weighted: bool, labels: range | None = None) -> Network:
    """A symmetric matrix is an undirected graph, and any other a directed one."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"An adjacency matrix must be square, and this one has shape {matrix.shape}.")
    if matrix.dtype.kind == "c":
        raise TypeError("An adjacency matrix must hold real numbers, not complex ones.")
    check_size(matrix.shape[0], matrix.nnz // 2)
    matrix = matrix.tocsr().astype(float)
    # Rounding must not turn an undirected graph into a directed one, whose weights would be doubled.
    directed = bool((abs(matrix - matrix.T) > 1e-6 * abs(matrix)).nnz)
    entries = matrix.tocoo()
    kept = (entries.data != 0) & (directed | (entries.row <= entries.col))
    weights = entries.data[kept] if weighted else None
    return Network.from_pairs(
        matrix.shape[0], entries.row[kept], entries.col[kept], weights=weights, directed=directed, labels=labels
    )
