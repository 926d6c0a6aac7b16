"""What a run leaves behind, and what its arrays are called."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.studies.snapshots import Snapshots


class Result(NamedTuple):
    """One run. A run that 0.1.0 stored lacks the figures and arrays that came later."""

    run: int
    figures: dict[str, Any]  # JSON data
    curves: dict[str, np.ndarray]  # (bins,) each, by `curve_names`
    agents: dict[str, np.ndarray]  # (agents,) each, by `agent_names`. Empty without `per_agent`
    snapshots: Snapshots | None = None  # of run 0, on their way to the store
    measures: Mapping[str, float] = {}  # the learner's own: by name on their way to the store, and by column out of it

    def curve(self, name: str) -> np.ndarray:
        """Return a value for each bin. The greedy payoff and the Nash gap are NaN where they were not scored."""
        return curve_in(self.curves, name)


class Outcome(NamedTuple):
    """Some runs of one cell, or why they failed."""

    cell: str  # its key
    results: list[Result]
    versions: dict[str, str]
    error: str | None = None


def failure(cell: str, message: str) -> Outcome:
    return Outcome(cell, [], {}, message)


def share_names(n_actions: int) -> list[str]:
    return [f"share_{action}" for action in range(n_actions)]


def curve_names(n_actions: int) -> list[str]:
    """Return the names of a run's curves. Without a game, `n_actions` is 0 and `payoff` is the mean reward."""
    if not n_actions:
        return ["payoff", "greedy_payoff"]
    return ["payoff", *share_names(n_actions), "greedy_payoff", "majority_share", "nash_gap"]


def agent_names(n_actions: int) -> list[str]:
    shares = share_names(n_actions)
    greedy_shares = [f"greedy_{share}" for share in shares]
    return ["degree", "greedy_payoff", *greedy_shares, "payoff", "mean_reward", *shares, "member"]


def curve_in(curves: dict[str, np.ndarray], name: str) -> np.ndarray:
    if name not in curves:
        raise ValueError(f"There is no curve of {name}. The study has curves of {', '.join(curves)}.")
    return curves[name]
