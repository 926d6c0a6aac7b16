"""Which of a study's settings go on a figure's axes, which tell its lines apart, and which its panels."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.reporting.labels import varying
from netgames_agents.reporting.scales import is_number, is_quantitative
from netgames_agents.studies.environments import ENV_COLUMNS
from netgames_agents.studies.summaries import Summary

PLAYED = ("env", "game")  # a cell has one of these columns, and each of their values has payoffs on its own scale
LINES = 7  # at most, in colors of their own
SHADES = 12  # at most, where lines differ only in one number
PANELS = 12  # at most, in one figure
_FEW_CURVES = 5  # values of a second number, up to which curves show more than a heat map


class Arrangement(NamedTuple):
    line_keys: list[str]
    panel_keys: list[str]


def is_env_column(key: str) -> bool:
    return key.partition(".")[0] in ENV_COLUMNS


def grouped(summaries: Iterable[Summary], keys: Sequence[str]) -> dict[tuple[Any, ...], list[Summary]]:
    """Group the cells by their values of these settings."""
    groups = defaultdict(list)
    for summary in summaries:
        groups[tuple(summary.cell.columns.get(key) for key in keys)].append(summary)
    return groups


def by_actions(summaries: Iterable[Summary]) -> dict[tuple[str, ...], list[Summary]]:
    """Group the cells by their actions. Only those of one group can share a legend of colors."""
    groups = defaultdict(list)
    for summary in summaries:
        groups[tuple(summary.cell.actions)].append(summary)
    return groups


def values_of(summaries: Iterable[Summary], key: str) -> list[Any]:
    """Return the values that a setting takes, in the cells that have it."""
    return [value for (value,) in grouped(summaries, [key]) if value is not None]


def in_step_with(summaries: Sequence[Summary], key: str) -> list[str]:
    """Return the other numbers that change whenever this setting does, as S = 1 − T does with T."""
    count = len(grouped(summaries, [key]))
    return [
        other
        for other in varying(summaries)
        if other != key
        and all(is_number(summary.cell.columns.get(other)) for summary in summaries)
        and len(grouped(summaries, [other])) == count == len(grouped(summaries, [key, other]))
    ]


def other_keys(summaries: Sequence[Summary], axes: Sequence[str]) -> list[str]:
    """Return the settings that tell apart the cells at one point of the axes."""
    taken = {*axes, *(other for key in axes for other in in_step_with(summaries, key))}
    keys = [key for key in varying(summaries) if key not in taken]
    if "learner" in (*keys, *axes):  # an option that each learner keeps to says no more than its name does
        learners = len(grouped(summaries, ["learner"]))
        keys = [
            key
            for key in keys
            if key == "learner" or is_env_column(key) or len(grouped(summaries, ["learner", key])) > learners
        ]
    return keys


def arrange(summaries: Sequence[Summary], axes: Sequence[str]) -> Arrangement:
    """Learners are lines, as far as the colors go. A lone learner has a line for each value of another setting."""
    keys = other_keys(summaries, axes)
    line_keys: list[str] = []
    for key in sorted(keys, key=lambda key: key != "learner"):
        if not is_env_column(key) and len(grouped(summaries, [*line_keys, key])) <= LINES:
            line_keys.append(key)
    if not line_keys:
        numbers = [key for key in keys if is_numeric(summaries, key) and len(values_of(summaries, key)) <= SHADES]
        names = [key for key in keys if key not in PLAYED and len(values_of(summaries, key)) <= LINES]
        line_keys = [*numbers, *names][:1]
    return Arrangement(line_keys, [key for key in keys if key not in line_keys])


def is_numeric(summaries: Sequence[Summary], key: str) -> bool:
    return is_quantitative(key, values_of(summaries, key))


def swept(summaries: Sequence[Summary]) -> dict[str, int]:
    """Return the settings that change while all others stay, each with the most values that it runs through.

    Numbers come first and the game last. Otherwise the more finely swept come first.
    """
    counts: dict[str, int] = {}
    for key in varying(summaries):
        if any(other in counts for other in in_step_with(summaries, key)):
            continue
        lines = grouped(summaries, other_keys(summaries, [key])).values()
        count = max(len(values_of(line, key)) for line in lines)
        if count > 1:
            counts[key] = count
    order = sorted(counts, key=lambda key: (not is_numeric(summaries, key), key in PLAYED, -counts[key]))
    return {key: counts[key] for key in order}


def swept_numbers(summaries: Sequence[Summary]) -> dict[str, int]:
    return {key: count for key, count in swept(summaries).items() if is_numeric(summaries, key)}


def having(summaries: Iterable[Summary], keys: Sequence[str]) -> list[Summary]:
    """Return the cells that have all these settings."""
    return [summary for summary in summaries if all(summary.cell.columns.get(key) is not None for key in keys)]


def crossed(summaries: Sequence[Summary]) -> tuple[str, ...]:
    """Return the first two swept settings that are swept against each other, or nothing."""
    for pair in itertools.combinations(swept(summaries), 2):
        cells = having(summaries, pair)
        if len(grouped(cells, pair)) > max(len(values_of(cells, key)) for key in pair):
            return pair
    return ()


def main_axes(summaries: Sequence[Summary]) -> tuple[str, ...]:
    """Return two numbers for a heat map if both are finely swept, or else one for a curve, or nothing."""
    numbers = swept_numbers(summaries)
    pair = crossed(summaries)
    if pair and all(numbers.get(key, 0) > _FEW_CURVES for key in pair):
        return pair
    return tuple(numbers)[:1]


def sample_of(summaries: Sequence[Summary]) -> list[Summary]:
    """Return the cells at the ends and the middle of a sweep, or at the corners of one over several numbers."""
    numbers = swept_numbers(summaries)
    sample = list(summaries)
    for key in numbers:
        kept = set()
        for line in grouped(sample, other_keys(sample, [key])).values():
            values = sorted(values_of(line, key))
            chosen = [None]  # a cell that lacks the setting stays
            if values:
                places = np.linspace(0, len(values) - 1, 3 if len(numbers) == 1 else 2).astype(int)
                chosen += [values[place] for place in places]
            kept |= {summary.cell.key for summary in line if summary.cell.columns.get(key) in chosen}
        sample = [summary for summary in sample if summary.cell.key in kept]
    return sample
