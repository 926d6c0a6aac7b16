"""Reading past rounds out of observations of shape (d, lanes). `back` is 0 for the newest round."""

from typing import Any

import numpy as np

from netgames_agents.core.tables import any_flagged, are_several
from netgames_agents.core.turn import OBSERVED_TIE, Turn, actions_of, chance, note_chance
from netgames_env.kernels.compiler import inline

NONE = -1


@inline
def own_action(turn: Turn, observations: np.ndarray, lane: Any, back: int) -> int:
    """Return the agent's action, or NONE where the episode had not begun."""
    own = NONE
    for action in actions_of(turn):
        own = action if observations[np.uint64(2 * len(turn.action_set) * back + action), lane] > 0 else own
    return own


@inline
def commonest_action(turn: Turn, observations: np.ndarray, lane: Any, back: int, step: int) -> int:
    """Return the opponents' commonest action, or NONE if there was no opponent.

    `step` counts the updates before the observations. With it, one round's tie is always broken the same way.
    """
    first, most, flags = (2 * back + 1) * len(turn.action_set), np.float32(0), np.uint64(0)
    for action in actions_of(turn):
        most = max(most, observations[np.uint64(first + action), lane])
    for action in actions_of(turn):
        flags |= np.uint64(observations[np.uint64(first + action), lane] == most) << np.uint64(action)
    note_chance(turn, lane, are_several(flags) & (most > 0))
    chosen = any_flagged(flags, turn, chance(turn, lane, OBSERVED_TIE, step - back))
    return chosen if most > 0 else NONE
