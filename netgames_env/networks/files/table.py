"""Cutting the text of an edge list into rows and columns, with every row's line number kept for messages."""

import csv
import io
import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

_HEAD = 200  # lines, from which the form of the rest is told
_COMMENT = re.compile(r"^[ \t]*(?:[#%]|// ).*", re.MULTILINE)
_ATTRIBUTES = re.compile(r"\{(?:'.*)?\}[ \t]*$", re.MULTILINE)  # as networkx writes them


class Line(NamedTuple):
    number: int
    text: str


class Table(NamedTuple):
    cells: np.ndarray  # (rows, columns) of str, "" where a row ends early
    lines: np.ndarray  # (rows,)
    separator: str
    above: list[Line]  # lines of another form before the rows: titles, or a header
    comments: list[Line]
    without_attributes: int  # rows that end in networkx's {}


def problem(line: int, cause: str) -> ValueError:
    return ValueError(f"line {line}: {cause}")


def split(text: str, separator: str) -> list[str]:
    """Return one line's fields, without any empty ones at its end."""
    text = text.replace("\t", " ").strip() if separator == " " else text
    fields = [field.strip() for field in next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def read_table(text: str, weight: str | None) -> Table:
    if "\0" in text:
        raise ValueError("it is not a text file. Save it as an edge list in UTF-8, or as GraphML.")
    comments, number, place = [], 1, 0
    for match in _COMMENT.finditer(text) if "#" in text or "%" in text or "//" in text else ():
        number, place = number + text.count("\n", place, match.start()), match.start()
        comments.append(Line(number, match.group().strip()))
    text = _COMMENT.sub("", text) if comments else text
    without_attributes = 0
    if "}" in text:
        without_attributes = sum(match.group().strip() == "{}" for match in _ATTRIBUTES.finditer(text))
        text = _ATTRIBUTES.sub(lambda match: _attribute(match.group(), weight), text)
    head = _head(text)
    if not head:
        raise ValueError("it has no links. Give one link on each line, as in 'alice,bob'.")
    separator = _separator(head)
    if separator == " " and " #" in text:
        text = re.sub(r'^([^"\n]*?)[ \t]+# .*', r"\1", text, flags=re.MULTILINE)
        head = _head(text)
    counts = [len(split(line.text, separator)) for line in head]
    usual = Counter(reversed([count for count in counts if count > 1] or counts)).most_common(1)[0][0]
    # Between separators, rows may leave out their last cells. Between spaces, they could not be told from titles.
    first = next(n for n, count in enumerate(counts) if count == usual or (separator != " " and count > 1))
    width = max(counts[first:]) if separator != " " else usual
    cells, lines = _parse(text.split("\n", head[first].number - 1)[-1], head[first].number, separator, max(width, 2))
    return Table(cells, lines, separator, head[:first], comments, without_attributes)


def _attribute(attributes: str, weight: str | None) -> str:
    if weight is None:
        return ""
    found = re.search(rf"'{re.escape(weight)}': (?:np\.\w+\()?([^,)}}]+)", attributes)
    return found.group(1) if found else "1" if attributes.strip() == "{}" else f"no_{weight}"


def _head(text: str) -> list[Line]:
    head = []
    for number, line in enumerate(io.StringIO(text[:1_000_000]), 1):
        if line.strip(' \t\n,;"'):
            head.append(Line(number, line.rstrip("\n")))
        if len(head) == _HEAD:
            break
    return head


def _separator(head: list[Line]) -> str:
    bare = [re.sub(r'"[^"]*"', "q", line.text).strip(" ") for line in head[len(head) // 2 :]]
    # In `1 2 0,5` the comma is a decimal one.
    if not all(re.fullmatch(r"[^\s,;]+ +[^\s,;]+ +-?\d+,\d+", line) for line in bare):
        for separator in "\t;,|":
            if 2 * sum(separator in line.strip(separator) for line in bare) >= len(bare):
                # Among plain numbers, spaces and tabs get mixed.
                numbers = separator == "\t" and all(
                    re.fullmatch(r"[\d.+-]+(?:(?: *\t *| +)[\d.+-]+)+", line) for line in bare
                )
                return " " if numbers else separator
    return " "


def _parse(body: str, first_line: int, separator: str, width: int) -> tuple[np.ndarray, np.ndarray]:
    trailing = max(line.count(separator) for line in body[:20_000].split("\n")) + 1 if separator != " " else 0
    options = {"header": None, "dtype": object, "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    body = body.rstrip() + "\n"
    try:
        sep, names = r"\s+" if separator == " " else separator, range(max(width, trailing) + 1)
        cells = pd.read_csv(io.StringIO(body), sep=sep, names=names, **options).to_numpy()
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw", str(error)):
            raise too_many(first_line - 1 + int(found.group(1)), width) from None
        cells = np.zeros((0, 0))
    if len(cells) != body.count("\n"):
        line = next(
            (number for number, line in enumerate(body.split("\n"), first_line) if line.count('"') % 2), first_line
        )
        raise problem(line, "a quotation mark is not closed on this line. Close it, or remove it.")
    lines, filled = np.arange(first_line, first_line + len(cells)), cells != ""
    for line in lines[filled[:, width:].any(axis=1)]:
        raise too_many(line, width)
    for line in lines[filled[:, 1] & ~filled[:, width - 1]] if separator == " " else ():
        raise problem(
            line, f"this row has fewer than the {width} fields of the others. Give each row the same columns."
        )
    kept = filled.any(axis=1)
    used = filled[:, :width].any(axis=0)  # spreadsheets leave empty columns
    return cells[kept, :width][:, used if used.sum() > 1 else slice(None)], lines[kept]


def too_many(line: int, width: int) -> ValueError:
    return problem(
        line,
        f"this row has more than the {width} fields of the others. Give one link on each line, and put names that "
        "hold spaces or commas in double quotes.",
    )
