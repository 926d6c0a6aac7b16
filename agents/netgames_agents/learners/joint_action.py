"""The joint action learner (Hao and Leung 2013, §2.2)."""

from typing import Any

import numpy as np

from netgames_agents.core.observations import NONE, commonest_action
from netgames_agents.core.peers import list_roles, observe_peers
from netgames_agents.core.tables import argmax
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import TIE, Turn, actions_of, chance, role_of
from netgames_agents.learners.social import SocialLearner, SocialState
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import draw


@inline
def prepare(state: SocialState, turn: Turn, first_lane: Any) -> None:
    list_roles(state, turn, first_lane)
    for lane in span(0, len(state.partners)):
        state.partners[lane] = commonest_action(turn, turn.next_observations, lane, 0, turn.updates + 1)


@inline
def learn(state: SocialState, turn: Turn, lane: Any) -> None:
    """Equation 2 for each observation: Q(a, b) += α (r − Q(a, b)) and C(a, b) += 1.

    Then equation 3, with b′ = argmax Q(a, ·): EV(a) = Q(a, b′) × C(a, b′) / Σ C(a, ·), or 0 for an unseen a.
    """
    role, q, counts = role_of(turn, lane), state.joint_q, state.joint_counts
    first_row, changed = role * np.uint64(len(turn.action_set)), np.uint64(0)
    for other in state.peers.sample.lanes[: observe_peers(state.peers, turn, lane)]:
        if state.partners[other] != NONE:
            a, b = first_row + turn.actions[other], np.uint8(state.partners[other])
            q[a, b, lane] += turn.alpha * (turn.rewards[other] - q[a, b, lane])
            counts[a, b, lane] += 1
            changed |= np.uint64(1) << turn.actions[other]
    for action in span(0, len(turn.action_set)):
        if changed >> action & np.uint64(1):
            a, seen = first_row + action, 0.0
            for reply in actions_of(turn):
                seen += counts[a, reply, lane]
            best = np.uint64(argmax(q, a, turn, lane, draw(chance(turn, lane, TIE, turn.updates), action)))
            state.values[role, action, lane] = q[a, best, lane] * counts[a, best, lane] / seen


class JointActionLearner(SocialLearner):
    """Also sees each partner's action: with several opponents, their commonest. See `SocialLearner` for options."""

    prepare, learn = prepare, learn
    rounds_read = 1
    _traits = Traits(steady=True, vectorised=False)
