"""The figures of the classics."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from netgames_agents.core.files import replacing
from netgames_agents.reporting.figures import MARKERS, Titled, add_note, line_color, panels
from netgames_agents.reproductions import classics_runs as runs
from netgames_agents.reproductions.claims import mean
from netgames_agents.reproductions.classics import BENEFITS, FACTORS, INVADED, NARROW_TEMPTATIONS, PLANE, TEMPTATIONS

_BARS = "Bars are 95% intervals over three runs, and dotted lines the published thresholds of sequential updating."


def figures(results: dict[Any, Any]) -> Iterator[Titled]:
    yield "The two thresholds of public goods", _public_goods(results)
    yield "Cooperation against the temptation", _dilemmas(results)
    yield "The T–S plane", _planes(results)
    yield "Fixation against b/c", _fixation(results)


def _public_goods(results: dict[Any, Any]) -> Figure:
    figure, (panel,) = panels(1, extra_height=0.6)
    _draw_shares(panel, FACTORS, [runs.POOLS, runs.POOLS_SYNCHRONOUS], results, [3.74, 5.49])
    panel.set_xlabel("Multiplication factor $r$")
    add_note(figure, "Fermi imitation at K = 0.5, on a 100 × 100 lattice for 2,000 steps.", _BARS)
    return figure


def _dilemmas(results: dict[Any, Any]) -> Figure:
    figure, (left, right) = panels(2, extra_height=0.6, sharey=True)
    _draw_shares(left, TEMPTATIONS, [runs.COLD_SELF_PLAY, runs.WARM_SELF_PLAY], results, [1.269, 1.664, 1.847])
    _draw_shares(right, NARROW_TEMPTATIONS, [runs.COLD, runs.COLD_SYNCHRONOUS], results, [1.035])
    left.set(title="With self-play, sequential", xlabel="Temptation $b$")
    right.set(title="Without self-play, K = 0.1", xlabel="Temptation $b$", ylabel="")
    add_note(figure, "Fermi imitation in the weak dilemma, on a 100 × 100 lattice.", _BARS)
    return figure


def _draw_shares(
    panel: Any, points: np.ndarray, models: Sequence[runs.Model], results: dict[Any, Any], thresholds: Sequence[float]
) -> None:
    for style, model in enumerate(models):
        value, low, high = np.clip([mean(shares) for shares in results[model]], 0, 1).T
        look = {"color": line_color(style), "marker": MARKERS[style], "markersize": 3, "linewidth": 1}
        panel.errorbar(points, value, [value - low, high - value], label=model.name, elinewidth=0.6, **look)
    for threshold in thresholds:
        panel.axvline(threshold, color="0.4", linestyle=":", linewidth=1, zorder=0)
    panel.set(ylabel="Share of cooperators", ylim=(-0.03, 1.03))
    panel.legend(fontsize=8, edgecolor="none", framealpha=1)


def _planes(results: dict[Any, Any]) -> Figure:
    figure, axes = panels(2, extra_height=0.8, sharey=True)
    for panel, model in zip(axes, runs.PLANES, strict=True):
        shares = results[model].mean(axis=1).reshape(len(PLANE[1]), -1)
        mesh = panel.pcolormesh(*PLANE, shares, vmin=0, vmax=1, cmap="viridis")
        panel.axhline(0, color="white", linewidth=0.7, linestyle="--")
        panel.axvline(1, color="white", linewidth=0.7, linestyle="--")
        panel.set(title=model.name, xlabel="Temptation $T$", aspect="equal", yticks=[-1, -0.5, 0, 0.5, 1])
    axes[0].set_ylabel("Sucker's payoff $S$")
    figure.colorbar(mesh, ax=axes, label="Share of cooperators")
    add_note(
        figure,
        "Sequential Fermi imitation at K = 0.1, with R = 1 and P = 0: the mean of eight runs of 1,000 sweeps, with "
        "2,500 agents of mean degree 4. The prisoner's dilemma is at the lower right.",
    )
    return figure


def _fixation(results: dict[Any, Any]) -> Figure:
    figure, (panel,) = panels(1, extra_height=0.6)
    value, low, high = np.array([(one.probability, one.low, one.high) for one in results["fixation"]]).T
    ratio = results["ratios"]["regular"]
    panel.errorbar(
        BENEFITS, value, [value - low, high - value], fmt="o-", color=line_color(0), markersize=4, linewidth=1
    )
    panel.axhline(1 / INVADED, color="0.4", linestyle="--", linewidth=1, label="a neutral mutant")
    panel.axvline(ratio, color="0.4", linestyle=":", linewidth=1, label=f"predicted $(b/c)^*$ = {ratio:.2f}")
    panel.set(xlabel="Benefit to cost $b/c$", ylabel="Fixation probability")
    panel.legend(fontsize=8, frameon=False)
    add_note(
        figure,
        "One cooperator among 100 agents of degree 4, under death-birth updating with selection 0.01.",
        "Bars are Wilson's 95% intervals.",
    )
    return figure


def save_kaleidoscope(actions: np.ndarray, path: Path) -> None:
    """Write (steps, side, side) as a GIF. Agents that have just changed their action are lighter."""
    steady = np.array([to_rgb(line_color(action)) for action in (0, 1)])
    palette = np.round(255 * np.vstack([steady, 0.55 + 0.45 * steady])).astype(np.uint8)
    frames = []
    for before, now in itertools.pairwise(actions):
        colors = (now + 2 * (before != now)).astype(np.uint8)
        frames.append(Image.fromarray(colors.repeat(2, axis=0).repeat(2, axis=1)))
        frames[-1].putpalette(palette.tobytes())
    with replacing(path) as temporary:
        frames[0].save(temporary, "GIF", save_all=True, append_images=frames[1:], duration=140, loop=0)
