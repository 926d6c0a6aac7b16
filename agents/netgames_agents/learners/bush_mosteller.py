"""Aspiration learning (Bush and Mosteller 1955; Macy and Flache 2002)."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.learners.gradients import TRAITS, MixedPolicyLearner
from netgames_agents.rules import (
    Agents,
    OwnRate,
    Rate,
    Seed,
    Turn,
    inline,
    known_arguments,
    n_actions_of,
    own_actions_of,
    played,
    rate_of,
    role_of,
)


class AspirationState(NamedTuple):
    policy: np.ndarray  # (roles, actions, lanes)
    aspiration: OwnRate
    sensitivity: OwnRate


@inline
def learn(state: AspirationState, turn: Turn, lane: Any) -> None:
    """With the stimulus s, the action played gains s (1 − p) if s is positive, and otherwise loses |s| p."""
    role = role_of(turn, lane)
    policy = state.policy
    surplus = turn.rewards[lane] - rate_of(state.aspiration, turn, lane)
    stimulus = turn.alpha * math.tanh(rate_of(state.sensitivity, turn, lane) * surplus)
    others = n_actions_of(turn, lane) - 1
    lost = -stimulus * played(policy, role, turn, lane) if others else 0.0
    for action in own_actions_of(turn, lane):
        was_played = turn.actions[lane] == action
        if stimulus >= 0:
            policy[role, action, lane] += stimulus * (was_played - policy[role, action, lane])
        else:
            policy[role, action, lane] += -lost if was_played else lost / others


class BushMosteller(MixedPolicyLearner, traits=TRAITS):
    """Makes an action likelier if its reward beats an aspiration, and less likely if it falls short.

    Args:
        env: One of ours.
        aspiration: In units of reward. With `reward="mean"`, those are the units of the payoff matrix.
        alpha: The learning rate, which is the largest stimulus.
        sensitivity: The stimulus is α tanh(sensitivity × (reward − aspiration)).
        epsilon: The chance of a uniformly random action instead.
        initial: The policy to start from. Uniform by default.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    learn = learn
    state: AspirationState

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        aspiration: Rate = 2.0,
        alpha: Rate = 0.5,
        sensitivity: Rate = 1.0,
        epsilon: Rate = 0.0,
        initial: Sequence[float] | None = None,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, alpha=alpha, epsilon=epsilon)
        self.state = AspirationState(
            policy=self.initial_policy(initial),
            aspiration=self.rate("aspiration", aspiration),
            sensitivity=self.rate("sensitivity", sensitivity, 0),
        )
