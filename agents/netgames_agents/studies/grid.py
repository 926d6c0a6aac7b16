"""Expanding a study into its cells, and checking each before anything runs."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import cloudpickle

from netgames_agents.core.controller import rehearsal_of
from netgames_agents.studies import defaults
from netgames_agents.studies.cells import Cell, Player, Protocol, Start
from netgames_agents.studies.columns import show_defaults
from netgames_agents.studies.placed import Placed, blame, check_keys, tables_in
from netgames_agents.studies.players import PlayerReader, as_table
from netgames_agents.studies.settings import SettingReader
from netgames_agents.studies.snapshots import checked_snapshots
from netgames_agents.studies.source import Place, Source
from netgames_agents.studies.sweeps import choices, count_choices
from netgames_agents.training.sequential import check_sequential
from netgames_agents.training.stops import checked_consensus
from netgames_agents.training.training import UPDATES
from netgames_env import checks
from netgames_env.runner import Network, Runner

FORMAT = 1
MAX_CELLS, MAX_RUNS, MAX_STEPS = 100_000, 1_000_000, 10**10
_MOST_KEPT_BYTES = 2**29  # of learners that wait for their run
_KEYS = ("format", "name", "runs", "update", *Protocol._fields, "env", "learners")


class Grid(NamedTuple):
    name: str
    cells: list[Cell]
    sizes: dict[str, int]  # each setting's agents, by its key
    networks: dict[str, Network]  # those that were not generated, by the name shown


def make_grid(source: Source, own_learners: Mapping[str, Any]) -> Grid:
    return _Expander(source, own_learners).grid()


def _checked_share(name: str, share: Any) -> float | None:
    return None if share is None else checks.number(name, share, 0, 1)


def _bytes_of(start: Start) -> int:
    """Pickle finds all its arrays without copying them. Even a tiny start counts as 4 MB, so few are kept."""
    arrays: list[Any] = []
    cloudpickle.dumps(start, protocol=5, buffer_callback=arrays.append)
    return max(2**22, sum(memoryview(array).nbytes for array in arrays))


class _Expander:
    def __init__(self, source: Source, own_learners: Mapping[str, Any]) -> None:
        self.source, self.at = source, source.at
        self.settings, self.players = SettingReader(source), PlayerReader(source, own_learners)
        self.shown: dict[str, str] = {}
        self.kept_bytes = 0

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
            for setting, env in self.settings.settings(study.get("env", {}), entry.get("env", {}), (*place, "env")):
                with self.at("until_consensus"):
                    checked_consensus(protocol.until_consensus, Runner(env), is_compiled=True)
                self.players.refuse_ambiguous(arrays, env.n_agents)
                for (player, options), update in itertools.product(players, updates):
                    cell = Cell(setting, player, protocol, runs, own_networks, update, shows_update)
                    with self.at(*place):
                        earlier = self._same_as(cell, cells)
                    if earlier is None:
                        start = self._check_learner(cell, env, options, place)
                        self._check_update(cell, start, update_place)
                        cells[cell.key] = cell
                    else:
                        earlier.runs = max(earlier.runs, runs)
        show_defaults(list(cells.values()), self.settings.sizes)
        name = study.get("name", "study" if self.source.path is None else self.source.path.stem)
        ordered = {key: number for number, key in enumerate(self.settings.sizes)}
        in_order = sorted(cells.values(), key=lambda cell: ordered[cell.setting.key])
        return Grid(str(name), in_order, self.settings.sizes, dict(self.settings.networks.values()))

    def _updates(self, entry: Mapping[str, Any], place: Place) -> tuple[list[str], Place]:
        """Return the updates that a learner's table sweeps, and where they were written."""
        table, place = (entry, (*place, "update")) if "update" in entry else (self.source.settings, ("update",))
        with self.at(*place):
            given = choices("update", table.get("update", defaults.UPDATE))
            return [checks.one_of("update", update, UPDATES) for update in given], place

    def _check_update(self, cell: Cell, start: Start | None, place: Place) -> None:
        if start is None or cell.update != "sequential":
            return
        with self.at(*place):
            try:
                check_sequential(Runner(start.env), start.learner)
            except ValueError as error:
                raise ValueError(f"For {cell.columns['learner']}: {error}") from None

    def _same_as(self, cell: Cell, cells: dict[str, Cell]) -> Cell | None:
        """Return the same cell from earlier in the study. Different cells must be told apart in its tables."""
        earlier = cells.get(cell.key)
        for member, other in zip(cell.player.members, (earlier or cell).player.members, strict=True):
            if member.make is not other.make:
                raise ValueError(f"Two different learners are called {member.name}. Give one class another name.")
        if self.shown.setdefault(repr(sorted(cell.columns.items())), cell.key) != cell.key:
            raise ValueError(
                f"Two different cells would both appear as {cell.columns}. Give them other names or labels."
            )
        for key in ("learner", "game", "network"):
            if earlier is not None and earlier.columns[key] != cell.columns[key]:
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

    def _check_learner(self, cell: Cell, env: Any, placed: Placed, place: Place) -> Start | None:
        """Build the cell's learner. Ours are kept for run 0 while there is room, since building can take long."""
        first, *others = cell.player.members
        keeps = cell.player.is_ours and self.kept_bytes < _MOST_KEPT_BYTES

        def build(options: dict[str, Any]) -> Start | None:
            player = Player((first._replace(options=options), *others), {})
            try:
                if keeps:
                    start = replace(cell, player=player).make([0])
                else:
                    learner, members = player.make(env, 0)
                    start = Start(env, learner, 0, members)
                rehearsal_of(start.learner)
            except (ValueError, TypeError):
                raise
            except Exception:  # not a complaint about the settings, so it fails this cell alone, when it runs
                return None
            return start

        if start := blame(self.source, build, first.options, placed, place):
            cell.is_steady = cell.player.is_compiled and start.learner._is_steady
            if keeps:
                self.kept_bytes += _bytes_of(start)
                is_in_a_batch = cell.batches and cell.runs > 1
                cell.first_start = None if is_in_a_batch else start
        return start
