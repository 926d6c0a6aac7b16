"""A compiled rule that reads its neighbors: Nowak and May's (1992) spatial dilemma, on a lattice of degree 4.

After each round, every agent takes the action of the best paid among itself and its neighbors.
"""

from typing import NamedTuple

import numpy as np

from netgames_agents import train
from netgames_agents.rules import RuleLearner, inline, neighbors_of, reward_of
from netgames_env import games, netgames_v0


class State(NamedTuple):
    action: np.ndarray  # (lanes,)


@inline
def choose(state, turn, lane):
    return state.action[lane]


@inline
def learn(state, turn, lane):
    best = lane
    for other in neighbors_of(turn, lane):
        if reward_of(turn, other) > reward_of(turn, best):
            best = other
    # Not state.action[best], which that neighbor may have changed already.
    state.action[lane] = turn.actions[best]


class CopyTheBest(RuleLearner):
    choose = choose
    learn = learn
    rounds_read = 0

    def __init__(self, env, *, agents=None, seed=None):
        super().__init__(env, agents=agents, seed=seed)
        defects = np.random.default_rng(seed).random(self.lanes) < 0.1
        self.state = State(defects.astype(np.int64))


if __name__ == "__main__":
    for temptation in (1.1, 1.4, 1.6, 2.1):
        game = games.prisoners_dilemma(reward=1, sucker=0, temptation=temptation, punishment=0)
        env = netgames_v0.parallel_env(game=game, network="lattice", n_agents=10_000, max_cycles=None)
        history = train(env, CopyTheBest(env, seed=0), steps=300, seed=0)
        print(f"Temptation {temptation}: {history.action_shares[0, -1, 0]:.0%} cooperate")
