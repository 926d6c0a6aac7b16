"""The arrays of a run as netgames 0.1.0 stored them. They stay so when their folder's format is raised.

The bins of its curves are `coarse_edges`.
"""

from netgames_agents.studies.results import share_names

RESULTS_VERSION = 1


def curve_names(n_actions: int, greedy_curve: bool) -> list[str]:
    names = ["payoff", *share_names(n_actions)]
    return [*names, "greedy_payoff"] if greedy_curve else names


def agent_names(n_actions: int) -> list[str]:
    return ["degree", "greedy_payoff", *(f"greedy_{share}" for share in share_names(n_actions))]
