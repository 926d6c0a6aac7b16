"""What `env.stats` tells about the last round."""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np


class _Figures(NamedTuple):
    payoff: Any
    action_shares: np.ndarray


class RoundStats(_Figures):
    """One round, which later steps leave as it is. As a tuple it is (payoff, action_shares).

    On a vector env each attribute has a leading axis over replicas.

    Attributes:
        payoff: Per game.
        action_shares: (A,) the share of the agents on each action.
        actions: (agents,) int64.
        rewards: (agents,) as `step` returned them.
        payoffs: (agents,) the sum over each agent's games, whatever `reward` makes of it.
    """

    _actions: np.ndarray
    _rewards: np.ndarray
    _payoffs: np.ndarray

    @classmethod
    def of_lanes(
        cls, payoff: Any, action_shares: np.ndarray, actions: np.ndarray, rewards: np.ndarray, payoffs: np.ndarray
    ) -> Self:
        """Keep a copy of the lanes. Putting them in the users' order takes longer, so it waits until they are read."""
        stats = cls(payoff, action_shares)
        stats._actions = actions.copy()
        stats._rewards = rewards.copy()
        stats._payoffs = payoffs.copy()
        return stats

    @cached_property
    def actions(self) -> np.ndarray:
        return self._by_agent(self._actions, np.int64)

    @cached_property
    def rewards(self) -> np.ndarray:
        return self._by_agent(self._rewards, np.float64)

    @cached_property
    def payoffs(self) -> np.ndarray:
        return self._by_agent(self._payoffs, np.float64)

    def _by_agent(self, lanes: np.ndarray, dtype: type) -> np.ndarray:
        return np.ascontiguousarray(lanes.reshape(-1, *np.shape(self.payoff)).T, dtype)
