"""Node-link JSON, as networkx and D3 write it, and its close kin from Cytoscape, graphology and vis.js."""

import json
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from netgames_env.networks.files import sheets
from netgames_env.networks.files.listing import Listing, position
from netgames_env.networks.files.options import Options
from netgames_env.networks.network import Network

_Record = dict[str, Any]
_ID_KEYS = ("id", "key")
_NAME_KEYS = (*_ID_KEYS, "name", "label")


class _Part(NamedTuple):
    """One list of links, of which a file may have several."""

    graph_name: str
    graph: _Record
    key: str  # of the list, in the graph


def read(data: bytes, options: Options) -> Network:
    try:
        graphs = _graphs(json.loads(options.text(data)), "")
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON: {error}. Correct that, or export it again.") from None
    parts = [
        _Part(name, graph, key) for name, graph in graphs for key, value in graph.items() if _holds_links(key, value)
    ]
    if not parts:
        raise ValueError(
            'it is JSON, but has no "nodes" beside a list of links that each have a "source" and a "target". '
            "Save the network in that form, as networkx.node_link_data does, or as GraphML."
        )
    kind = "relation" if len(graphs) == 1 else "graph"
    names = [part.key if len(graphs) == 1 else part.graph_name for part in parts]
    chosen = sheets.choose(kind, names, options.sheet, can_merge=len(graphs) == 1)
    graph = parts[chosen[0]].graph
    nodes = _nodes(graph["nodes"])
    links = [_flat(link) for place in chosen for link in graph[parts[place].key]]
    given_ends = [end for link in links for end in _ends(link)]
    ends, notes = _places_of_ends(nodes, given_ends, from_networkx="multigraph" in graph)

    listing = Listing(options.weight, strict=True)
    ids = _ids(nodes)
    for name, node in zip(ids, nodes, strict=True):
        listing.add_node(name, position=_position(node))
    directed = _is_directed(graph)
    for source, target, link in zip(ends[::2], ends[1::2], links, strict=True):
        listing.add_link(ids[source], ids[target], directed and link.get("undirected") is not True, link)
    return listing.network(sheets.notes(kind, names, chosen) + notes)


def _graphs(value: Any, name: str) -> list[tuple[str, _Record]]:
    """Return the objects that have "nodes", wherever they stand, each with its name."""
    if isinstance(value, list):
        return [found for item in value for found in _graphs(item, "")]
    if not isinstance(value, dict):
        return []
    name = next((value[key] for key in _NAME_KEYS if isinstance(value.get(key), str)), name)
    if not isinstance(value.get("nodes"), list | dict):
        return [found for key, item in value.items() for found in _graphs(item, key)]
    return [(name, value)]


def _holds_links(key: str, value: Any) -> bool:
    return key != "nodes" and isinstance(value, list) and any(None not in _ends(_flat(link)) for link in value)


def _flat(item: Any) -> _Record:
    """Return a node's or a link's attributes, with those that some programs keep one level down."""
    if not isinstance(item, dict):
        return {"id": item}
    for key in ("data", "attributes", "metadata"):
        if isinstance(item.get(key), dict):
            item = item[key] | item
    return item


def _nodes(listed: list[Any] | _Record) -> list[_Record]:
    if isinstance(listed, dict):
        return [_flat(node) | {"id": key} for key, node in listed.items()]
    return [_flat(node) for node in listed]


def _ends(link: _Record) -> tuple[Hashable, Hashable]:
    source, target = ("source", "target") if "source" in link else ("from", "to")
    return _name(link.get(source)), _name(link.get(target))


def _name(value: Any) -> Hashable:
    """Return what stands for a node. JSON has lists for networkx's tuples, and D3 puts whole nodes in its links."""
    if isinstance(value, list):
        return tuple(_name(part) for part in value)
    if isinstance(value, dict):
        return next((_name(value[key]) for key in (*_NAME_KEYS, "index") if key in value), None)
    return value


def _ids(nodes: list[_Record]) -> Sequence[Hashable]:
    """Return the first attribute in which all nodes differ, or else their places."""
    for key in _NAME_KEYS:
        if names := _unique(nodes, key):
            return names
    return range(len(nodes))


def _unique(nodes: list[_Record], key: str) -> list[Hashable]:
    """Return the nodes' values of an attribute if each has its own, and otherwise nothing."""
    values = [_name(node.get(key)) for node in nodes]
    return values if None not in values and len(set(values)) == len(values) else []


def _places_of_ends(nodes: list[_Record], ends: list[Hashable], from_networkx: bool) -> tuple[list[int], list[str]]:
    """Return each end's place among the nodes, and a note. Links give ids or, in D3 3 and networkx 1, places."""
    if None in ends:
        raise ValueError(f"link {ends.index(None) // 2 + 1} lacks a source or a target. Fill it in, or remove it.")
    places = [end for end in ends if type(end) is int and 0 <= end < len(nodes)]
    could_be_places = len(places) == len(ends)
    for key in _NAME_KEYS:
        names = _unique(nodes, key)
        if not names:
            continue
        exact = {name: place for place, name in enumerate(names)}
        as_text = {str(name): place for place, name in enumerate(names)}  # JavaScript takes 1 and "1" for one id
        named = [exact[end] if end in exact else as_text.get(str(end), -1) for end in ends]
        if -1 in named:
            continue
        # networkx lists links in the order of their sources, which shows when it has written places.
        like_networkx_1 = from_networkx and _ascends(places[::2]) and not _ascends(named[::2])
        are_ids = key in _ID_KEYS and exact.keys() >= set(ends) and not like_networkx_1
        if could_be_places and places != named and not are_ids:
            raise ValueError(
                f'the ends of its links could be the nodes\' "{key}" or their places in the list. '
                'Put ids in quotes as "id", "source" and "target", or remove that attribute if the ends are places.'
            )
        return named, []
    if could_be_places:
        return places, ["ends of links taken for places in the list of nodes"]
    raise ValueError(_unmatched(nodes, ends))


def _ascends(numbers: list[int]) -> bool:
    return numbers == sorted(numbers)


def _unmatched(nodes: list[_Record], ends: list[Hashable]) -> str:
    known = {str(_name(node.get(key))) for node in nodes for key in _NAME_KEYS}
    strays = [end for end in ends if str(end) not in known]
    if strays:
        return f"a link ends at {strays[-1]!r}, which is no node's id. Add the node, or remove the link."
    return 'its nodes cannot be told apart. Give each an "id" of its own, and use those in the links.'


def _is_directed(graph: _Record) -> bool:
    options = graph.get("options")  # graphology
    return graph.get("directed") is True or (isinstance(options, dict) and options.get("type") in ("directed", "mixed"))


def _position(node: _Record) -> tuple[float, float]:
    if isinstance(node.get("pos"), list) and len(node["pos"]) > 1:  # networkx
        return position(*node["pos"][:2])
    holder = node["position"] if isinstance(node.get("position"), dict) else node  # Cytoscape
    return position(holder.get("x"), holder.get("y"), y_down="attributes" not in node)  # only graphology's y is up
