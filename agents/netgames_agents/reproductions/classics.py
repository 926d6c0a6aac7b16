"""The known answers of evolutionary games on networks, each judged from our own runs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.reproductions import classics_runs as runs
from netgames_agents.reproductions.claims import Claim, Estimate, mean
from netgames_agents.reproductions.tables import RULE, Section, claims_table
from netgames_agents.training.fixation import Fixation
from netgames_env import games

NAME = "The classics of evolutionary games on networks"
METHOD = (
    "Lattices are periodic, with four neighbors and summed payoffs unless stated. A share is the mean over the last "
    "fifth of a run, and its interval is over independent runs. A threshold is bracketed from both sides, on a "
    '200 × 200 lattice over 8,000 sweeps, and "survive" means a share above 0.001. The published values are quoted '
    "from memory, and were not checked against the papers."
)

PLANE = np.linspace(0, 2, 21), np.linspace(-1, 1, 21)  # T and S
TEMPTATIONS = np.linspace(1, 1.98, 50)
NARROW_TEMPTATIONS = np.linspace(1, 1.045, 16)
FACTORS = np.array([3.5, 3.65, 3.75, 3.8, 3.9, 4, 4.25, 4.5, 4.75, 5, 5.25, 5.5, 5.75])
BENEFITS = [1, 2, 3, 4, 5, 6, 7]
INVADED = 100  # agents
REGULAR = {"network": "regular", "n_agents": INVADED, "mean_degree": 4}

_SZABO = "Szabó and Tőke 1998"
_SZOLNOKI = "Szolnoki, Perc and Szabó 2009"
_EXTINCT = 0.001
# The bounds on the share of cooperators where all cooperate, both actions survive, or none cooperates.
_ALL = 1 - _EXTINCT, np.inf
_BOTH = _EXTINCT, 1 - _EXTINCT
_NONE = -np.inf, _EXTINCT


class _Bracket(NamedTuple):
    """Published thresholds, which are checked from both sides."""

    where: str
    claim: str
    model: runs.Model
    number: str  # the name of the model's free number
    needs: dict[float, tuple[float, float]]  # for each of its values, the bounds on the share of cooperators


_BRACKETS = [
    _Bracket(
        _SZABO,
        "with self-play and K = 0.1, cooperators die out at b = 1.847",
        runs.COLD_SELF_PLAY,
        "b",
        {1.82: _BOTH, 1.87: _NONE},
    ),
    _Bracket(
        _SZABO,
        "at K = 0.5, both survive from b = 1.269 to 1.664",
        runs.WARM_SELF_PLAY,
        "b",
        {1.24: _ALL, 1.3: _BOTH, 1.63: _BOTH, 1.69: _NONE},
    ),
    _Bracket(
        _SZABO,
        "without self-play and at K = 0.1, cooperators die out near b = 1.035",
        runs.COLD,
        "b",
        {1.03: _BOTH, 1.045: _NONE},
    ),
    _Bracket(
        _SZOLNOKI,
        "in public goods at K = 0.5, both survive from r = 3.74 to 5.49",
        runs.POOLS,
        "r",
        {3.68: _NONE, 3.8: _BOTH, 5.4: _BOTH, 5.6: _ALL},
    ),
]
_SANTOS = [1.2, 1.5, 1.9]


def experiments(scale: float = 1) -> dict[Any, Callable[[], Any]]:
    """Return each by its name, the longest first. A `scale` below 1 shortens them, for a test."""

    def steps(full: int) -> int:
        return max(10, round(full * scale))

    def shares(model: runs.Model, points: Any, n_agents: int, sweeps: int, count: int) -> Callable[[], Any]:
        return partial(runs.cooperators, model, points, n_agents, steps(sweeps), count)

    plane = [(temptation, sucker) for sucker in PLANE[1] for temptation in PLANE[0]]
    boltzmann = partial(runs.boltzmann_share, steps=steps(40_000), runs=4)
    return {
        "fixation": partial(runs.invasions, BENEFITS, 0.01, steps(300_000), **REGULAR),
        **{
            (bracket.model, value): shares(bracket.model, [value], 200**2, 8_000, 3)
            for bracket in reversed(_BRACKETS)
            for value in bracket.needs
        },
        **{model: shares(model, FACTORS, 100**2, 2_000, 3) for model in (runs.POOLS, runs.POOLS_SYNCHRONOUS)},
        **{model: shares(model, TEMPTATIONS, 100**2, 2_000, 3) for model in (runs.COLD_SELF_PLAY, runs.WARM_SELF_PLAY)},
        **{model: shares(model, NARROW_TEMPTATIONS, 100**2, 3_000, 3) for model in (runs.COLD, runs.COLD_SYNCHRONOUS)},
        **{model: shares(model, plane, 50**2, 1_000, 8) for model in runs.PLANES},
        **{model: shares(model, _SANTOS, 10_000, 5_000, 12) for model in (runs.HUBS, runs.RING)},
        runs.NOWAK_MAY: shares(runs.NOWAK_MAY, [1.85], 200**2, 500, 5),
        "ising": partial(runs.ising_majority, 100, steps(1_000), 4),
        "donation": partial(boltzmann, games.donation(benefit=2, cost=1), 4, 0),
        "cold": partial(boltzmann, "coordination", 1, [4, 0]),
        "hot": partial(boltzmann, "coordination", 3, [4, 0]),
        "ring": partial(runs.invasions, [4], 0.1, steps(4_000_000), network="ring", n_agents=10),
        "ratios": _ratios,
        "kaleidoscope": partial(runs.kaleidoscope, 99, steps(120)),
    }


def _ratios() -> dict[str, float]:
    import networkx as nx

    return {
        "ring": runs.ratio(network="ring", n_agents=10),
        "karate": runs.ratio(network=nx.karate_club_graph()),
        "regular": runs.ratio(**REGULAR),
    }


def measure(wanted: dict[Any, Callable[[], Any]], threads: int, progress: Callable[[int], Any]) -> dict[Any, Any]:
    """Run the experiments, and return their results by the same names."""
    pool = ThreadPoolExecutor(threads)
    try:
        futures = {name: pool.submit(experiment) for name, experiment in wanted.items()}
        for future in as_completed(futures.values()):
            future.result()
            progress(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return {name: future.result() for name, future in futures.items()}


def claims(results: dict[Any, Any]) -> Iterator[Claim]:
    said = "0.318 cooperate at b = 1.85, with eight neighbors and self-play"
    yield _near("Nowak and May 1992", said, "cooperators", mean(results[runs.NOWAK_MAY][0]), 0.318, 0.01)
    for where, said, model, number, needs in _BRACKETS:
        for value, limits in needs.items():
            yield Claim(where, said, f"cooperators at {number} = {value:g}", mean(results[model, value][0]), *limits)
    for model, said, limits in [
        (runs.HUBS, "cooperators prevail on scale-free networks for all b < 2", (0.5, np.inf)),
        (runs.RING, "but not on a ring of the same degree", _NONE),
    ]:
        for temptation, shares in zip(_SANTOS, results[model], strict=True):
            yield Claim("Santos and Pacheco 2005", said, f"cooperators at b = {temptation:g}", mean(shares), *limits)
    yield from _on_fixation(results)
    said = "logit responses at a noise of 1 are the Ising model, whose majority is 0.95566"
    yield _near("Yang 1952", said, "the majority's share", mean(results["ising"]), 0.95566, 0.002)
    said = "Boltzmann Q-learners donate with probability 1 / (1 + exp(k c / T))"
    yield _near("Closed form", said, "cooperators at k c / T = 1", mean(results["donation"]), 0.26894, 0.003)
    said = "and coordinate with m = tanh(k m / 2T)"
    yield _near("Closed form", said, "the favored action at T = 1", mean(results["cold"]), 0.97875, 0.003)
    yield _near("Closed form", said, "the favored action at T = 3", mean(results["hot"]), 0.5, 0.01)


def _on_fixation(results: dict[Any, Any]) -> Iterator[Claim]:
    ratios = results["ratios"]
    fixed = dict(zip(BENEFITS, results["fixation"], strict=True))
    where = "Ohtsuki et al. 2006"
    said = "(b/c)* is (N − 2) / (N/k − 2) on a regular network"
    yield _near(where, said, "critical_ratio of a ring of 10", _exactly(ratios["ring"]), 8 / 3, 1e-5)
    yield _near(where, said, "the same of 100 agents of degree 4", _exactly(ratios["regular"]), 98 / 23, 1e-5)
    said = "a cooperator beats a neutral mutant only above that ratio"
    yield Claim(where, said, "N × its fixation probability at b/c = 3", _interval(fixed[3], INVADED), below=1)
    yield Claim(where, said, "N × its fixation probability at b/c = 6", _interval(fixed[6], INVADED), above=1)
    said = "(b/c)* of the unweighted karate club is 7.76786"
    yield _near("Allen et al. 2017", said, "critical_ratio", _exactly(ratios["karate"]), 7.76786, 1e-4)
    said = "on a ring of 10, with b = 4 and selection 0.1, a cooperator fixes with probability 0.11666"
    yield _near("The exact chain", said, "its fixation probability", _interval(results["ring"][0]), 0.11666, 0.001)


def _near(where: str, said: str, what: str, estimate: Estimate, value: float, tolerance: float) -> Claim:
    return Claim(where, said, what, estimate, value - tolerance, value + tolerance)


def _exactly(value: float) -> Estimate:
    return Estimate(value, value, value)


def _interval(result: Fixation, times: int = 1) -> Estimate:
    return Estimate(times * result.probability, times * result.low, times * result.high)


def sections(judged: Sequence[Claim]) -> list[Section]:
    return [Section("The known answers", claims_table(judged, RULE, METHOD))]
