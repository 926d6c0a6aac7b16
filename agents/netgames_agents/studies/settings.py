"""Reading a study's `env` tables."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from netgames_agents.studies.cells import UNBROKEN, Setting
from netgames_agents.studies.columns import ENV_DEFAULTS, has_degree
from netgames_agents.studies.placed import Placed, blame, check_keys, placed_in, ranges_read, swept, tables_in
from netgames_agents.studies.source import Place, Source
from netgames_agents.studies.values import NetworkFile, episode_length, game_columns, make_game, shown, with_files
from netgames_env.games import as_game
from netgames_env.runner import (
    ARGUMENTS,
    DEFAULT_DEGREE,
    GENERATORS,
    RANDOM_NETWORKS,
    REAL_NETWORKS,
    Network,
    NetworkGame,
    as_network,
)

ENV_KEYS = tuple(key for key in ARGUMENTS if key != "render_mode")


class SettingReader:
    """Attributes:
    networks: Those that are not generated, each with the name that is shown. Each is read once.
    sizes: Each setting's agents, by its key.
    """

    def __init__(self, source: Source) -> None:
        self.source, self.at = source, source.at
        self.networks: dict[Any, tuple[str, Network]] = {}
        self.sizes: dict[str, int] = {}
        self._sizes_without_numbers: dict[str, int] = {}
        self._last_built: tuple[Setting | None, Any] = None, None

    def tables(self, shared: Any, own: Any, own_place: Place) -> Iterator[tuple[Placed, Place]]:
        """Yield each of the study's `env` tables, overridden by a learner's own, and its place."""
        check_keys(self.source, own, ENV_KEYS, own_place)
        for table, place in tables_in(self.source, shared, ("env",)):
            check_keys(self.source, table, ENV_KEYS, place)
            usual: Placed = {key: (ENV_DEFAULTS[key], place) for key in ("game", "network")}
            placed = usual | placed_in(table, place) | placed_in(own, own_place)
            network, network_place = placed["network"]
            with self.at(*network_place):
                placed["network"] = with_files(network), network_place
            yield ranges_read(self.source, NetworkGame, placed), place

    def settings(self, shared: Any, own: Any, own_place: Place) -> Iterator[tuple[Setting, Callable[[], Any]]]:
        """Yield each setting, with a function that checks it and returns an environment for it.

        The first of those that differ only in the game's numbers has been checked already.
        """
        for placed, place in self.tables(shared, own, own_place):
            points = list(swept(self.source, placed))
            # A mean degree is for the networks that take one. If there are none, the environment judges it.
            inherits_degree = "network" in own and "mean_degree" not in own
            others_take_degree = inherits_degree or any(map(has_degree, points))
            if "mean_degree" in placed:
                with self.at(*placed["mean_degree"][1]):
                    _check_degree_of_lattices(points, inherits_degree)
            for values in points:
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
                checked_env = partial(self._checked_env, setting, placed, place)
                if setting.without_numbers not in self._sizes_without_numbers:
                    self._sizes_without_numbers[setting.without_numbers] = checked_env().n_agents
                with self.at(*placed["game"][1]):
                    self.sizes.setdefault(setting.key, self._sizes_without_numbers[setting.without_numbers])
                yield setting, checked_env

    def _checked_env(self, setting: Setting, placed: Placed, place: Place) -> Any:
        if self._last_built[0] is not setting:
            env = blame(
                self.source, lambda given: Setting(given, {}).make(0, 0, None), setting.arguments, placed, place
            )
            self._last_built = setting, env
        return self._last_built[1]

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
