"""A quantity over two settings."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from netgames_agents.reporting.figures import PANELS, TEXT, Titled, grouped, pages, panels, set_title
from netgames_agents.reporting.labels import caption, title, varying
from netgames_agents.studies.tables import Summary


def heat_maps(summaries: Sequence[Summary]) -> Iterator[Titled]:
    """The final payoff over a learner's two most finely swept settings, with a panel for each choice of the others."""
    by_game = {game: [s.figures["payoff"] for s in group] for (game,), group in grouped(summaries, ["game"]).items()}
    for (learner,), group in grouped(summaries, ["learner"]).items():
        keys = sorted(varying(group), key=lambda key: (key == "game", -len(grouped(group, [key]))))
        if len(keys) < 2:
            continue
        in_title = [key for key in dict.fromkeys(["learner", "game", "network", *keys]) if key not in keys[:2]]
        for page in pages(grouped(group, keys[2:]).values(), PANELS):
            figure, axes = panels(len(page), extra_height=0.8)
            for panel, cells in zip(axes, page, strict=True):
                # All the maps of one game have one scale, so that their colors can be compared.
                scale = [payoff for (game,) in grouped(cells, ["game"]) for payoff in by_game[game]]
                _heat_map(figure, panel, cells, keys[0], keys[1], Normalize(min(scale), max(scale)))
                set_title(panel, caption(cells[0].cell.columns, in_title))
            yield f"Final payoff per game: {title(learner)}", figure


def _heat_map(figure: Figure, panel: Any, cells: list[Summary], across: str, up: str, scale: Normalize) -> None:
    xs, ys = ({value: place for place, (value,) in enumerate(grouped(cells, [key]))} for key in (across, up))
    payoffs = np.full((len(ys), len(xs)), np.nan)
    for summary in cells:
        payoffs[ys[summary.cell.columns.get(up)], xs[summary.cell.columns.get(across)]] = summary.figures["payoff"]
    image = panel.imshow(payoffs, cmap="cividis", norm=scale, origin="lower", aspect="auto")
    figure.colorbar(image, ax=panel, label="Payoff per game")
    for axis, key, values in ((panel.xaxis, across, xs), (panel.yaxis, up, ys)):
        ticks = list(values.items())[:: -(-len(values) // 8)]
        labels = [
            "default" if value is None else f"{value:.4g}" if isinstance(value, float) else title(str(value))[:24]
            for value, _ in ticks
        ]
        slant = {"rotation": 30, "ha": "right"} if key == across and sum(map(len, labels)) > 26 else {}
        axis.set_ticks([place for _, place in ticks], labels, **slant, **TEXT)
        axis.set_label_text(key.removeprefix("game."), **TEXT)
    for (y, x), payoff in np.ndenumerate(payoffs) if len(xs) <= 6 and len(ys) <= 8 else ():
        if not np.isnan(payoff):
            color = "black" if image.norm(payoff) > 0.55 else "white"
            panel.text(x, y, f"{payoff:.3g}", ha="center", va="center", fontsize=8, color=color)
