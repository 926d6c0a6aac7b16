"""A study's tables as CSV files."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from netgames_agents.core.files import replacing
from netgames_agents.studies.store import Store
from netgames_agents.studies.summaries import Row
from netgames_agents.studies.tables import TABLES

FORMAT = 1
FILES = {"summary.csv": "summary", "runs.csv": "runs", "agents.csv": "agents"}


def write_tables(store: Store, folder: Path) -> None:
    settings = [key for cell in store.cells() for key in cell.columns]
    for file, name in FILES.items():
        rows_of = TABLES[name]
        first = next(iter(rows_of(store)), None)
        if first is None:
            continue
        usual = list(dict.fromkeys([*settings, *first]))
        columns = dict.fromkeys(usual)
        write_csv(_noting_columns(rows_of(store), columns), usual, folder / file)
        if len(columns) > len(usual):  # a later cell has more, such as a third action, or links
            write_csv(rows_of(store), list(columns), folder / file)


def _noting_columns(rows: Iterable[Row], columns: dict[str, Any]) -> Iterator[Row]:
    """Yield the rows, and add their keys to `columns`. A table may be too large to keep in memory."""
    for row in rows:
        columns.update(row)
        yield row


def write_csv(rows: Iterable[Row], columns: Sequence[str], path: Path) -> None:
    with replacing(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*map(_as_field, columns), "format_version"])
        writer.writerows([*(_as_field(row.get(column)) for column in columns), FORMAT] for row in rows)


def _as_field(value: Any) -> Any:
    """Return what to write. NaN is left blank, and an apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str):
        is_formula = value.lstrip()[:1] in ("=", "+", "-", "@") and not value.removeprefix("-").isdecimal()
        return f"'{value}" if is_formula or value[:1] in ("\t", "\r") else value
    return None if isinstance(value, float) and math.isnan(value) else value
