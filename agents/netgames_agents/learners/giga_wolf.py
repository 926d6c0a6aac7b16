"""GIGA with "win or learn fast" (Bowling 2005)."""

import math
from typing import Any

from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import Turn, actions_of, role_of
from netgames_agents.learners.gradients import GradientLearner, GradientState, excess, learn_value, projected
from netgames_env.kernels.compiler import inline


@inline
def ascend(state: GradientState, turn: Turn, lane: Any, role: Any) -> None:
    """x̂ = P(x + η r), z′ = P(z + η r / 3), δ = min(1, ‖z′ − z‖ / ‖z′ − x̂‖), and x ← x̂ + δ (z′ − x̂)."""
    x, z, r = state.policy, state.baseline, state.values
    x_level, z_level = excess(x, turn.eta, r, role, turn, lane), excess(z, turn.eta / 3, r, role, turn, lane)
    moved = apart = 0.0
    for action in actions_of(turn):
        new_x = projected(x, turn.eta, r, x_level, role, action, lane)
        new_z = projected(z, turn.eta / 3, r, z_level, role, action, lane)
        moved, apart = moved + (new_z - z[role, action, lane]) ** 2, apart + (new_z - new_x) ** 2
        x[role, action, lane], z[role, action, lane] = new_x, new_z
    delta = math.sqrt(moved / apart) if moved < apart else 1.0
    for action in actions_of(turn):
        x[role, action, lane] += delta * (z[role, action, lane] - x[role, action, lane])


@inline
def learn(state: GradientState, turn: Turn, lane: Any) -> None:
    learn_value(state, turn, lane, role_of(turn, lane))
    ascend(state, turn, lane, role_of(turn, lane))


class GIGAWoLF(GradientLearner):
    """Pulls GIGA's policy towards a slower one, which damps its circling. See `GradientLearner` for options."""

    learn = learn
    rounds_read = 0
    _traits = Traits(steady=True, divisible=True)
    _has_baseline = True
