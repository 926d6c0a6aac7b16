"""The individual action learner (Hao and Leung 2013, §2.1)."""

from typing import Any

import numpy as np

from netgames_agents.learners.social import TRAITS, SocialLearner, SocialState
from netgames_agents.rules import Turn, any_flagged, inline, observe_peers, role_of, tie_bits


@inline
def learn(state: SocialState, turn: Turn, lane: Any) -> None:
    """Equation 1: Q(a*) += α (r* × freq − Q(a*)), for only the action a* that earned the highest payoff observed.

    freq is the share of this round's observations in which a* earned r*.
    """
    observed = state.peers.sample.lanes[: observe_peers(state.peers, turn, lane)]
    highest = -np.inf
    for other in observed:
        highest = max(highest, turn.rewards[other])
    earners = np.uint64(0)  # a bit for each action that earned it
    for other in observed:
        earners |= np.uint64(turn.rewards[other] == highest) << turn.actions[other]
    best = any_flagged(earners, turn, tie_bits(turn, lane))
    role = role_of(turn, lane)
    count = 0
    for other in observed:
        count += (turn.actions[other] == best) & (turn.rewards[other] == highest)
    state.values[role, best, lane] += turn.alpha * (highest * count / len(observed) - state.values[role, best, lane])


class IndividualActionLearner(SocialLearner, traits=TRAITS):
    """Sees the actions and payoffs of a few peers, but not their partners' actions. See `SocialLearner` for options."""

    learn = learn
