"""Reading a study's `env` tables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from netgames_agents.studies.columns import has_degree
from netgames_agents.studies.environments import (
    ENVIRONMENTS,
    GAMES_ENV,
    WORDS_FOR_NONE,
    check_key,
    count_agents,
    defaults_of,
    signature_owner,
)
from netgames_agents.studies.own_environments import OwnSettingReader
from netgames_agents.studies.placed import Placed, blame, placed_in, ranges_read, swept, tables_in
from netgames_agents.studies.settings import Setting
from netgames_agents.studies.source import Place, Source
from netgames_agents.studies.sweeps import choices
from netgames_agents.studies.values import NetworkFile, game_columns, make_game, number_or_none, shown, with_files
from netgames_env import checks
from netgames_env.games import as_game
from netgames_env.runner import (
    DEFAULT_DEGREE,
    GENERATORS,
    RANDOM_NETWORKS,
    REAL_NETWORKS,
    Network,
    as_network,
)


class SettingReader:
    """Turns `env` tables into settings.

    Attributes:
        networks: Those that are not generated, each with the name that is shown. Each is read once.
        sizes: Each setting's agents, by its key.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.at = source.at
        self.networks: dict[Any, tuple[str, Network]] = {}
        self.sizes: dict[str, int] = {}
        self._sizes_without_numbers: dict[str, int] = {}
        self._last_setting: Setting | None = None
        self._last_env: Any = None  # which was built for that setting
        self._own = OwnSettingReader(source)

    def tables(self, shared: Any, own: Any, own_place: Place) -> Iterator[tuple[Placed, Place]]:
        """Yield each of the study's `env` tables, overridden by a learner's own, and its place.

        Each has one environment, as its `name` or as the function `make`.
        """
        for table, place in tables_in(self.source, shared, ("env",)):
            placed = self._placed(table, place) | self._placed(own, own_place)
            key = "make" if "make" in placed else "name"
            given, given_place = placed.get(key, (GAMES_ENV, place))
            with self.at(*given_place):
                environments = choices(key, given)
            for environment in environments:
                one = placed | {key: (environment, given_place)}
                checked = self._own.table(one) if key == "make" else self._named_table(one, place)
                yield checked, place

    def _placed(self, table: Any, place: Place) -> Placed:
        """A name or a function can stand for a table."""
        if isinstance(table, str) or callable(table):
            return {"make" if callable(table) else "name": (table, place)}
        with self.at(*place):
            if not isinstance(table, Mapping):
                hint = " Give a function that makes the environment." if hasattr(table, "possible_agents") else ""
                raise TypeError(f"This must be a table of settings, not {table!r}.{hint}")
        return placed_in(table, place)

    def _named_table(self, placed: Placed, place: Place) -> Placed:
        name, name_place = placed["name"]
        with self.at(*name_place):
            if callable(name):
                raise TypeError("name takes one of our environments. Give your function as make.")
            defaults = defaults_of(checks.one_of("environment", name, ENVIRONMENTS))
        for key, (_, key_place) in placed.items():
            with self.at(*key_place):
                check_key(name, key)
        usual: Placed = {key: (defaults[key], place) for key in ("game", "network") if key in defaults}
        placed = usual | placed
        network, network_place = placed["network"]
        with self.at(*network_place):
            placed["network"] = with_files(network), network_place
        return ranges_read(self.source, signature_owner(name), placed)

    def settings(self, shared: Any, own: Any, own_place: Place) -> Iterator[tuple[Setting, Callable[[], Any]]]:
        """Yield each setting, with a function that checks it and returns an environment for it.

        The first of those that differ only in the game's numbers has been checked already.
        """
        inherits_degree = isinstance(own, Mapping) and "network" in own and "mean_degree" not in own
        for placed, place in self.tables(shared, own, own_place):
            if "make" not in placed:
                yield from self._named_settings(placed, place, inherits_degree)
                continue
            for setting, env in self._own.settings(placed, place):
                with self.at(*place):
                    self.sizes.setdefault(setting.key, count_agents(env))
                yield setting, setting.make_example

    def _named_settings(
        self, placed: Placed, place: Place, inherits_degree: bool
    ) -> Iterator[tuple[Setting, Callable[[], Any]]]:
        points = list(swept(self.source, placed))
        # A mean degree is for the networks that take one. If there are none, the environment judges it.
        others_take_degree = inherits_degree or any(map(has_degree, points))
        if "mean_degree" in placed:
            with self.at(*placed["mean_degree"][1]):
                _check_degree_of_lattices(points, inherits_degree)
        for values in points:
            if values.get("mean_degree") is None or (others_take_degree and not has_degree(values)):
                values.pop("mean_degree", None)  # it has no effect, so no row may claim it
            setting = self._setting(values.pop("name"), values, placed)
            checked_env = partial(self._checked_env, setting, placed, place)
            game_place = placed["game"][1] if "game" in placed else place
            with self.at(*game_place):
                if setting.without_numbers not in self._sizes_without_numbers:
                    self._sizes_without_numbers[setting.without_numbers] = checked_env().n_agents
                self.sizes.setdefault(setting.key, self._sizes_without_numbers[setting.without_numbers])
            yield setting, checked_env

    def _setting(self, name: str, values: dict[str, Any], placed: Placed) -> Setting:
        network = values["network"]
        if isinstance(network, NetworkFile) and "weight" in network.options:
            with self.at(*placed["network"][1]):
                values["weight"] = network.weight(values.get("weight"))
        columns = {} if name == GAMES_ENV else {"env": name}
        columns |= {key: shown(value) for key, value in values.items()}
        arguments = dict(values)
        for key in values.keys() & WORDS_FOR_NONE.keys():
            with self.at(*placed[key][1]):
                arguments[key] = number_or_none(key, values[key])
            if arguments[key] is None:
                columns[key] = WORDS_FOR_NONE[key]
        if "game" in values:
            with self.at(*placed["game"][1]):
                arguments["game"] = as_game(make_game(values["game"]))
            columns |= game_columns(values["game"], arguments["game"])
        if not (isinstance(network, str) and network in GENERATORS):
            with self.at(*placed["network"][1]):
                columns["network"], arguments["network"] = self._network(network, values.get("weight"))
            if read_with := getattr(arguments["network"], "weight", None):  # by `read_network`
                columns["weight"] = read_with
        return Setting(arguments, columns, name)

    def _checked_env(self, setting: Setting, placed: Placed, place: Place) -> Any:
        def make(arguments: dict[str, Any]) -> Any:
            return replace(setting, arguments=arguments).make_example()

        if self._last_setting is not setting:
            self._last_env = blame(self.source, make, setting.arguments, placed, place)
            self._last_setting = setting
        return self._last_env

    def _network(self, given: Any, weight: str | None) -> tuple[str, Network]:
        """Return the name to show for a network that is not generated, and the network."""
        if isinstance(given, str | Path) and given not in REAL_NETWORKS:
            path = self.source.folder / Path(given).expanduser()
            if path.exists() or path.suffix:
                given = NetworkFile(str(given), {})
        has_name = isinstance(given, str | Path | NetworkFile)
        identity = str(given) if has_name else id(given)
        key = identity, weight
        if key in self.networks:
            return self.networks[key]

        found = given
        if isinstance(given, NetworkFile):
            found = given.read(self.source.folder, weight, in_toml=self.source.path is not None)
        network = as_network(found, n_agents=None, mean_degree=None, seed=0, weight=weight)
        if has_name:
            name = str(given)
        else:
            so_far = list(dict.fromkeys(other for other, _ in [*self.networks, key]))
            name = getattr(given, "name", "") or f"graph {so_far.index(identity) + 1}"
        self.networks[key] = name, network
        return name, network


def _check_degree_of_lattices(points: list[dict[str, Any]], is_inherited: bool) -> None:
    """Refuse a mean degree that may be meant for other networks only, beside the usual square lattice."""
    named = [values for values in points if isinstance(values["network"], str)]
    is_shared = is_inherited or any(values["network"] in RANDOM_NETWORKS for values in named)
    degrees = [values["mean_degree"] for values in named if values["network"] == "lattice"]
    if is_shared and any(degree not in (None, DEFAULT_DEGREE) for degree in degrees):
        raise ValueError(
            "This mean_degree could be meant for the lattice too, or only for the other networks. Give the lattice an "
            "env table of its own, and state its mean_degree there: 4 is the square grid."
        )
