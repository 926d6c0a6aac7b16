"""Expanding a study into its cells, and checking each before anything runs."""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from netgames_agents.studies import defaults
from netgames_agents.studies.cells import Cell
from netgames_agents.studies.checking import Checker, Written
from netgames_agents.studies.columns import show_defaults
from netgames_agents.studies.placed import Placed, check_keys, tables_in
from netgames_agents.studies.player_reader import PlayerReader, as_table
from netgames_agents.studies.protocol import Protocol
from netgames_agents.studies.setting_reader import SettingReader
from netgames_agents.studies.snapshots import checked_snapshots
from netgames_agents.studies.source import Place, Source
from netgames_agents.studies.sweeps import choices, count_choices
from netgames_agents.training.training import UPDATES
from netgames_env import checks
from netgames_env.runner import Network

FORMAT = 1
MAX_CELLS = 100_000
MAX_RUNS = 1_000_000
MAX_STEPS = 10**10
_KEYS = ("format", "name", "runs", "update", *Protocol._fields, "env", "learners")


class Grid(NamedTuple):
    name: str
    cells: list[Cell]
    families: list[list[Cell]]  # the same cells, grouped where they differ only in the game's numbers and run together
    sizes: dict[str, int]  # each setting's agents, by its key
    networks: list[tuple[str, Network]]  # those that were not generated, each with the name shown


def make_grid(source: Source, own_learners: Mapping[str, Any]) -> Grid:
    return _Expander(source, own_learners).grid()


def _checked_share(name: str, share: Any) -> float | None:
    return None if share is None else checks.number(name, share, 0, 1)


class _Expander:
    def __init__(self, source: Source, own_learners: Mapping[str, Any]) -> None:
        self.source = source
        self.at = source.at
        self.settings = SettingReader(source)
        self.players = PlayerReader(source, own_learners)
        self.cells: dict[str, Cell] = {}  # by key
        self.shown: dict[str, str] = {}  # each cell's key, by its columns as text
        self.checker = Checker(source, self.settings.sizes)

    def grid(self) -> Grid:
        study = self.source.settings
        check_keys(self.source, study, _KEYS, ())
        with self.at("format"):
            if checks.integer("format", study.get("format", FORMAT), 1) > FORMAT:
                raise ValueError("The study is in a newer format. Upgrade netgames.")
        protocol = self._protocol(study)
        tables = tables_in(self.source, study.get("learners"), ("learners",))
        entries = [(as_table(entry), place) for entry, place in tables]
        self._check_size(study.get("env", {}), entries)
        self._updates({}, ())  # checks the study's own, even if every learner has another
        shows_update = "update" in study or any("update" in entry for entry, _ in entries)
        for entry, place in entries:
            self._add_cells(entry, place, protocol, shows_update)

        families = self.checker.families()
        cells = list(self.cells.values())
        show_defaults(cells, self.settings.sizes)
        order_of_settings = {key: number for number, key in enumerate(self.settings.sizes)}
        cells.sort(key=lambda cell: order_of_settings[cell.setting.key])
        families.sort(key=lambda family: order_of_settings[family[0].setting.key])
        name = study.get("name", "study" if self.source.path is None else self.source.path.stem)
        return Grid(str(name), cells, families, self.settings.sizes, list(self.settings.networks.values()))

    def _add_cells(self, entry: Mapping[str, Any], place: Place, protocol: Protocol, shows_update: bool) -> None:
        """Add and check the cells of one table of `learners`."""
        study = self.source.settings
        given, runs_place = self._inherited(entry, place, "runs", defaults.RUNS)
        with self.at(*runs_place):
            runs = checks.integer("runs", given, 1, MAX_RUNS)
        with self.at(*place, "own_networks"):
            own_networks = checks.flag("own_networks", entry.get("own_networks", False))
        updates, update_place = self._updates(entry, place)
        players = list(self.players.players(entry, place))
        arrays = list(self.players.arrays_of_rates(entry, place))
        settings = self.settings.settings(study.get("env", {}), entry.get("env", {}), (*place, "env"))
        for setting, checked_env in settings:
            self.players.refuse_ambiguous(arrays, self.settings.sizes[setting.key])
            for (player, options), update in itertools.product(players, updates):
                cell = Cell(setting, player, protocol, runs, own_networks, update, shows_update)
                earlier = self.cells.get(cell.key)
                with self.at(*place):
                    self._check_fits_the_tables(cell, earlier)
                if earlier is None:
                    self.checker.add(Written(cell, checked_env, options, place, update_place))
                    self.cells[cell.key] = cell
                else:
                    earlier.runs = max(earlier.runs, runs)

    def _inherited(self, entry: Mapping[str, Any], place: Place, key: str, default: Any) -> tuple[Any, Place]:
        """Return a setting of a learner's table, or else of the study, and where it was written."""
        if key in entry:
            return entry[key], (*place, key)
        return self.source.settings.get(key, default), (key,)

    def _updates(self, entry: Mapping[str, Any], place: Place) -> tuple[list[str], Place]:
        """Return the updates that a learner's table sweeps, and where they were written."""
        given, place = self._inherited(entry, place, "update", defaults.UPDATE)
        with self.at(*place):
            return [checks.one_of("update", update, UPDATES) for update in choices("update", given)], place

    def _check_fits_the_tables(self, cell: Cell, earlier: Cell | None) -> None:
        """Refuse a cell that tables could not show beside the others. `earlier` is one with the same key, if any."""
        first = next(iter(self.cells.values()), cell)
        if cell.setting.has_game != first.setting.has_game:
            raise ValueError(
                "A game is measured in payoff per game, and any other environment in reward per agent and round. "
                "They cannot share a table, so give each kind a study of its own."
            )
        if earlier is not None:
            for member, other in zip(cell.player.members, earlier.player.members, strict=True):
                if member.make is not other.make:
                    raise ValueError(f"Two different learners are called {member.name}. Give one class another name.")
        if self.shown.setdefault(repr(sorted(cell.columns.items())), cell.key) != cell.key:
            raise ValueError(
                f"Two different cells would both appear as {cell.columns}. Give them other names or labels."
            )
        if earlier is not None:
            for key in ("learner", "game", "network"):
                if earlier.columns.get(key) != cell.columns.get(key):
                    raise ValueError(f"{cell.columns[key]!r} repeats {earlier.columns[key]!r}. Remove one of them.")

    def _protocol(self, study: Mapping[str, Any]) -> Protocol:
        def read(key: str, default: Any, check: Callable[..., Any], *limits: int) -> Any:
            with self.at(key):
                return check(key, study.get(key, default), *limits)

        steps = read("steps", defaults.STEPS, checks.integer, 1, MAX_STEPS)
        final = read("final_steps", math.ceil(steps / 10), checks.integer, 1, steps)
        return Protocol(
            seed=read("seed", defaults.SEED, checks.integer, 0),
            steps=steps,
            final_steps=final,
            greedy_curve=read("greedy_curve", False, checks.flag),
            per_agent=read("per_agent", False, checks.flag),
            until_consensus=read("until_consensus", None, _checked_share),
            snapshots=read("snapshots", (), checked_snapshots, steps),
        )

    def _check_size(self, shared_env: Any, entries: list[tuple[Mapping[str, Any], Place]]) -> None:
        """Refuse a study of too many cells, before any sweep is expanded."""
        total = 0
        for entry, place in entries:
            envs = self.settings.tables(shared_env, entry.get("env", {}), (*place, "env"))
            settings = sum(self._count(placed) for placed, _ in envs)
            members = (sum(self._count(named.placed) for named in part) for part in self.players.parts(entry, place))
            players = math.prod(members) * self._count(self.players.shared(entry, place))
            updates, _ = self._updates(entry, place)
            total += settings * players * len(updates)
            self._limit(total, place)

    def _count(self, placed: Placed) -> int:
        count = 1
        for key, (value, place) in placed.items():
            with self.at(*place):
                count *= count_choices(key, value)
            self._limit(count, place)
        return count

    def _limit(self, count: int, place: Place) -> None:
        if count > MAX_CELLS:
            with self.at(*place):
                raise ValueError(
                    f"The study has at least {count:,} cells, past the limit of {MAX_CELLS:,}. "
                    "Sweep fewer values, or split it into several studies."
                )
