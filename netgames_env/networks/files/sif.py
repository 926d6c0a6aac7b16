"""Cytoscape's simple interaction format: on each line a node, a relation and the nodes that it leads to."""

from netgames_env.networks.files import sheets
from netgames_env.networks.files.adjacency_list import from_neighbors
from netgames_env.networks.files.options import OptionNeeded, Options
from netgames_env.networks.files.table import simple
from netgames_env.networks.network import Network

_HEADERS = ("source", "participanta", "node1", "from")


def read(data: bytes, options: Options) -> Network:
    text = options.text(data)
    separator = "\t" if "\t" in text else None  # names may hold spaces only in a file with tabs
    rows: list[list[str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        row = [field.strip() for field in line.split(separator) if field.strip()]
        if not row or row[0].startswith("#"):
            continue
        if len(row) == 2 or (not rows and len(row) > 1 and simple(row[0]) in _HEADERS):
            cause = f"line {number}: in SIF, a line has a node, a relation and other nodes. This may be a table."
            raise OptionNeeded(cause, {"format": "edgelist"})
        rows.append(row)
    relations = list(dict.fromkeys(row[1] for row in rows if len(row) > 1))
    known = set(relations)
    for row in rows:
        if len(row) == 1:
            words = row[0].split()
            if len(words) > 2 and words[1] in known:  # a line that was added with spaces, among tabs
                row[:] = words
    if options.sheet is not None:
        relations = [relations[place] for place in sheets.choose("relation", relations, options.sheet, can_merge=True)]
    kept = set(relations)
    neighbors = [[row[0], *row[2:]] if len(row) > 1 and row[1] in kept else [row[0]] for row in rows]
    neighbors += [[name] for row in rows for name in row[2:]]  # every relation has the same nodes
    network = from_neighbors(neighbors, options)
    if len(relations) > 1:
        network.notes.append(f"links of {len(relations):,} relations: the sheet option takes one, as {relations[0]!r}")
    return network
