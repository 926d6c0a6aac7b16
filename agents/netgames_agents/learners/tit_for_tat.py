"""Tit-for-tat, against all of an agent's opponents at once."""

from typing import Any

from netgames_agents.learners.constant import Constant, Favorite
from netgames_agents.rules import (
    Traits,
    Turn,
    inline,
    last_round,
)


@inline
def choose(state: Favorite, turn: Turn, lane: Any) -> int:
    own, theirs = last_round(turn, lane)
    if own < 0:
        return state.action
    return own if theirs < 0 else theirs


class TitForTat(Constant, traits=Traits(steady=True, divisible=True)):
    """Opens an episode with `action`, then copies its opponents' commonest. Without opponents it repeats its own."""

    choose = choose
    _compares_actions = True
