"""Telling a file's format, and reading those that have a specification."""

import gzip
import io
import re
import zlib
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx

from netgames_env.networks.files.edge_list import read_edge_list
from netgames_env.networks.files.pajek import read_pajek
from netgames_env.networks.graphs import from_adjacency, from_graph
from netgames_env.networks.network import Network, check_size

MAX_BYTES = 2**32
_SIGNS = {  # the content decides, since extensions such as .net and .txt stand for many things
    "Matrix Market": rb"\A\s*%+\s*MatrixMarket",
    "GraphML": rb"<graphml\b",
    "GEXF": rb"<gexf\b",
    "GML": rb"^\s*graph\s*\[",
    "Pajek": rb"^\s*\*vertices\b",
}
_EXTENSIONS = {".graphml": "GraphML", ".gexf": "GEXF", ".gml": "GML"}


def read_network(path: Path, weight: str | None) -> Network:
    too_large = f"it is past the limit of {MAX_BYTES:,} bytes. Use a smaller network."
    try:
        size = path.stat().st_size
        if size > MAX_BYTES:
            raise ValueError(too_large)
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            data = file.read(MAX_BYTES + 1 if path.suffix.lower() == ".gz" else size + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(too_large)
        return _parse(data.removeprefix(b"\xef\xbb\xbf"), Path(path.name.lower().removesuffix(".gz")).suffix, weight)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8, such as 'CSV UTF-8'."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path}: it cannot be unzipped ({error}). Get a whole copy, or drop the .gz.") from None
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}{', ' if str(error).startswith('line ') else ': '}{error}") from None


def _parse(data: bytes, extension: str, weight: str | None) -> Network:
    signs = (name for name, sign in _SIGNS.items() if re.search(sign, data[:20_000], re.IGNORECASE | re.MULTILINE))
    kind = next(signs, _EXTENSIONS.get(extension))
    if kind is None:
        return read_edge_list(_text(data), weight)
    if kind == "Pajek":
        return read_pajek(_text(data), weight)
    if kind == "Matrix Market":
        return _matrix_market(data, weight)
    try:
        graph = (
            _gml(_text(data))
            if kind == "GML"
            else (nx.read_graphml if kind == "GraphML" else nx.read_gexf)(io.BytesIO(data))
        )
    except (nx.NetworkXError, ParseError, KeyError, IndexError, AttributeError) as error:
        raise ValueError(f"it is not valid {kind}: {error}. Correct that, or export it again.") from None
    if weight in (defaults := graph.graph.get("edge_default", {})):
        for *_, attributes in graph.edges(data=True):
            attributes.setdefault(weight, defaults[weight])
    return from_graph(_labelled(graph) if kind != "GraphML" else graph, weight)


def _text(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8").read()


def _gml(text: str) -> Any:
    """networkx refuses a link that appears twice, unless the file says that it may."""
    if not re.search(r"^\s*multigraph\s", text, re.MULTILINE):
        text = re.sub(r"^\s*graph\s*\[", r"\g<0> multigraph 1", text, count=1, flags=re.MULTILINE)
    return nx.parse_gml(text, label=None)


def _labelled(graph: Any) -> Any:
    """Name the nodes by their labels, if every one has its own."""
    labels = dict(graph.nodes(data="label"))
    usable = all(isinstance(label, str | int) for label in labels.values()) and len(set(labels.values())) == len(labels)
    return nx.relabel_nodes(graph, labels) if usable else graph


def _matrix_market(data: bytes, weight: str | None) -> Network:
    from scipy import io as formats
    from scipy import sparse

    # The Network Repository's files often begin with a single %.
    data = re.sub(rb"\A\s*%+\s*MatrixMarket", b"%%MatrixMarket", data, flags=re.IGNORECASE)
    try:
        rows, _, entries, _, field, _ = formats.mminfo(io.BytesIO(data))
        check_size(rows, entries // 2)
        matrix = sparse.coo_array(formats.mmread(io.BytesIO(data)))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"it cannot be read as Matrix Market: {error} Correct that, or export it again.") from None
    network = from_adjacency(matrix, weight is not None, labels=range(1, rows + 1))
    if weight is not None and field == "pattern":  # it has no values
        network.note_missing_weights(entries)
    return network
