"""A cell's first run at a few steps, as a row of pictures."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from netgames_agents.reporting.action_shares import action_keys
from netgames_agents.reporting.arrangement import by_actions
from netgames_agents.reporting.figures import add_legend, pages
from netgames_agents.reporting.labels import TEXT, caption, varying, wrapped
from netgames_agents.studies.snapshots import Snapshots
from netgames_agents.studies.store import Store
from netgames_agents.studies.summaries import Summary
from netgames_env.runner import Network, free_layout, palette

_ACROSS = 6  # pictures, at most. A cell with more steps takes several rows
_ROWS = 6  # at most, in one figure
_SIDE = 1.7  # inches
_MOST_LINKS = 5_000  # beyond which they are only a grey haze
_MOST_SHAPES = 1_000  # nodes, beyond which a PDF holds them as a picture


def snapshot_rows(store: Store, summaries: Sequence[Summary]) -> Iterator[Figure]:
    """Draw a row for each cell. Cells with other actions get another figure, since the colors mean something else."""
    keys = varying(summaries)
    headings = {summary.cell.key: _headings(store, summary) for summary in summaries}
    for actions, alike in by_actions(summaries).items():
        taken = ((summary, found) for summary in alike if (found := store.snapshots(summary.cell)))
        count = max(map(len, headings.values()))
        rows = math.ceil(count / _ACROSS)
        columns = math.ceil(count / rows)
        for page in pages(taken, max(1, _ROWS // rows)):
            width = max(3.4, _SIDE * columns)
            titles = [wrapped(caption(summary.cell.columns, keys), int(10 * width)) for summary, _ in page]
            heights = [(_SIDE + 0.2) * rows + 0.2 * len(text.splitlines()) for text in titles]
            figure = Figure(figsize=(width, sum(heights) + 0.3), layout="constrained")
            parts = figure.subfigures(len(page), squeeze=False, height_ratios=heights, hspace=0.04).ravel()
            for part, text, (summary, snapshots) in zip(parts, titles, page, strict=True):
                part.set_facecolor("none")
                if text:
                    part.suptitle(text, fontsize=10, **TEXT)
                axes = part.subplots(rows, columns, squeeze=False).ravel()
                _draw_row(axes, snapshots, headings[summary.cell.key], len(actions))
            add_legend(figure, action_keys(actions))
            yield figure


def _headings(store: Store, summary: Summary) -> list[str]:
    """Return one for each picture to draw. Those from the step at which the run stopped are all of that step."""
    protocol = summary.cell.protocol
    stop = None
    if protocol["until_consensus"] is not None:
        stop = next(store.results(summary.cell)).figures["time_to_consensus"]
    headings = [f"step {step:,}" for step in protocol["snapshots"] if stop is None or step < stop]
    if len(headings) < len(protocol["snapshots"]):
        headings.append(f"step {stop:,} (stopped)")
    return headings


def _draw_row(axes: Sequence[Any], snapshots: Snapshots, headings: Sequence[str], n_actions: int) -> None:
    colors = palette(n_actions)
    grid = snapshots.grid
    places = free_layout(snapshots.network) if grid is None else np.zeros((0, 2))
    for spare in axes[len(headings) :]:
        spare.remove()
    for panel, heading, actions in zip(axes, headings, snapshots.actions, strict=False):
        if grid is None:
            _draw_network(panel, snapshots.network, places, colors[actions] / 255)
        else:
            cells = np.where(grid[..., None] < 0, 255, colors[actions[grid]])
            panel.imshow(cells.astype(np.uint8), interpolation="none")
        panel.set(xticks=[], yticks=[])
        panel.set_title(heading, fontsize=9, pad=3)
        panel.spines[:].set_visible(False)


def _draw_network(panel: Any, network: Network, places: np.ndarray, colors: np.ndarray) -> None:
    is_large = network.n_agents > _MOST_SHAPES
    if network.n_links <= _MOST_LINKS:
        segments = places[network.links.T]
        panel.add_collection(LineCollection(segments, colors="0.8", linewidths=0.3, zorder=0, rasterized=is_large))
    relative = (network.degrees + 1) / (network.degrees.mean() + 1)
    areas = np.clip(min(40, 2_000 / network.n_agents) * relative, 0.2, 90)  # square points
    order = np.argsort(-areas, kind="stable")  # small nodes lie on top
    panel.scatter(*places[order].T, s=areas[order], c=colors[order], linewidths=0, rasterized=is_large)
    panel.set(xlim=(-1.1, 1.1), ylim=(1.1, -1.1), aspect="equal")
