"""GEXF files, of any version."""

from typing import Any
from xml.etree.ElementTree import Element

from netgames_env.networks.files import sheets, xml_tree
from netgames_env.networks.files.listing import NOWHERE, Listing, position
from netgames_env.networks.files.options import Options
from netgames_env.networks.network import Network


def read(data: bytes, options: Options) -> Network:
    graphs = xml_tree.parse(data, "GEXF").findall("graph")
    parts = [(graph, kind) for graph in graphs for kind in _kinds(graph)]
    names = [kind or graph.get("name", "") for graph, kind in parts]
    what = "relation" if len(graphs) == 1 else "graph"
    chosen = sheets.choose(what, names, options.sheet, can_merge=len(graphs) == 1)
    graph = parts[chosen[0]][0]
    kinds = {parts[place][1] for place in chosen}

    listing = Listing(options.weight, strict=False)
    for node in _nodes(graph):
        place = node.find("position")
        xy = NOWHERE if place is None else position(place.get("x"), place.get("y"))
        listing.add_node(node.get("id"), node.get("label"), xy)
    titles, defaults = _declared_attributes(graph)
    usual_type = graph.get("defaultedgetype")
    for edge in graph.iter("edge"):
        if edge.get("kind", "") in kinds:
            attributes = {} if options.weight is None else defaults | _attributes(edge, titles)
            listing.add_link(
                edge.get("source"), edge.get("target"), edge.get("type", usual_type) == "directed", attributes
            )
    notes = sheets.notes(what, names, chosen)
    if graph.get("mode") == "dynamic":
        notes.append("nodes and links of all times taken together")
    return listing.network(notes)


def _kinds(graph: Element) -> list[str]:
    """Return the graph's relations, which GEXF calls kinds of edge. An edge without a kind has the kind ""."""
    return list(dict.fromkeys(edge.get("kind", "") for edge in graph.iter("edge"))) or [""]


def _nodes(graph: Element) -> list[Element]:
    """Return the nodes in networkx's order, in which a node comes after those inside it."""
    backwards = []
    waiting = graph.findall("nodes/node")
    while waiting:
        node = waiting.pop()
        backwards.append(node)
        for inside in node.findall("nodes"):
            waiting += inside.findall("node")
    return backwards[::-1]


def _declared_attributes(graph: Element) -> tuple[dict[str, str], dict[str, str]]:
    """Return the titles of the edges' attributes by id, and their defaults by title."""
    titles = {}
    defaults = {}
    for attribute in graph.findall("attributes[@class='edge']/attribute"):
        key = attribute.get("id", "")
        titles[key] = attribute.get("title", key)
        if default := attribute.findtext("default", "").strip():
            defaults[titles[key]] = default
    return titles, defaults


def _attributes(edge: Element, titles: dict[str, str]) -> dict[str, Any]:
    """Return an edge's attributes by title. One that changes over time has a list of values."""
    values: dict[str, list[str | None]] = {}
    for entry in edge.iter("attvalue"):
        key = entry.get("for") or entry.get("id", "")  # "id" in GEXF 1.0
        title = titles.get(key, key)
        names = {title, "weight"} if key == "weight" else {title}
        for name in names:
            values.setdefault(name, []).append(entry.get("value") or None)
    attributes = {name: found[0] if len(set(found)) == 1 else found for name, found in values.items()}
    if edge.get("weight"):
        attributes["weight"] = edge.get("weight")
    return attributes
