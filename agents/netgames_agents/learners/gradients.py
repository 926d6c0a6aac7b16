"""What the gradient learners share: a mixed policy, which they move along a gradient estimated from samples."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.rules import (
    Agents,
    Rate,
    RuleLearner,
    Seed,
    Traits,
    Turn,
    add_to_played,
    epsilon_greedy,
    inline,
    known_arguments,
    n_actions_of,
    own_actions_of,
    played,
    random_bits,
    read_only,
    role_of,
    uniform,
)

DEFAULT_ETA = 0.002


class GradientState(NamedTuple):
    policy: np.ndarray  # (roles, actions, lanes)
    values: np.ndarray  # the same: each action's recent mean reward, which is the gradient of the expected reward
    baseline: np.ndarray  # the same, for GIGA-WoLF's slower policy


@inline
def choose(state: Any, turn: Turn, lane: Any) -> int:
    """Draw from `state.policy`, or take its likeliest action."""
    role = role_of(turn, lane)
    if not turn.explore:
        return epsilon_greedy(state.policy, role, turn, lane)  # with ε = 0
    drawn = uniform(random_bits(turn, lane))
    n_actions = n_actions_of(turn, lane)
    cumulative = 0.0
    chosen = 0
    for action in range(n_actions - 1):
        cumulative += (1 - turn.epsilon) * state.policy[role, action, lane] + turn.epsilon / n_actions
        chosen += cumulative <= drawn
    return chosen


@inline
def learn_value(state: Any, turn: Turn, lane: Any, role: Any) -> None:
    """Move the played action's value towards the reward: r(a) += α (reward − r(a))."""
    error = turn.rewards[lane] - played(state.values, role, turn, lane)
    add_to_played(state.values, role, turn, lane, turn.alpha * error)


@inline
def excess(policy: np.ndarray, step: float, gradient: np.ndarray, role: Any, turn: Turn, lane: Any) -> float:
    """Return the τ for which max(policy + step × gradient − τ, 0) sums to 1: that is its projection on the simplex.

    Each pass drops the actions that have fallen to 0, and shares the excess among the rest.
    """
    level = -np.inf
    for _ in own_actions_of(turn, lane):
        total = 0.0
        count = 0.0
        for action in own_actions_of(turn, lane):
            moved = policy[role, action, lane] + step * gradient[role, action, lane]
            total += moved if moved >= level else 0.0
            count += moved >= level
        previous = level
        level = (total - 1) / max(count, 1.0) if count else level
        if len(turn.action_set) > 4 and level == previous:  # with few actions, a fixed count of passes vectorises
            break
    return level


@inline
def projected(
    policy: np.ndarray, step: float, gradient: np.ndarray, level: float, role: Any, action: int, lane: Any
) -> float:
    """Return one action's probability after the step. `level` is the τ from `excess`."""
    return max(policy[role, action, lane] + step * gradient[role, action, lane] - level, 0.0)


TRAITS = Traits(rounds_read=0, steady=True, divisible=True)


class MixedPolicyLearner(RuleLearner, traits=TRAITS):
    """Draws its actions from `state.policy`, a table of probabilities."""

    choose = choose

    def initial_policy(self, initial: Sequence[float] | None) -> np.ndarray:
        """Return a table in which every agent has these probabilities, or uniform ones."""
        table = self.table()
        mask = self.action_mask()
        if mask.all():
            return table + self.action_shares(initial)[:, None]
        if initial is not None:
            raise ValueError(
                "The agents differ in their numbers of actions, so no one policy fits all. Leave initial out."
            )
        return table + mask / mask.sum(axis=0)

    @property
    def policy(self) -> np.ndarray:
        """A read-only copy of the mixed policies, as (replicas, agents, roles, actions)."""
        return read_only(self.by_agent(self.state.policy))


class GradientLearner(MixedPolicyLearner, traits=TRAITS):
    """A learner with a mixed policy. Its greedy action is the likeliest one.

    Args:
        env: One of ours.
        eta: The policy's step size, per unit of reward.
        alpha: The learning rate of the actions' values.
        epsilon: The chance of a uniformly random action instead, which keeps every value up to date.
        initial: The policy to start from. Uniform by default.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    state: GradientState
    _has_baseline = False

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        eta: Rate = DEFAULT_ETA,
        alpha: Rate = 0.1,
        epsilon: Rate = 0.1,
        initial: Sequence[float] | None = None,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, alpha=alpha, epsilon=epsilon, eta=eta)
        policy = self.initial_policy(initial)
        baseline = policy.copy() if self._has_baseline else policy[:0].copy()
        self.state = GradientState(policy, self.table(), baseline)
