"""Figures of a comparison."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from netgames_agents.experiments.comparison import Result
from netgames_agents.experiments.labels import title
from netgames_agents.experiments.statistics import half_width

# Okabe and Ito's colors, which stay apart for color-blind readers. Dashes tell the lines apart in print.
COLORS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.5, 1, 1.5)))


def save_curves(results: Sequence[Result], path: Path) -> None:
    """Draw one panel per game and network, with each learner's mean curve and its 95% band."""
    games, networks, learners = (
        list(dict.fromkeys(result.row[key] for result in results)) for key in ("game", "network", "learner")
    )
    columns = min(len(learners) + 1, max(2, len(networks) + 1))
    height = 2.3 * len(games) + 0.6 + 0.22 * -(-(len(learners) + 1) // columns)
    figure = Figure(figsize=(max(4.5, 3.5 * len(networks)), height), layout="constrained")
    panels = figure.subplots(len(games), len(networks), sharex=True, sharey="row", squeeze=False)
    handles = {}
    for row, steps, curves in results:
        panel, style = panels[games.index(row["game"]), networks.index(row["network"])], learners.index(row["learner"])
        mean, margin, color = curves.mean(axis=0), half_width(curves), COLORS[style % len(COLORS)]
        panel.fill_between(steps, mean - margin, mean + margin, color=color, alpha=0.2, linewidth=0)
        dashes = DASHES[(style + style // len(COLORS)) % len(DASHES)]
        (handles[title(row["learner"])],) = panel.plot(steps, mean, color=color, linestyle=dashes, linewidth=1.4)
        if style == len(learners) - 1:
            label = "optimum" if all(result.row["optimum_proved"] for result in results) else "best found"
            handles[label] = panel.axhline(row["optimum"], color="0.35", linestyle=":", linewidth=1.1)
            name = title(row["game"])
            panel.set_title(f"{name[0].upper()}{name[1:]}, {title(row['network'])}", fontsize=10, parse_math=False)
            panel.set_xscale("log")
            panel.set_xlim(steps[0], max(row["steps"], 2))
            panel.set_axisbelow(True)
            panel.minorticks_off()
            panel.spines[["top", "right"]].set_visible(False)
            panel.grid(color="0.92", linewidth=0.6)
    for panel in panels[-1]:
        panel.set_xlabel("Step")
    for panel in panels[:, 0]:
        panel.set_ylabel("Payoff per game")
    figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=columns, frameon=False)
    figure.savefig(path, dpi=300, pil_kwargs={"compress_level": 3})
