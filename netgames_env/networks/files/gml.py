"""GML files. networkx's reader takes `5e-05` for 5, and refuses a link that appears twice."""

import re
from typing import Any

from networkx.readwrite.gml import unescape

from netgames_env.networks.files import sheets
from netgames_env.networks.files.listing import Listing, position
from netgames_env.networks.files.options import Options
from netgames_env.networks.network import Network

_Block = dict[str, Any]  # what stands between brackets. A key that appears more than once has a list of values.
_COMMENT = r"\#[^\n]*+"
_ENTRY = re.compile(
    rf"""\s*+(?:
        (?P<key>[^\W\d][^\s\[\]"]*+) (?:\s|{_COMMENT})*+
        (?: (?P<open>\[) | "(?P<text>[^"]*+)" | (?P<whole>[+-]?[0-9]{{1,99}}+)(?![^\s\]\#]) | (?P<word>[^\s\[\]"\#]++) )
        | (?P<close>\]) | (?P<comment>{_COMMENT}) | (?P<end>\Z) | (?P<stray>\S++)
    )""",
    re.VERBOSE,
)


def read(data: bytes, options: Options) -> Network:
    file = _parse(options.text(data))
    graphs = _blocks(file, "graph")
    if not graphs:
        raise ValueError("it is not valid GML: it has no `graph [ … ]`. Export it again.")
    names = [str(graph.get("name", graph.get("label", ""))) for graph in graphs]
    chosen = sheets.choose("graph", names, options.sheet)
    graph = graphs[chosen[0]]
    directed = graph.get("directed") in (1, "1", "true", "True")
    from_gephi = "Gephi" in str(graph.get("Creator", file.get("Creator")))

    listing = Listing(options.weight, strict=True)
    for node in _blocks(graph, "node"):
        if "graph" in node and isinstance(node["graph"], dict):
            raise ValueError("a node holds a graph, which GML does not provide for. Export the network as GraphML.")
        listing.add_node(_id(node, "id"), node.get("label"), _position(node, from_gephi))
    for edge in _blocks(graph, "edge"):
        listing.add_link(_id(edge, "source"), _id(edge, "target"), directed, edge)
    return listing.network(sheets.notes("graph", names, chosen))


def _parse(text: str) -> _Block:
    block: _Block = {}
    around: list[_Block] = []
    for entry in _ENTRY.finditer(text):
        kind = entry.lastgroup
        value: Any
        if kind == "whole":
            value = int(entry[kind])
        elif kind == "text":
            value = unescape(entry[kind]) if "&" in entry[kind] else entry[kind]
        elif kind == "word":
            value = _real_or_text(entry[kind])
        elif kind == "open":
            value = {}
        elif kind == "close" and around:
            block = around.pop()
            continue
        elif kind in ("comment", "end"):
            continue
        else:
            line = text.count("\n", 0, entry.end()) + 1
            raise ValueError(
                f"line {line}: it is not valid GML: {entry[0].strip()!r:.60} stands where a key and its value should. "
                "Correct that, or export it again."
            )
        key = entry["key"]
        if key not in block:
            block[key] = value
        elif isinstance(block[key], list):
            block[key].append(value)
        else:
            block[key] = [block[key], value]
        if kind == "open":
            around.append(block)
            block = value
    if around:
        raise ValueError("it is not valid GML: it ends before its last `]`. Get a whole copy.")
    return block


def _real_or_text(word: str) -> float | str:
    try:
        return word if word.isalpha() else float(word)
    except ValueError:
        return word


def _blocks(block: _Block, key: str) -> list[_Block]:
    values = block.get(key, [])
    if not isinstance(values, list):
        values = [values]
    return [value for value in values if isinstance(value, dict)]


def _id(block: _Block, key: str) -> Any:
    value = block.get(key)
    if isinstance(value, list | dict):
        raise ValueError(f"a node or an edge has {value!r:.60} as its {key}. Give it a single one.")
    return value


def _position(node: _Block, from_gephi: bool) -> tuple[float, float]:
    for graphics in _blocks(node, "graphics"):
        if "x" in graphics:  # yEd and Cytoscape count from the top
            return position(graphics["x"], graphics.get("y"), y_down=not from_gephi)
    if isinstance(node.get("pos"), list):  # networkx
        return position(*node["pos"][:2])
    return position(node.get("x"), node.get("y"))
