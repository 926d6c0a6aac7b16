"""Names and settings as they read in figures and tables."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from netgames_agents.learners.registry import LEARNERS
from netgames_agents.studies.environments import ENVIRONMENTS
from netgames_agents.studies.summaries import Summary
from netgames_env.games import GAMES
from netgames_env.runner import NETWORKS

_TITLES = {
    "prisoners_dilemma": "prisoner's dilemma",
    "chain_0101": "0101-chain",
    "sysadmin": "SysAdmin",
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
    "death_birth": "death-birth",
    "fermi": "Fermi imitation",
}
_AXIS_LABELS = {
    "env": "Environment",
    "game": "Game",
    "network": "Network",
    "learner": "Learner",
    "n_agents": "Number of agents",
    "game.n_actions": "Number of actions",
    "game.sucker": "Sucker's payoff",
    "n_targets": "Number of targets",
    "battery": "Battery",
    "mean_degree": "Mean degree",
    "max_cycles": "Rounds in an episode",
    "hubs": "Number of hubs",
    "random": "Number of agents drawn at random",
    "alpha": "α",
    "beta": "β",
    "gamma": "γ",
    "epsilon": "ε",
    "eta": "η",
}
NAMED = ("env", "game", "network", "learner")  # their values speak for themselves
_COUNTED = {"n_agents": "agents", "game.n_actions": "actions"}
_MEMBER = re.compile(r"(mix(?P<place>\d+)\.)?(?P<learner>\w+)(\((?P<options>\w+=.*)\))?")  # as tables name one of a mix
OF_A_MEMBER = re.compile(r"mix(?P<place>\d+)\.(?P<option>\w+)")  # a column, where several members state an option
_MOST_LINES = 5  # for one name
_OVERHANG = 1.6  # times the width of a line, beyond which a setting loses its middle

TEXT = {"parse_math": False}  # keeps Matplotlib from reading $ in users' labels as mathematics

Caption = tuple[str, ...]


def title(name: str) -> str:
    """Return one of our names in words, and a user's as it is."""
    if name in (*LEARNERS, *GAMES, *NETWORKS, *ENVIRONMENTS):
        return _TITLES.get(name, name.replace("_", " "))
    members = [_MEMBER.fullmatch(part) for part in name.split(" + ")]
    ours = [member for member in members if member and member["learner"] in LEARNERS]
    return " + ".join(map(_member_title, ours)) if len(ours) == len(members) else name


def _member_title(member: re.Match[str]) -> str:
    """Return "always cooperate (5 hubs)" for "constant(action=cooperate, hubs=5)"."""
    name = title(member["learner"])
    details = [f"member {member['place']}"] if member["place"] else []
    options = re.split(r", (?=\w+=)", member["options"]) if member["options"] else []
    for option in options:
        key, _, value = option.partition("=")
        if (member["learner"], key) == ("constant", "action"):
            name = f"always action {value}" if value.isdecimal() else f"always {value}"
        elif key == "hubs":
            details.append("1 hub" if value == "1" else f"{value} hubs")
        elif key == "random":
            details.append(f"{value} at random")
        else:
            details.append(f"{key} = {value}")
    return f"{name} ({', '.join(details)})" if details else name


def setting_name(key: str) -> str:
    """Return a column as users write it in a study."""
    return key.removeprefix("game.").removeprefix("env.").removeprefix("learner.")


def short_name(key: str, keys: Iterable[str]) -> str:
    """Return a column as users write it, or in full if they write another of these `keys` the same way."""
    name = setting_name(key)
    return key if any(other != key and setting_name(other) == name for other in keys) else name


def axis_label(key: str) -> str:
    if key in _AXIS_LABELS:
        return _AXIS_LABELS[key]
    if of_a_member := OF_A_MEMBER.fullmatch(key):
        return f"{axis_label(of_a_member['option'])} (member {of_a_member['place']})"
    name = setting_name(key)
    if key.startswith("learner."):
        return f"Learner's {name}"
    return name.replace("_", " ").capitalize() if key.startswith("game.") and len(name) > 1 else name


def value_text(key: str, value: Any) -> str:
    if value is None:
        return "default"
    if key in NAMED:
        return title(str(value))
    return f"{value:.6g}" if isinstance(value, float) else str(value)


class _Unbroken(str):
    """One setting with its value. No line breaks inside it."""


def caption(columns: dict[str, Any], keys: Sequence[str]) -> Caption:
    """Return the names and settings that a cell has under these keys."""
    parts: list[str] = []
    for key in keys:
        if columns.get(key) is None:
            if key == "weight":
                parts.append("unweighted")
            continue
        value = value_text(key, columns[key])
        if key in NAMED:
            parts.append(value)
        elif key in _COUNTED:
            parts.append(_Unbroken(f"{value} {_COUNTED[key]}"))
        else:
            parts.append(_Unbroken(f"{short_name(key, columns)} = {value}"))
    return tuple(parts)


def wrapped(label: str | Caption, width: int) -> str:
    """Return the label in lines of `width` characters. A setting stays whole, and a name does if it fits a line."""
    parts = (label,) if isinstance(label, str) else label
    lines: list[str] = []
    for place, part in enumerate(parts, 1):
        comma = "," if place < len(parts) else ""
        if lines and len(lines[-1]) + 1 + len(part) <= width:
            lines[-1] += f" {part}{comma}"
        elif isinstance(part, _Unbroken) or len(part) <= width:
            lines.append(_shortened(part, round(_OVERHANG * width)) + comma)
        else:
            lines += textwrap.wrap(part + comma, width, max_lines=_MOST_LINES, placeholder="…")
    return "\n".join(lines)


def wrapped_label(label: str) -> str:
    """Return a quantity's label in lines that fit beside a panel."""
    return wrapped(tuple(label.split(", ")), 32)


def _shortened(text: str, length: int) -> str:
    kept = (length - 1) // 2
    return text if len(text) <= length else f"{text[:kept]}…{text[-kept:]}"


def varying(summaries: Sequence[Summary]) -> list[str]:
    """Return the settings that are not the same in every cell."""
    keys = dict.fromkeys(key for summary in summaries for key in summary.cell.columns)
    return [key for key in keys if len({summary.cell.columns.get(key) for summary in summaries}) > 1]
