"""Win-stay lose-shift, against all of an agent's opponents at once."""

from typing import Any

from netgames_agents.core.observations import NONE, commonest_action, own_action
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import CHOICE, Turn, chance, note_chance
from netgames_agents.learners.constant import Constant, Favorite
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.randomness import below


@inline
def choose(state: Favorite, turn: Turn, lane: Any) -> int:
    own, theirs = (
        own_action(turn, turn.observations, lane, 0),
        commonest_action(turn, turn.observations, lane, 0, turn.acts),
    )
    other = below(chance(turn, lane, CHOICE, turn.acts), len(turn.action_set) - 1)
    stays = (theirs == state.action) | (theirs == NONE)
    note_chance(turn, lane, (own != NONE) & (not stays) & (len(turn.action_set) > 2))
    return state.action if own == NONE else own if stays else other + (other >= own)


class WinStayLoseShift(Constant):
    """Opens an episode with `action`, the cooperative one. It wins a round in which its opponents mostly played that.

    After a win it repeats its action, and after a loss it takes another at random.
    """

    choose = choose
    rounds_read = 1
    _traits = Traits(steady=True, divisible=True)
