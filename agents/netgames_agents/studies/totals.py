"""Adding up a batch of runs while it is trained piece by piece, so that its memory does not grow with its steps.

A run that has stopped at a consensus counts as repeating its last round. Those repeats are not added one by one, but
weighed in at the end. So they cost nothing, and no sum depends on how long the other runs of the batch went on.
"""

from typing import Any

import numpy as np

from netgames_agents.studies.protocol import Protocol
from netgames_agents.studies.results import share_names
from netgames_agents.studies.statistics import bin_edges, coarse_edges, consensus_share
from netgames_agents.training.history import History
from netgames_agents.training.stops import NEVER

# The rows of the sums. The change is that of the payoff from one step to the next.
_PAYOFF, _GAMES, _SQUARED_CHANGE, _MAJORITY, _SHARES = range(5)
_PAID = {"payoffs": "payoff", "rewards": "mean_reward"}  # records, and the columns of their means


class Totals:
    """Sums by bin and over the final steps. Every array has the runs on its first axis.

    Attributes:
        consensus_at: The first step at which one action had the share of a consensus, or NEVER.
    """

    def __init__(self, protocol: Protocol, runs: int, n_actions: int) -> None:
        self._protocol = protocol
        self._shares = share_names(n_actions)
        self._edges = bin_edges(protocol.steps)
        self._by_bin = np.zeros((runs, _SHARES + n_actions, len(self._edges) - 1))
        self._coarse_edges = coarse_edges(protocol.steps)
        self._by_coarse_bin = np.zeros((runs, _GAMES + 1, len(self._coarse_edges) - 1))
        self._final = np.zeros((runs, _SHARES + n_actions))
        self._last_payoff: np.ndarray | None = None
        self._last_round = np.zeros_like(self._final)
        self._stopped_at = np.full(runs, NEVER)
        self.consensus_at = np.full(runs, NEVER)

    def add(self, history: History, done: int, stopped_at: np.ndarray) -> None:
        """Add the piece that follows the first `done` steps. `stopped_at` tells only of stops at a consensus."""
        runs, steps = history.payoff.shape
        before = history.payoff[:, :1] if self._last_payoff is None else self._last_payoff
        self._last_payoff = history.payoff[:, -1:].copy()
        rows = np.empty((runs, self._final.shape[1], steps))
        rows[:, _PAYOFF] = history.payoff * history.games
        rows[:, _GAMES] = history.games
        rows[:, _SQUARED_CHANGE] = np.diff(history.payoff, prepend=before) ** 2
        if self._shares and history.action_shares is not None:
            rows[:, _SHARES:] = history.action_shares.transpose(0, 2, 1)
        rows[:, _MAJORITY] = rows[:, _SHARES:].max(axis=1, initial=0)

        agreed = rows[:, _MAJORITY] >= consensus_share(self._protocol.until_consensus)
        newly = (self.consensus_at == NEVER) & agreed.any(axis=1)
        self.consensus_at[newly] = done + 1 + agreed[newly].argmax(axis=1)

        self._last_round = rows[..., -1].copy()
        self._stopped_at = stopped_at
        if (stopped_at != NEVER).any():
            rows *= _is_played(history, done, stopped_at)[:, None]
        _add_by_bin(self._by_bin, self._edges, rows, done)
        _add_by_bin(self._by_coarse_bin, self._coarse_edges, rows[:, : _GAMES + 1], done)
        self._final += rows[..., max(self._protocol.final_from - done, 0) :].sum(axis=2)

    def curves(self) -> dict[str, np.ndarray]:
        """Return the means in each bin, as (runs, bins)."""
        return self._means(self._by_bin, self._edges)

    def coarse_payoffs(self) -> np.ndarray:
        """Return the payoff by `coarse_edges`, as (runs, bins). No run may have stopped."""
        return self._by_coarse_bin[:, _PAYOFF] / self._by_coarse_bin[:, _GAMES]

    def final(self) -> dict[str, np.ndarray]:
        """Return the means over the final steps."""
        means = self._means(self._final[..., None], np.array([self._protocol.final_from, self._protocol.steps]))
        return {name: mean[:, 0] for name, mean in means.items()}

    def noise(self) -> np.ndarray:
        """Return the standard deviation of one step's payoff in the final steps, without its slow drift."""
        return np.sqrt(self._final[:, _SQUARED_CHANGE] / self._protocol.final_steps / 2)

    def _means(self, sums: np.ndarray, edges: np.ndarray) -> dict[str, np.ndarray]:
        last = self._last_round[..., None]
        repeats = _repeats(self._stopped_at, edges)[:, None]
        totals = sums + last * repeats
        means = sums / np.diff(edges) + last * (repeats / np.diff(edges))  # exactly `last` where all are repeats
        by_name = {"payoff": totals[:, _PAYOFF] / totals[:, _GAMES]}
        for row, name in enumerate(self._shares, _SHARES):
            by_name[name] = means[:, row]
        if self._shares:
            by_name["majority_share"] = means[:, _MAJORITY]
        return by_name


class AgentTotals:
    """What each agent played, earned and was rewarded over the final steps."""

    def __init__(self, protocol: Protocol, runs: int, n_agents: int, n_actions: int) -> None:
        self._protocol = protocol
        self._counts = np.zeros((n_actions, runs, n_agents))
        self._paid = {record: np.zeros((runs, n_agents)) for record in _PAID}

    def add(self, history: History, done: int, stopped_at: np.ndarray) -> None:
        """Add a piece of the final steps, all of which were recorded."""
        is_played = _is_played(history, done, stopped_at)[..., None]
        for action, counts in enumerate(self._counts):
            counts += np.count_nonzero((history.records["actions"] == action) & is_played, axis=1)
        # With the steps on the first axis, NumPy adds them one after the other, however many runs there are.
        for record, sums in self._paid.items():
            paid = (history.records[record] * is_played).transpose(1, 2, 0)
            sums += np.ascontiguousarray(paid).sum(axis=0).T

    def means(self, stopped_at: np.ndarray, last_round: Any) -> dict[str, np.ndarray]:
        """Return each as (runs, agents). `last_round` is the environment's `stats`."""
        steps = self._protocol.final_steps
        repeated = _repeats(stopped_at, np.array([self._protocol.final_from, self._protocol.steps])) / steps
        means = {
            column: self._paid[record] / steps + getattr(last_round, record) * repeated
            for record, column in _PAID.items()
        }
        for action, name in enumerate(share_names(len(self._counts))):
            means[name] = self._counts[action] / steps + (last_round.actions == action) * repeated
        return means


def _add_by_bin(sums: np.ndarray, edges: np.ndarray, rows: np.ndarray, done: int) -> None:
    """Add (runs, rows, steps), which follow the first `done` steps, to (runs, rows, bins)."""
    bins = slice(edges.searchsorted(done, "right") - 1, edges.searchsorted(done + rows.shape[2]))
    sums[..., bins] += np.add.reduceat(rows, np.maximum(edges[bins] - done, 0), axis=2)


def _is_played(history: History, done: int, stopped_at: np.ndarray) -> np.ndarray:
    """Return (runs, steps) whether each step of the piece came before its run had stopped."""
    stopped_at = stopped_at[:, None]
    return (stopped_at == NEVER) | (done + np.arange(history.payoff.shape[1]) < stopped_at)


def _repeats(stopped_at: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return (runs, bins) how many steps of each bin come after the run's last."""
    last_step = np.where(stopped_at == NEVER, edges[-1], stopped_at)
    return np.clip(edges[1:] - last_step[:, None], 0, np.diff(edges))
