"""A study's tables as CSV files."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from netgames_agents.core.files import replacing
from netgames_agents.studies.store import Store
from netgames_agents.studies.tables import TABLES, Row

FORMAT = 1
FILES = {"summary.csv": "summary", "runs.csv": "runs", "agents.csv": "agents"}


def write_tables(store: Store, folder: Path) -> None:
    settings = [key for cell in store.cells() for key in cell.columns]
    for file, name in FILES.items():
        if first := next(iter(TABLES[name](store)), None):
            columns = dict.fromkeys([*settings, *first])
            usual = list(columns)
            write_csv(_noting_columns(TABLES[name](store), columns), usual, folder / file)
            if len(columns) > len(usual):  # a later cell has more, such as a third action, or links
                write_csv(TABLES[name](store), list(columns), folder / file)


def _noting_columns(rows: Iterable[Row], columns: dict[str, Any]) -> Iterator[Row]:
    """Yield the rows, and add their keys to `columns`. A table may be too large to keep in memory."""
    for row in rows:
        columns.update(row)
        yield row


def write_csv(rows: Iterable[Row], columns: Sequence[str], path: Path) -> None:
    with replacing(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*map(_cell, columns), "format_version"])
        writer.writerows([*(_cell(row.get(column)) for column in columns), FORMAT] for row in rows)


def _cell(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str):
        is_formula = value.lstrip()[:1] in ("=", "+", "-", "@") and not value.removeprefix("-").isdecimal()
        return f"'{value}" if is_formula or value[:1] in ("\t", "\r") else value
    return None if isinstance(value, float) and math.isnan(value) else value
