"""Rows of an edge list that may not be links, and links that may have been taken for titles."""

import re

import numpy as np

from netgames_env.networks.files.columns import Header, Pair, as_option
from netgames_env.networks.files.options import Options
from netgames_env.networks.files.table import SAMPLE, Table, counts_up, is_number, is_numeric, problem, simple, tidy

_TIE = re.compile(r"(?:is|has)?(?:tie|link|edge|label|weight|value|connected|friends?)")


def check_rows(whole: Table, header: Header, ends: Pair, links: np.ndarray, options: Options) -> list[str]:
    """Refuse what is in doubt, unless an option settles it. Return notes on what was let pass. `links` is (2, rows)."""
    table = whole.from_row(header.first_row)
    if not options.header:
        _check_titles(whole, header, links)
    if header.first_row:
        again = (table.cells[:, ends] == whole.cells[header.first_row - 1, ends]).all(axis=1)
        if again.any() and not is_number(whole.cells[header.first_row - 1, ends[0]]):
            raise problem(table.lines[again][0], "the header appears again. Remove this line.")
    if len(table.cells) > 1 and re.fullmatch(r"(?i)(grand )?(total|sum)s?:?", name := table.cells[-1, ends[0]].strip()):
        cause = f"this may be a row of totals. Remove it, or move the link of {name!r} further up."
        raise problem(table.lines[-1], cause)
    notes = _check_first_row(table, ends, links) if header.names is None and options.header is None else []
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
    n_nodes, n_links = str(links.max() + 1), str(links.shape[1])
    for line, words in titles:
        is_size = words in ([n_nodes], [n_links], [n_nodes, n_links], [*words[:1] * 2, n_links])
        if not is_size and (all(map(is_number, words)) or len(cells.intersection(words)) >= min(len(words), 2)):
            raise table.ask(
                f"line {line}: this row has other fields than those below it. Correct it, or say that it is a header, "
                "or that each row is a node and its neighbors.",
                {"header": True},
                {"format": "adjlist"},
            )


def _check_first_row(table: Table, ends: Pair, links: np.ndarray) -> list[str]:
    """With no header in sight, the first row must be plainly a link."""
    row = [tidy(cell) for cell in table.cells[0]]
    first = [row[end] for end in ends]
    n_rest = links.shape[1] - 1
    if not n_rest or table.ends_first:
        return []
    is_new = [node not in links[:, 1:] for node in links[:, 0]]
    is_like_pandas = row == [str(column) for column in range(len(row))]
    doubt = ""
    if is_like_pandas:
        is_path = counts_up(table.cells[:, 0]) and (links[0, 1:] == links[1, :-1]).all()
        if table.separator == " " or table.comments:
            doubt = "a header of column numbers" if all(is_new) and n_rest > 1 else ""
        elif len(row) > 2 or (is_new[0] and not is_path):
            doubt = "a header of column numbers"
    elif all(map(is_number, first)):
        if str(n_rest) in row[1:3] and first[0].isdecimal() and int(first[0]) >= len(np.unique(links[:, 1:])):
            doubt = "the counts of nodes and links" if int(first[0]) <= 2 * n_rest else ""
    elif all(is_new):
        is_alike = [_shape(name) for name in first] == [_shape(tidy(name)) for name in table.cells[1, ends]]
        has_number = any(is_number(cell) for column, cell in enumerate(row) if column not in ends)
        is_numbered = re.fullmatch(r"(\D+)1 (\1)2", " ".join(first))  # as R names columns
        doubt = "" if has_number or (is_alike and not is_numbered) else "a header"
    if doubt:
        cause = f"line {table.lines[0]}: {first[0]!r} and {first[1]!r} may be {doubt}, or a link."
        raise table.ask(cause, {"header": True}, {"header": False})
    return [f"line {table.lines[0]} taken for a link, not for pandas's column names"] if is_like_pandas else []


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name) if re.search(r"\d", name) else "letter" if len(name) == 1 else name


def _check_separator(table: Table, names: list[str] | None, ends: Pair) -> None:
    """Refuse rows that were cut inside a name, or not between the ends."""
    cells = table.cells
    last = cells.shape[1] - 1
    filled = cells[:, last] != ""
    if last > max(ends) and filled.any() and not filled.all() and not (names and any(names[last:])):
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
    for column in (column for column in range(max(ends) + 1, width) if is_numeric(table.cells[:, column])):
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
    pairs = len(np.unique(np.minimum(tails, heads) * n + np.maximum(tails, heads)))
    return pairs in (n * (n - 1) // 2, len(np.unique(tails)) * len(np.unique(heads)))
