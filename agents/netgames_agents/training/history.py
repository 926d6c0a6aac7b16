"""What `train` returns."""

from dataclasses import dataclass

import numpy as np

from netgames_env import checks


@dataclass(frozen=True)
class History:
    """What happened in each step, exploration included. A run is a replica.

    Attributes:
        payoff: (runs, steps), payoff per game. In another environment than ours, the agents' mean reward.
        games: (runs, steps), the weight of the games played, counted once per player. In another environment than
            ours, the number of agents that were there.
        action_shares: (runs, steps, actions), the share of all the agents on each action, whether or not they had
            a game. None in another environment.
        records: By the names that `record` gave, arrays of (runs, samples, agents).
        recorded_steps: (samples,) the steps that those are of, counted from 1.
        stopped_at: (runs,) the step at which each run stopped, or −1. All its later figures repeat that step's.
    """

    payoff: np.ndarray
    games: np.ndarray
    action_shares: np.ndarray | None
    records: dict[str, np.ndarray]
    recorded_steps: np.ndarray
    stopped_at: np.ndarray

    def mean_payoff(self, *, last: int | None = None) -> np.ndarray:
        """Return each run's payoff per game over its `last` steps, or all. Steps count by their games."""
        start = 0 if last is None else -checks.integer("last", last, 1, self.payoff.shape[1])
        # Summing along contiguous rows keeps a run's figure the same to the bit, whatever the other runs.
        payoff = np.ascontiguousarray(self.payoff[:, start:])
        games = np.ascontiguousarray(self.games[:, start:])
        return (payoff * games).sum(axis=1) / games.sum(axis=1)
