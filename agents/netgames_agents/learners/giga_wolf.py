"""GIGA with "win or learn fast" (Bowling 2005)."""

import math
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
    """x̂ = P(x + η r), z′ = P(z + η r / 3), δ = min(1, ‖z′ − z‖ / ‖z′ − x̂‖), and x ← x̂ + δ (z′ − x̂)."""
    x, z, r = state.policy, state.baseline, state.values
    x_level = excess(x, turn.eta, r, role, turn, lane)
    z_level = excess(z, turn.eta / 3, r, role, turn, lane)
    moved = 0.0  # ‖z′ − z‖²
    apart = 0.0  # ‖z′ − x̂‖²
    for action in own_actions_of(turn, lane):
        new_x = projected(x, turn.eta, r, x_level, role, action, lane)
        new_z = projected(z, turn.eta / 3, r, z_level, role, action, lane)
        moved += (new_z - z[role, action, lane]) ** 2
        apart += (new_z - new_x) ** 2
        x[role, action, lane] = new_x
        z[role, action, lane] = new_z
    delta = math.sqrt(moved / apart) if moved < apart else 1.0
    for action in own_actions_of(turn, lane):
        x[role, action, lane] += delta * (z[role, action, lane] - x[role, action, lane])


@inline
def learn(state: GradientState, turn: Turn, lane: Any) -> None:
    learn_value(state, turn, lane, role_of(turn, lane))
    ascend(state, turn, lane, role_of(turn, lane))


class GIGAWoLF(GradientLearner, traits=TRAITS):
    """Pulls GIGA's policy towards a slower one, which damps its circling. See `GradientLearner` for options."""

    learn = learn
    _has_baseline = True
