"""Which figures a study's report has, and in which order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from matplotlib.figure import Figure

from netgames_agents.reporting.action_shares import action_shares
from netgames_agents.reporting.against_degree import against_degree, degrees_in, kept_by_agent
from netgames_agents.reporting.against_setting import against_setting
from netgames_agents.reporting.against_step import against_step
from netgames_agents.reporting.arrangement import PLAYED, crossed, grouped, having, main_axes, sample_of
from netgames_agents.reporting.heat_maps import heat_maps
from netgames_agents.reporting.labels import setting_name, varying
from netgames_agents.reporting.learning_curves import learning_curves
from netgames_agents.reporting.readings import Readings
from netgames_agents.reporting.snapshots import snapshot_rows
from netgames_agents.studies.quantities import leading_quantity
from netgames_agents.studies.store import Store
from netgames_agents.studies.summaries import Summary

Axes = tuple[str, ...]
# The names of all sections.
NAMES = ("heat-map", "sweep", "majority", "comparison", "over-time", "curves", "snapshots", "degree", "actions")


class Section(NamedTuple):
    name: str  # of its files
    heading: str
    figures: Iterable[Figure]  # drawn as they are asked for
    note: str = ""


def sections(store: Store, cells: Sequence[Summary]) -> list[Section]:
    """Return a report's sections, with that of the main figure first."""
    leading = Readings(store, leading_quantity([summary.cell for summary in cells]).name, cells)
    sample = sample_of(cells)
    sweeps = _by_axes(cells, ["learner", *PLAYED], main_axes)
    maps = Section("heat-map", f"{leading.label}, over two settings", _heat_maps(leading))
    has_main_map = any(len(axes) == 2 for axes in sweeps)
    found = [maps] if has_main_map else []
    found.append(Section("sweep", f"{leading.label}, by setting", _curves(leading, sweeps)))
    any_split = any(summary.figures.get("runs_split") for summary in cells)
    if any_split and "majority_share" in cells[0].figures and not leading.is_share and not leading.is_time:
        majority = Readings(store, "majority", cells)
        found.append(Section("majority", f"{majority.label}, by setting", _curves(majority, sweeps)))
    note = ""
    if len(sample) < len(cells):
        note = f"These are {len(sample)} of the {len(cells):,} cells, from the ends or the middle of the sweep."
    first, *others = (section._replace(note=note) for section in _of_single_cells(leading, sample))
    found.append(first)
    if not any(sweeps) and len(cells) > 1 and not leading.is_time:  # times by learner are the main figure
        found.append(_comparison(leading))
    found += others
    return found if has_main_map else [*found, maps]


def _comparison(leading: Readings) -> Section:
    """Return the final values side by side: by learner, or with only one of those by what else differs."""
    keys = varying(leading.cells)
    key = "learner" if "learner" in keys else next(iter(keys), "learner")
    heading = f"{leading.label}, by {setting_name(key)}"
    return Section("comparison", heading, against_setting(leading, leading.cells, key))


def _of_single_cells(leading: Readings, sample: Sequence[Summary]) -> Iterator[Section]:
    store = leading.store
    if leading.is_share or leading.is_time:
        readings = Readings(store, "majority", sample) if leading.is_time else leading
        yield Section("over-time", f"{readings.label}, over time", against_step(readings, sample))
    yield Section("curves", "Learning curves", learning_curves(store, sample))
    if sample[0].cell.protocol["snapshots"]:
        yield Section("snapshots", "Snapshots of the first run", snapshot_rows(store, sample))
    readings = leading if leading.is_share else Readings(store, "payoff", sample)
    if readings.quantity(sample[0]).column in kept_by_agent(store, sample) and len(degrees_in(store, sample)) > 1:
        yield Section("degree", "Agents by degree", against_degree(readings, sample))
    if sample[0].cell.has_game:
        yield Section("actions", "Action shares", action_shares(store, sample))


def _by_axes(
    cells: Sequence[Summary], keys: Sequence[str], choose: Callable[[Sequence[Summary]], Axes]
) -> dict[Axes, list[Summary]]:
    """Each learner, and each game, may sweep other settings. Those that sweep the same share a figure."""
    found: dict[Axes, list[Summary]] = defaultdict(list)
    for group in grouped(cells, keys).values():
        found[choose(group)] += group
    return found


def _heat_maps(readings: Readings) -> Iterator[Figure]:
    """Yield the heat maps. The game is an axis only for cells that have no other map."""
    within_games = _by_axes(readings.cells, ["learner", *PLAYED], crossed)
    across_games = _by_axes(within_games.get((), []), ["learner"], crossed)
    for axes, cells in [*within_games.items(), *across_games.items()]:
        if axes:
            yield from heat_maps(readings, having(cells, axes), *axes)


def _curves(readings: Readings, sweeps: dict[Axes, list[Summary]]) -> Iterator[Figure]:
    """Yield the figures against one setting, in which cells that sweep nothing are level lines.

    If no cell sweeps anything, times to consensus are drawn by learner, since they have no curve over the steps.
    """
    unswept = sweeps.get((), [])
    if readings.is_time and len(unswept) == len(readings.cells):
        return against_setting(readings, unswept, "learner")
    curves = (against_setting(readings, cells + unswept, *axes) for axes, cells in sweeps.items() if len(axes) == 1)
    return chain.from_iterable(curves)
