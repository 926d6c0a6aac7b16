"""The values in a study: how tables stand for games, network files and schedules."""

import inspect
import json
import numbers
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from netgames_agents.core.schedules import SCHEDULES, Schedule
from netgames_agents.studies.environments import WORDS_FOR_NONE
from netgames_agents.studies.identity import canonical, digest
from netgames_env import checks, read_network
from netgames_env.games import GAMES, AnyGame, Game


def make_game(value: Any) -> Any:
    """Return the game for `{name, parameters...}` or `{matrix, common, name, actions}`, and anything else as it is."""
    if not isinstance(value, dict):
        return value
    options = dict(value)
    if "matrix" in options:
        checks.no_unknown(options, ["matrix", "common", "name", "actions"])
        make = Game.common if checks.flag("common", options.pop("common", False)) else Game
        return make(_with_tuple_cells(options.pop("matrix")), **options)
    if "name" not in options:
        raise ValueError("A game needs a name, with any parameters, or a matrix.")
    factory = GAMES[checks.one_of("game", options.pop("name"), GAMES)]
    if options and not inspect.signature(factory).parameters:
        raise ValueError(f"{value['name']} has no parameters. To change its payoffs, give a matrix.")
    return checks.known_arguments(factory)(**options)


def _with_tuple_cells(matrix: Any) -> Any:
    """A study file has no tuples, so there a list in a row is a (row, column) cell."""
    if not (isinstance(matrix, list) and all(isinstance(row, list) for row in matrix)):
        return matrix
    return [[tuple(cell) if isinstance(cell, list) else cell for cell in row] for row in matrix]


@dataclass(frozen=True)
class NetworkFile:
    """`{file, columns, ...}`: a file with the options of `read_network`. It is no table, so its lists are not swept."""

    file: str
    options: dict[str, Any]

    def __str__(self) -> str:
        stated = ", ".join(f"{key}={value}" for key, value in sorted(self.options.items()) if key != "weight")
        return f"{self.file} ({stated})" if stated else self.file

    def weight(self, beside: str | None) -> str | None:
        """Return the weight that is stated here, or beside the network."""
        own = self.options.get("weight")
        if own is not None and beside is not None and str(own) != beside:
            raise ValueError(f"The weight is given as both {own!r} and {beside!r}. Remove one of them.")
        return beside if own is None else str(own)

    def read(self, folder: Path, weight: str | None, in_toml: bool) -> Any:
        options: dict[str, Any] = self.options | {"weight": weight}
        try:
            return read_network(folder / Path(self.file).expanduser(), **options)
        except ValueError as error:
            if not hasattr(error, "spelled"):
                raise
            raise ValueError(error.spelled(lambda choice: self._spelled(choice, in_toml))) from error

    def _spelled(self, choice: dict[str, Any], in_toml: bool) -> str:
        """Write the options that would settle a refusal, as the study has to state them."""
        table = {"file": self.file} | choice
        if not in_toml:
            return f'"network": {table!r}'
        pairs = ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items())
        return f"network = {{ {pairs} }}"


def with_files(value: Any) -> Any:
    """Return a study's `network`, or its list of them, with each table as a `NetworkFile`."""
    if isinstance(value, list):
        return [with_files(item) for item in value]
    if not isinstance(value, dict):
        return value
    options = dict(value)
    file = options.pop("file", None)
    if not isinstance(file, str | Path):
        raise ValueError('A table for a network needs one file, as in { file = "links.csv", columns = [2, 3] }.')
    checks.no_unknown(options, list(inspect.signature(read_network).parameters)[1:])
    return NetworkFile(str(file), options)


def make_option(value: Any) -> Any:
    """Return the schedule for `{schedule, start, end, steps}`, and anything else as it is."""
    if not (isinstance(value, dict) and ("schedule" in value or {"start", "end"} <= set(value))):
        return value
    checks.no_unknown(value, ["schedule", "start", "end", "steps"])
    if missing := [key for key in ("start", "end", "steps") if key not in value]:
        raise ValueError(f"The schedule has no {missing[0]}. Give it start, end and steps.")
    kind = SCHEDULES[checks.one_of("schedule", value.get("schedule", "linear"), SCHEDULES)]
    return kind(value["start"], value["end"], value["steps"])


def number_or_none(key: str, value: Any) -> Any:
    """Return the environment's `max_cycles` or the like. TOML has no None, so a word stands for it."""
    if not isinstance(value, str):
        return value
    if value != WORDS_FOR_NONE[key]:
        number = "a number of rounds" if key == "max_cycles" else "a number"
        raise ValueError(f'{key} must be {number} or "{WORDS_FOR_NONE[key]}", not {value!r}.')
    return None


def game_columns(value: Any, game: AnyGame) -> dict[str, Any]:
    """Return a game's name and parameters, as they are shown in tables."""
    parameters = value if isinstance(value, dict) and "matrix" not in value else {}
    name = game.name
    if name == "polymatrix" or (name == "custom" and isinstance(game, Game)):
        name = _spelled_out(game)
    elif name in GAMES and not parameters and canonical(game) != canonical(GAMES[name]()):
        name = f"{name} ({_spelled_out(game)})"
    return {"game": name} | {f"game.{key}": shown(item) for key, item in parameters.items() if key != "name"}


def _spelled_out(game: AnyGame) -> str:
    """Return a game's matrix, or a hash where that would be long or would not tell all."""
    if isinstance(game, Game) and game.outcomes.shape[2] == 1:
        symmetric = np.array_equal(game.payoffs[..., 0], game.payoffs[..., 1].T)
        cells = game.payoffs[..., :1] if symmetric else game.payoffs
        text = "; ".join(" ".join(map(_cell_text, row)) for row in cells)
        if len(text) <= 60:
            return text
    return f"{game.n_actions}-action game {digest(canonical(game))[:6]}"


def _cell_text(payoffs: np.ndarray) -> str:
    return ",".join(f"{payoff:.15g}" for payoff in payoffs)


def shown_rate(value: Any) -> Any:
    """Return a rate as a cell of a table. A hash tells apart those by agent that have the same ends."""
    if not isinstance(value, list | tuple | np.ndarray):
        return shown(value)
    rates = np.asarray(value)
    if rates.dtype.kind not in "iuf" or not rates.size:  # the learner will refuse it
        return shown(value)
    return f"{rates.min():.3g} to {rates.max():.3g} by agent ({digest(canonical(rates))[:6]})"


def shown(value: Any) -> Any:
    """Return a value as a cell of a table."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Schedule):
        return f"{type(value).__name__.lower()} {value.start:g} to {value.end:g} in {value.steps}"
    if hasattr(type(value), "is_directed"):  # a graph's own text has its address in memory
        return value.name or f"graph of {len(value)} nodes ({digest(canonical(value))[:6]})"
    if inspect.isfunction(value):
        return value.__name__
    if value is None or isinstance(value, str | numbers.Real):
        return value
    return f"{value!r:.80}"
