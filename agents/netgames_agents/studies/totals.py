"""Adding up a batch of runs while it is trained piece by piece, so that its memory does not grow with its steps."""

import numpy as np

from netgames_agents.studies.cells import Protocol
from netgames_agents.studies.results import share_names
from netgames_agents.studies.statistics import bin_edges, consensus_share
from netgames_agents.training.history import History

# The rows of the sums. The change is that of the payoff from one step to the next.
_PAYOFF, _GAMES, _SQUARED_CHANGE, _MAJORITY, _SHARES = range(5)


class Totals:
    """Sums by bin and over the final steps. Every array has the runs on its first axis.

    Attributes:
        consensus_at: The first step at which one action had the share of a consensus, or −1.
    """

    def __init__(self, protocol: Protocol, runs: int, n_actions: int) -> None:
        self._protocol, self._shares = protocol, share_names(n_actions)
        self._edges = bin_edges(protocol.steps)
        self._by_bin = np.zeros((runs, _SHARES + n_actions, len(self._edges) - 1))
        self._final = np.zeros((runs, _SHARES + n_actions))
        self._last_payoff: np.ndarray | None = None
        self.consensus_at = np.full(runs, -1)

    def add(self, history: History, done: int) -> None:
        """Add the piece that follows the first `done` steps."""
        assert history.action_shares is not None
        runs, steps = history.payoff.shape
        before = history.payoff[:, :1] if self._last_payoff is None else self._last_payoff
        self._last_payoff = history.payoff[:, -1:].copy()
        rows = np.empty((runs, self._final.shape[1], steps))
        rows[:, _PAYOFF] = history.payoff * history.games
        rows[:, _GAMES] = history.games
        rows[:, _SQUARED_CHANGE] = np.diff(history.payoff, prepend=before) ** 2
        rows[:, _SHARES:] = history.action_shares.transpose(0, 2, 1)
        rows[:, _MAJORITY] = rows[:, _SHARES:].max(axis=1)

        bins = slice(np.searchsorted(self._edges, done, "right") - 1, np.searchsorted(self._edges, done + steps))
        self._by_bin[..., bins] += np.add.reduceat(rows, np.maximum(self._edges[bins] - done, 0), axis=2)
        self._final += rows[..., max(self._protocol.final_from - done, 0) :].sum(axis=2)

        agreed = rows[:, _MAJORITY] >= consensus_share(self._protocol.until_consensus)
        newly = (self.consensus_at < 0) & agreed.any(axis=1)
        self.consensus_at[newly] = done + 1 + agreed[newly].argmax(axis=1)

    def curves(self) -> dict[str, np.ndarray]:
        """Return the means in each bin, as (runs, bins)."""
        return self._means(self._by_bin, np.diff(self._edges))

    def final(self) -> dict[str, np.ndarray]:
        """Return the means over the final steps."""
        return self._means(self._final, self._protocol.final_steps)

    def noise(self) -> np.ndarray:
        """Return the standard deviation of one step's payoff in the final steps, without its slow drift."""
        return np.sqrt(self._final[:, _SQUARED_CHANGE] / self._protocol.final_steps / 2)

    def _means(self, sums: np.ndarray, steps: np.ndarray | int) -> dict[str, np.ndarray]:
        return {
            "payoff": sums[:, _PAYOFF] / sums[:, _GAMES],
            **{name: sums[:, row] / steps for row, name in enumerate(self._shares, _SHARES)},
            "majority_share": sums[:, _MAJORITY] / steps,
        }


class AgentTotals:
    """What each agent played and was rewarded, over the steps that were added."""

    def __init__(self, runs: int, n_agents: int, n_actions: int) -> None:
        self._counts = np.zeros((n_actions, runs, n_agents))
        self._rewards = np.zeros((runs, n_agents))
        self._steps = 0

    def add(self, history: History) -> None:
        actions, rewards = history.records["actions"], history.records["rewards"]
        self._steps += actions.shape[1]
        for action, counts in enumerate(self._counts):
            counts += np.count_nonzero(actions == action, axis=1)
        # Whole steps are added one after the other, so the sums do not depend on the other runs.
        self._rewards += np.ascontiguousarray(rewards.transpose(1, 2, 0)).sum(axis=0).T

    def means(self) -> dict[str, np.ndarray]:
        """Return each as (runs, agents)."""
        shares = dict(zip(share_names(len(self._counts)), self._counts / self._steps, strict=True))
        return {"mean_reward": self._rewards / self._steps} | shares
