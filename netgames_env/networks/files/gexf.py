"""GEXF files."""

import io

import networkx as nx

from netgames_env.networks.files.networkx_readers import labelled, parsed
from netgames_env.networks.files.options import Options
from netgames_env.networks.graphs import from_graph
from netgames_env.networks.network import Network


def read(data: bytes, options: Options) -> Network:
    graph = parsed("GEXF", lambda: nx.read_gexf(io.BytesIO(data)), options.weight)
    return from_graph(labelled(graph), options.weight)
