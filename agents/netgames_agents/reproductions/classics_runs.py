"""The experiments behind the known answers of evolutionary games on networks."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.coalescence import critical_ratio
from netgames_agents.learners.registry import (
    BestImitation,
    BestResponse,
    DeathBirth,
    FermiImitation,
    IndependentQ,
    ProportionalImitation,
)
from netgames_agents.training.fixation import Fixation, fixation
from netgames_agents.training.train import train
from netgames_env import games, netgames_v0


class Model(NamedTuple):
    """A game with some free numbers, the rule that plays it, and where."""

    name: str
    game: Callable[..., Any]
    learner: Callable[..., Any]
    update: str = "sequential"
    env: tuple[tuple[str, Any], ...] = (("network", "lattice"),)


def _dilemma(temptation: float) -> Any:
    return games.weak_dilemma(temptation=temptation)


def _public_goods(r: float) -> Any:
    return games.public_goods(r=r)


def _plane(temptation: float, sucker: float) -> Any:
    return games.prisoners_dilemma(reward=1, sucker=sucker, temptation=temptation, punishment=0)


def _donation(benefit: float) -> Any:
    return games.donation(benefit=benefit, cost=1)


_SELF_PLAY = ("network", "lattice"), ("self_play", True)
_SCALE_FREE = (("network", "scale_free"),)
_COLD = partial(FermiImitation, noise=0.1)
_WARM = partial(FermiImitation, noise=0.5)

NOWAK_MAY = Model(
    "Nowak and May",
    _dilemma,
    partial(BestImitation, initial=[0.9, 0.1]),
    "synchronous",
    (*_SELF_PLAY, ("mean_degree", 8)),
)
COLD_SELF_PLAY = Model("K = 0.1", _dilemma, _COLD, env=_SELF_PLAY)
WARM_SELF_PLAY = Model("K = 0.5", _dilemma, _WARM, env=_SELF_PLAY)
COLD = Model("sequential", _dilemma, _COLD)
COLD_SYNCHRONOUS = Model("synchronous", _dilemma, _COLD, "synchronous")
POOLS = Model("sequential", _public_goods, _WARM)
POOLS_SYNCHRONOUS = Model("synchronous", _public_goods, _WARM, "synchronous")
HUBS = Model("scale-free", _dilemma, ProportionalImitation, "synchronous", _SCALE_FREE)
RING = Model("ring", _dilemma, ProportionalImitation, "synchronous", (("network", "ring of degree 4"),))
PLANES = (Model("Lattice", _plane, _COLD), Model("Scale-free network", _plane, _COLD, env=_SCALE_FREE))


def cooperators(model: Model, points: Sequence[Any], n_agents: int, steps: int, runs: int) -> np.ndarray:
    """Return (points, runs), the share of cooperators over the last fifth of the steps.

    The points of one run share their random draws, and each run has a network of its own where that is random.
    """
    played = [model.game(*np.atleast_1d(point).tolist()) for point in points]
    shares = np.empty((len(points), runs))
    for run in range(runs):
        seeds = [zlib.crc32(f"{model.name} {n_agents} {run}".encode())] * len(played)
        env = netgames_v0.vector_env(len(played), game=played, max_cycles=None, **_arguments(model, n_agents, run))
        history = train(env, model.learner(env, seed=seeds), steps, seed=seeds, update=model.update, threads=1)
        assert history.action_shares is not None
        shares[:, run] = history.action_shares[:, -steps // 5 :, 0].mean(axis=1)
    return shares


def _arguments(model: Model, n_agents: int, run: int) -> dict[str, Any]:
    import networkx as nx

    arguments = dict(model.env, n_agents=n_agents)
    if arguments["network"] == "ring of degree 4":
        arguments["network"] = nx.circulant_graph(n_agents, [1, 2])
    elif arguments["network"] == "scale_free":
        arguments["network_seed"] = run
    return arguments


def ising_majority(side: int, steps: int, runs: int) -> np.ndarray:
    """Return (runs,) the majority's share under logit responses in the coordination game, from consensus."""
    env = netgames_v0.vector_env(runs, game="coordination", network="lattice", n_agents=side**2, max_cycles=None)
    learner = BestResponse(env, noise=1, initial=[1, 0], seed=0)
    shares = train(env, learner, steps, seed=0, update="sequential", threads=1).action_shares
    assert shares is not None
    return shares[:, steps // 5 :].max(axis=2).mean(axis=1)


def boltzmann_share(game: Any, temperature: float, initial_q: Any, steps: int, runs: int) -> np.ndarray:
    """Return (runs,) the share on action 0 among slow Boltzmann learners on a lattice."""
    env = netgames_v0.vector_env(runs, game=game, network="lattice", n_agents=400, max_cycles=None)
    learner = IndependentQ(env, alpha=0.002, gamma=0, temperature=temperature, initial_q=initial_q, seed=0)
    shares = train(env, learner, steps, seed=0, threads=1).action_shares
    assert shares is not None
    return shares[:, steps // 2 :, 0].mean(axis=1)


def invasions(benefits: Sequence[float], selection: float, runs: int, **network: Any) -> list[Fixation]:
    """Return how often one cooperator fixes under death-birth updating, for each benefit at a cost of 1."""
    results = []
    for seed, benefit in enumerate(benefits):
        env = netgames_v0.parallel_env(game=_donation(benefit), reward="mean", **network)
        results.append(fixation(env, DeathBirth(env, selection=selection), mutant=0, runs=runs, seed=seed, threads=1))
    return results


def ratio(**network: Any) -> float:
    return critical_ratio(netgames_v0.parallel_env(reward="mean", **network))


def kaleidoscope(side: int, steps: int) -> np.ndarray:
    """Return (steps, side, side), the actions that follow from one defector in the middle of cooperators."""
    env = netgames_v0.parallel_env(game=_dilemma(1.85), n_agents=side**2, max_cycles=None, **dict(NOWAK_MAY.env))
    start = np.zeros((side, side), int)
    start[side // 2, side // 2] = 1
    history = train(env, BestImitation(env, start=start.ravel(), seed=0), steps, seed=0, record="actions")
    return history.records["actions"].reshape(steps, side, side)
