"""A study's file is read as it was written, or not at all."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from netgames_agents import run_study
from netgames_agents.studies.results import Outcome
from netgames_agents.studies.store import open_store
from netgames_agents.studies.tables import TABLES

STUDY = {"steps": 20, "runs": 3, "per_agent": True, "learners": ["random", "constant"]}


@pytest.fixture
def file(tmp_path):
    run_study(STUDY, tmp_path, workers=1)
    return tmp_path / "study.sqlite"


def everything(folder):
    with open_store(folder) as store:
        tables = [list(rows(store)) for rows in TABLES.values()]
        return repr([store.name, store.results_version, store.versions(), store.cells(), store.counts(), tables])


def execute(file, script):
    with closing(sqlite3.connect(file)) as database:
        database.executescript(script)


def test_a_flipped_bit_is_reported_or_changes_nothing(file):
    whole, expected, reported = file.read_bytes(), everything(file.parent), 0
    rng = np.random.default_rng(0)
    page_headers = [page + byte for page in range(4096, len(whole), 4096) for byte in range(10)]
    for place in [*range(110), *page_headers, *rng.choice(np.flatnonzero(list(whole)), 300)]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.integers(8)
        file.write_bytes(damaged)
        try:
            found = everything(file.parent)
        except ValueError as error:
            assert "is damaged" in str(error)
            reported += 1
        else:
            assert found == expected
    assert reported > 250


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE study SET results_version = '7'",
        "UPDATE cells SET place = -place",
        "UPDATE versions SET packages = '{}'",
        "UPDATE runs SET run = 9 WHERE run = 2",
        "UPDATE runs SET agents = zeroblob(length(agents))",
        "DELETE FROM runs WHERE run = 2",
        "DELETE FROM cells WHERE place = 1",
        "DROP TABLE checksum",
    ],
)
def test_a_damaged_study_is_not_resumed(file, change):
    execute(file, change)
    before = file.read_bytes()
    with pytest.raises(ValueError, match="is damaged"):
        run_study(STUDY | {"runs": 4}, file.parent)
    assert file.read_bytes() == before


def test_storing_a_run_twice_is_no_damage(file):
    expected = everything(file.parent)
    with open_store(file.parent) as store:
        cell = store.cells()[0]
        store.add([Outcome(cell.key, list(store.results(cell)), store.versions()[0])])
    assert everything(file.parent) == expected


def test_an_unreadable_row_of_format_1_is_reported(tmp_path):
    script = Path(__file__).with_name("format-1.sql").read_text()
    execute(tmp_path / "study.sqlite", script + "UPDATE runs SET figures = substr(figures, 2)")
    with pytest.raises(ValueError, match="is damaged"):
        everything(tmp_path)
