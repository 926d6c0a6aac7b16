"""Names and settings as they read in figures and tables."""

from collections.abc import Sequence
from typing import Any

from netgames_agents.learners.registry import LEARNERS
from netgames_agents.studies.tables import Summary
from netgames_env.games import GAMES
from netgames_env.runner import NETWORKS

_TITLES = {
    "prisoners_dilemma": "prisoner's dilemma",
    "scale_free": "scale-free",
    "small_world": "small-world",
    "independent_q": "independent Q",
    "coordinated_q": "coordinated Q",
    "hysteretic_q": "hysteretic Q",
    "giga": "GIGA",
    "giga_wolf": "GIGA-WoLF",
    "wpl": "WPL",
    "wolf_phc": "WoLF-PHC",
    "bush_mosteller": "Bush–Mosteller",
    "fermi": "Fermi imitation",
}


def title(name: str) -> str:
    """Return one of our names in words, and a user's as it is."""
    return _TITLES.get(name, name.replace("_", " ")) if name in (*LEARNERS, *GAMES, *NETWORKS) else name


def caption(columns: dict[str, Any], keys: Sequence[str]) -> str:
    stated = ((key, columns[key]) for key in keys if columns.get(key) is not None)
    named = ("game", "network", "learner")
    return ", ".join(
        title(str(value)) if key in named else f"{key.removeprefix('game.')} = {value}" for key, value in stated
    )


def varying(summaries: Sequence[Summary]) -> list[str]:
    """Return the settings that are not the same in every cell."""
    keys = dict.fromkeys(key for summary in summaries for key in summary.cell.columns)
    return [key for key in keys if len({summary.cell.columns.get(key) for summary in summaries}) > 1]
