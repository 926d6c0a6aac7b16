"""The weighted policy learner (Abdallah and Lesser 2008)."""

from typing import Any

from netgames_agents.learners.gradients import TRAITS, GradientLearner, GradientState, excess, learn_value, projected
from netgames_agents.rules import (
    Turn,
    inline,
    n_actions_of,
    own_actions_of,
    role_of,
)


@inline
def ascend(state: GradientState, turn: Turn, lane: Any, role: Any) -> None:
    """With Δ(a) = r(a) − mean r: x(a) += η Δ(a) × (1 − x(a) if Δ(a) > 0, else x(a)), and x is projected."""
    x, r = state.policy, state.values
    mean = 0.0
    for action in own_actions_of(turn, lane):
        mean += r[role, action, lane] * (1 / n_actions_of(turn, lane))
    for action in own_actions_of(turn, lane):
        gradient = r[role, action, lane] - mean
        share = x[role, action, lane]
        x[role, action, lane] += turn.eta * gradient * (1 - share if gradient > 0 else share)
    level = excess(x, 0.0, r, role, turn, lane)
    for action in own_actions_of(turn, lane):
        x[role, action, lane] = projected(x, 0.0, r, level, role, action, lane)


@inline
def learn(state: GradientState, turn: Turn, lane: Any) -> None:
    learn_value(state, turn, lane, role_of(turn, lane))
    ascend(state, turn, lane, role_of(turn, lane))


class WPL(GradientLearner, traits=TRAITS):
    """Slows down as it nears a pure policy, and so spirals into mixed equilibria. See `GradientLearner` for options."""

    learn = learn
