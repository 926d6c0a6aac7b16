"""What `evaluate` returns."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from netgames_agents.evaluation.optimum import Optimum


@dataclass(frozen=True)
class Score:
    """A policy's scores, on raw payoffs, whatever the environment's `reward` is.

    In a game they are expectations over pairings and chance. Where there is no payoff table, they are means over
    sampled episodes, and `optimum`, `nash_gap`, `upper_bound` and `agent_actions` are None.

    Attributes:
        payoff: Per game, averaged over the rounds. Without a payoff table, the mean reward per agent and round.
            On a vector env, an array by replica.
        optimum: The best payoff per game of any joint action, or the best found where that is not `proved`.
            Where each replica has its own game or network, it, `proved` and `upper_bound` are arrays by replica.
        nash_gap: The most that one agent gains in a round, over all its games, by changing only its own action.
            Averaged over the rounds, and by replica like `payoff`.
        proved: Whether `optimum` is certain.
        upper_bound: No joint action pays more per game. It equals `optimum` where that is proved.
        estimated: Whether `payoff` and `nash_gap` may rest on a sample. It is false only where no chance can enter.
        agent_payoffs: (agents,) each one's payoff in a round, over all its games. By replica on a vector env.
        agent_actions: (agents, actions) the share of the rounds and roles in which each chooses each action. Likewise.
        low: The lower end of the mean reward's 95% interval, by replica like `payoff`. NaN after a single episode,
            and None in a game.
        high: Its upper end.
    """

    payoff: Any
    optimum: Any
    nash_gap: Any
    proved: Any
    upper_bound: Any
    estimated: bool
    agent_payoffs: np.ndarray = field(repr=False, compare=False)
    agent_actions: Any = field(repr=False, compare=False)
    _estimated: np.ndarray = field(repr=False, compare=False)  # by replica
    _optima: list[Optimum] = field(repr=False, compare=False)  # as each replica would have it alone
    low: Any = None
    high: Any = None
    _margin: float = field(default=math.nan, repr=False, compare=False)  # of the mean reward over all the replicas
    _sample: str = field(default="", repr=False, compare=False)  # its episodes, in words

    def __str__(self) -> str:
        if self.optimum is None:
            if math.isnan(self._margin):
                interval = f" ({self._sample})"
            else:
                interval = f" ± {self._margin:.2g} (95% interval over {self._sample})"
            return f"reward per agent and round {np.mean(self.payoff):.4g}{interval}, no optimum is known"
        caveat = "" if np.all(self.proved) else f" (not proved: at most {np.mean(self.upper_bound):.4g})"
        about = "about " if self.estimated else ""
        return (
            f"payoff per game {about}{np.mean(self.payoff):.4g}, optimum {np.mean(self.optimum):.4g}{caveat}, "
            f"Nash gap {about}{np.mean(self.nash_gap):.4g}"
        )
