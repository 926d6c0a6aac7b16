"""Win-stay lose-shift, against all of an agent's opponents at once."""

from typing import Any

from netgames_agents.learners.constant import Constant, Favorite
from netgames_agents.rules import (
    Traits,
    Turn,
    below,
    inline,
    last_round,
    random_bits,
)


@inline
def choose(state: Favorite, turn: Turn, lane: Any) -> int:
    own, theirs = last_round(turn, lane)
    if own < 0:
        return state.action
    if theirs == state.action or theirs < 0:
        return own
    others = len(turn.action_set) - 1
    other = below(random_bits(turn, lane), others) if others > 1 else 0
    return other + (other >= own)


class WinStayLoseShift(Constant, traits=Traits(steady=True, divisible=True)):
    """Opens an episode with `action`, the cooperative one. It wins a round in which its opponents mostly played that.

    After a win it repeats its action, and after a loss it takes another at random.
    """

    choose = choose
    _compares_actions = True
