"""The joint action learner (Hao and Leung 2013, §2.2)."""

from dataclasses import replace
from typing import Any

import numpy as np

from netgames_agents.learners.social import TRAITS, SocialLearner, SocialState
from netgames_agents.rules import (
    Turn,
    actions_of,
    argmax,
    draw,
    inline,
    lanes_of,
    list_peers,
    observe_peers,
    opponents_action,
    role_of,
    tie_bits,
)


@inline
def prepare(state: SocialState, turn: Turn, first_lane: Any) -> None:
    list_peers(state, turn, first_lane)
    for lane in lanes_of(turn):
        state.partners[lane] = opponents_action(turn, lane)


@inline
def learn(state: SocialState, turn: Turn, lane: Any) -> None:
    """Equation 2 for each observation: Q(a, b) += α (r − Q(a, b)) and C(a, b) += 1.

    Then equation 3, with b′ = argmax Q(a, ·): EV(a) = Q(a, b′) × C(a, b′) / Σ C(a, ·), or 0 for an unseen a.
    """
    role = role_of(turn, lane)
    q = state.joint_q
    counts = state.joint_counts
    first_row = role * np.uint64(len(turn.action_set))
    changed = np.uint64(0)  # a bit for each action that was observed
    for other in state.peers.sample.lanes[: observe_peers(state.peers, turn, lane)]:
        if state.partners[other] >= 0:
            a, b = first_row + turn.actions[other], np.uint8(state.partners[other])
            q[a, b, lane] += turn.alpha * (turn.rewards[other] - q[a, b, lane])
            counts[a, b, lane] += 1
            changed |= np.uint64(1) << turn.actions[other]
    for action in range(np.uint64(len(turn.action_set))):
        if (changed >> action) & np.uint64(1):
            a = first_row + action
            seen = 0.0
            for reply in actions_of(turn):
                seen += counts[a, reply, lane]
            best = np.uint64(argmax(q, a, turn, lane, draw(tie_bits(turn, lane), action)))
            state.values[role, action, lane] = q[a, best, lane] * counts[a, best, lane] / seen


class JointActionLearner(SocialLearner, traits=replace(TRAITS, rounds_read=1, reads_only_to_learn=True)):
    """Also sees each partner's action: with several opponents, their commonest. See `SocialLearner` for options."""

    prepare = prepare
    learn = learn
