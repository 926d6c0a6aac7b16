"""A table of text cells, with every row's line number kept for messages."""

import re
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from netgames_env.networks.files.options import OptionNeeded

SAMPLE = 2_000  # cells that show what a column holds
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")


class Line(NamedTuple):
    number: int
    text: str


class Table(NamedTuple):
    cells: np.ndarray  # (rows, columns) of str, "" where a row ends early
    lines: np.ndarray  # (rows,)
    separator: str
    above: tuple[Line, ...] = ()  # lines of another form before the rows: titles, or a header
    comments: tuple[Line, ...] = ()
    without_weight: int = 0  # rows whose networkx attributes lack the weight
    ends_first: bool = False  # the file shows that it is from networkx or KONECT, which write the ends first

    def from_row(self, row: int) -> "Table":
        return self._replace(cells=self.cells[row:], lines=self.lines[row:])

    def notes_above(self, row: int) -> list[str]:
        """Say which lines were skipped, if the links or values begin in `row`."""
        skipped = [line.number for line in self.above] + self.lines[:row].tolist()
        return [f"line {line} taken for a title or a header" for line in skipped]

    def ask(self, cause: str, *choices: dict[str, Any]) -> OptionNeeded:
        """Return a refusal that shows the first rows."""
        rows = (" | ".join(row[:20]) for row in self.cells[:4])
        return OptionNeeded(f"{cause} The first rows are:" + "".join(f"\n    {row:.100}" for row in rows), *choices)


def problem(line: int, cause: str) -> ValueError:
    return ValueError(f"line {line}: {cause}")


def tidy(name: str) -> str:
    """Strip a name, and give its accents and spaces one spelling in Unicode."""
    return name.strip() if name.isascii() else normalize("NFC", name.replace("\xa0", " ").strip())


def simple(name: str) -> str:
    """Return a column's name in lowercase letters and digits alone."""
    return re.sub(r"[\W_]", "", name.lower())


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def is_numeric(column: np.ndarray) -> bool:
    filled = [cell for cell in column[:SAMPLE] if cell.strip() not in ("", "NA")]
    return bool(filled) and all(map(is_number, filled))


def counts_up(column: Any) -> bool:
    """Whether the cells count from 0 or from 1."""
    cells = [cell.strip() for cell in column[:SAMPLE]]
    if len(cells) < 2:
        return False
    numbers = [str(number) for number in range(len(cells) + 1)]
    return cells in (numbers[:-1], numbers[1:])
