"""Which of a table's rows are links, and which of its columns are their ends. What cannot be told is refused."""

import re
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from netgames_env.networks.files.table import Table, problem, split

_NODE = r"(?:node|vertex|id|name|user|agent|actor|person|protein|gene|author|character)"
_SOURCE = re.compile(rf"(?:source|src|from|tail|origin|sender|start|ego){_NODE}*|{_NODE}+(?:1|a|i|from)")
_TARGET = re.compile(
    rf"(?:target|dst|dest|destination|to|head|receiver|recipient|end|alter){_NODE}*|{_NODE}+(?:2|b|j|to)"
)
_LETTERS = (("u", "v"), ("i", "j"))
_INDEX = ("", "id", "index", "unnamed0", "edgeid")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_MARKS = {"true": "1", "x": "1", "false": "0", "na": "0", "nan": "0", "-": "0"}  # in an adjacency matrix
_ADD_HEADER = "Put a header such as 'source,target' on the first line"
_SAMPLE = 2_000  # rows that show whether a column holds numbers


class Layout(NamedTuple):
    first_row: int
    ends: tuple[int, int]  # columns
    header: list[str] | None  # in lower case
    skipped: list[int]  # lines taken for titles or a header


def simple(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def tidy(name: str) -> str:
    """Make names that look the same the same."""
    return name.strip() if name.isascii() else normalize("NFC", name.replace("\xa0", " ").strip())


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def _numeric(column: np.ndarray) -> bool:
    return len(column) > 0 and all(is_number(cell) or not cell.strip() for cell in column[:_SAMPLE])


def find_layout(table: Table) -> Layout:
    cells, above = table.cells, [line.number for line in table.above]
    for row in range(min(20, len(cells))):
        names = [cell.strip() for cell in cells[row]]
        if ends := _named_ends(names, cells[row + 1 :]):
            if not names[-1] and cells[row + 1 :, -1].all() and _index_columns(table, row + 1, None):
                names, ends = ["", *names[:-1]], (ends[0] + 1, ends[1] + 1)  # R gives its index no heading
            _check_titles(table, cells[:row].tolist(), row + 1, ends)
            _check_choice(table, row + 1, ends, names)
            return Layout(row + 1, ends, [name.lower() for name in names], above + table.lines[: row + 1].tolist())
    before = [line for line in table.comments if line.number < table.lines[0]]
    for line in [*table.above[-1:], *before[-1:]]:  # a header with other separators than the rows, or in a comment
        names = re.findall(r'[^\s,;"#%]+', line.text)
        names = [""] * (len(names) == cells.shape[1] - 1 and _counts_up(cells[:, 0]) and line in table.above) + names
        if len(names) <= cells.shape[1] and (ends := _named_ends(names, cells)):
            _check_titles(table, [], 0, ends)
            return Layout(0, ends, [name.lower() for name in names] if len(names) == cells.shape[1] else None, above)
    _refuse_matrix(table)
    row = 0
    while row < min(20, len(cells) - 1) and _is_heading(
        cells[row], cells[row + 1 :], cells[max(row + 1, len(cells) // 2) :]
    ):
        row += 1
    header = [cell.strip().lower() for cell in cells[row - 1]] if row else None
    ends = (first := _index_columns(table, row, header), first + 1)
    _check_choice(table, row, ends, header)
    _check_titles(table, cells[:row].tolist()[:-1], row, ends)
    if header is None:
        _check_headless(table, ends)
    return Layout(row, ends, header, above + table.lines[:row].tolist())


def _named_ends(names: list[str], below: np.ndarray) -> tuple[int, int] | None:
    """Return the columns that are named like a link's ends, unless those names are nodes further down."""
    plain = [simple(name) for name in names]
    for source, target in [(_SOURCE, _TARGET), *((re.compile(a), re.compile(b)) for a, b in _LETTERS)]:
        found = [[column for column, name in enumerate(plain) if kind.fullmatch(name)] for kind in (source, target)]
        if all(found):
            # `start` and `end` may be times beside `source` and `target`.
            ends = [min(columns, key=lambda c: plain[c] not in ("source", "target", "from", "to")) for columns in found]
            same = below[:, ends] == np.array([names[end] for end in ends], object)
            swapped = below[:, ends[::-1]] == np.array([names[end] for end in ends], object)
            if not (same.any(axis=1) & ~same.all(axis=1)).any() and not swapped.any():
                return ends[0], ends[1]
    return None


def _is_heading(row: np.ndarray, rest: np.ndarray, later: np.ndarray) -> bool:
    """Whether a row has words where the later ones have numbers, or leaves the corner above an index empty."""
    if not row[0].strip() and len(row) > 2 and _counts_up(rest[:, 0]):
        return True
    words: list[Any] = [
        not is_number(cell) and _numeric(later[:, column]) and later[:, column].any() for column, cell in enumerate(row)
    ]
    words = [word and (column < 2 or bool(row[column].strip())) for column, word in enumerate(words)]
    is_new = not np.isin(row[:2], rest[:_SAMPLE, :2]).any()
    return is_new and (all(words[:2]) or (any(words[2:]) and not any(map(is_number, row[:2]))))


def _counts_up(column: np.ndarray) -> bool:
    start = int(column[0].strip() == "1") if len(column) else 0
    return len(column) > 0 and all(cell.strip() == str(row) for row, cell in enumerate(column[:_SAMPLE], start))


def _index_columns(table: Table, row: int, header: list[str] | None) -> int:
    """Return how many columns at the left only number the rows."""
    cells, count = table.cells[row:], 0
    while header is not None and count + 2 < cells.shape[1] and simple(header[count]) in _INDEX:
        if len(set(cells[:_SAMPLE, count])) < len(cells[:_SAMPLE]):
            break
        count += 1
    return count or int(cells.shape[1] > 2 and _has_unnamed_index(table, row))


def _check_choice(table: Table, row: int, ends: tuple[int, int], header: list[str] | None) -> None:
    """The ends of links share nodes. Unless a header is explicit, no other two columns may fit better."""
    if header is not None and [simple(header[end]) for end in ends] == ["source", "target"]:
        return
    cells = table.cells[row : row + _SAMPLE]
    values = [set(map(tidy, column)) - {""} for column in cells.T[:12]]
    for left in range(len(values) - 1):
        pair, in_words = (left, left + 1), not _numeric(cells[:, left])
        is_index = len(values[left]) == len(cells) and (header is None or simple(header[left]) in _INDEX)
        rivals = pair != ends and values[left] & values[left + 1] and not is_index and (header or in_words)
        if rivals and (left + 1 < min(ends) or not set(cells[:, ends[0]]) & set(cells[:, ends[1]])):
            raise problem(
                table.lines[max(row - 1, 0)],
                f"the links could be in columns {ends[0] + 1} and {ends[1] + 1}, or {left + 1} and {left + 2}. "
                "Name the right ones source and target in a header.",
            )


def _has_unnamed_index(table: Table, row: int) -> bool:
    cells = table.cells[row:]
    if len(cells) < 2 or not _counts_up(cells[:, 0]):
        return False
    second, third = _numeric(cells[:, 1]), _numeric(cells[:, 2])
    if not second and not third:
        return True
    whole = second and all(cell.strip().isdecimal() for cell in cells[:_SAMPLE, 2])
    is_path = all(a.strip() == b.strip() for a, b in zip(cells[1:_SAMPLE, 0], cells[:, 1], strict=False))
    if whole and not is_path and len(set(cells[:_SAMPLE, 2])) > 1:
        raise problem(
            table.lines[row],
            f"the first column counts the rows, so it may be an index or a node. {_ADD_HEADER}, with a name for "
            "every column.",
        )
    return False


def _refuse_matrix(table: Table) -> None:
    cells = np.array(
        [[_MARKS.get(cell.strip().lower(), cell) for cell in row] for row in table.cells[:100, :100]], object
    )
    rows, columns = table.cells.shape
    for skipped, left in ((0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1)):  # with or without labels and a title
        block, corner = cells[skipped:, left:], cells[max(skipped - 1, 0), 0] if len(cells) >= skipped else ""
        if skipped and is_number(corner) and (left or not _counts_up(cells[skipped - 1])):
            continue  # that row is no header
        if min(block.shape) < 2 or not all(_numeric(block[:100, column]) for column in range(min(block.shape[1], 100))):
            continue
        values = np.array([[float(cell.replace(",", ".").strip() or 0) for cell in row] for row in block[:100, :100]])
        binary, square = np.isin(values, (0, 1)).all(), rows - skipped == columns - left
        named = (
            bool(skipped and left) and square and list(table.cells[skipped - 1, 1:]) == list(table.cells[skipped:, 0])
        )
        shaped = square and (len(block) > 5 or binary or not values.diagonal().any() or (values == values.T).all())
        if named or (block.shape[1] > 2 and (shaped or (binary and len(block) > 2))):
            raise problem(
                table.lines[skipped],
                "this looks like an adjacency matrix, not a list of links. Save it as Matrix Market (scipy.io.mmwrite) "
                f"or with one link on each line. If it is a list of links: {_ADD_HEADER.lower()}.",
            )


def _check_titles(table: Table, rows: list[list[str]], first_row: int, ends: tuple[int, int]) -> None:
    """What is skipped above the links must not be a link, or a broken one."""
    titles = [(line.number, split(line.text, table.separator)) for line in table.above]
    titles += zip(table.lines.tolist(), rows, strict=False)
    nodes = table.cells[first_row:, list(ends)]
    for line, fields in titles:
        words = [field for field in fields if field]
        is_size = len(words) == 3 and words[0] == words[1] and words[2] == str(len(nodes))  # as in Matrix Market
        if not is_size and (all(map(is_number, words)) or all((nodes == word).any() for word in words[:2])):
            raise problem(line, "this row has other fields than the links below it. Correct it, or start it with #.")


def _check_headless(table: Table, ends: tuple[int, int]) -> None:
    cells, line = table.cells, table.lines[0]
    first, rest = [cell.strip() for cell in cells[0, list(ends)]], cells[1:, list(ends)]
    if table.separator == " " and cells.shape[1] > 2 and ends == (0, 1) and not _numeric(cells[:, 2]):
        in_words = cells.shape[1] > 3 and not any(_numeric(cells[:, column]) for column in range(4))
        if in_words or set(cells[:_SAMPLE, 2]) & set(cells[:_SAMPLE, :2].ravel()):
            raise problem(line, "the names seem to hold spaces. Put them in double quotes, or part them by commas.")
    numbered = [re.sub(r"^[VX]", "", cell.strip()) for cell in cells[0]]  # as pandas and R name columns
    unnamed = numbered == [str(column + (numbered != list(cells[0]))) for column in range(len(numbered))]
    is_apart = len(rest) > 0 and not set(map(tidy, first)) & set(map(tidy, set(rest.ravel()))) if unnamed else False
    if is_apart and not ({"2", "3"} <= set(rest.ravel()) and first == ["0", "1"]):
        raise problem(line, f"this may be a header of column numbers, or a link apart from all others. {_ADD_HEADER}.")
    if cells.shape[1] == 2 and _numeric(cells[:, 1]) and all(len(cell.split()) == 2 for cell in cells[:_SAMPLE, 0]):
        raise problem(
            line, f"the first column may hold both ends of a link. Use one separator, or: {_ADD_HEADER.lower()}."
        )
    if all(map(is_number, first)):
        if first[1] == str(len(rest)) and first[1] not in (nodes := set(rest.ravel())) and first[0] == str(len(nodes)):
            raise problem(
                line, f"this may be a link, or the counts of nodes and links. Remove it, or: {_ADD_HEADER.lower()}."
            )
    elif len(rest) and not set(map(tidy, first)) & set(map(tidy, set(rest.ravel()))):
        alike = all(_shape(name) == _shape(other.strip()) for name, other in zip(first, rest[0], strict=True))
        weighted = cells.shape[1] > ends[1] + 1 and is_number(cells[0, ends[1] + 1])
        if not (alike or weighted):
            raise problem(
                line, f"{first[0]!r} and {first[1]!r} may be a header, or a link apart from all others. {_ADD_HEADER}."
            )


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name) if re.search(r"\d", name) else "letter" if len(name) == 1 else name
