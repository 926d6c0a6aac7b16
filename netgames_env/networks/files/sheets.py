"""Choosing one of the graphs or relations in a file."""

from collections.abc import Sequence

from netgames_env.networks.files.options import OptionNeeded

ALL = "all"
_MOST_SHOWN = 12


def choose(kind: str, names: Sequence[str], sheet: int | str | None, *, can_merge: bool = False) -> Sequence[int]:
    """Return the places among `names` that `sheet` asks for: one, or all where the parts share their nodes.

    Args:
        kind: What the parts are, such as "graph".
        names: The parts' names, which may be empty.
    """
    places = range(len(names))
    if sheet is None and len(names) == 1:
        return places
    if isinstance(sheet, int) and sheet - 1 in places:
        return [sheet - 1]
    if isinstance(sheet, str) and names.count(sheet) == 1:
        return [names.index(sheet)]
    if sheet == ALL and can_merge and ALL not in names:
        return places
    shown = places[:_MOST_SHOWN]
    listed = ", ".join(_title(names, place) for place in shown)
    if len(names) > _MOST_SHOWN:
        listed += ", …"
    kinds = f"{kind}s" if len(names) > 1 else kind
    cause = f"it holds {len(names)} {kinds}: {listed}."
    if sheet is not None:
        cause = f"the sheet {sheet!r} is not the name or the number of one {kind}, as {cause}"
    choices: list[int | str] = [place + 1 for place in shown[:2]]
    if can_merge and len(names) > 1:
        cause += f" The sheet {ALL!r} adds them up."
        choices.append(ALL)
    raise OptionNeeded(cause, *({"sheet": choice} for choice in choices))


def notes(kind: str, names: Sequence[str], chosen: Sequence[int]) -> list[str]:
    """Say what was chosen, if there was a choice."""
    if len(chosen) > 1:
        return [f"{len(chosen)} {kind}s taken together"]
    return [f"{kind} {_title(names, chosen[0])} of {len(names)}"] if len(names) > 1 else []


def _title(names: Sequence[str], place: int) -> str:
    return f"{place + 1} ({names[place]!r})" if names[place] else str(place + 1)
