"""Expanding a study into its cells, and checking each before anything runs."""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from netgames_agents.studies import defaults
from netgames_agents.studies.cells import Cell, Protocol
from netgames_agents.studies.checking import Checker, Written
from netgames_agents.studies.columns import show_defaults
from netgames_agents.studies.placed import Placed, check_keys, tables_in
from netgames_agents.studies.players import PlayerReader, as_table
from netgames_agents.studies.settings import SettingReader
from netgames_agents.studies.snapshots import checked_snapshots
from netgames_agents.studies.source import Place, Source
from netgames_agents.studies.sweeps import choices, count_choices
from netgames_agents.training.training import UPDATES
from netgames_env import checks
from netgames_env.runner import Network

FORMAT = 1
MAX_CELLS, MAX_RUNS, MAX_STEPS = 100_000, 1_000_000, 10**10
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
        self.source, self.at = source, source.at
        self.settings, self.players = SettingReader(source), PlayerReader(source, own_learners)
        self.shown: dict[str, str] = {}
        self.checker = Checker(source, self.settings.sizes)

    def grid(self) -> Grid:
        study = self.source.settings
        check_keys(self.source, study, _KEYS, ())
        with self.at("format"):
            if checks.integer("format", study.get("format", FORMAT), 1) > FORMAT:
                raise ValueError("The study is in a newer format. Upgrade netgames.")
        protocol, cells = self._protocol(study), dict[str, Cell]()
        entries = [
            (as_table(entry), place) for entry, place in tables_in(self.source, study.get("learners"), ("learners",))
        ]
        self._check_size(study.get("env", {}), entries)
        self._updates({}, ())  # even if every learner has its own
        shows_update = "update" in study or any("update" in entry for entry, _ in entries)
        for entry, place in entries:
            with self.at(*((*place, "runs") if "runs" in entry else ("runs",))):
                runs = checks.integer("runs", entry.get("runs", study.get("runs", defaults.RUNS)), 1, MAX_RUNS)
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
                    with self.at(*place):
                        earlier = self._same_as(cell, cells)
                    if earlier is None:
                        self.checker.add(Written(cell, checked_env, options, place, update_place))
                        cells[cell.key] = cell
                    else:
                        earlier.runs = max(earlier.runs, runs)
        families = self.checker.families()
        show_defaults(list(cells.values()), self.settings.sizes)
        name = study.get("name", "study" if self.source.path is None else self.source.path.stem)
        ordered = {key: number for number, key in enumerate(self.settings.sizes)}
        in_order = sorted(cells.values(), key=lambda cell: ordered[cell.setting.key])
        families.sort(key=lambda family: ordered[family[0].setting.key])
        return Grid(str(name), in_order, families, self.settings.sizes, list(self.settings.networks.values()))

    def _updates(self, entry: Mapping[str, Any], place: Place) -> tuple[list[str], Place]:
        """Return the updates that a learner's table sweeps, and where they were written."""
        table, place = (entry, (*place, "update")) if "update" in entry else (self.source.settings, ("update",))
        with self.at(*place):
            given = choices("update", table.get("update", defaults.UPDATE))
            return [checks.one_of("update", update, UPDATES) for update in given], place

    def _same_as(self, cell: Cell, cells: dict[str, Cell]) -> Cell | None:
        """Return the same cell from earlier in the study. Different cells must be told apart in its tables."""
        earlier = cells.get(cell.key)
        if bool(next(iter(cells.values()), cell).setting.actions) != bool(cell.setting.actions):
            raise ValueError(
                "A game is measured in payoff per game, and any other environment in reward per agent and round. "
                "They cannot share a table, so give each kind a study of its own."
            )
        for member, other in zip(cell.player.members, (earlier or cell).player.members, strict=True):
            if member.make is not other.make:
                raise ValueError(f"Two different learners are called {member.name}. Give one class another name.")
        if self.shown.setdefault(repr(sorted(cell.columns.items())), cell.key) != cell.key:
            raise ValueError(
                f"Two different cells would both appear as {cell.columns}. Give them other names or labels."
            )
        for key in ("learner", "game", "network"):
            if earlier is not None and earlier.columns.get(key) != cell.columns.get(key):
                raise ValueError(f"{cell.columns[key]!r} repeats {earlier.columns[key]!r}. Remove one of them.")
        return earlier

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
            total += settings * math.prod(members) * len(self._updates(entry, place)[0])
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
