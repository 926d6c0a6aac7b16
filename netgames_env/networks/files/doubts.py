"""Rows of an edge list that may not be links, and links that may have been taken for titles."""

import re

import numpy as np

from netgames_env.networks.files.columns import Header, Pair, as_option
from netgames_env.networks.files.options import Options
from netgames_env.networks.files.table import SAMPLE, Table, counts_up, is_number, is_numeric, problem, simple, tidy
from netgames_env.networks.network import pair_numbers

_TIE = re.compile(r"(?:is|has)?(?:tie|link|edge|label|weight|value|connected|friends?)")
_TOTAL = re.compile(r"(?i)(grand )?(total|sum)s?:?")


def check_rows(whole: Table, header: Header, ends: Pair, links: np.ndarray, options: Options) -> list[str]:
    """Refuse what is in doubt, unless an option settles it. Return notes on what was let pass. `links` is (2, rows)."""
    table = whole.from_row(header.first_row)
    if not options.header:
        _check_titles(whole, header, links)
    if header.first_row:
        header_cells = whole.cells[header.first_row - 1, ends]
        is_repeat = (table.cells[:, ends] == header_cells).all(axis=1)
        if is_repeat.any() and not is_number(header_cells[0]):
            raise problem(table.lines[is_repeat][0], "the header appears again. Remove this line.")
    last_source = table.cells[-1, ends[0]].strip()
    if len(table.cells) > 1 and _TOTAL.fullmatch(last_source):
        cause = f"this may be a row of totals. Remove it, or move the link of {last_source!r} further up."
        raise problem(table.lines[-1], cause)
    notes = []
    if header.names is None and options.header is None:
        notes += _check_first_row(table, ends, links)
    if options.columns is None:
        _check_separator(table, header.names, ends)
    if options.weight is None:
        notes += _check_absent_links(table, header.names, ends, links, options)
    return notes


def _check_titles(table: Table, header: Header, links: np.ndarray) -> None:
    """What is skipped above the links must not be a link, or a broken one."""
    titles = [(line.number, re.findall(r'[^\s,;|"]+', line.text)) for line in table.above]
    titles += [(table.lines[row], list(filter(None, table.cells[row]))) for row in range(header.first_row - 1)]
    cells = set(table.cells[header.first_row :][:SAMPLE].ravel()) if titles else set()
    n_nodes = str(links.max() + 1)
    n_links = str(links.shape[1])
    for line, words in titles:
        as_in_matrix_market = [*words[:1], *words[:1], n_links]  # rows, columns and entries
        is_size = words in ([n_nodes], [n_links], [n_nodes, n_links], as_in_matrix_market)
        names_nodes = len(cells.intersection(words)) >= min(len(words), 2)
        if not is_size and (all(map(is_number, words)) or names_nodes):
            raise table.ask(
                f"line {line}: this row has other fields than those below it. Correct it, or say that it is a header, "
                "or that each row is a node and its neighbors.",
                {"header": True},
                {"format": "adjlist"},
            )


def _check_first_row(table: Table, ends: Pair, links: np.ndarray) -> list[str]:
    """With no header in sight, the first row must be a link beyond doubt."""
    if links.shape[1] == 1 or table.ends_first:
        return []
    row = [tidy(cell) for cell in table.cells[0]]
    source, target = row[ends[0]], row[ends[1]]
    doubt = ""
    notes = []
    if row == [str(column) for column in range(len(row))]:
        notes.append(f"line {table.lines[0]} taken for a link, not for pandas's column names")
        if _may_be_column_numbers(table, links):
            doubt = "a header of column numbers"
    elif is_number(source) and is_number(target):
        if _may_be_counts(row, source, links):
            doubt = "the counts of nodes and links"
    elif _may_be_names(table, row, ends, links):
        doubt = "a header"
    if doubt:
        cause = f"line {table.lines[0]}: {source!r} and {target!r} may be {doubt}, or a link."
        raise table.ask(cause, {"header": True}, {"header": False})
    return notes


def _only_in_first_row(links: np.ndarray) -> list[bool]:
    """Return for both ends of the first link whether no other link has that node."""
    return [node not in links[:, 1:] for node in links[:, 0]]


def _may_be_column_numbers(table: Table, links: np.ndarray) -> bool:
    """Whether a first row of 0, 1, … may be pandas's default header."""
    is_new = _only_in_first_row(links)
    if table.separator == " " or table.comments:  # seldom from pandas
        return all(is_new) and links.shape[1] > 2
    is_path = counts_up(table.cells[:, 0]) and (links[0, 1:] == links[1, :-1]).all()
    return table.cells.shape[1] > 2 or (is_new[0] and not is_path)


def _may_be_counts(row: list[str], source: str, links: np.ndarray) -> bool:
    """Whether a first row of numbers may count the nodes and links below it."""
    n_links = links.shape[1] - 1
    if str(n_links) not in row[1:3] or not source.isdecimal():
        return False
    return len(np.unique(links[:, 1:])) <= int(source) <= 2 * n_links


def _may_be_names(table: Table, row: list[str], ends: Pair, links: np.ndarray) -> bool:
    """Whether a first row with words may name the columns."""
    has_number = any(is_number(cell) for column, cell in enumerate(row) if column not in ends)
    if has_number or not all(_only_in_first_row(links)):
        return False
    is_like_next_row = all(_shape(row[end]) == _shape(tidy(table.cells[1, end])) for end in ends)
    is_numbered = re.fullmatch(r"(\D+)1 (\1)2", f"{row[ends[0]]} {row[ends[1]]}")  # as R names columns
    return bool(is_numbered) or not is_like_next_row


def _shape(name: str) -> str:
    """Return what names of one series have in common, as `n1` and `n25` do, or `a` and `b`."""
    if re.search(r"\d", name):
        return re.sub(r"\d+", "0", name)
    return "letter" if len(name) == 1 else name


def _check_separator(table: Table, names: list[str] | None, ends: Pair) -> None:
    """Refuse rows that were cut inside a name, or not between the ends."""
    cells = table.cells
    last = cells.shape[1] - 1
    filled = cells[:, last] != ""
    is_partly_filled = filled.any() and not filled.all()
    is_named = names and any(names[last:])
    if last > max(ends) and is_partly_filled and not is_named:
        raise table.ask(
            f"line {table.lines[filled][0]}: this row has more fields than others. Put names that hold the "
            "separator in double quotes. Or give the ends, or say that each row is a node and its neighbors.",
            as_option(ends),
            {"format": "adjlist"},
        )
    sources = cells[:SAMPLE, ends[0]]
    is_cut = all(name.count("(") + name.count("[") > name.count(")") + name.count("]") for name in sources)
    is_joined = names is None and is_numeric(cells[:, ends[1]]) and all(len(name.split()) == 2 for name in sources)
    if is_cut or is_joined:
        cause = f"line {table.lines[0]}: {sources[0]!r} may be {'part of a name' if is_cut else 'both ends of a link'}."
        remedy = "Use one separator, and put names that hold it in double quotes. If it is a node, give the ends."
        raise table.ask(f"{cause} {remedy}", as_option(ends))


def _check_absent_links(
    table: Table, names: list[str] | None, ends: Pair, links: np.ndarray, options: Options
) -> list[str]:
    """A table may list pairs that are not linked, with a 0 in some column."""
    width = table.cells.shape[1]
    for column in range(max(ends) + 1, width):
        if not is_numeric(table.cells[:, column]):
            continue
        values = {float(cell.replace(",", ".")) for cell in set(table.cells[:, column]) if is_number(cell)}
        if 0 not in values or len(values) == 1:
            continue
        name = names[column] if names and column < len(names) else ""
        is_tie = _TIE.fullmatch(simple(name)) or (not name and width == 3 and values == {0, 1})
        if not (is_tie or _has_every_pair(links)):
            continue
        if options.columns is not None:
            return [f"rows with 0 in column {column + 1} taken for links"]
        raise table.ask(
            f"a 0 in column {column + 1} may mean that a pair is not linked. Take that column for the weights, or give "
            "the ends to make every row a link.",
            {"weight": name or column + 1},
            as_option(ends),
        )
    return []


def _has_every_pair(links: np.ndarray) -> bool:
    n = int(links.max()) + 1
    tails, heads = links[:, links[0] != links[1]]
    n_pairs = len(np.unique(pair_numbers(n, tails, heads)))
    in_one_mode = n * (n - 1) // 2
    in_two_modes = len(np.unique(tails)) * len(np.unique(heads))
    return n_pairs in (in_one_mode, in_two_modes)
