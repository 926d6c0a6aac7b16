"""The claims in Oudah (2012, §4.2), and its figures 4.2 to 4.10."""

from collections.abc import Iterator
from typing import Any

from netgames_agents.core.schedules import Linear
from netgames_agents.reporting.figures import Titled, add_legend, panels, set_title
from netgames_agents.reporting.labels import title
from netgames_agents.reproductions.claims import Claim, contrast, difference, draw_pooled, mean
from netgames_agents.studies.values import shown
from netgames_env.runner import COLORS

OUR_CHOICES = (
    "The thesis gives no code, and leaves open: the networks' density (we use 20 links at random, and a scale-free "
    "tree), who explores, what a history holds (we use the scope's joint actions), ties (at random), starting values "
    "(zero), episodes (play is unbroken) and what converging means. "
    "Payoffs are per game, over the last 5,000 steps. As in the thesis, "
    "its groupings are pooled over 1 to 5 groups and horizons 1 to 3, with a new network for each run. "
    'A run that does not converge counts as 30,000 steps. We read "the same" as within 0.02, "all" as within 0.05 of '
    'what all would earn, and "much more" as over 0.5. A verdict says nothing of size, and among so many intervals a '
    "few miss by chance. In the dilemma, independent learners end up defecting on both kinds of network, so whatever "
    "parts their payoffs comes from exploration."
)
GROUPED = ("acyclic", "acyclic, delegates explore", "covering")
COORDINATED = (*GROUPED, "default")
_MATCH, _DILEMMA, _STEPS = "coordination", "prisoners_dilemma", 30_000

_SAME = "In both kinds of network all agents end up defecting, and only exploration lifts the payoff above 1."
_NOISY = "It goes the other way in our runs."
_CUT = (
    "The acyclic grouping hides the harm done across the links that it cuts, and both of the thesis's kinds of table "
    "are too large to learn at longer horizons. Its prose on rule 6 suggests that its groups weighed only "
    "unanimous actions."
)
_HISTORY = "A history tells nothing here, as the learners control everyone. It only multiplies the cells to learn."
_STUCK = "From a zero start with little exploration, a group's table stays near the first joint action that paid."
_SLOW = "Group tables at longer horizons are still far from learned, and independent learners are near the best."
_CEILING = "Independent learners are already close to the best payoff that exploration allows."


def _chosen(table: Any, game: str, learner: str, epsilon: float = 0.1, **settings: Any) -> Any:
    """`epsilon` is where exploration ends. The default learner is taken at horizon 1, unless one is asked for."""
    final = table.epsilon.map({value: _final(value) for value in table.epsilon.unique()}).fillna(0.1)
    kept = (table.game == game) & (table.learner == learner) & (final == epsilon)
    for key, value in (({"horizon": 1} if learner == "default" else {}) | settings).items():
        kept &= table[key] == value
    return table[kept]


def _final(epsilon: Any) -> float:
    falling = {shown(Linear(1, end, 1_200)): end for end in (0.01, 0.001)}
    return falling[epsilon] if isinstance(epsilon, str) else epsilon


def claims(runs: Any, curves: Any) -> Iterator[Claim]:
    runs = runs.assign(steps=runs.steps_to_converge.fillna(_STEPS))

    def gap(column: str, game: str, learner: str, key: str, first: Any, second: Any) -> Any:
        return difference(*(_chosen(runs, game, learner, **{key: value})[column] for value in (first, second)))

    def by_network(column: str, game: str, learner: str) -> Any:
        return gap(column, game, learner, "network", "random", "scale_free")

    def lead(game: str, learner: str, epsilon: float, sign: int = 1) -> list[tuple[float, Any]]:
        return [
            (s * sign, _chosen(runs, game, name, epsilon).payoff) for s, name in ((1, learner), (-1, "independent"))
        ]

    payoff, steps = "payoff, random − scale-free", "steps to converge, random − scale-free"
    said = "coordination: independent learners earn more on random networks"
    yield Claim("4.2", said, payoff, by_network("payoff", _MATCH, "independent"), above=0, reason=_CEILING)
    said = "coordination: they converge faster on scale-free ones"
    yield Claim("4.2", said, steps, by_network("steps", _MATCH, "independent"), above=0, reason=_NOISY)
    for name in COORDINATED:
        said = "coordination: coordinated learners earn the same on both"
        yield Claim("4.3", said, f"{name}: {payoff}", by_network("payoff", _MATCH, name), -0.02, 0.02, _CUT)
    said = "dilemma: independent learners all defect"
    yield Claim("4.4", said, "greedy payoff", mean(_chosen(runs, _DILEMMA, "independent").greedy_payoff), below=1.05)
    said = "dilemma: they earn more on scale-free networks"
    yield Claim("4.4", said, payoff, by_network("payoff", _DILEMMA, "independent"), below=0, reason=_SAME)
    said = "dilemma: they converge faster on scale-free ones"
    yield Claim("4.4", said, steps, by_network("steps", _DILEMMA, "independent"), above=0, reason=_NOISY)
    for name in COORDINATED:
        said = "dilemma: coordinated learners all cooperate"
        yield Claim(
            "4.5", said, f"{name}: greedy payoff", mean(_chosen(runs, _DILEMMA, name).greedy_payoff), 2.95, reason=_CUT
        )
    for name in GROUPED:
        said, estimate = "the same, at horizon 1 alone", mean(_chosen(runs, _DILEMMA, name, horizon=1).greedy_payoff)
        yield Claim("4.5", said, f"{name}: greedy payoff", estimate, above=2.95, reason=_CUT)
    for name in COORDINATED:
        said, estimate = "dilemma: a longer horizon pays more", gap("payoff", _DILEMMA, name, "horizon", 3, 1)
        yield Claim("4.6", said, f"{name}: payoff, horizon 3 − 1", estimate, above=0, reason=_HISTORY)
    for name in GROUPED:
        few, many = (_chosen(runs, _DILEMMA, name, horizon=1, n_groups=count).steps for count in (1, 5))
        said, measure = "dilemma: more groups converge faster", f"{name}: steps at horizon 1, 1 − 5 groups"
        yield Claim("4.6", said, measure, difference(few, many), above=0, reason=_NOISY)
    for name in COORDINATED:
        said, estimate = "coordination: coordinated learners earn slightly more", contrast(*lead(_MATCH, name, 0.1))
        yield Claim("4.7", said, f"{name} − independent", estimate, above=0, reason=_SLOW)
    for where, epsilon in (("4.8", 0.01), ("4.9", 0.001)):
        for name in COORDINATED:
            said = f"coordination: their lead is larger at ε = {epsilon}"
            estimate = contrast(*lead(_MATCH, name, epsilon), *lead(_MATCH, name, 0.1, -1))
            yield Claim(where, said, f"{name}: lead, less that at ε = 0.1", estimate, above=0, reason=_STUCK)
    for name in COORDINATED:
        said = "dilemma: coordinated learners earn much more"
        yield Claim("4.10", said, f"{name} − independent", contrast(*lead(_DILEMMA, name, 0.1)), above=0.5)


def figures(runs: Any, curves: Any) -> Iterator[Titled]:
    everyone = ("independent", *COORDINATED)
    for heading, game in [("Figures 4.2 and 4.3", _MATCH), ("Figures 4.4 and 4.5", _DILEMMA)]:
        (figure, axes), handles = panels(len(everyone), sharey=True), {}
        for panel, name in zip(axes, everyone, strict=True):
            for style, (network, own) in enumerate(_chosen(curves, game, name).groupby("network")):
                handles[title(network)] = draw_pooled(panel, own, style)
            set_title(panel, name)
        yield _finished(figure, handles, f"{heading}: {title(game)}")

    (figure, axes), handles = panels(len(GROUPED), sharey=True), {}
    for panel, name in zip(axes, GROUPED, strict=True):
        for style, (horizon, own) in enumerate(_chosen(runs, _DILEMMA, name).groupby("horizon")):
            counts, points = zip(*((count, mean(cell.payoff)) for count, cell in own.groupby("n_groups")), strict=True)
            values, margins = zip(*((point.value, point.high - point.value) for point in points), strict=True)
            places = [count + 0.08 * (style - 1) for count in counts]
            handles[f"horizon {horizon:g}"] = panel.errorbar(
                places, values, margins, color=COLORS[style], marker="os^"[style]
            )
        panel.set(xlabel="Groups", xticks=range(1, 6))
        set_title(panel, name)
    yield _finished(figure, handles, "Figure 4.6: groups and horizons in the prisoner's dilemma")

    (figure, axes), handles = panels(4), {}
    for panel, (game, epsilon) in zip(
        axes, [(_MATCH, 0.1), (_MATCH, 0.01), (_MATCH, 0.001), (_DILEMMA, 0.1)], strict=True
    ):
        for style, name in enumerate(everyone):
            handles[name] = draw_pooled(panel, _chosen(curves, game, name, epsilon), style)
        set_title(panel, f"{title(game)}, ε = {epsilon}")
    yield _finished(figure, handles, "Figures 4.7 to 4.10: the learners compared")


def _finished(figure: Any, handles: dict[str, Any], heading: str) -> Titled:
    add_legend(figure, handles)
    figure.supylabel("Payoff per game", fontsize=10)
    return heading, figure
