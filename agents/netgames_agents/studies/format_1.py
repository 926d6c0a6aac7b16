"""The arrays of a run as netgames 0.1.0 stored them. They stay so when their folder's format is raised."""

from functools import cache

import numpy as np

from netgames_agents.studies.results import share_names

RESULTS_VERSION = 1


@cache
def bin_edges(steps: int) -> np.ndarray:
    """Its bins were evenly spaced on a log axis, but no narrower than a unit of up to 10 steps."""
    unit = min(10, max(1, steps // 100))
    edges = unit * np.geomspace(1, steps / unit, 199).round().astype(np.int64)
    return np.unique([0, *edges[edges < steps], steps])


def curve_names(n_actions: int, greedy_curve: bool) -> list[str]:
    names = ["payoff", *share_names(n_actions)]
    return [*names, "greedy_payoff"] if greedy_curve else names


def agent_names(n_actions: int) -> list[str]:
    return ["degree", "greedy_payoff", *(f"greedy_{share}" for share in share_names(n_actions))]
