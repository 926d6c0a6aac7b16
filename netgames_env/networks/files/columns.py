"""Which of a table's rows is its header, and which columns are the links' ends. What is not plain is asked."""

import itertools
import re
from typing import Any, NamedTuple

import numpy as np

from netgames_env import checks
from netgames_env.networks.files.options import Options
from netgames_env.networks.files.table import SAMPLE, Table, counts_up, is_number, is_numeric, simple, tidy

_NODE = r"(?:node|vertex|id|name|label|user|agent|actor|person|protein|gene|author|character|participant)"
_END_NAMES = [
    ("source", "target"),
    (
        rf"(?:source|src|from|tail|origin|sender|start|ego){_NODE}*|{_NODE}+(?:1|a|i|from)",
        rf"(?:target|dst|dest|destination|to|head|receiver|recipient|end|alter){_NODE}*|{_NODE}+(?:2|b|j|to)",
    ),
    ("u", "v"),
    ("i", "j"),
]
_INDEX = ("", "id", "index", "unnamed0", "edgeid")
_MEASURE = re.compile(r"weights?|value|count|time|timestamp|date|year")
_FRACTION_OR_DATE = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*(?:[eE]-\d+)?|\d+[-/.]\d+[-/.]\d+\b.*|\d+:\d\d.*")
_YEAR = re.compile(r"(?:18|19|20)\d\d|NA|")
_TITLES = 20  # rows that may stand above the header
_COMPARED = 12  # columns among which the ends are looked for
_ROWS_COMPARED = 50_000

Pair = tuple[int, int]  # of columns, counting from 0


class Header(NamedTuple):
    first_row: int  # of the links
    names: list[str] | None


def named_header(table: Table, options: Options) -> Header | None:
    """Find the header that names the ends: in a row, above the rows with other separators, or in a comment."""
    if options.header is False or table.ends_first:
        return None
    cells = table.cells
    wanted = {column.lower() for column in options.columns or () if isinstance(column, str)}
    for first_row, names in _possible_headers(table):
        if len(names) > cells.shape[1]:
            continue
        if wanted and wanted <= {name.lower() for name in names}:
            return Header(first_row, names)
        if ends := _named_ends([simple(name) for name in names]):
            below = cells[first_row:, sorted({0, *ends})]
            has_source = (below == names[ends[0]]).any(axis=1)
            has_target = (below == names[ends[1]]).any(axis=1)
            are_nodes = (has_source != has_target).any()  # a row with both only repeats the header
            if options.header or not are_nodes:
                return Header(first_row, names)
    return None


def _possible_headers(table: Table) -> list[tuple[int, list[str]]]:
    """Return each line that may be the header, as the first row below it and its names."""
    headers = [(row + 1, [tidy(cell) for cell in cells]) for row, cells in enumerate(table.cells[:_TITLES])]
    comments = [line for line in table.comments if line.number < table.lines[0]]
    above = () if " " in table.cells[0, 0].strip() else table.above  # the rows may have been cut at the wrong mark
    for line in (*above[-1:], *comments[-1:]):
        headers.append((0, re.findall(r'[^\s,;"#%]+', line.text)))
    return headers


def _named_ends(names: list[str]) -> Pair | None:
    """Return the columns that are named like a link's ends. `id1, id2, id3` and `i, j, k` label a matrix instead."""
    for source_name, target_name in _END_NAMES:
        sources = [column for column, name in enumerate(names) if re.fullmatch(source_name, name)]
        targets = [column for column, name in enumerate(names) if re.fullmatch(target_name, name)]
        if sources and targets:
            second = names[targets[0]]
            third = second[:-1] + chr(ord(second[-1]) + 1)
            is_series = third in names and names[:3] != ["u", "v", "w"]  # `w` is the weight
            return None if is_series else (sources[0], targets[0])
    return None


def find_header(table: Table, options: Options) -> Header:
    if header := named_header(table, options):
        return header
    cells = table.cells
    row = 0
    while options.header is not False and row < min(_TITLES, len(cells) - 1) and _is_heading(cells, row):
        row += 1
    has_numbers_above = table.above and all(map(is_number, table.above[-1].text.split()))  # the counts, as a header
    if options.header and not row and not has_numbers_above:
        row = 1
    return Header(row, [tidy(cell) for cell in cells[row - 1]] if row else None)


def _is_heading(cells: np.ndarray, row: int) -> bool:
    """Whether a row has words where the later ones have numbers, or leaves the corner above an index empty."""
    names = cells[row]
    rest = cells[row + 1 :]
    if not names[0].strip() and len(names) > 2 and counts_up(rest[:, 0]):
        return True
    later = rest[len(rest) // 2 :]
    is_word = [
        not is_number(name) and name != "NA" and is_numeric(later[:, column]) for column, name in enumerate(names)
    ]
    is_new = not np.isin(names[:2], rest[:SAMPLE, :2]).any()
    over_numbers = any(word and name.strip() for word, name in zip(is_word, names, strict=True))
    return is_new and over_numbers and (all(is_word[:2]) or not any(map(is_number, names)))


def column_number(column: str | int, names: list[str] | None, width: int) -> int:
    """Return the place, from 0, of a column that the user gave by name or counting from 1."""
    if isinstance(column, int):
        if column > width:
            raise ValueError(f"it has no column {column}, but only {width}. Columns count from 1.")
        return column - 1
    if names is None:
        raise ValueError(f"it has no header that names a column {column!r}. Give the column's number, from 1.")
    places = [place for place, name in enumerate(names) if name == column]
    if not places:
        places = [place for place, name in enumerate(names) if name.lower() == column.lower()]
    if not places:
        raise ValueError(f"it has no column {column!r}. {checks.suggestion(column, filter(None, names))}")
    if len(places) > 1:
        raise ValueError(f"it has {len(places)} columns named {column!r}. Give the column's number, from 1.")
    return places[0]


def find_ends(table: Table, header: Header, options: Options) -> Pair:
    """Return the two columns of the ends: those stated, those named, or the first two where no other pair fits."""
    cells = table.cells[header.first_row :]
    width = cells.shape[1]
    if options.columns is not None:
        source, target = (column_number(column, header.names, width) for column in options.columns)
        if source == target:
            raise ValueError(f"both ends would be in column {source + 1}. Give two different columns.")
        return source, target
    if table.ends_first:
        return 0, 1
    names = [simple(name) for name in header.names or ()]
    named = _named_ends(names)
    names += [""] * (width - len(names))
    if named and names[0] and not names[-1] and cells[:, -1].all() and _may_be_index(cells):
        cause = "the header is short, so the first column may be an index."
        raise table.ask(cause, as_option(named), as_option((named[0] + 1, named[1] + 1)))
    if named and named[0] < named[1] and names[named[0]] == "source":
        return named
    used = _possible_columns(cells, names, header, options.weight)
    first_two = (used[0], used[1]) if len(used) > 1 else (0, 1)
    if len(used) <= 2 or (named == first_two and "start" not in names[:2]):
        return named or first_two
    # With three columns and no header, the weight option says that the third holds no nodes.
    is_weighted = options.weight is not None and width == 3 and header.names is None
    pairs = _possible_ends(cells, names, used, named, is_weighted)
    if len(pairs) == 1:
        return pairs[0]
    has_words = table.separator == " " and not all(map(is_number, cells[0]))
    spaces = " Names that hold spaces must be in double quotes." if has_words else ""
    choices = [as_option(pair) for pair in pairs[:3]]
    if not cells[:, -1].all() and len(set(cells[:, 0])) == len(cells):
        choices.append({"format": "adjlist"})
    raise table.ask(f"it is not plain which two of its {width} columns hold the links' ends.{spaces}", *choices)


def _possible_columns(cells: np.ndarray, names: list[str], header: Header, weight: str | None) -> list[int]:
    """Return the columns that may hold nodes: not the empty ones, an index, or that of the weights."""
    used = [column for column in range(cells.shape[1]) if any(cells[:, column])][:_COMPARED]
    while len(used) > 2 and _is_index(cells[:SAMPLE, used], [names[column] for column in used], header):
        used.pop(0)
    weight = simple(weight or "")
    if weight:
        used[2:] = [column for column in used[2:] if weight not in (names[column], str(column + 1))]
    return used


def _possible_ends(
    cells: np.ndarray, names: list[str], used: list[int], named: Pair | None, is_weighted: bool
) -> list[Pair]:
    """Return the pairs of columns that may be the ends, the likeliest first. The ends of links share nodes."""
    ends = named or (used[0], used[1])
    step = 1 + len(cells) // _ROWS_COMPARED  # of a long table, a part shows as much, with smaller shares
    nodes = {column: _nodes(cells[::step, column], names[column]) for column in sorted({*used, *ends})}
    shares = {pair: _share(nodes[pair[0]], nodes[pair[1]]) for pair in itertools.combinations(nodes, 2)}
    share_of_ends = shares.pop((min(ends), max(ends)))
    share_of_rival = (2 if is_weighted else 0.75) * share_of_ends
    rivals = [pair for pair in shares if shares[pair] > share_of_rival]
    if named and share_of_ends:  # `from` and `to` may be times, but then neither is an end
        rivals = [pair for pair in rivals if not set(pair) & set(named)]
    if rivals:
        return sorted([*rivals, ends], key=lambda pair: -len(nodes[pair[0]] & nodes[pair[1]]))
    # Ends that share few nodes, as in a two-mode network, must be the only two columns of names, or of numbers.
    has_numbers = {column: is_numeric(cells[:, column]) for column in nodes}
    alike = [column for column in nodes if len(nodes[column]) > 1 and has_numbers[column] == has_numbers[ends[1]]]
    is_one_kind = has_numbers[ends[0]] == has_numbers[ends[1]]
    is_only_pair = is_one_kind and set(alike) <= set(ends) and (len(cells) > 1 or len(used) == 3)
    may_be_index = not named and used[2] in alike and _may_be_index(cells[:, used])
    are_nodes = all(nodes[end] for end in ends) and not may_be_index
    if are_nodes and (named or is_weighted or share_of_ends >= 0.1 / step or is_only_pair):
        return [ends]
    pairs = dict.fromkeys([ends, *itertools.combinations(used[:3], 2)])
    return sorted(pairs, key=lambda pair: not (nodes[pair[0]] and nodes[pair[1]]))


def as_option(ends: Pair) -> dict[str, Any]:
    return {"columns": (ends[0] + 1, ends[1] + 1)}


def _nodes(column: np.ndarray, name: str) -> set[str]:
    """Return a column's different cells, or none if they cannot be nodes."""
    measures = [bool(_FRACTION_OR_DATE.fullmatch(cell.strip())) for cell in column[:SAMPLE]]
    are_years = name in ("from", "to", "start", "end") and all(map(_YEAR.fullmatch, column[:SAMPLE]))
    if _MEASURE.fullmatch(name) or are_years or all(measures) or (any(measures) and is_numeric(column)):
        return set()
    return {tidy(cell) for cell in set(column)} - {""}


def _share(first: set[str], second: set[str]) -> float:
    """The share of two columns' nodes that are in both. Constants, and flags such as 0 and 1, share nothing."""
    both = len(first & second)
    either = len(first) + len(second) - both
    return both / either if either > 2 and min(len(first), len(second)) > 1 else 0.0


def _is_index(cells: np.ndarray, names: list[str], header: Header) -> bool:
    """Whether the first column only numbers the rows."""
    if header.names and names[0] in _INDEX:
        is_node = names[0] and (_MEASURE.fullmatch(names[2]) or not cells[:, 2].all())
        return len(set(cells[:, 0])) == len(cells) and not is_node
    return counts_up(cells[:, 0]) and not is_numeric(cells[:, 1]) and not is_numeric(cells[:, 2])


def _may_be_index(cells: np.ndarray) -> bool:
    """Whether the first column counts the rows, and not along a weighted path."""
    return counts_up(cells[:, 0]) and not (cells.shape[1] == 3 and (cells[1:, 0] == cells[:-1, 1]).all())
