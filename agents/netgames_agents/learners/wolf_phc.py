"""Policy hill-climbing with "win or learn fast" (Bowling and Veloso 2002)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.learners.gradients import DEFAULT_ETA, TRAITS, MixedPolicyLearner, learn_value
from netgames_agents.rules import (
    Agents,
    OwnRate,
    Rate,
    Seed,
    Turn,
    argmax,
    inline,
    known_arguments,
    n_actions_of,
    own_actions_of,
    rate_of,
    role_of,
    tie_bits,
)


class ClimbingState(NamedTuple):
    policy: np.ndarray  # (roles, actions, lanes)
    values: np.ndarray  # the same: each action's recent mean reward
    average: np.ndarray  # the same: the mean of all the policies so far
    rounds: np.ndarray  # (roles, lanes) played
    losing_factor: OwnRate


@inline
def learn(state: ClimbingState, turn: Turn, lane: Any) -> None:
    """Move δ of probability to the best action. δ is η if the policy beats its own average, and more if not."""
    role = role_of(turn, lane)
    policy = state.policy
    average = state.average
    learn_value(state, turn, lane, role)
    state.rounds[role, lane] += 1
    lead = 0.0
    for action in own_actions_of(turn, lane):
        gap = policy[role, action, lane] - average[role, action, lane]
        average[role, action, lane] += gap / state.rounds[role, lane]
        lead += (policy[role, action, lane] - average[role, action, lane]) * state.values[role, action, lane]
    delta = turn.eta if lead > 0 else turn.eta * rate_of(state.losing_factor, turn, lane)

    best = argmax(state.values, role, turn, lane, tie_bits(turn, lane))
    moved = 0.0
    others = n_actions_of(turn, lane) - 1
    for action in own_actions_of(turn, lane):
        taken = 0.0 if action == best else min(policy[role, action, lane], delta / others)
        policy[role, action, lane] -= taken
        moved += taken
    for action in own_actions_of(turn, lane):
        policy[role, action, lane] += moved if action == best else 0.0


class WoLFPHC(MixedPolicyLearner, traits=TRAITS):
    """Climbs towards its best action, cautiously while it wins and faster while it loses.

    Args:
        env: One of ours.
        eta: The probability that moves in a step while it wins.
        losing_factor: How many times as much moves while it loses. With 1, this is plain policy hill-climbing.
        alpha: The learning rate of the actions' values.
        epsilon: The chance of a uniformly random action instead, which keeps every value up to date.
        initial: The policy to start from. Uniform by default.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    learn = learn
    state: ClimbingState

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        eta: Rate = DEFAULT_ETA,
        losing_factor: Rate = 2.0,
        alpha: Rate = 0.1,
        epsilon: Rate = 0.1,
        initial: Sequence[float] | None = None,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, alpha=alpha, epsilon=epsilon, eta=eta)
        policy = self.initial_policy(initial)
        rounds = np.zeros((len(policy), self.lanes))
        factor = self.rate("losing_factor", losing_factor, 1)
        self.state = ClimbingState(policy, self.table(), policy.copy(), rounds, factor)
