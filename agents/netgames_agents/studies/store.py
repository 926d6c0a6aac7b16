"""A study's folder. Its results are in one SQLite file, whose transactions survive a crash or a full disk."""

import functools
import hashlib
import json
import math
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.studies import format_1, snapshots
from netgames_agents.studies.cells import Cell, Protocol
from netgames_agents.studies.checksum import checksum_of_rows, checksum_of_tables
from netgames_agents.studies.results import Result, agent_names, curve_names
from netgames_agents.studies.runs import Outcome
from netgames_agents.studies.snapshots import Snapshots
from netgames_agents.studies.statistics import bin_edges, coarse_edges, consensus_share
from netgames_env.runner import Network

FILE, FORMAT = "study.sqlite", 2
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
_ABOUT = ("columns", "settings", "protocol", "runs", "actions", "nodes", "members")


class StoredCell(NamedTuple):
    key: str
    columns: dict[str, Any]  # the settings, as tables show them
    settings: dict[str, Any]  # in full, with networks and code as hashes
    protocol: dict[str, Any]
    runs: int
    actions: list[str]  # of its game. Empty where there is no payoff table
    nodes: list[str] | None  # the user's labels, where per-agent results are kept
    members: Sequence[str] = ()  # the names of those of a mix
    error: str | None = None
    payoff_limits: tuple[float, float] = (-math.inf, math.inf)  # a summary's cell has those of its runs

    @property
    def has_game(self) -> bool:
        """If not, its payoffs are rewards per agent and round, and it has no optimum, Nash gap or shares."""
        return bool(self.actions)

    @property
    def played(self) -> str:
        """The name of its game, or else of its environment. Payoffs under one name have one scale."""
        return self.columns["env" if "env" in self.columns else "game"]

    @property
    def consensus(self) -> float:
        """The share of one action that counts as a consensus."""
        return consensus_share(self.protocol["until_consensus"])


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._cells: list[StoredCell] | None = None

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
            self._cells = [_stored_cell(key, about, error) for key, about, error in rows]
        return self._cells

    def versions(self) -> list[dict[str, str]]:
        return [json.loads(packages) for (packages,) in self._db.execute("SELECT packages FROM versions")]

    def counts(self) -> dict[str, tuple[int, int]]:
        """Return the number of runs in each cell that has any, and the last one."""
        rows = self._db.execute("SELECT cell, count(*), max(run) FROM runs GROUP BY cell")
        return {cell: (count, last) for cell, count, last in rows}

    def finished(self, cell: str) -> set[int]:
        return {run for (run,) in self._db.execute("SELECT run FROM runs WHERE cell = ?", [cell])}

    def edges(self, cell: StoredCell) -> np.ndarray:
        """Return 0, and then the last step of each bin of the cell's curves."""
        is_old = self.results_version == format_1.RESULTS_VERSION
        return (coarse_edges if is_old else bin_edges)(cell.protocol["steps"])

    def results(self, cell: StoredCell) -> Iterator[Result]:
        """Yield the cell's runs. A curve that 0.1.0 did not keep is all NaN."""
        n_actions, bins = len(cell.actions), len(self.edges(cell)) - 1
        of_curves, of_agents = curve_names(n_actions), agent_names(n_actions)
        blank = dict.fromkeys(of_curves, np.full(bins, np.nan))
        if self.results_version == format_1.RESULTS_VERSION:
            of_curves = format_1.curve_names(n_actions, cell.protocol["greedy_curve"])
            of_agents = format_1.agent_names(n_actions)
        query = "SELECT run, figures, curves, agents FROM runs WHERE cell = ? ORDER BY run"
        for run, figures, curves, agents in self._db.execute(query, [cell.key]):
            by_agent = _named(agents, of_agents) if agents else {}
            yield Result(run, json.loads(figures), blank | _named(curves, of_curves, bins), by_agent)

    def snapshots(self, cell: StoredCell) -> Snapshots | None:
        """Return those of run 0, or None if the study takes none or that run is not finished."""
        if not cell.protocol["snapshots"]:
            return None
        query = "SELECT actions, arrays FROM snapshots JOIN networks ON network = key WHERE cell = ?"
        found = self._db.execute(query, [cell.key]).fetchone()
        return found and snapshots.from_bytes(*found)

    def set_study(self, name: str, results_version: int, cells: Sequence[StoredCell]) -> None:
        abouts = [json.dumps({field: getattr(cell, field) for field in _ABOUT}) for cell in cells]
        with self._transaction():
            self._upgrade()
            self._delete("study")
            self._delete("cells")
            self._insert("study", [(name, str(results_version))])
            self._insert("cells", [(cell.key, place, abouts[place], None) for place, cell in enumerate(cells)])

    def add(self, outcomes: Sequence[Outcome]) -> None:
        with self._transaction():
            rows, version_id = [], functools.cache(self._version_id)
            network_key = functools.cache(self._network_key)
            for cell, results, versions, error in outcomes:
                if error is not None:
                    ((key, place, about, _),) = self._delete("cells", "key = ?", cell)
                    self._insert("cells", [(key, place, about, error)])
                packages = json.dumps(versions)
                for result in results:
                    rows.append((cell, result.run, version_id(packages), json.dumps(result.figures), *_blobs(result)))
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
        # Many rows to a statement, since each has to wait for the GIL again while threads are training.
        for first in range(0, len(rows), 100):
            part = rows[first : first + 100]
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


def runs_left(cell: Cell | StoredCell, counts: dict[str, tuple[int, int]]) -> int:
    return cell.runs - counts.get(cell.key, (0,))[0]


def describe(columns: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in columns.items())


def protocol_as_stored(stated: dict[str, Any]) -> dict[str, Any]:
    """Return it as JSON data, with the defaults of the settings that 0.1.0 did not have."""
    protocol = Protocol(**stated)
    return protocol._asdict() | {"snapshots": list(protocol.snapshots)}


def _stored_cell(key: str, about: str, error: str | None) -> StoredCell:
    cell = StoredCell(key, **json.loads(about), error=error)
    return cell._replace(protocol=protocol_as_stored(cell.protocol))


def _named(blob: bytes, names: list[str], length: int = -1) -> dict[str, np.ndarray]:
    return dict(zip(names, np.frombuffer(blob, "<f8").reshape(len(names), length), strict=True))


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
