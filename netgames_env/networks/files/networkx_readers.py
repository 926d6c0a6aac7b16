"""What the formats that networkx reads have in common."""

from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx


def parsed(kind: str, parse: Callable[[], Any], weight: str | None) -> Any:
    try:
        graph = parse()
    except (nx.NetworkXError, ParseError, KeyError, IndexError, AttributeError) as error:
        raise ValueError(f"it is not valid {kind}: {error}. Correct that, or export it again.") from None
    if weight in (defaults := graph.graph.get("edge_default", {})):
        for *_, attributes in graph.edges(data=True):
            attributes.setdefault(weight, defaults[weight])
    return graph


def labelled(graph: Any) -> Any:
    """Name the nodes by their labels, if every one has its own."""
    labels = dict(graph.nodes(data="label"))
    usable = all(isinstance(label, str | int) for label in labels.values()) and len(set(labels.values())) == len(labels)
    return nx.relabel_nodes(graph, labels) if usable else graph
