"""Tables with one link in each row: from SNAP, KONECT, the Network Repository, Gephi, pandas or a spreadsheet."""

import dataclasses
import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from netgames_env.networks.files.columns import Pair, column_number, find_ends, find_header
from netgames_env.networks.files.doubts import check_rows
from netgames_env.networks.files.labels import agents_of, lookalikes, two_sides
from netgames_env.networks.files.options import Options
from netgames_env.networks.files.table import Table, problem
from netgames_env.networks.files.weights import read_weights
from netgames_env.networks.network import Network

ROWS = "rows"  # as `weight`: a link weighs as much as it has rows, as in a list of contacts


def from_table(whole: Table, options: Options) -> Network:
    header = find_header(whole, options)
    table = whole.from_row(header.first_row)
    if not len(table.cells):
        raise ValueError("it has no links below its header. Give one link on each line, as in 'alice,bob'.")
    counts_rows = options.weight == ROWS and ROWS not in map(str.lower, header.names or ())
    # Counting rows says nothing about any column, so it settles no doubt about one.
    column_options = dataclasses.replace(options, weight=None) if counts_rows else options
    ends = find_ends(whole, header, column_options)
    agents, labels = agents_of(table.cells[:, ends].ravel())
    if "" in labels:
        line = table.lines[np.argmax(agents == labels.index("")) // 2]
        raise problem(line, "a link needs two nodes. Complete this row, or remove it.")
    links = agents.reshape(-1, 2).T
    notes = check_rows(whole, header, ends, links, column_options)
    first_comment = table.comments[0].text if table.comments else ""  # in which KONECT gives the kind of network
    if re.match(r"%\s*bip\b", first_comment):
        links, labels = _renumber_sides(links, labels)
    one_way = _one_way(table, header.names)
    links = np.where(one_way | (links[0] < links[1]), links, links[::-1])
    weights = None
    if re.match(r"%\s*\w+\s+dynamic\b", first_comment):
        links = _remaining(table, links, options)
        notes.append("removed links left out")
    elif counts_rows:
        weights = np.ones(links.shape[1])
        notes.append("each link weighted by its number of rows")
    elif options.weight is not None:
        column = _weight_column(whole, header.names, ends, options.weight)
        weights = read_weights(table.cells[:, column], table.lines, table.separator)
        notes.append(f"weights from column {column + 1}")
    directed = bool(one_way.any())
    network = Network.from_pairs(len(labels), *links, weights=weights, directed=directed, labels=labels)
    network.note_missing_weights(table.without_weight)
    if directed:
        network.notes.append("directed")
    network.notes += whole.notes_above(header.first_row)
    if table.comments:
        network.notes.append(f"{len(table.comments):,} comment lines")
    width = table.cells.shape[1]
    if width > 2:
        note = f"links from columns {ends[0] + 1} and {ends[1] + 1} of {width}"
        if weights is None:
            note += ", with no weights: the weight option names their column, or counts 'rows'"
        network.notes.append(note)
    network.notes += notes + lookalikes(labels)
    return network


def _renumber_sides(links: np.ndarray, labels: list[Hashable]) -> tuple[np.ndarray, list[Hashable]]:
    """KONECT numbers each side of a two-mode network from 1."""
    left, tails = np.unique(links[0], return_inverse=True)
    right, heads = np.unique(links[1], return_inverse=True)
    names = two_sides([labels[node] for node in left], [labels[node] for node in right])
    return np.array([tails, heads + len(left)]), names


def _remaining(table: Table, links: np.ndarray, options: Options) -> np.ndarray:
    """In KONECT's dynamic networks, +1 adds a link and -1 removes it, at the time in the fourth column."""
    if options.weight is not None or table.cells.shape[1] != 4:
        raise ValueError("a dynamic KONECT network has four columns and no weights. Leave out the weight option.")
    rows = np.column_stack([links.T, table.cells[:, 2:].astype(float)])
    events = pd.DataFrame(rows, columns=["tail", "head", "sign", "time"])
    last = events.sort_values("time", kind="stable").drop_duplicates(["tail", "head"], keep="last")
    return links[:, last.index[last["sign"] > 0]]


def _one_way(table: Table, names: list[str] | None) -> np.ndarray:
    """Links are undirected unless the file says otherwise: in Gephi's column, or in SNAP's or KONECT's comment."""
    lowercase = [name.lower() for name in names or ()]
    if "type" in lowercase:
        codes, kinds = pd.factorize(table.cells[:, lowercase.index("type")])
        return np.array([kind.strip().lower() == "directed" for kind in kinds], bool)[codes]
    return np.array(any(re.match(r"#\s*Directed graph|%\s*asym\b", comment.text) for comment in table.comments[:5]))


def _weight_column(table: Table, names: list[str] | None, ends: Pair, weight: str) -> int:
    width = table.cells.shape[1]
    if weight.isdecimal() and int(weight) > 0:
        column = column_number(int(weight), names, width)
    elif names is not None and len(names) == width and (names[-1] or weight.lower() in map(str.lower, names)):
        column = column_number(weight, names, width)
    elif width == 2:
        raise problem(table.lines[0], "there is no third column to hold the weights. Leave out the weight option.")
    elif max(ends) + 1 < width:
        column = max(ends) + 1
    else:
        others = [{"weight": other + 1} for other in range(width) if other not in ends]
        raise table.ask(f"no header says which column is {weight!r}.", {"weight": ROWS}, *others[:3])
    if column in ends:
        raise ValueError(f"column {column + 1} cannot hold both nodes and weights. Give another as the weight.")
    return column
