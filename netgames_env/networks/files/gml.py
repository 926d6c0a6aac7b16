"""GML files."""

import re
from typing import Any

import networkx as nx

from netgames_env.networks.files.networkx_readers import labelled, parsed
from netgames_env.networks.files.options import Options
from netgames_env.networks.graphs import from_graph
from netgames_env.networks.network import Network


def read(data: bytes, options: Options) -> Network:
    graph = parsed("GML", lambda: _gml(options.text(data)), options.weight)
    return from_graph(labelled(graph), options.weight)


def _gml(text: str) -> Any:
    """networkx refuses a link that appears twice, unless the file says that it may."""
    if not re.search(r"^\s*multigraph\s", text, re.MULTILINE):
        text = re.sub(r"^\s*graph\s*\[", r"\g<0> multigraph 1", text, count=1, flags=re.MULTILINE)
    return nx.parse_gml(text, label=None)
