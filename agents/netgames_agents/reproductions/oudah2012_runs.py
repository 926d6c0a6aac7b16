"""The labels in oudah2012.toml, and how its runs are picked out."""

from typing import Any

from netgames_agents.core.schedules import Linear
from netgames_agents.studies.values import shown

COORDINATION = "coordination"
DILEMMA = "prisoners_dilemma"
FIRST_READINGS = ("unanimous", "default")
OTHER_READINGS = ("acyclic", "acyclic, delegates explore", "covering")
READINGS = (*FIRST_READINGS, *OTHER_READINGS)
GROUPED = ("unanimous", *OTHER_READINGS)  # these have a number of groups
GRADIENT_LEARNERS = ("giga", "giga_wolf", "wpl")
INSIDE = "gradient inside"

_FINAL_EPSILON = {shown(Linear(1, end, 1_200)): end for end in (0.01, 0.001)}


def chosen(table: Any, game: str, learner: str, epsilon: float = 0.1, **settings: Any) -> Any:
    """Return the rows of a table of runs or curves that have these settings.

    `epsilon` is where exploration ends. The default learner is taken at horizon 1, unless one is asked for.
    """
    final = table.epsilon.map({value: _FINAL_EPSILON.get(value, value) for value in table.epsilon.unique()})
    kept = (table.game == game) & (table.learner == learner) & (final.fillna(0.1) == epsilon)
    if learner == "default":
        settings.setdefault("horizon", 1)
    for key, value in settings.items():
        kept &= table[key] == value
    return table[kept]
