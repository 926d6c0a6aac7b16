"""Generalized infinitesimal gradient ascent (Zinkevich 2003), with the gradient estimated from samples."""

from typing import Any

from netgames_agents.learners.gradients import TRAITS, GradientLearner, GradientState, excess, learn_value, projected
from netgames_agents.rules import (
    Turn,
    inline,
    own_actions_of,
    role_of,
)


@inline
def ascend(state: GradientState, turn: Turn, lane: Any, role: Any) -> None:
    """x ← P(x + η r), where P projects on the simplex and r holds the actions' values."""
    x, r = state.policy, state.values
    level = excess(x, turn.eta, r, role, turn, lane)
    for action in own_actions_of(turn, lane):
        x[role, action, lane] = projected(x, turn.eta, r, level, role, action, lane)


@inline
def learn(state: GradientState, turn: Turn, lane: Any) -> None:
    learn_value(state, turn, lane, role_of(turn, lane))
    ascend(state, turn, lane, role_of(turn, lane))


class GIGA(GradientLearner, traits=TRAITS):
    """Follows the gradient. It finds pure equilibria, and circles mixed ones. See `GradientLearner` for options."""

    learn = learn
