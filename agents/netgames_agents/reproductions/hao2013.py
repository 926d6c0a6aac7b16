"""The claims in Hao and Leung (2013, §3)."""

from collections.abc import Iterator, Sequence
from typing import Any

from netgames_agents.reporting.figures import Titled, add_legend, panels, set_title
from netgames_agents.reporting.labels import title
from netgames_agents.reproductions.claims import Claim, difference, draw_pooled, mean, proportion
from netgames_agents.reproductions.tables import RULE, Section, claims_table

OUR_CHOICES = (
    "The paper gives no parameters. We chose 100 agents, M = 5, α = 0.1, a zero start, ε falling linearly from 1 to 0 "
    "over 2,000 of 2,500 rounds, and 100 runs. We read the partially stochastic centre as 14/0. A run is coordinated "
    "if 97.5% of its agents, and so 95% of its games, are on one optimum over the last 100 rounds. A policy has "
    "settled once it stays above 95% of the optimum. "
    'We read "about" as within a quarter, and "no significant difference" as within 200 rounds, a tenth of the '
    "paper's count."
)
LEARNERS = {"individual_action": "IAL", "joint_action": "JAL"}
_PARTIAL = "partially_stochastic_climbing"
_FULL = "fully_stochastic_climbing"
_SCHEDULE = (
    "The paper gives no schedule of exploration. Our payoff reaches the optimum near round 2,000 only because ε ends "
    "there, which confirms nothing. The learned policy settles much sooner."
)
_PARTNER = "JALs see their partners' actions, and so tell a bad action from a bad partner sooner."


def claims(runs: Any, curves: Any) -> Iterator[Claim]:
    def of(game: str, learner: str) -> Any:
        return runs[(runs.game == game) & (runs.learner == learner)]

    def coordinated(game: str, learner: str) -> Any:
        own = of(game, learner)
        return proportion((own.share_0 >= 0.975) | ((own.share_2 >= 0.975) & (game == "penalty")))

    def settled(game: str, learner: str) -> Any:
        own = curves[(curves.game == game) & (curves.learner == learner)]
        unsettled = own.step.where(own.greedy_payoff < 0.95 * of(game, learner).optimum.max(), 0)
        return unsettled.groupby(own.run).max()

    for game, where, rounds in [("climbing", "§3.1", 2000), ("penalty", "§3.1", 2000), (_PARTIAL, "§3.2", 2200)]:
        for learner, name in LEARNERS.items():
            said = f"{title(game)}: both learners reach an optimum"
            yield Claim(where, said, f"{name}: share of runs coordinated", coordinated(game, learner), above=0.9)
        for learner, name in LEARNERS.items():
            said = f"{title(game)}: after about {rounds:,} rounds"
            measure = f"{name}: rounds until the policy settles"
            yield Claim(where, said, measure, mean(settled(game, learner)), 0.75 * rounds, 1.25 * rounds, _SCHEDULE)
        lead = difference(*(settled(game, learner) for learner in LEARNERS))
        measure = "rounds until settled, IAL − JAL"
        if game == _PARTIAL:
            yield Claim(where, f"{title(game)}: JALs converge faster", measure, lead, above=0)
        else:
            yield Claim(where, f"{title(game)}: no significant difference", measure, lead, -200, 200, _PARTNER)
        if game == "penalty":
            said = "penalty: each optimum half of the time"
            for learner, name in LEARNERS.items():
                share = proportion(of(game, learner).share_0 >= 0.975)
                yield Claim(where, said, f"{name}: share of runs on (a, a)", share, 0.3, 0.7)
    said = f"{title(_FULL)}: JALs always succeed, and IALs fail"
    yield Claim("§3.2", said, "JAL: share of runs coordinated", coordinated(_FULL, "joint_action"), above=0.9)
    yield Claim("§3.2", said, "IAL: share of runs coordinated", coordinated(_FULL, "individual_action"), below=0.1)


def sections(judged: Sequence[Claim]) -> list[Section]:
    return [Section("The paper's claims", claims_table(judged, RULE, OUR_CHOICES))]


def figures(runs: Any, curves: Any) -> Iterator[Titled]:
    for column, heading in [("payoff", "Payoff per game"), ("greedy_payoff", "Greedy payoff per game")]:
        figure, axes = panels(4)
        handles = {}
        for panel, (game, of_game) in zip(axes, curves.groupby("game", sort=False), strict=True):
            for style, (learner, name) in enumerate(LEARNERS.items()):
                handles[name] = draw_pooled(panel, of_game[of_game.learner == learner], style, column)
            handles["optimum"] = panel.axhline(runs[runs.game == game].optimum.max(), color="0.35", linestyle=":")
            panel.set_ylabel(heading)
            set_title(panel, title(game))
        add_legend(figure, handles)
        yield heading, figure
