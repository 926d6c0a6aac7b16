"""The checksum of a study's file. SQLite checks its own structure, but not the values that it holds.

It is the sum of every row's CRC-32, so a transaction updates it from the rows that it adds and removes.
"""

import sqlite3
import zlib
from collections.abc import Iterable
from typing import Any

_COLUMNS = {
    "study": "name, results_version",
    "cells": "key, place, about, error",
    "versions": "id, packages",
    "runs": "cell, run, versions, figures, curves, agents",
    "snapshots": "cell, network, actions",
    "networks": "key, arrays",
}


def checksum_of_tables(database: sqlite3.Connection) -> int:
    queries = (f"SELECT {columns} FROM {table}" for table, columns in _COLUMNS.items())
    return sum(checksum_of_rows(database.execute(query)) for query in queries)


def checksum_of_rows(rows: Iterable[tuple[Any, ...]]) -> int:
    return sum(map(_crc, rows))


def _crc(row: tuple[Any, ...]) -> int:
    crc = 0
    for value in row:
        content = value if isinstance(value, bytes) else str(value).encode()
        crc = zlib.crc32(f"{type(value).__name__} {len(content)}".encode(), crc)
        crc = zlib.crc32(content, crc)
    return crc
