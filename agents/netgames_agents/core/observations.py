"""Reading past rounds out of observations of shape (d, lanes). `back` is 0 for the newest round."""

from typing import Any

import numpy as np

from netgames_agents.core.tables import any_flagged, are_several
from netgames_agents.core.turn import OBSERVED_TIE, Turn, actions_of, chance, note_chance
from netgames_env.kernels.compiler import inline
from netgames_env.runner import opponents_share, took_action

NONE = -1


@inline
def own_action(turn: Turn, observations: np.ndarray, lane: Any, back: int) -> int:
    """Return the agent's action, or NONE where the episode had not begun."""
    own = NONE
    for action in actions_of(turn):
        own = action if took_action(observations, len(turn.action_set), lane, back, action) else own
    return own


@inline
def commonest_action(turn: Turn, observations: np.ndarray, lane: Any, back: int, step: int) -> int:
    """Return the opponents' commonest action, or NONE if there was no opponent.

    `step` counts the updates before the observations. With it, one round's tie is always broken the same way.
    """
    n_actions = len(turn.action_set)
    most = np.float32(0)
    flags = np.uint64(0)  # a bit for each of the commonest actions
    for action in actions_of(turn):
        most = max(most, opponents_share(observations, n_actions, lane, back, action))
    for action in actions_of(turn):
        flags |= np.uint64(opponents_share(observations, n_actions, lane, back, action) == most) << np.uint64(action)
    note_chance(turn, lane, are_several(flags) & (most > 0))
    chosen = any_flagged(flags, turn, chance(turn, lane, OBSERVED_TIE, step - back))
    return chosen if most > 0 else NONE


@inline
def last_round(turn: Turn, lane: Any) -> tuple[int, int]:
    """Return the agent's own action and its opponents' commonest in the round before this one. -1 stands for none."""
    return own_action(turn, turn.observations, lane, 0), commonest_action(turn, turn.observations, lane, 0, turn.acts)


@inline
def share_before(turn: Turn, lane: Any, action: int) -> float:
    """Return the share of the agent's opponents that took this action in the round before this one."""
    return np.float64(opponents_share(turn.observations, len(turn.action_set), lane, 0, action))


@inline
def count_before(turn: Turn, lane: Any, action: int, opponents: int) -> Any:
    """Return `share_before` as a count, out of this many opponents. It is in range whatever a wrapper shows."""
    share = opponents_share(turn.observations, len(turn.action_set), lane, 0, action)
    share = share if share > 0 else np.float32(0)
    share = share if share < 1 else np.float32(1)
    return np.int32(share * np.float32(opponents) + np.float32(0.5))


@inline
def opponents_action(turn: Turn, lane: Any) -> int:
    """Return the opponents' commonest action in the round just played, or -1 if there was no opponent."""
    return commonest_action(turn, turn.next_observations, lane, 0, turn.updates + 1)


@inline
def share_met(turn: Turn, lane: Any, action: int) -> float:
    """Return the share of the agent's opponents that took this action in the round just played."""
    return np.float64(opponents_share(turn.next_observations, len(turn.action_set), lane, 0, action))
