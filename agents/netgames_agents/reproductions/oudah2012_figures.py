"""Figures 4.2 to 4.10 of Oudah (2012) under each reading, and one of the gradient learners."""

from collections.abc import Iterator
from typing import Any

from netgames_agents.reporting.figures import Titled, add_legend, panels, set_title
from netgames_agents.reporting.labels import title
from netgames_agents.reproductions.claims import draw_pooled, mean
from netgames_agents.reproductions.oudah2012_runs import (
    COORDINATION,
    DILEMMA,
    GRADIENT_LEARNERS,
    GROUPED,
    INSIDE,
    READINGS,
    chosen,
)
from netgames_env.runner import COLORS

_EVERYONE = ("independent", *READINGS)


def figures(runs: Any, curves: Any) -> Iterator[Titled]:
    yield "Figures 4.2 and 4.3: coordination", _by_network(curves, COORDINATION)
    yield "Figures 4.4 and 4.5: prisoner's dilemma", _by_network(curves, DILEMMA)
    yield "Figure 4.6: groups and horizons in the prisoner's dilemma", _groups_and_horizons(runs)
    yield "Figures 4.7 to 4.10: the learners compared", _compared(curves)
    yield "Beyond the thesis: gradient learners in the prisoner's dilemma", _gradient_learners(curves)


def _by_network(curves: Any, game: str) -> Any:
    figure, axes = panels(len(_EVERYONE), sharey=True)
    handles = {}
    for panel, name in zip(axes, _EVERYONE, strict=True):
        for style, (network, own) in enumerate(chosen(curves, game, name).groupby("network")):
            handles[title(network)] = draw_pooled(panel, own, style)
        set_title(panel, name)
    return _finished(figure, handles)


def _groups_and_horizons(runs: Any) -> Any:
    figure, axes = panels(len(GROUPED), sharey=True)
    handles = {}
    for panel, name in zip(axes, GROUPED, strict=True):
        for style, (horizon, own) in enumerate(chosen(runs, DILEMMA, name).groupby("horizon")):
            payoffs = {count: mean(cell.payoff) for count, cell in own.groupby("n_groups")}
            places = [count + 0.12 * (style - 1) for count in payoffs]
            values = [payoff.value for payoff in payoffs.values()]
            margins = [payoff.high - payoff.value for payoff in payoffs.values()]
            bars = panel.errorbar(places, values, margins, color=COLORS[style], marker="os^"[style])
            handles[f"horizon {horizon:g}"] = bars
        panel.set(xlabel="Groups", xticks=range(1, 6))
        set_title(panel, name)
    return _finished(figure, handles)


def _compared(curves: Any) -> Any:
    experiments = [(COORDINATION, 0.1), (COORDINATION, 0.01), (COORDINATION, 0.001), (DILEMMA, 0.1)]
    figure, axes = panels(len(experiments), extra_height=0.3)
    handles = {}
    for panel, (game, epsilon) in zip(axes, experiments, strict=True):
        for style, name in enumerate(_EVERYONE):
            handles[name] = draw_pooled(panel, chosen(curves, game, name, epsilon), style)
        set_title(panel, f"{title(game)}, ε = {epsilon}")
    return _finished(figure, handles)


def _gradient_learners(curves: Any) -> Any:
    figure, axes = panels(len(GRADIENT_LEARNERS), sharey=True)
    handles = {}
    for panel, name in zip(axes, GRADIENT_LEARNERS, strict=True):
        handles["alone"] = draw_pooled(panel, chosen(curves, DILEMMA, name), 0)
        handles["inside the coordination approach"] = draw_pooled(
            panel, chosen(curves, DILEMMA, INSIDE, policy=name), 1
        )
        set_title(panel, title(name))
    return _finished(figure, handles)


def _finished(figure: Any, handles: dict[str, Any]) -> Any:
    add_legend(figure, handles)
    figure.supylabel("Payoff per game", fontsize=10)
    return figure
