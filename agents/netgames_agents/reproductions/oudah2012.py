"""The claims in Oudah (2012, §4.2), under each reading of its learner."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from netgames_agents.reporting.labels import title
from netgames_agents.reproductions.claims import FAILS, HOLDS, OPEN, Claim, Estimate, contrast, difference, mean
from netgames_agents.reproductions.oudah2012_figures import figures
from netgames_agents.reproductions.oudah2012_runs import (
    COORDINATION,
    DILEMMA,
    FIRST_READINGS,
    GRADIENT_LEARNERS,
    GROUPED,
    INSIDE,
    OTHER_READINGS,
    READINGS,
    chosen,
)
from netgames_agents.reproductions.tables import RULE, Section, claims_table, verdict_table

__all__ = ["claims", "figures", "sections"]

_STEPS = 30_000  # what a run that does not converge counts as
_BEYOND = "§5.2"  # every other claim is placed by its figure
_GAMES = {COORDINATION: "coordination", DILEMMA: "dilemma"}
_PAYOFF_GAP = "payoff, random − scale-free"
_STEPS_GAP = "steps to converge, random − scale-free"
_HORIZON_GAP = "payoff, horizon 3 − 1"
_ALL_DEFECT = "dilemma: independent learners all defect"
_ALL_COOPERATE = "dilemma: coordinated learners all cooperate"

_FIRST = (
    'The thesis gives no code. Its text (§3.1.3) describes grouping="unanimous", whose delegates weigh only the '
    "actions that all their members share. Both games have a unanimous optimum, and in the coordination game every "
    "unanimous action is one, so there this learner has nothing to learn. Our default is CoordinatedQ with no options: "
    "a table for each link, and no number of groups. Claims about independent learners are the same in both columns."
)
_OTHERS = (
    "These follow the thesis's equations, with a table over all of a group's joint actions. Acyclic groups have no "
    "cycle in their factor graph, and a covering group's table also spans its members' neighbors. Agents explore one "
    "by one, unless their delegates do. A run that learns nothing has a flat payoff, and counts as converged at once."
)
_GRADIENTS = (
    "The thesis proposes these learners as future work, and makes no claim about them. Each runs with our defaults in "
    "the dilemma, alone and as CoordinatedQ(policy=...). All cooperating pays 3, and all defecting 1."
)
_OUR_CHOICES = (
    "The thesis leaves open: the networks' density (we use 20 links at random, and a scale-free tree), who explores, "
    "what a history holds (a unanimous delegate's orders, or else the scope's joint actions), ties (at random), "
    "starting values (zero), episodes (play is unbroken) and what converging means (the payoff as played settles, at "
    "whatever level). Payoffs are per game, over the last 5,000 steps. As in the thesis, its groupings are pooled over "
    "1 to 5 groups and horizons 1 to 3, with a new network for each run. A run that does not converge counts as 30,000 "
    'steps. We read "the same" as within 0.02, "all" as within 0.05 of what all would earn, an equilibrium as a Nash '
    'gap under 0.05, and "much more" as over 0.5. A verdict says nothing of size, and among so many intervals a few '
    "miss by chance. In the dilemma, independent learners end up defecting on both kinds of network, so whatever parts "
    "their payoffs comes from exploration."
)

# Our explanations, each shown only where its claim fails.
_REVERSED = "It goes the other way in our runs."
_AT_ONCE = "Every unanimous action is optimal in this game, so play is at its final level from the first step."
_SCHEDULE = "The payoff as played follows our default ε, which falls for 1,200 steps. The policy is learned far sooner."
_HISTORY = "A history tells nothing here, as the learners control everyone. It only multiplies the cells to learn."
_LATE = "Horizons 2 and 3 have more cells to learn. At horizon 1 alone, they do settle sooner on average."
_CEILING = "At ε = 0.01 independent learners come close to the best payoff, which leaves less room for a lead."
_LARGE = "Tables over all of a group's joint actions are far from learned at horizons 2 and 3."
_CUT = "The acyclic grouping hides the harm done across the links that it cuts, even at horizon 1."
_RARE = "A delegate that explores tries each joint action rarely. Even one group, which cuts no link, falls short."
_STUCK = "A group finds better joint actions only by exploring, so with a lower ε it learns less of its table."
_SLOW = "Tables over all of a group's joint actions take thousands of steps to settle, even at horizon 1."


def claims(runs: Any, curves: Any) -> Iterator[Claim]:
    runs = runs.assign(steps=runs.steps_to_converge.fillna(_STEPS))
    yield from _independent_in_coordination(runs)
    yield from _by_claim([_coordinated_in_coordination(runs, reading) for reading in READINGS])
    yield from _independent_in_dilemma(runs)
    yield from _by_claim([_coordinated_in_dilemma(runs, reading) for reading in READINGS])
    yield from _by_claim([_horizons_and_groups(runs, reading) for reading in READINGS])
    yield from _by_claim([_leads(runs, reading) for reading in READINGS])
    yield from _gradient_learners(runs)


def sections(judged: Sequence[Claim]) -> list[Section]:
    thesis = [claim for claim in judged if claim.where != _BEYOND]
    beyond = [claim for claim in judged if claim.where == _BEYOND]
    first = [claim for claim in thesis if claim.reading not in OTHER_READINGS]
    others = [claim for claim in thesis if claim.reading in OTHER_READINGS]
    headings = dict(zip(FIRST_READINGS, ("as its text has it", "our default"), strict=True))
    where = f"Each claim is placed by its figure in the thesis. {RULE} "
    where += "The intervals are under Measurements in the report, and in claims.csv."
    verdicts = verdict_table(first, headings, _horizons_gain(first), _FIRST, where)
    measured = [claim._replace(reason="") for claim in thesis]
    return [
        Section("Does the thesis hold?", verdicts._replace(lead=_in_short(first))),
        Section("Other readings", verdict_table(others, {name: name for name in OTHER_READINGS}, _OTHERS)),
        Section("Beyond the thesis: gradient learners", claims_table(beyond, _GRADIENTS)),
        Section("Measurements", claims_table(measured, _OUR_CHOICES), is_printed=False),
    ]


def _in_short(judged: Sequence[Claim]) -> str:
    own = [claim for claim in judged if claim.reading in ("", "unanimous")]
    counts = Counter(claim.verdict for claim in own)
    parts = {claim.verdict for claim in own if claim.claim in (_ALL_DEFECT, _ALL_COOPERATE)}
    if FAILS in parts:
        headline = FAILS
    elif OPEN in parts:
        headline = f"is {OPEN}"
    else:
        headline = HOLDS
    return (
        "Its headline is that coordinated learners cooperate in the dilemma, where independent ones defect. With the "
        f"learner as its text has it, that {headline}. Of its {len(own)} claims, {counts[HOLDS]} hold, {counts[FAILS]} "
        f"do not, and {counts[OPEN]} are not shown either way."
    )


def _horizons_gain(judged: Sequence[Claim]) -> str:
    most = max(claim.estimate.high for claim in judged if claim.measure == _HORIZON_GAP)
    return f"In both columns and both games, the intervals let horizon 3 gain at most {most:.3f} a game over horizon 1."


def _independent_in_coordination(runs: Any) -> Iterator[Claim]:
    own = chosen(runs, COORDINATION, "independent")
    said = "coordination: independent learners reach an equilibrium"
    yield Claim("4.2", said, "Nash gap", mean(own.nash_gap), below=0.05)
    said = "coordination: they earn more on random networks"
    yield Claim("4.2", said, _PAYOFF_GAP, _by_network(own, "payoff"), above=0, reason=_REVERSED)
    said = "coordination: they converge faster on scale-free ones"
    yield Claim("4.2", said, _STEPS_GAP, _by_network(own, "steps"), above=0, reason=_REVERSED)


def _independent_in_dilemma(runs: Any) -> Iterator[Claim]:
    own = chosen(runs, DILEMMA, "independent")
    yield Claim("4.4", _ALL_DEFECT, "greedy payoff", mean(own.greedy_payoff), below=1.05)
    said = "dilemma: they earn more on scale-free networks"
    yield Claim("4.4", said, _PAYOFF_GAP, _by_network(own, "payoff"), below=0, reason=_REVERSED)
    said = "dilemma: they converge faster on scale-free ones"
    yield Claim("4.4", said, _STEPS_GAP, _by_network(own, "steps"), above=0, reason=_REVERSED)


def _coordinated_in_coordination(runs: Any, reading: str) -> Iterator[Claim]:
    own = chosen(runs, COORDINATION, reading)
    said = "coordination: coordinated learners all match their partners"
    yield Claim("4.3", said, "greedy payoff", mean(own.greedy_payoff), above=0.95, reason=_LARGE, reading=reading)
    said = "coordination: they earn the same on both networks"
    yield Claim("4.3", said, _PAYOFF_GAP, _by_network(own, "payoff"), -0.02, 0.02, reading=reading)
    said = "coordination: they converge faster on scale-free ones"
    reason = {"unanimous": _AT_ONCE, "default": _SCHEDULE}.get(reading, _REVERSED)
    yield Claim("4.3", said, _STEPS_GAP, _by_network(own, "steps"), above=0, reason=reason, reading=reading)
    yield _faster_than_independent("4.3", runs, COORDINATION, reading)


def _coordinated_in_dilemma(runs: Any, reading: str) -> Iterator[Claim]:
    own = chosen(runs, DILEMMA, reading)
    reason = {"acyclic": _CUT, "acyclic, delegates explore": _RARE, "covering": _LARGE}.get(reading, "")
    estimate = mean(own.greedy_payoff)
    yield Claim("4.5", _ALL_COOPERATE, "greedy payoff", estimate, above=2.95, reason=reason, reading=reading)
    if reading in OTHER_READINGS:
        estimate = mean(own[own.horizon == 1].greedy_payoff)
        said = "the same, at horizon 1 alone"
        reason = "" if reason == _LARGE else reason
        yield Claim("4.5", said, "greedy payoff", estimate, above=2.95, reason=reason, reading=reading)
    said = "dilemma: they earn the same on both networks"
    yield Claim("4.5", said, _PAYOFF_GAP, _by_network(own, "payoff"), -0.02, 0.02, reading=reading)
    said = "dilemma: they converge faster on random ones"
    reason = _SCHEDULE if reading == "default" else _REVERSED
    yield Claim("4.5", said, _STEPS_GAP, _by_network(own, "steps"), below=0, reason=reason, reading=reading)
    yield _faster_than_independent("4.5", runs, DILEMMA, reading)


def _faster_than_independent(where: str, runs: Any, game: str, reading: str) -> Claim:
    said = f"{_GAMES[game]}: they converge faster than independent learners"
    saved = difference(chosen(runs, game, "independent").steps, chosen(runs, game, reading).steps)
    reason = {"unanimous": _LATE, "default": _SCHEDULE}.get(reading, _SLOW)
    return Claim(where, said, "steps, independent − coordinated", saved, above=0, reason=reason, reading=reading)


def _horizons_and_groups(runs: Any, reading: str) -> Iterator[Claim]:
    for game, name in _GAMES.items():
        longest, shortest = (chosen(runs, game, reading, horizon=horizon) for horizon in (3, 1))
        said = f"{name}: a longer horizon pays more"
        gain = difference(longest.payoff, shortest.payoff)
        yield Claim("4.6", said, _HORIZON_GAP, gain, above=0, reason=_HISTORY, reading=reading)
        if reading in GROUPED:
            said = f"{name}: more groups converge faster"
            saved = difference(*(shortest[shortest.n_groups == count].steps for count in (1, 5)))
            reason = _AT_ONCE if (game, reading) == (COORDINATION, "unanimous") else _REVERSED
            yield Claim("4.6", said, "steps at horizon 1, 1 − 5 groups", saved, above=0, reason=reason, reading=reading)


def _leads(runs: Any, reading: str) -> Iterator[Claim]:
    def lead(game: str, epsilon: float, sign: int = 1) -> list[tuple[float, Any]]:
        coordinated, independent = (chosen(runs, game, name, epsilon).payoff for name in (reading, "independent"))
        return [(sign, coordinated), (-sign, independent)]

    measure = "payoff, coordinated − independent"
    said = "coordination: coordinated learners earn slightly more"
    yield Claim("4.7", said, measure, contrast(*lead(COORDINATION, 0.1)), above=0, reason=_LARGE, reading=reading)
    for where, epsilon in (("4.8", 0.01), ("4.9", 0.001)):
        said = f"coordination: their lead is larger at ε = {epsilon}"
        growth = contrast(*lead(COORDINATION, epsilon), *lead(COORDINATION, 0.1, -1))
        if reading in OTHER_READINGS:
            reason = _STUCK
        elif epsilon == 0.01:
            reason = _CEILING
        else:
            reason = _REVERSED
        yield Claim(where, said, "lead, less that at ε = 0.1", growth, above=0, reason=reason, reading=reading)
    said = "dilemma: coordinated learners earn much more"
    yield Claim("4.10", said, measure, contrast(*lead(DILEMMA, 0.1)), above=0.5, reading=reading)


def _gradient_learners(runs: Any) -> Iterator[Claim]:
    for name in GRADIENT_LEARNERS:
        alone = chosen(runs, DILEMMA, name)
        inside = chosen(runs, DILEMMA, INSIDE, policy=name)
        said = f"{title(name)} defects alone, and cooperates when coordinated"
        yield Claim(_BEYOND, said, "greedy payoff, alone", mean(alone.greedy_payoff), below=1.05)
        yield Claim(_BEYOND, said, "greedy payoff, coordinated", mean(inside.greedy_payoff), above=2.95)


def _by_network(runs: Any, column: str) -> Estimate:
    return difference(*(runs[runs.network == network][column] for network in ("random", "scale_free")))


def _by_claim(by_reading: Sequence[Iterator[Claim]]) -> list[Claim]:
    """Bring the readings of each claim together, in the order of the last reading, which has every claim."""
    lists = [list(one) for one in by_reading]
    order = [claim.claim for claim in lists[-1]]
    return sorted((claim for one in lists for claim in one), key=lambda claim: order.index(claim.claim))
