"""Cutting text into rows and columns: CSV, TSV, or fields between spaces."""

import csv
import io
import itertools
import re
import statistics

import numpy as np
import pandas as pd

from netgames_env.networks.files.layouts import network_in
from netgames_env.networks.files.options import OptionNeeded, Options
from netgames_env.networks.files.table import Line, Table, counts_up, is_number, problem
from netgames_env.networks.network import Network

_HEAD = 200  # lines, from which the form of the rest is told
_COMMENT = re.compile(r"^[ \t]*(?:[#%]|// ).*", re.MULTILINE)
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:DIV/0|NULL|NUM|REF|SPILL|VALUE)!)")
_ATTRIBUTES = re.compile(r"([ \t,;|])(\{(?:'.*)?\})[ \t]*$", re.MULTILINE)  # as networkx writes them


def read(data: bytes, options: Options) -> Network:
    return network_in(_table(options.text(data), options), options)


def _split(text: str, separator: str) -> list[str]:
    """Return one line's fields, without any empty ones at its end."""
    text = text.replace("\t", " ").strip() if separator == " " else text
    try:
        fields = [field.strip() for field in next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error as error:
        raise ValueError(f"it is not a table ({error}). Save it with one link on each line.") from None
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _table(text: str, options: Options) -> Table:
    if "\0" in text:
        raise ValueError("it is not a text file. Save it as an edge list in UTF-8, or as GraphML.")
    text, comments = _without_comments(text)
    head = _head(text)
    if re.match(r"\([^()]*\)[ \t,;|]\(", head[0].text):  # networkx does not quote nodes that are tuples
        text = re.sub(r"(?m)^(\([^()\n]*\))(.)(\([^()\n]*\))", r'"\1"\2"\3"', text)
    attributes = _ATTRIBUTES.search(head[0].text)
    separator = attributes[1] if attributes else _separator(_head(text))
    without_weight = 0
    if attributes:
        text, without_weight = _without_attributes(text, options.weight)
    if separator == " " and " #" in text:
        text = re.sub(r'(?m)^([^"\n]*?)[ \t]+# .*', r"\1", text)
    head = _head(text)
    first, width, corner = _shape(head, separator)
    body = corner + text.split("\n", head[first].number - 1)[-1]
    cells, lines = _parse(body, head[first].number, separator, max(width, 2))
    if attributes and (first or cells.shape[1] > 2 + (options.weight is not None)):
        raise ValueError(
            "the names hold the separator, so nothing shows where the first name of a link ends. "
            "Put each such name in double quotes, or write the file again with delimiter='\\t'."
        )
    _check_comments(comments, cells, lines[0], separator)
    ends_first = bool(attributes or (comments and re.match(r"%\s*(?:a?sym|bip)\b", comments[0].text)))
    return Table(cells, lines, separator, tuple(head[:first]), tuple(comments), without_weight, ends_first)


def _shape(head: list[Line], separator: str) -> tuple[int, int, str]:
    """Return the place in `head` of the table's first row, the table's width, and any corner that its header lacks."""
    rows = [_split(line.text, separator) for line in head]
    counts = [len(row) for row in rows]
    counts_of_rows = [count for count in counts if count > 1] or counts  # a single field is likely a title
    usual = statistics.mode(reversed(counts_of_rows))  # in a tie, the count of the later lines
    first_usual = counts.index(usual)
    if separator == " ":  # between spaces, a row that leaves out its last cells could not be told from a title
        first = first_usual
        width = usual
    else:
        first = next((place for place, count in enumerate(counts) if count > 1), first_usual)
        width = max(counts[first:])
    if first_usual > 0 and _lacks_corner(rows[first_usual - 1 :], head[first_usual].text):
        return first_usual - 1, width, f'""{separator}'
    return first, width, ""


def _without_comments(text: str) -> tuple[str, list[Line]]:
    comments: list[Line] = []
    if not any(mark in text for mark in ("#", "%", "//")):  # much faster than the pattern
        return text, comments
    number = 1
    place = 0
    for match in _COMMENT.finditer(text):
        number += text.count("\n", place, match.start())
        place = match.start()
        comments.append(Line(number, match.group().strip()))
    if comments:
        text = _COMMENT.sub("", text)
    return text, comments


def _check_comments(comments: list[Line], cells: np.ndarray, first_line: int, separator: str) -> None:
    """A line that starts with # may be a row with a spreadsheet's error, or among names the link of a hashtag."""
    for line, text in comments:
        fields = _split(text, separator)
        if len(fields) > 1 and _SPREADSHEET_ERROR.fullmatch(fields[0]):
            raise problem(
                line, f"its first cell is the spreadsheet error {fields[0]}. Mend the cell, or remove the row."
            )
        is_tag = re.match(r"[#%]\w", text) and len(fields) == cells.shape[1] and not is_number(cells[-1, 0])
        if is_tag and (line > first_line or (cells == fields[1]).any() or fields[1][:1] == text[0]):
            cause = f"this may be a comment, or a link of {fields[0]!r}."
            raise problem(line, f"{cause} Quote the name, or put a space after {text[0]}.")


def _without_attributes(text: str, weight: str | None) -> tuple[str, int]:
    """Replace networkx's attributes by the weight alone, and count the links that have none."""
    if weight is None:
        return _ATTRIBUTES.sub("", text), 0
    value = re.compile(rf"'{re.escape(weight)}': (?:np\.\w+\()?([^,)}}]+)")
    if not value.search(text):
        raise ValueError(f"no link has the attribute {weight!r}. Name another, or leave out the weight option.")
    missing = sum(not value.search(attributes) for _, attributes in _ATTRIBUTES.findall(text))

    def weight_alone(match: re.Match[str]) -> str:
        found = value.search(match[2])
        return match[1] + (found[1] if found else "1")

    return _ATTRIBUTES.sub(weight_alone, text), missing


def _head(text: str) -> list[Line]:
    """Return the first lines that are not blank."""
    lines = (Line(number, line[1]) for number, line in enumerate(re.finditer(r"(.*)\n?", text), 1))
    head = list(itertools.islice((line for line in lines if line.text.strip(' \t,;"')), _HEAD))
    if not head:
        raise ValueError("it has no links. Give one link on each line, as in 'alice,bob'.")
    return head


def _separator(head: list[Line]) -> str:
    bare = [re.sub(r'"[^"]*"', "q", line.text).strip(" ") for line in head[len(head) // 2 :]]
    if all(re.fullmatch(r"[^\s,;]+ +[^\s,;]+ +-?\d+,\d+", line) for line in bare):
        return " "  # in `1 2 0,5` the comma is a decimal one
    if all(re.fullmatch(r"[\d.+-]+(?:(?: *\t *| +)[\d.+-]+)+", line) for line in bare):
        return " "  # among plain numbers, spaces and tabs get mixed
    for mark in "\t;,|":
        if sum(mark in line for line in bare) >= len(bare) / 2:
            return mark
    return " "


def _lacks_corner(rows: list[list[str]], second_line: str) -> bool:
    """Whether the first row is a header as R writes it, with no cell above the rows' names."""
    header = rows[0]
    names = [row[0] for row in rows[1:] if row]
    if len(header) < 2 or len(header) != len(rows[1]) - 1:
        return False
    is_quoted = second_line.startswith('"')
    is_index = counts_up(names) and (is_quoted or not is_number(rows[1][1]) or "weight" in header)
    return is_index or names == header[: len(names)] or (is_quoted and all(map(is_number, rows[1][1:])))


def _parse(body: str, first_line: int, separator: str, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells without blank rows, and each row's line."""
    trailing = max(line.count(separator) for line in body[:20_000].split("\n")) + 1 if separator != " " else 0
    options = {"header": None, "dtype": object, "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    body = body.rstrip() + "\n"
    try:
        sep = r"\s+" if separator == " " else separator
        cells = pd.read_csv(io.StringIO(body), sep=sep, names=range(max(width, trailing) + 1), **options).to_numpy()
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw", str(error)):
            raise _uneven(first_line - 1 + int(found[1]), width) from None
        cells = np.zeros((0, 0))
    lines = np.arange(first_line, first_line + len(cells))
    if len(cells) != body.count("\n"):
        open_quotes = (number for number, line in enumerate(body.split("\n"), first_line) if line.count('"') % 2)
        cause = "a quotation mark is not closed on this line. Close it, or remove it."
        raise problem(next(open_quotes, first_line), cause)
    filled = cells != ""
    uneven = filled[:, width:].any(axis=1)
    if separator == " ":
        uneven |= filled[:, 1] & ~filled[:, width - 1]
    if uneven.any():
        raise _uneven(lines[uneven][0], width)
    kept = filled.any(axis=1)
    return cells[kept, :width], lines[kept]


def _uneven(line: int, width: int) -> OptionNeeded:
    return OptionNeeded(
        f"line {line}: this row does not have the {width} fields of the others. Put names that hold spaces or commas "
        "in double quotes. If each row is a node and its neighbors, say so.",
        {"format": "adjlist"},
    )
