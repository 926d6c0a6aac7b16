"""The lock that lets one command at a time write to a study's folder."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def only_writer(folder: Path, notify: Callable[[str], Any]) -> Iterator[None]:
    """Wait until no other command writes to the folder. The system frees the lock if this one is killed."""
    try:
        with closing(sqlite3.connect(folder / ".lock", timeout=0.2, isolation_level=None)) as lock:
            told = False
            while not _take(lock):
                if not told:
                    notify(f"Waiting for another command that is using {folder}.")
                told = True
            yield
    except sqlite3.Error as error:
        raise OSError(f"Cannot write to {folder}: {error}.") from None


def _take(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
