"""Adjacency lists, as networkx writes them: on each line a node, and then its neighbors."""

import re

import numpy as np

from netgames_env.networks.files.labels import agents_of, lookalikes
from netgames_env.networks.files.options import Options
from netgames_env.networks.files.table import is_number, problem
from netgames_env.networks.network import Network

_COMMENT = re.compile(r"(?m)(?:^|[ \t])#.*")


def read(data: bytes, options: Options) -> Network:
    text = options.text(data)
    is_from_networkx = re.match(r"#.*\n# GMT ", text)
    text = _COMMENT.sub("", text)
    if found := re.search(r"(?m)\{(?:'.*)?\}$", text):
        cause = "an adjacency list with attributes is not read. Save the network with networkx.write_graphml."
        raise problem(text.count("\n", 0, found.start()) + 1, cause)
    rows = _rows(text)
    later = {name for row in rows[1:] for name in row}
    has_header = len(rows) > 2 and all(map(is_number, later)) and not any(map(is_number, rows[0]))
    rows = rows[1:] if has_header else rows
    nodes = {row[0] for row in rows}
    if len(nodes) < len(rows) or (is_from_networkx and not later <= nodes):  # networkx gives every node a line
        raise ValueError(
            "not every node has one line, so its names may hold the separator, or it may be no adjacency list. "
            "Give each node one line, with tabs between the names, or read it in the format edgelist."
        )
    network = from_neighbors(rows, options)
    if has_header:
        network.notes.append("the first row taken for a header")
    return network


def _rows(text: str) -> list[list[str]]:
    """Return the names on each line that has any."""
    separator = _separator(text)
    name = re.compile(rf'"[^"]*"|(?:\([^()]*\)|[^{separator}])+')  # quotes and tuples may hold the separator
    rows = []
    for line in text.split("\n"):
        row = [field.strip().strip('"') for field in name.findall(line) if field.strip()]
        if row:
            row[0] = row[0].removesuffix(":")
            rows.append(row)
    return rows


def _separator(text: str) -> str:
    """Return the characters that part the names."""
    unquoted = re.sub(r'"[^"\n]*"|\([^()\n]*\)', "q", text)
    marks = [mark for mark in "\t;," if mark in unquoted]
    if not marks:
        return " \t"
    mark = marks[0]
    if mark != "\t" and re.search(rf"[^\s{mark}] +[^\s{mark}]", unquoted):
        raise ValueError(f"both spaces and {mark!r} may part the names. Put tabs between them, or use GraphML.")
    is_only_numbers = not re.search(r"[^\d\s]", unquoted)
    return " \t" if is_only_numbers else mark


def from_neighbors(rows: list[list[str]], options: Options) -> Network:
    """Each row is a node, and then its neighbors."""
    if options.weight is not None:
        raise ValueError("its format has no weights. Leave out the weight option.")
    agents, labels = agents_of([name for row in rows for name in row])
    lengths = np.array([len(row) for row in rows], int)
    starts = np.cumsum(lengths) - lengths
    tails = np.repeat(agents[starts], lengths - 1)
    network = Network.from_pairs(len(labels), tails, np.delete(agents, starts), labels=labels)
    network.notes += lookalikes(labels)
    return network
