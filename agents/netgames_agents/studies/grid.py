"""Expanding a study into its cells, and checking each before anything runs."""

import difflib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from netgames_agents.core.controller import rehearsal_of
from netgames_agents.learners.registry import LEARNERS
from netgames_agents.studies import defaults
from netgames_agents.studies.cells import UNBROKEN, Cell, Member, Player, Protocol, Setting, Start
from netgames_agents.studies.columns import ENV_DEFAULTS, Choice, has_degree, mixes, show_defaults
from netgames_agents.studies.identity import parameters_of
from netgames_agents.studies.snapshots import checked_snapshots
from netgames_agents.studies.source import Place, Source
from netgames_agents.studies.sweeps import as_sweep, choices, combinations, count_choices
from netgames_agents.studies.tables import option_column
from netgames_agents.studies.values import (
    NetworkFile,
    episode_length,
    game_columns,
    make_game,
    make_option,
    shown,
    with_files,
)
from netgames_env import checks
from netgames_env.games import as_game
from netgames_env.runner import ARGUMENTS, GENERATORS, REAL_NETWORKS, Network, as_network

FORMAT = 1
MAX_CELLS, MAX_RUNS, MAX_STEPS = 100_000, 1_000_000, 10**10
_MOST_KEPT_BYTES = 2**29  # of learners that wait for their run
_KEYS = ("format", "name", "runs", *(key for key in Protocol._fields if key != "until_consensus"), "env", "learners")
_ENV_KEYS = tuple(key for key in ARGUMENTS if key != "render_mode")
_ENTRY_KEYS = ("label", "runs", "env", "own_networks")
_SHARE_KEYS = ("agents", "hubs", "random")
_MEMBER_KEYS = ("learner", *_SHARE_KEYS)

Placed = dict[str, tuple[Any, Place]]  # each key's value, and where it was written


class Grid(NamedTuple):
    name: str
    cells: list[Cell]
    sizes: dict[str, int]  # each setting's agents, by its key
    networks: dict[str, Network]  # those that were not generated, by the name shown


class _Named(NamedTuple):
    """A learner with its options, before they are swept."""

    name: Any  # as it was written, which may be the class itself
    make: Any
    placed: Placed
    share_keys: list[str]  # those in `placed` that say which agents of a mix it has


def make_grid(source: Source, own_learners: Mapping[str, Any]) -> Grid:
    return _Expander(source, own_learners).grid()


def _as_table(learner: Any) -> Mapping[str, Any]:
    return learner if isinstance(learner, Mapping) else {"learner": learner}


def _placed(table: Mapping[str, Any], place: Place) -> Placed:
    return {key: (value, (*place, key)) for key, value in table.items()}


def _combinations(placed: Placed) -> Iterator[dict[str, Any]]:
    return combinations({key: value for key, (value, _) in placed.items()})


def _bytes_of(start: Start) -> int:
    """Pickle finds all its arrays without copying them. Even a tiny start counts as 4 MB, so few are kept."""
    arrays: list[Any] = []
    cloudpickle.dumps(start, protocol=5, buffer_callback=arrays.append)
    return max(2**22, sum(memoryview(array).nbytes for array in arrays))


class _Expander:
    def __init__(self, source: Source, own_learners: Mapping[str, Any]) -> None:
        self.source, self.at = source, source.at
        for name in own_learners.keys() & LEARNERS.keys():
            raise ValueError(f"{name} is the name of one of our learners. Give yours another.")
        self.learners = {**LEARNERS, **own_learners}
        self.networks: dict[Any, tuple[str, Network]] = {}
        self.shown: dict[str, str] = {}
        self.sizes: dict[str, int] = {}
        self.kept_bytes = 0

    def grid(self) -> Grid:
        study = self.source.settings
        self._known(study, _KEYS, ())
        with self.at("format"):
            if checks.integer("format", study.get("format", FORMAT), 1) > FORMAT:
                raise ValueError("The study is in a newer format. Upgrade netgames.")
        protocol, cells = self._protocol(study), dict[str, Cell]()
        entries = [(_as_table(entry), place) for entry, place in self._tables(study.get("learners"), ("learners",))]
        self._check_size(study.get("env", {}), entries)
        for entry, place in entries:
            with self.at(*((*place, "runs") if "runs" in entry else ("runs",))):
                runs = checks.integer("runs", entry.get("runs", study.get("runs", defaults.RUNS)), 1, MAX_RUNS)
            with self.at(*place, "own_networks"):
                own_networks = checks.flag("own_networks", entry.get("own_networks", False))
            players = list(self._players(entry, place))
            for setting, env in self._settings(study.get("env", {}), entry.get("env", {}), (*place, "env")):
                for player, options in players:
                    cell = Cell(setting, player, protocol, runs, own_networks)
                    with self.at(*place):
                        earlier = self._same_as(cell, cells)
                    if earlier is None:
                        self._check_learner(cell, env, options, place)
                        cells[cell.key] = cell
                    else:
                        earlier.runs = max(earlier.runs, runs)
        show_defaults(list(cells.values()))
        name = study.get("name", "study" if self.source.path is None else self.source.path.stem)
        ordered = {key: number for number, key in enumerate(self.sizes)}
        in_order = sorted(cells.values(), key=lambda cell: ordered[cell.setting.key])
        return Grid(str(name), in_order, self.sizes, dict(self.networks.values()))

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
            snapshots=read("snapshots", (), checked_snapshots, steps),
        )

    def _tables(self, value: Any, place: Place) -> list[tuple[Any, Place]]:
        with self.at(*place):
            if value is None or (isinstance(value, list) and not value):
                raise ValueError(f"The study has no {place[-1]}. Add a [[{place[-1]}]] table.")
        return [(item, (*place, n)) for n, item in enumerate(value)] if isinstance(value, list) else [(value, place)]

    def _known(self, table: Any, keys: Any, place: Place) -> None:
        with self.at(*place):
            if not isinstance(table, Mapping):
                raise TypeError(f"This must be a table of settings, not {table!r}.")
        for key in table:
            with self.at(*place, key):
                checks.one_of("key", key, keys)

    def _check_size(self, shared_env: Any, entries: list[tuple[Mapping[str, Any], Place]]) -> None:
        """Refuse a study of too many cells, before any sweep is expanded."""
        total = 0
        for entry, place in entries:
            envs = self._env_tables(shared_env, entry.get("env", {}), (*place, "env"))
            settings = sum(self._count(placed) for placed, _ in envs)
            members = (sum(self._count(named.placed) for named in part) for part in self._parts(entry, place))
            total += settings * math.prod(members)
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

    def _env_tables(self, shared: Any, own: Any, own_place: Place) -> Iterator[tuple[Placed, Place]]:
        """Yield each of the study's `env` tables, overridden by a learner's own, and its place."""
        self._known(own, _ENV_KEYS, own_place)
        for table, place in self._tables(shared, ("env",)):
            self._known(table, _ENV_KEYS, place)
            usual: Placed = {key: (ENV_DEFAULTS[key], place) for key in ("game", "network")}
            placed = usual | _placed(table, place) | _placed(own, own_place)
            network, network_place = placed["network"]
            with self.at(*network_place):
                placed["network"] = with_files(network), network_place
            yield placed, place

    def _settings(self, shared: Any, own: Any, own_place: Place) -> Iterator[tuple[Setting, Any]]:
        """Yield each setting with an environment for it."""
        for placed, place in self._env_tables(shared, own, own_place):
            swept = list(_combinations(placed))
            # A mean degree is for the networks that take one. If there are none, the environment judges it.
            others_take_degree = any(map(has_degree, swept)) or ("network" in own and "mean_degree" not in own)
            for values in swept:
                if values.get("mean_degree") is None or (others_take_degree and not has_degree(values)):
                    values.pop("mean_degree", None)  # it has no effect, so no row may claim it
                if isinstance(values["network"], NetworkFile) and "weight" in values["network"].options:
                    with self.at(*placed["network"][1]):
                        values["weight"] = values["network"].weight(values.get("weight"))
                if "max_cycles" in values:
                    with self.at(*placed["max_cycles"][1]):
                        values["max_cycles"] = episode_length(values["max_cycles"])
                with self.at(*placed["game"][1]):
                    game = as_game(make_game(values["game"]))
                columns = {key: shown(value) for key, value in values.items()} | game_columns(values["game"], game)
                arguments = values | {"game": game}
                if "max_cycles" in values and values["max_cycles"] is None:
                    columns["max_cycles"] = UNBROKEN
                if not (isinstance(values["network"], str) and values["network"] in GENERATORS):
                    with self.at(*placed["network"][1]):
                        columns["network"], arguments["network"] = self._network(
                            values["network"], values.get("weight")
                        )
                setting = Setting(arguments, columns)
                env = self._blame(lambda given: Setting(given, {}).make(0, 0, None), arguments, placed, place)
                self.sizes.setdefault(setting.key, env.n_agents)
                yield setting, env

    def _network(self, source: Any, weight: str | None) -> tuple[str, Network]:
        if isinstance(source, str | Path) and source not in REAL_NETWORKS:
            path = self.source.folder / Path(source).expanduser()
            source = NetworkFile(str(source), {}) if path.exists() or path.suffix else source
        named = isinstance(source, str | Path | NetworkFile)
        key = (str(source) if named else id(source), weight)
        if key not in self.networks:
            found = source
            if isinstance(source, NetworkFile):
                found = source.read(self.source.folder, weight, in_toml=self.source.path is not None)
            network = as_network(found, n_agents=None, mean_degree=None, seed=0, weight=weight)
            graphs = list(dict.fromkeys(given for given, _ in [*self.networks, key]))
            self.networks[key] = (
                (str(source) if named else getattr(source, "name", "") or f"graph {graphs.index(key[0]) + 1}"),
                network,
            )
        return self.networks[key]

    def _parts(self, entry: Mapping[str, Any], place: Place) -> list[list[_Named]]:
        """Return the learners that each part of a mix names. An entry that is no mix has one part."""
        table = {key: value for key, value in entry.items() if key not in _ENTRY_KEYS}
        if "mix" not in entry:
            return [list(self._named(table, place, ("learner", *_ENTRY_KEYS, "mix")))]
        self._known(table, ["mix", *_ENTRY_KEYS], place)
        tables = self._tables(entry["mix"], (*place, "mix"))
        parts = [list(self._named(_as_table(part), at, _MEMBER_KEYS)) for part, at in tables]
        with self.at(*place, "mix"):
            if len(parts) < 2:
                raise ValueError("A mix takes at least two learners.")
        return parts

    def _named(self, table: Mapping[str, Any], place: Place, keys: tuple[str, ...]) -> Iterator[_Named]:
        """Yield each learner that a table names. Beside the learner's options, the table may have these `keys`."""
        with self.at(*place, "learner"):
            if "learner" not in table:
                self._known(dict.fromkeys(difflib.get_close_matches("learner", map(str, table))), keys, place)
                raise ValueError(f'Say which learner this is, as in learner = "{next(iter(LEARNERS))}".')
            learners = [(name, self._learner(name)) for name in choices("learner", table["learner"])]
        for name, make in learners:
            parameters = list(parameters_of(make).values())[1:]
            accepted = [p.name for p in parameters if p.name not in ("seed", "agents")]
            if any(p.kind is p.VAR_KEYWORD for p in parameters):
                accepted += [key for key in table if key != "seed"]
            self._known(table, dict.fromkeys([*accepted, *keys]), place)
            share = {key: table[key] for key in _SHARE_KEYS if key in table and key in keys}
            if len(share) > 1:
                with self.at(*place, list(share)[1]):
                    raise ValueError("Give a learner {} or {}, but not both.".format(*share))
            swept = {key: as_sweep(make, key, table[key]) for key in table if key not in keys or key in share}
            yield _Named(name, make, _placed(swept, place), list(share))

    def _players(self, entry: Mapping[str, Any], place: Place) -> Iterator[tuple[Player, Placed]]:
        """Yield each player, with the options of a single learner for blaming."""
        parts = [[choice for named in part for choice in self._choices(named)] for part in self._parts(entry, place)]
        if "mix" in entry:
            yield from ((player, {}) for player in mixes(parts, entry.get("label")))
            return
        for member, name, options, placed in parts[0]:
            columns = {option_column(key): value for key, value in options.items()}
            yield Player((member,), {"learner": str(entry.get("label", name))} | columns), placed

    def _choices(self, named: _Named) -> Iterator[Choice]:
        name, make, placed, share_keys = named
        shown_name = name if isinstance(name, str) else make.__name__
        is_users_name = shown_name not in LEARNERS and ":" not in shown_name
        for values in _combinations(placed):
            options = {}
            for key, value in values.items():
                with self.at(*placed[key][1]):
                    options[key] = make_option(value)
            columns = {key: shown(value) for key, value in options.items()}
            share = {key: options.pop(key) for key in share_keys}
            member = Member(make, shown_name if is_users_name else make.__name__, options, **share)
            yield Choice(member, shown_name, columns, placed)

    def _learner(self, name: Any) -> Any:
        if callable(name) and hasattr(name, "__name__"):
            return name
        if isinstance(name, str) and name not in self.learners and set(name) & {":", "."}:
            raise ValueError(f"A study file never imports code. Name it NAME here, and pass --learner NAME={name}.")
        return self.learners[checks.one_of("learner", name, self.learners)]

    def _check_learner(self, cell: Cell, env: Any, placed: Placed, place: Place) -> None:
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

        if start := self._blame(build, first.options, placed, place):
            cell.is_steady = cell.player.is_compiled and start.learner._is_steady
            if keeps:
                self.kept_bytes += _bytes_of(start)
                is_in_a_batch = cell.batches and cell.runs > 1
                cell.first_start = None if is_in_a_batch else start

    def _blame(
        self, make: Callable[[dict[str, Any]], Any], values: dict[str, Any], placed: Placed, place: Place
    ) -> Any:
        """Return `make(values)`. If it complains, name the last key without which it would not, or not like that."""
        try:
            return make(values)
        except (ValueError, TypeError) as error:
            message, suspects = str(error), [key for key in reversed(values) if key in placed]
            for key in sorted(suspects, key=lambda key: key not in message):
                try:
                    make({other: value for other, value in values.items() if other != key})
                except (ValueError, TypeError) as other_error:
                    if str(other_error) == message:
                        continue
                place = placed[key][1]
                break
            with self.at(*place):
                raise
