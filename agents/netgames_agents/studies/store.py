"""A study's folder. Its results are in one SQLite file, whose transactions survive a crash or a full disk."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.studies.cells import Cell
from netgames_agents.studies.runs import Outcome, Result

FILE, FORMAT = "study.sqlite", 1
_TABLES = (
    "CREATE TABLE study (name TEXT, engine TEXT)",
    "CREATE TABLE cells (key TEXT PRIMARY KEY, place INTEGER, about TEXT, error TEXT)",
    "CREATE TABLE versions (id INTEGER PRIMARY KEY, packages TEXT UNIQUE)",
    "CREATE TABLE runs (cell TEXT, run INTEGER, versions INTEGER, figures TEXT, curves BLOB, agents BLOB, "
    "PRIMARY KEY (cell, run))",
    f"PRAGMA user_version = {FORMAT}",
)


class StoredCell(NamedTuple):
    key: str
    columns: dict[str, Any]  # the settings, as tables show them
    settings: dict[str, Any]  # in full, with networks and code as hashes
    protocol: dict[str, Any]
    runs: int
    actions: list[str]
    nodes: list[str] | None  # the user's labels, where per-agent results are kept
    error: str | None = None


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._cells: list[StoredCell] | None = None

    @property
    def name(self) -> str:
        return self._db.execute("SELECT name FROM study").fetchone()[0]

    @property
    def engine(self) -> str | None:
        """The hash of the code that made the stored runs, or None if there are none."""
        found = self._db.execute("SELECT engine FROM study WHERE EXISTS (SELECT 1 FROM runs)").fetchone()
        return found and found[0]

    def cells(self) -> list[StoredCell]:
        if self._cells is None:
            rows = self._db.execute("SELECT key, about, error FROM cells ORDER BY place")
            self._cells = [StoredCell(key, **json.loads(about), error=error) for key, about, error in rows]
        return self._cells

    def versions(self) -> list[dict[str, str]]:
        return [json.loads(packages) for (packages,) in self._db.execute("SELECT packages FROM versions")]

    def counts(self) -> dict[str, tuple[int, int]]:
        """Return the number of runs in each cell that has any, and the last one."""
        rows = self._db.execute("SELECT cell, count(*), max(run) FROM runs GROUP BY cell")
        return {cell: (count, last) for cell, count, last in rows}

    def finished(self, cell: str) -> set[int]:
        return {run for (run,) in self._db.execute("SELECT run FROM runs WHERE cell = ?", [cell])}

    def results(self, cell: StoredCell) -> Iterator[Result]:
        rows = 1 + len(cell.actions) + cell.protocol["greedy_curve"]
        query = "SELECT run, figures, curves, agents FROM runs WHERE cell = ? ORDER BY run"
        for run, figures, curves, agents in self._db.execute(query, [cell.key]):
            arrays = np.frombuffer(curves, "<f8").reshape(rows, -1), np.frombuffer(agents, "<f8")
            yield Result(run, json.loads(figures), arrays[0], arrays[1].reshape(2 + len(cell.actions), -1))

    def set_study(self, name: str, engine: str, cells: Sequence[StoredCell]) -> None:
        with self._transaction():
            if not self._db.execute("PRAGMA user_version").fetchone()[0]:
                for statement in _TABLES:
                    self._db.execute(statement)
            self._db.execute("DELETE FROM study")
            self._db.execute("DELETE FROM cells")
            self._db.execute("INSERT INTO study VALUES (?, ?)", [name, engine])
            fields = StoredCell._fields[1:-1]
            rows = ((c.key, n, json.dumps(dict(zip(fields, c[1:-1], strict=True)))) for n, c in enumerate(cells))
            self._db.executemany("INSERT INTO cells VALUES (?, ?, ?, NULL)", rows)

    def add(self, outcomes: Sequence[Outcome]) -> None:
        with self._transaction():
            rows, version_ids = [], dict[str, int]()
            for cell, results, versions, error in outcomes:
                packages = json.dumps(versions)
                if error is not None:
                    self._db.execute("UPDATE cells SET error = ? WHERE key = ?", [error, cell])
                elif packages not in version_ids:
                    self._db.execute("INSERT OR IGNORE INTO versions (packages) VALUES (?)", [packages])
                    (version_ids[packages],) = self._db.execute(
                        "SELECT id FROM versions WHERE packages = ?", [packages]
                    ).fetchone()
                rows += [
                    (cell, r.run, version_ids[packages], json.dumps(r.figures), *map(_blob, r[2:])) for r in results
                ]
            # Many rows to a statement, since each has to wait for the GIL again while threads are training.
            for first in range(0, len(rows), 100):
                part = rows[first : first + 100]
                places = ", ".join(["(?, ?, ?, ?, ?, ?)"] * len(part))
                self._db.execute(
                    f"INSERT OR IGNORE INTO runs VALUES {places}", [value for row in part for value in row]
                )

    @property
    def is_new(self) -> bool:
        return not self._db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._cells = None
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield


def runs_left(cell: Cell | StoredCell, counts: dict[str, tuple[int, int]]) -> int:
    return cell.runs - counts.get(cell.key, (0,))[0]


def describe(columns: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in columns.items())


def _blob(array: np.ndarray) -> bytes:
    return array.astype("<f8").tobytes()


@contextmanager
def open_store(folder: Path, create: bool = False) -> Iterator[Store]:
    path = folder / FILE
    if not (create or path.is_file()):
        raise FileNotFoundError(f"{folder} holds no study. Give the folder that `netgames run` wrote to.")
    try:
        with closing(sqlite3.connect(path, timeout=600, isolation_level=None)) as connection:
            store, version = Store(connection), connection.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise ValueError(f"{path} has format {version}, and this netgames reads up to {FORMAT}. Upgrade it.")
            if not version and not (create and store.is_new):
                raise ValueError(f"{path} holds no study. Run one into a new folder.")
            yield store
    except sqlite3.OperationalError as error:
        raise OSError(f"Cannot use {path}: {error}. Finished runs are kept: make room, and run it again.") from None
    except sqlite3.DatabaseError as error:
        raise ValueError(f"{path} is damaged: {error}. Restore it, or use a new folder.") from None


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
