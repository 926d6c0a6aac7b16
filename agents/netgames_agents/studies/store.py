"""A study's folder. Its results are in one SQLite file, whose transactions survive a crash or a full disk."""

import functools
import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.studies import format_1, snapshots
from netgames_agents.studies.cells import Cell
from netgames_agents.studies.checksum import checksum_of_rows, checksum_of_tables
from netgames_agents.studies.column_names import measure_column
from netgames_agents.studies.results import Outcome, Result, agent_names, curve_names
from netgames_agents.studies.snapshots import Snapshots
from netgames_agents.studies.statistics import bin_edges, coarse_edges
from netgames_agents.studies.stored_cells import StoredCell, about_as_json, cell_from_json
from netgames_env.runner import Network

FILE = "study.sqlite"
FORMAT = 2
_FORMAT_1 = (
    "CREATE TABLE study (name TEXT, engine TEXT)",
    "CREATE TABLE cells (key TEXT PRIMARY KEY, place INTEGER, about TEXT, error TEXT)",
    "CREATE TABLE versions (id INTEGER PRIMARY KEY, packages TEXT UNIQUE)",
    "CREATE TABLE runs (cell TEXT, run INTEGER, versions INTEGER, figures TEXT, curves BLOB, agents BLOB, "
    "PRIMARY KEY (cell, run))",
)
_FORMAT_2 = (
    "ALTER TABLE study RENAME COLUMN engine TO results_version",
    "CREATE TABLE checksum (total INTEGER)",
    "CREATE TABLE snapshots (cell TEXT PRIMARY KEY, network TEXT, actions BLOB)",
    "CREATE TABLE networks (key TEXT PRIMARY KEY, arrays BLOB)",
)
_MEASURES = "measures"  # their key among a run's figures
_ROWS_PER_STATEMENT = 100  # many, since each statement has to wait for the GIL again while threads are training


class RunCount(NamedTuple):
    """Of the stored runs of one cell."""

    runs: int
    last_run: int


class Store:
    """An open file of results. `open_store` gives one."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._cells: list[StoredCell] | None = None
        self._settings: set[str] = set()  # the columns of those cells

    @property
    def name(self) -> str:
        return self._db.execute("SELECT name FROM study").fetchone()[0]

    @property
    def format(self) -> int:
        """The file's format, or 0 before anything has been written."""
        return self._db.execute("PRAGMA user_version").fetchone()[0]

    @property
    def results_version(self) -> int:
        """The `RESULTS_VERSION` of the netgames that made the stored runs."""
        if self.format == 1:
            return 1
        return int(self._db.execute("SELECT results_version FROM study").fetchone()[0])

    def cells(self) -> list[StoredCell]:
        if self._cells is None:
            rows = self._db.execute("SELECT key, about, error FROM cells ORDER BY place")
            self._cells = [cell_from_json(key, about, error) for key, about, error in rows]
            self._settings = {column for cell in self._cells for column in cell.columns}
        return self._cells

    def versions(self) -> list[dict[str, str]]:
        return [json.loads(packages) for (packages,) in self._db.execute("SELECT packages FROM versions")]

    def counts(self) -> dict[str, RunCount]:
        """Return them by key, for the cells that have any runs."""
        rows = self._db.execute("SELECT cell, count(*), max(run) FROM runs GROUP BY cell")
        return {cell: RunCount(runs, last_run) for cell, runs, last_run in rows}

    def finished(self, cell: str) -> set[int]:
        return {run for (run,) in self._db.execute("SELECT run FROM runs WHERE cell = ?", [cell])}

    def edges(self, cell: StoredCell) -> np.ndarray:
        """Return 0, and then the last step of each bin of the cell's curves."""
        steps = cell.protocol["steps"]
        return coarse_edges(steps) if self.results_version == format_1.RESULTS_VERSION else bin_edges(steps)

    def results(self, cell: StoredCell) -> Iterator[Result]:
        """Yield the cell's runs. A curve that 0.1.0 did not keep is all NaN."""
        n_actions = len(cell.actions)
        bins = len(self.edges(cell)) - 1
        of_curves = curve_names(n_actions)
        of_agents = agent_names(n_actions)
        blank = dict.fromkeys(of_curves, np.full(bins, np.nan))
        if self.results_version == format_1.RESULTS_VERSION:
            of_curves = format_1.curve_names(n_actions, cell.protocol["greedy_curve"])
            of_agents = format_1.agent_names(n_actions)
        query = "SELECT run, figures, curves, agents FROM runs WHERE cell = ? ORDER BY run"
        for run, as_json, curves, agents in self._db.execute(query, [cell.key]):
            figures = json.loads(as_json)
            measures = self._by_column(figures.pop(_MEASURES, {}))
            by_agent = _named(agents, of_agents) if agents else {}
            yield Result(run, figures, blank | _named(curves, of_curves, bins), by_agent, measures=measures)

    def _by_column(self, measures: dict[str, float]) -> dict[str, float]:
        self.cells()  # which notes their settings
        return {measure_column(name, self._settings): value for name, value in measures.items()}

    def snapshots(self, cell: StoredCell) -> Snapshots | None:
        """Return the snapshots of run 0, or None if the study takes none or that run is not finished."""
        if not cell.protocol["snapshots"]:
            return None
        query = "SELECT actions, arrays FROM snapshots JOIN networks ON network = key WHERE cell = ?"
        found = self._db.execute(query, [cell.key]).fetchone()
        return None if found is None else snapshots.from_bytes(*found)

    def set_study(self, name: str, results_version: int, cells: Sequence[StoredCell]) -> None:
        """Replace the study's name and its list of cells. The runs stay."""
        rows = [(cell.key, place, about_as_json(cell), None) for place, cell in enumerate(cells)]
        with self._transaction():
            self._upgrade()
            self._delete("study")
            self._delete("cells")
            self._insert("study", [(name, str(results_version))])
            self._insert("cells", rows)

    def add(self, outcomes: Sequence[Outcome]) -> None:
        """Store finished runs, and the errors of cells that failed."""
        with self._transaction():
            rows = []
            version_id = functools.cache(self._version_id)
            network_key = functools.cache(self._network_key)
            for cell, results, versions, error in outcomes:
                if error is not None:
                    ((key, place, about, _),) = self._delete("cells", "key = ?", cell)
                    self._insert("cells", [(key, place, about, error)])
                packages = json.dumps(versions)
                for result in results:
                    rows.append((cell, result.run, version_id(packages), _figures(result), *_blobs(result)))
                    if result.snapshots is not None:
                        actions = snapshots.actions_as_bytes(result.snapshots)
                        self._insert("snapshots", [(cell, network_key(result.snapshots.network), actions)])
            self._insert("runs", rows)

    def _network_key(self, pictured: Network) -> str:
        """Store the network unless it is there, and return its key."""
        network = snapshots.network_as_bytes(pictured)
        key = hashlib.sha256(network).hexdigest()
        if not self._db.execute("SELECT 1 FROM networks WHERE key = ?", [key]).fetchone():
            self._insert("networks", [(key, network)])
        return key

    def verify(self) -> None:
        """Raise a DatabaseError if the file is not as it was written."""
        with self._db:
            self._db.execute("BEGIN")  # another command may be adding runs
            if self._db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it fails SQLite's integrity check")
            if self.format == 1:
                self._verify_readable()
            elif self._db.execute("SELECT total FROM checksum").fetchall() != [(checksum_of_tables(self._db),)]:
                raise sqlite3.DatabaseError("its contents do not match their checksum")
        self._cells = None

    def _verify_readable(self) -> None:
        """Format 1 has no checksum, so a changed number cannot be told."""
        try:
            self.versions()
            for cell in self.cells():
                list(self.results(cell))
        except (ValueError, TypeError, KeyError) as error:
            raise sqlite3.DatabaseError("a row cannot be read") from error

    def _upgrade(self) -> None:
        """Bring a new or an older file to the present format."""
        if self.format == 0:
            for statement in _FORMAT_1:
                self._db.execute(statement)
        if self.format < 2:
            for statement in _FORMAT_2:
                self._db.execute(statement)
            self._db.execute("INSERT INTO checksum VALUES (?)", [checksum_of_tables(self._db)])
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def _version_id(self, packages: str) -> int:
        ids = dict(self._db.execute("SELECT packages, id FROM versions"))
        if packages not in ids:
            ids[packages] = len(ids) + 1
            self._insert("versions", [(ids[packages], packages)])
        return ids[packages]

    def _insert(self, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
        added = 0
        for first in range(0, len(rows), _ROWS_PER_STATEMENT):
            part = rows[first : first + _ROWS_PER_STATEMENT]
            one_row = f"({', '.join('?' * len(part[0]))})"
            statement = f"INSERT OR IGNORE INTO {table} VALUES {', '.join([one_row] * len(part))}"
            added += self._db.execute(statement, [value for row in part for value in row]).rowcount
        if added == len(rows):
            self._db.execute("UPDATE checksum SET total = total + ?", [checksum_of_rows(rows)])
        else:  # where the folder's lock does not hold, another command may have stored the same runs
            self._db.execute("UPDATE checksum SET total = ?", [checksum_of_tables(self._db)])

    def _delete(self, table: str, condition: str = "1", *values: Any) -> list[tuple[Any, ...]]:
        """Remove the rows that meet the condition, and return them."""
        rows = self._db.execute(f"SELECT * FROM {table} WHERE {condition}", values).fetchall()
        self._db.execute(f"DELETE FROM {table} WHERE {condition}", values)
        self._db.execute("UPDATE checksum SET total = total - ?", [checksum_of_rows(rows)])
        return rows

    @property
    def is_new(self) -> bool:
        return not self._db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._cells = None
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield


def runs_left(cell: Cell | StoredCell, counts: dict[str, RunCount]) -> int:
    return cell.runs - counts[cell.key].runs if cell.key in counts else cell.runs


def _named(blob: bytes, names: list[str], length: int = -1) -> dict[str, np.ndarray]:
    return dict(zip(names, np.frombuffer(blob, "<f8").reshape(len(names), length), strict=True))


def _figures(result: Result) -> str:
    """Return a run's figures as JSON, with the learner's own measures if it has any."""
    return json.dumps(result.figures | ({_MEASURES: result.measures} if result.measures else {}))


def _blobs(result: Result) -> tuple[bytes, bytes]:
    """Return a run's curves and its agents' figures, each in the order of their names."""
    n_actions = sum(name.startswith("share_") for name in result.curves)
    curves = [result.curves[name] for name in curve_names(n_actions)]
    agents = [result.agents[name] for name in agent_names(n_actions)] if result.agents else []
    return np.array(curves, "<f8").tobytes(), np.array(agents, "<f8").tobytes()


@contextmanager
def open_store(folder: Path, create: bool = False) -> Iterator[Store]:
    path = folder / FILE
    if not (create or path.is_file()):
        raise FileNotFoundError(f"{folder} holds no study. Give the folder that `netgames run` wrote to.")
    try:
        with closing(sqlite3.connect(path, timeout=600, isolation_level=None)) as connection:
            store = Store(connection)
            _check(store, path, create)
            yield store
    except sqlite3.DatabaseError as error:
        if _is_about_access(error):
            raise OSError(f"Cannot use {path}: {error}. Finished runs are kept: make room, and run it again.") from None
        raise ValueError(f"{path} is damaged: {error}. Restore it, or use a new folder.") from None


def _check(store: Store, path: Path, create: bool) -> None:
    try:
        if create and store.is_new and store.format == 0:
            return
        if store.format > FORMAT:
            raise ValueError(
                f"{path} has format {store.format}, and this netgames reads up to {FORMAT}. Upgrade it. "
                "If no newer netgames wrote the file, it is damaged."
            )
        if store.format < 1:
            raise ValueError(f"{path} holds no study, or is damaged. Restore it, or use a new folder.")
        store.verify()
    except UnicodeDecodeError as error:  # SQLite's own complaint quotes the damaged text
        raise sqlite3.DatabaseError("its list of tables cannot be read") from error


def _is_about_access(error: sqlite3.DatabaseError) -> bool:
    """Whether the disk or a lock is at fault. SQLite's generic error means a missing table or column here."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
    return isinstance(error, sqlite3.OperationalError) and code != sqlite3.SQLITE_ERROR
