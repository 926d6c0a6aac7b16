"""The individual action learner (Hao and Leung 2013, §2.1)."""

from typing import Any

import numpy as np

from netgames_agents.core.peers import observe_peers
from netgames_agents.core.tables import any_flagged
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import TIE, Turn, chance, role_of
from netgames_agents.learners.social import SocialLearner, SocialState
from netgames_env.kernels.compiler import inline


@inline
def learn(state: SocialState, turn: Turn, lane: Any) -> None:
    """Equation 1: Q(a*) += α (r* × freq − Q(a*)), for only the action a* that earned the highest payoff observed.

    freq is the share of this round's observations in which a* earned r*.
    """
    observed = state.peers.sample.lanes[: observe_peers(state.peers, turn, lane)]
    highest = -np.inf
    for other in observed:
        highest = max(highest, turn.rewards[other])
    earners = np.uint64(0)
    for other in observed:
        earners |= np.uint64(turn.rewards[other] == highest) << turn.actions[other]
    best, count, role = any_flagged(earners, turn, chance(turn, lane, TIE, turn.updates)), 0, role_of(turn, lane)
    for other in observed:
        count += (turn.actions[other] == best) & (turn.rewards[other] == highest)
    state.values[role, best, lane] += turn.alpha * (highest * count / len(observed) - state.values[role, best, lane])


class IndividualActionLearner(SocialLearner):
    """Sees the actions and payoffs of a few peers, but not their partners' actions. See `SocialLearner` for options."""

    learn = learn
    rounds_read = 0
    _traits = Traits(steady=True, vectorised=False)
