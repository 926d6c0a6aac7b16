"""Fictitious play on a learned payoff table: the joint action learner of Claus and Boutilier (1998)."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.rules import (
    Agents,
    Rate,
    RuleLearner,
    Seed,
    Traits,
    Turn,
    actions_of,
    epsilon_greedy,
    inline,
    known_arguments,
    read_only,
    role_of,
    share_met,
)


class BeliefState(NamedTuple):
    values: np.ndarray  # (roles, actions, lanes) each action's expected reward under the beliefs
    payoffs: np.ndarray  # (roles × own actions, opponents' actions, lanes)
    counts: np.ndarray  # (roles, opponents' actions, lanes) the sum of the shares that were met


@inline
def choose(state: BeliefState, turn: Turn, lane: Any) -> int:
    return epsilon_greedy(state.values, role_of(turn, lane), turn, lane)


@inline
def learn(state: BeliefState, turn: Turn, lane: Any) -> None:
    """Fit r = Σ share(b) Q(a, b). Against one opponent that is Q(a, b) += α (r − Q(a, b)). Then EV = Q × beliefs."""
    role = role_of(turn, lane)
    q = state.payoffs
    counts = state.counts
    first_row = role * np.uint64(len(turn.action_set))
    row = first_row + turn.actions[lane]
    expected = 0.0
    squares = 0.0
    for other in actions_of(turn):
        expected += share_met(turn, lane, other) * q[row, other, lane]
        squares += share_met(turn, lane, other) ** 2
    if squares == 0:  # it had no opponent
        return
    rounds = 0.0
    for other in actions_of(turn):
        q[row, other, lane] += turn.alpha * (turn.rewards[lane] - expected) * share_met(turn, lane, other) / squares
        counts[role, other, lane] += share_met(turn, lane, other)
        rounds += counts[role, other, lane]
    for action in actions_of(turn):
        value = 0.0
        for other in actions_of(turn):
            value += q[first_row + np.uint64(action), other, lane] * counts[role, other, lane]
        state.values[role, action, lane] = value / rounds


class FictitiousPlay(RuleLearner, traits=Traits(steady=True, reads_only_to_learn=True, divisible=True)):
    """Plays a best response to how often its opponents have taken each action, by payoffs that it learns from zero.

    Args:
        env: One of ours.
        alpha: The learning rate of the payoffs.
        epsilon: The chance of a random action, without which most payoffs stay unknown.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    choose = choose
    learn = learn
    state: BeliefState

    @known_arguments
    def __init__(
        self, env: Any, *, alpha: Rate = 0.1, epsilon: Rate = 0.1, agents: Agents = None, seed: Seed = None
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, alpha=alpha, epsilon=epsilon)
        values = self.table()
        self.state = BeliefState(values, self.table(rows=len(values) * self.n_actions), self.table())

    @property
    def beliefs(self) -> np.ndarray:
        """The share of its opponents that each has met on each action, as (replicas, agents, roles, actions), or 0."""
        counts = self.by_agent(self.state.counts)
        return read_only(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300))

    @property
    def q(self) -> np.ndarray:
        """A read-only copy of the learned payoffs, as (replicas, agents, roles, own actions, opponents' actions)."""
        payoffs = self.by_agent(self.state.payoffs)
        return read_only(payoffs.reshape(*payoffs.shape[:2], -1, self.n_actions, self.n_actions))
