"""Deciding whether a folder that may hold results already can take those of a study."""

from pathlib import Path
from typing import Any

from netgames_agents.studies.grid import Grid
from netgames_agents.studies.store import Store, runs_left
from netgames_agents.studies.stored_cells import StoredCell, as_stored, describe
from netgames_agents.studies.version import RESULTS_VERSION

_NEW_FOLDER = "Nothing was changed. Choose a new folder for the results."


def adopt(store: Store, grid: Grid, code: dict[Any, str], folder: Path) -> int:
    """Make the folder this study's, unless that would drop or mix results. Return the steps that are left to take."""
    cells = {cell.key: as_stored(cell, code) for cell in grid.cells}
    counts = {} if store.is_new else store.counts()
    results_version = store.results_version if counts else RESULTS_VERSION
    with_results = [old for old in store.cells() if old.key in counts] if counts else []
    for old in with_results:
        if reason := _conflict(old, counts[old.key].last_run, cells):
            if results_version != RESULTS_VERSION and reason.endswith("changed since"):
                reason += ", or the netgames that stored them hashed it in another way"
            raise ValueError(f"{folder} holds results of {describe(old.columns)}, {reason}. {_NEW_FOLDER}")
    left = sum(runs_left(cell, counts) * cell.protocol.steps for cell in grid.cells)
    if left and results_version != RESULTS_VERSION:
        raise ValueError(
            f"{folder} holds results of another version of netgames ({store.versions()[0]['netgames']}), and new runs "
            f"might differ from them. {_NEW_FOLDER}"
        )
    store.set_study(grid.name, results_version, list(cells.values()))
    return left


def _conflict(old: StoredCell, last_run: int, cells: dict[str, StoredCell]) -> str | None:
    """Return why a stored cell's runs do not belong to a study of these cells, or None if they do."""
    if new := cells.get(old.key):
        if new.settings["code"] != old.settings["code"]:
            return "and that learner's code has changed since"
        if new.settings.get("env_code") != old.settings.get("env_code"):
            return "and that environment's code has changed since"
        if new.nodes != old.nodes:
            return "and that network's labels have changed since"
        return f"with more runs than this study's {new.runs}" if last_run >= new.runs else None
    for new in cells.values():
        if _is_unbroken_twin(new, old):
            return "in episodes of 100 rounds, and this study plays unbroken. State max_cycles = 100 to keep them"
        if new.columns == old.columns:
            changed = [key for key in old.protocol if old.protocol[key] != new.protocol[key]]
            if not changed:
                return "and that network, game or learner has changed since"
            key = changed[0]
            if old.protocol[key] in (None, []):
                return f"from a different study, without {key}"
            return f"from a different study, with {key} = {old.protocol[key]}"
    return "from a different study: this one has no such cell"


def _is_unbroken_twin(new: StoredCell, old: StoredCell) -> bool:
    """Whether they differ only in that the old cell has the environment's default `max_cycles`."""
    if "max_cycles" in old.settings["env"]:
        return False
    unbroken = old.settings | {"env": {"max_cycles": None} | old.settings["env"]}
    return new.settings == unbroken and new.protocol == old.protocol
