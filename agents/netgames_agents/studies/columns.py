"""Which settings a study's tables show for each cell."""

import inspect
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from netgames_agents.studies.cells import Cell
from netgames_agents.studies.column_names import option_column
from netgames_agents.studies.environments import WORDS_FOR_NONE, defaults_of
from netgames_agents.studies.identity import parameters_of
from netgames_agents.studies.own_environments import OwnSetting
from netgames_agents.studies.players import Member, Player
from netgames_agents.studies.settings import Setting
from netgames_agents.studies.values import shown
from netgames_env.games import GAMES
from netgames_env.runner import DEFAULT_DEGREE, NETWORKS_BY_DEGREE


class Choice(NamedTuple):
    """One point of the sweep in a learner's table."""

    member: Member
    name: str
    columns: dict[str, Any]
    placed: Any  # where its options were written


def mixes(parts: list[list[Choice]], label: Any) -> Iterator[Player]:
    """Yield a mix for each choice from every part. What is swept gets a column, and the rest stands in its name."""
    swept = [_swept_keys(part) for part in parts]
    parts_with = Counter(key for part in parts for key in part[0].columns)
    for chosen in itertools.product(*parts):
        names = []
        columns = {}
        for place, (choice, keys) in enumerate(zip(chosen, swept, strict=True), 1):
            fixed = ", ".join(f"{key}={value}" for key, value in choice.columns.items() if key not in keys)
            names.append(f"{choice.name}({fixed})" if fixed else choice.name)
            for key in keys:
                column = option_column(key) if parts_with[key] == 1 else f"mix{place}.{key}"
                columns[column] = choice.columns[key]
        name = " + ".join(names) if label is None else str(label)
        yield Player(tuple(choice.member for choice in chosen), {"learner": name} | columns, _distinct(names))


def _swept_keys(part: list[Choice]) -> list[str]:
    """Return the columns in which the choices differ."""
    return [key for key in part[0].columns if len({repr(choice.columns[key]) for choice in part}) > 1]


def _distinct(names: list[str]) -> tuple[str, ...]:
    return tuple(name if names.count(name) == 1 else f"mix{place}.{name}" for place, name in enumerate(names, 1))


def has_degree(arguments: Mapping[str, Any]) -> bool:
    return isinstance(arguments["network"], str) and arguments["network"] in NETWORKS_BY_DEGREE


def show_defaults(cells: list[Cell], sizes: Mapping[str, int]) -> None:
    """Where one cell states a setting, show the others' defaults for it: pandas drops blanks from a grouping.

    `sizes` has each setting's number of agents, by its key.
    """
    _show_learner_defaults([cell.player for cell in cells])
    stated = dict.fromkeys(key for cell in cells for key in cell.setting.columns if key != "network_seed")
    for setting in (cell.setting for cell in cells):
        for key, default in _env_defaults(setting, sizes[setting.key], stated).items():
            if setting.columns.get(key) is None:
                setting.columns[key] = default


def _show_learner_defaults(players: list[Player]) -> None:
    """A mix shows an option only if just one of its members takes it."""
    single = [player.members[0] for player in players if len(player.members) == 1]
    stated = dict.fromkeys(key for member in single if member.policy is None for key in member.options)
    for player, key in itertools.product(players, stated):
        learners = [member for member in player.members if member.policy is None]
        takers = [member for member in learners if key in parameters_of(member.make)]
        if len(takers) != 1:
            continue
        (member,) = takers
        value = member.options.get(key, parameters_of(member.make)[key].default)
        if value is not None and value is not inspect.Parameter.empty:
            player.columns.setdefault(option_column(key), shown(value))


def _env_defaults(setting: Setting, n_agents: int, stated: Iterable[str]) -> dict[str, Any]:
    """Return the setting's defaults for the `stated` columns."""
    if isinstance(setting, OwnSetting):
        parameters = parameters_of(setting.function).values()
        usual = {f"env.{p.name}": p.default for p in parameters if p.default is not p.empty}
        return {key: shown(usual[key]) for key in stated if usual.get(key) is not None and key not in setting.columns}
    defaults = dict(defaults_of(setting.name))
    defaults |= {key: word for key, word in WORDS_FOR_NONE.items() if key in defaults}
    defaults["n_agents"] = n_agents
    defaults["mean_degree"] = DEFAULT_DEGREE if has_degree(setting.arguments) else None
    of_the_game = {key: value for key, value in _game_defaults(setting.columns.get("game")).items() if key in stated}
    return of_the_game | {key: defaults[key] for key in stated if defaults.get(key) is not None}


def _game_defaults(name: Any) -> dict[str, Any]:
    """Return a named game's defaults by column. A matrix that borrows one of our names is shown under another."""
    parameters = parameters_of(GAMES[name]) if name in GAMES else {}
    return {f"game.{key}": parameter.default for key, parameter in parameters.items()}
