"""What Hao and Leung's (2013) two learners share: they learn from a few peers' rounds as well as their own."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.rules import (
    Agents,
    Linear,
    Peers,
    Rate,
    RuleLearner,
    Seed,
    Traits,
    Turn,
    epsilon_greedy,
    inline,
    known_arguments,
    list_peers,
    read_only,
    role_of,
)

_FALLING = Linear(1, 0, 2_000)


class SocialState(NamedTuple):
    values: np.ndarray  # (roles, actions, lanes) what the agent acts on
    joint_q: np.ndarray  # (roles × own actions, partner's actions, lanes) for the joint action learner
    joint_counts: np.ndarray  # the same
    partners: np.ndarray  # (lanes,) the action that each agent met in this round
    peers: Peers


@inline
def choose(state: SocialState, turn: Turn, lane: Any) -> int:
    return epsilon_greedy(state.values, role_of(turn, lane), turn, lane)


TRAITS = Traits(rounds_read=0, steady=True, uses_network=True, vectorised=False)


class SocialLearner(RuleLearner, traits=TRAITS):
    """Keeps tables per role, from zero, and acts ε-greedily. The paper gives no parameters, so the defaults are ours.

    Args:
        env: One of ours. The paper's setting is `network="complete", interaction="matching"`.
        observed: M, how many other agents it observes each round, among its neighbors that played the same role.
        alpha: The learning rate.
        epsilon: The chance of a random action.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    choose = choose
    prepare = list_peers
    state: SocialState
    _compares_actions = True

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        observed: int = 5,
        alpha: Rate = 0.1,
        epsilon: Rate = _FALLING,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, alpha=alpha, epsilon=epsilon)
        values = self.table()
        rows = len(values) * self.n_actions if self.rounds_read else 0  # only who sees its partner has joint tables
        self.state = SocialState(
            values=values,
            joint_q=self.table(rows=rows),
            joint_counts=self.table(rows=rows),
            partners=np.zeros(self.lanes, np.int8),
            peers=self.peers(observed),
        )

    @property
    def values(self) -> np.ndarray:
        """A read-only copy of the values that the agents act on, as (replicas, agents, roles, actions)."""
        return read_only(self.by_agent(self.state.values))
