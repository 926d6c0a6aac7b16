"""Tit-for-tat, against all of an agent's opponents at once."""

from typing import Any

from netgames_agents.core.observations import NONE, commonest_action, own_action
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import Turn
from netgames_agents.learners.constant import Constant, Favorite
from netgames_env.kernels.compiler import inline


@inline
def choose(state: Favorite, turn: Turn, lane: Any) -> int:
    own, theirs = (
        own_action(turn, turn.observations, lane, 0),
        commonest_action(turn, turn.observations, lane, 0, turn.acts),
    )
    return state.action if own == NONE else own if theirs == NONE else theirs


class TitForTat(Constant):
    """Opens an episode with `action`, then copies its opponents' commonest. Without opponents it repeats its own."""

    choose = choose
    rounds_read = 1
    _traits = Traits(steady=True, divisible=True)
