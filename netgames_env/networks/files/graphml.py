"""GraphML files."""

from xml.etree.ElementTree import Element

from netgames_env.networks.files import sheets, xml_tree
from netgames_env.networks.files.listing import Listing, number, position
from netgames_env.networks.files.options import Options
from netgames_env.networks.network import Network


class _Keys:
    """The attributes that a file declares for its nodes, or for its edges."""

    def __init__(self, root: Element, domain: str) -> None:
        self._names: dict[str, str] = {}
        self._defaults: dict[str, str] = {}
        for key in root.findall("key"):
            name = key.get("attr.name") or key.get("id", "")
            self._names[key.get("id", "")] = name
            default = key.findtext("default", "").strip()
            if default and key.get("for", "all") in (domain, "all"):
                self._defaults[name] = default

    def attributes(self, element: Element) -> dict[str, str]:
        found = self._defaults.copy()
        for data in element.findall("data"):
            if data.text and not data.text.isspace():
                key = data.get("key", "")
                found[self._names.get(key, key)] = data.text
        return found


def read(data: bytes, options: Options) -> Network:
    root = xml_tree.parse(data, "GraphML")
    graphs = root.findall("graph")
    names = [graph.get("id", "") for graph in graphs]
    chosen = sheets.choose("graph", names, options.sheet)
    notes = sheets.notes("graph", names, chosen)
    node_keys = _Keys(root, "node")
    edge_keys = _Keys(root, "edge")
    listing = Listing(options.weight, strict=False)
    nested_graphs = 0

    waiting = [(graphs[chosen[0]], False)]  # elements, each with whether its graph is directed; the next is last
    while waiting:
        element, directed = waiting.pop()
        if element.tag == "graph":
            directed = element.get("edgedefault", "directed" if directed else "") == "directed"
            waiting += [(child, directed) for child in reversed(element)]
        elif element.tag == "node":
            listing.add_node(element.get("id"), position=_position(element, node_keys.attributes(element)))
        elif element.tag == "edge":
            is_directed = element.get("directed", "true" if directed else "false") in ("true", "1")
            attributes = {} if options.weight is None else edge_keys.attributes(element)
            listing.add_link(element.get("source"), element.get("target"), is_directed, attributes)
        elif element.tag == "hyperedge":
            raise ValueError("it has a <hyperedge>, and a link joins only two nodes. Replace it by edges.")
        elif element.tag == "locator":
            raise ValueError("it has a <locator>, which points to a graph in another file. Read that file.")
        if element.tag in ("node", "edge") and len(element):
            inside = element.findall("graph") + element.findall("locator")
            waiting += [(child, directed) for child in reversed(inside)]
            nested_graphs += len(inside)
    if nested_graphs:
        notes.append(f"{nested_graphs:,} nested graphs included, beside the nodes that hold them")
    return listing.network(notes)


def _position(node: Element, attributes: dict[str, str]) -> tuple[float, float]:
    if "pos" in attributes and "x" not in attributes:  # graph-tool
        x, _, y = attributes["pos"].partition(",")
        return position(x, y, y_down=True)
    box = next(node.iter("Geometry"), None)
    if box is not None:  # yEd gives the top left corner
        left, top, width, height = (number(box.get(name, 0)) for name in ("x", "y", "width", "height"))
        return position(left + width / 2, top + height / 2, y_down=True)
    return position(attributes.get("x"), attributes.get("y"))
