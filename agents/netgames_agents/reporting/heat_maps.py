"""A quantity over two settings."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from netgames_agents.reporting.arrangement import PANELS, grouped, other_keys, values_of
from netgames_agents.reporting.figures import add_note, pages, panels, set_titles
from netgames_agents.reporting.labels import TEXT, wrapped_label
from netgames_agents.reporting.readings import Readings
from netgames_agents.reporting.scales import Scale, log_ticks, spans_decades
from netgames_agents.studies.summaries import Summary

_NUMBERED = 6, 8  # cells across and up, to which each has room for its number
_CHARACTERS_ALONE = 44  # in 8 points, that fit across a lone panel
_CHARACTERS_AMONG_OTHERS = 32
_SPLIT = "A dot marks a mean over runs that split."


def heat_maps(readings: Readings, cells: Sequence[Summary], across: str, up: str) -> Iterator[Figure]:
    """Each choice of the other settings has a panel. The cells must have both of these settings."""
    scales = {key: Scale(key, values_of(cells, key)) for key in (across, up)}
    is_numbered = all(len(scale.values) <= most for scale, most in zip(scales.values(), _NUMBERED, strict=True))
    if is_numbered:
        for scale in scales.values():
            scale.space_evenly()
    for page in pages(grouped(cells, other_keys(cells, [across, up])).values(), PANELS):
        figure, axes = panels(len(page), extra_height=1.0 if len(page) == 1 else 0.6, sharex=True, sharey=True)
        set_titles(axes, [readings.caption_of(group, but=[across, up]) for group in page], 34)
        has_one_scale = len({readings.scale_of(group) for group in page}) == 1
        any_split = False
        for place, (panel, group) in enumerate(zip(axes, page, strict=True)):
            mesh = _draw_colors(readings, panel, group, scales)
            any_split |= _mark_cells(readings, panel, group, scales, mesh, is_numbered)
            room = _CHARACTERS_ALONE if len(page) == 1 else _CHARACTERS_AMONG_OTHERS
            _fit_numbers(panel, len(scales[across].values), room)
            if not has_one_scale:
                _add_color_bar(readings, mesh, [panel])
            _label_outer(panel, is_lowest=place + panel.get_gridspec().ncols >= len(axes))
        if has_one_scale:
            _add_color_bar(readings, mesh, axes)
        marked = "Fractions count them." if is_numbered else "A cross marks where. In a white cell no run did."
        shown = [summary for group in page for summary in group]
        add_note(figure, _SPLIT if any_split else readings.unfinished_note(shown, marked), readings.stopped_note())
        yield figure


def _draw_colors(readings: Readings, panel: Any, cells: Sequence[Summary], scales: dict[str, Scale]) -> Any:
    across, up = scales.values()
    means = np.full((len(up.values), len(across.values)), np.nan)
    for summary in cells:
        column, row = (scale.values.index(summary.cell.columns[key]) for key, scale in scales.items())
        means[row, column] = readings.estimate(summary).mean
    across.apply(panel, "x")
    up.apply(panel, "y")
    # As a picture inside a PDF, since viewers show seams between filled shapes.
    mesh = panel.pcolormesh(
        across.edges(), up.edges(), means, cmap="cividis", norm=_norm(readings, cells), rasterized=True
    )
    panel.set(xlim=across.edges()[[0, -1]], ylim=up.edges()[[0, -1]])
    panel.spines[:].set_visible(True)
    return mesh


def _norm(readings: Readings, cells: Sequence[Summary]) -> Normalize:
    """All the maps of one game have one scale, so that their colors can be compared."""
    if readings.is_share:
        return Normalize(0, 1)
    games = readings.scale_of(cells)
    alike = [summary for summary in readings.cells if games is None or summary.cell.played in games]
    means = np.array([readings.estimate(summary).mean for summary in alike])
    means = means[np.isfinite(means)]
    if not len(means):
        return Normalize(*readings.quantity(cells[0]).range)
    if readings.is_time and spans_decades(means):
        return LogNorm(means.min(), means.max())
    room = 0.5 if means.min() == means.max() else 0
    return Normalize(means.min() - room, means.max() + room)


def _mark_cells(
    readings: Readings, panel: Any, cells: Sequence[Summary], scales: dict[str, Scale], mesh: Any, is_numbered: bool
) -> bool:
    """Write the cells' numbers, and mark those whose mean does not tell all. Return whether any runs split."""
    marks = []
    colors = []
    any_split = False
    for summary in cells:
        place = [scale.place(summary.cell.columns[key]) for key, scale in scales.items()]
        mean = readings.estimate(summary).mean
        color = "white" if np.isfinite(mean) and mesh.norm(mean) < 0.55 else "black"
        is_split = len(readings.split_runs(summary)) > 0
        any_split |= is_split
        unfinished = readings.unfinished(summary)
        if is_numbered:
            lines = []
            if np.isfinite(mean):
                lines.append(_number(mean, readings.is_share) + (" •" if is_split else ""))
            if unfinished:
                lines.append(f"({unfinished}/{summary.figures['runs']})")
            panel.text(*place, "\n".join(lines), ha="center", va="center", fontsize=8, color=color)
        elif is_split or unfinished:
            marks.append(place)
            colors.append(color)
    if marks:
        panel.scatter(*np.transpose(marks), c=colors, s=6, marker="x" if readings.is_time else ".", linewidths=0.5)
    return any_split


def _fit_numbers(panel: Any, columns: int, room: int) -> None:
    """Make the cells' numbers small enough to have a space between them."""
    longest = max((len(line) for text in panel.texts for line in text.get_text().splitlines()), default=0)
    for text in panel.texts:
        text.set_fontsize(text.get_fontsize() * min(1, room / (columns * (longest + 1))))


def _number(value: float, is_share: bool) -> str:
    if is_share:
        return f"{value:.2f}"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"


def _add_color_bar(readings: Readings, mesh: Any, axes: Sequence[Any]) -> None:
    bar = axes[0].figure.colorbar(mesh, ax=axes)
    bar.set_label(wrapped_label(readings.label), **TEXT)
    if isinstance(mesh.norm, LogNorm):
        log_ticks(bar.ax.yaxis, mesh.norm.vmin or 1, mesh.norm.vmax or 1)


def _label_outer(panel: Any, is_lowest: bool) -> None:
    panel.tick_params(labelbottom=is_lowest)
    if not is_lowest:
        panel.set_xlabel("")
    if not panel.get_subplotspec().is_first_col():
        panel.set_ylabel("")
