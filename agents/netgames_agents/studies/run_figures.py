"""The figures that are stored for each run, from its training and its final score."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from netgames_agents.core.environments import game_in
from netgames_agents.evaluation.score import Score
from netgames_agents.studies.cells import Start
from netgames_agents.studies.environments import count_agents
from netgames_agents.studies.protocol import Protocol
from netgames_agents.studies.results import share_names
from netgames_agents.studies.statistics import coarse_edges, steps_to_converge
from netgames_agents.studies.totals import Totals
from netgames_agents.training.stops import NEVER
from netgames_env.games import AnyGame, Game, Polymatrix, limits_of_payoffs, range_of_payoffs
from netgames_env.runner import Runner


def game_figures(env: Any, protocol: Protocol, score: Score, totals: Totals) -> Iterator[dict[str, Any]]:
    """Yield the figures of each replica of a game."""
    edges = coarse_edges(protocol.steps)
    settings = list(zip(env.games, Runner(env).networks, strict=True))
    ranges = {(game, network): range_of_payoffs(game, network.degrees) for game, network in set(settings)}
    limits = {(game, network): _payoff_limits(game, network.degrees) for game, network in set(settings)}
    final = {name: values.tolist() for name, values in totals.final().items()}
    payoffs = final.pop("payoff")
    noises = totals.noise().tolist()
    curves = totals.coarse_payoffs() if protocol.until_consensus is None else None
    greedy = np.atleast_1d(score.payoff)
    gaps = np.atleast_1d(score.nash_gap)
    for replica, consensus_at in enumerate(totals.consensus_at.tolist()):
        game, network = settings[replica]
        payoff = payoffs[replica]
        noise = noises[replica]
        optimum = score._optima[replica]
        payoff_range = ranges[game, network]
        converged = None  # a run that is stopped cannot show that it stays
        if curves is not None:
            converged = steps_to_converge(curves[replica], edges, payoff, noise, payoff_range)
        yield {
            "payoff": payoff,
            "greedy_payoff": greedy[replica].item(),
            "nash_gap": gaps[replica].item(),
            "steps_to_converge": converged,
            "noise": noise,
            "optimum": optimum.value,
            "optimum_proved": optimum.proved,
            "upper_bound": optimum.bound,
            "agents": network.n_agents,
            "links": network.n_links,
            "payoff_range": payoff_range,
            "payoff_limits": limits[game, network],
            "estimated": bool(score._estimated[replica]),
            **{name: values[replica] for name, values in final.items()},
            "time_to_consensus": None if consensus_at == NEVER else consensus_at,
        }


def reward_figures(env: Any, score: Score, totals: Totals) -> Iterator[dict[str, Any]]:
    """Yield the figures of each replica where there is no payoff table, and so no optimum or range of payoffs."""
    sizes = {"agents": count_agents(env)}
    if (task := game_in(env)) is not None:
        sizes["links"] = task.description.network.n_links
    for played, greedy in zip(totals.final()["payoff"].tolist(), np.atleast_1d(score.payoff).tolist(), strict=True):
        yield {"payoff": played, "greedy_payoff": greedy, **sizes}


def _payoff_limits(game: AnyGame, degrees: np.ndarray) -> list[float]:
    """Return the least and the most that a game can pay its players on average."""
    if isinstance(game, Polymatrix):
        return list(limits_of_payoffs(game, degrees))
    if isinstance(game, Game):
        possible = game.outcomes[game.probabilities > 0].mean(axis=-1)
    else:
        sizes = np.unique(degrees + 1).tolist()
        possible = np.hstack([game.totals(size) / size for size in sizes])
    return [float(possible.min()), float(possible.max())]


def agent_figures(start: Start, score: Score, played: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return each of `agent_names` as (runs, agents)."""
    rewards = played["mean_reward"]
    greedy_shares = np.zeros((*rewards.shape, 0))
    if score.agent_actions is not None:
        greedy_shares = score.agent_actions.reshape(*rewards.shape, -1)
    names = share_names(greedy_shares.shape[2])
    return played | {
        "degree": np.array([network.degrees for network in Runner(start.env).networks]),
        "greedy_payoff": score.agent_payoffs.reshape(rewards.shape),
        **{f"greedy_{name}": greedy_shares[..., action] for action, name in enumerate(names)},
        "member": np.broadcast_to(start.members, rewards.shape),
    }
