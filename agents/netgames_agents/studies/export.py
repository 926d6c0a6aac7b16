"""A study's tables as CSV files."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from netgames_agents.core.files import replacing
from netgames_agents.studies.store import Store
from netgames_agents.studies.tables import TABLES, Row

FORMAT = 1
FILES = {"summary.csv": "summary", "runs.csv": "runs", "agents.csv": "agents"}


def write_tables(store: Store, folder: Path) -> None:
    cells = store.cells()
    settings = list(dict.fromkeys(key for cell in cells for key in cell.columns))
    n_actions = max(len(cell.actions) for cell in cells)
    for file, name in FILES.items():
        first = next(iter(TABLES[name](store)), None)
        if first is not None:
            of_action_0 = [key for key in first if re.fullmatch(r"(greedy_)?share_0(_low|_high)?", key)]
            shares = [key.replace("0", str(action)) for action in range(n_actions) for key in of_action_0]
            write_csv(TABLES[name](store), list(dict.fromkeys([*settings, *first, *shares])), folder / file)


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
