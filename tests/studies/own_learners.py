"""Users' learners, for the studies' tests to import."""

import os
import time
from typing import NamedTuple

import numpy as np

from netgames_agents.rules import RuleLearner, inline, random


class Coin:
    """Defects with probability p. At p = 2 it raises, and at p = 3 it takes its process down."""

    def __init__(self, env, *, p=0.5, pause=0.0, agents=None, seed=None):
        self.agents = agents
        self.p, self.rng, self.pause = p, np.random.default_rng(seed), pause

    def act(self, observations, explore=True):
        time.sleep(self.pause)
        self.pause = 0
        if self.p == 2:
            raise ZeroDivisionError("no such coin")
        if self.p == 3:
            os._exit(1)
        return {agent: int(self.rng.random() < self.p if explore else self.p > 0.5) for agent in observations}

    def update(self, *step):
        pass


class Bias(NamedTuple):
    p: float


@inline
def flip(turn, lane, p):
    return int(random(turn, lane) < p)


@inline
def choose(state, turn, lane):
    return flip(turn, lane, state.p)


class CompiledCoin(RuleLearner):
    choose = choose

    def __init__(self, env, *, p=0.5, seed=None):
        super().__init__(env, seed=seed)
        self.state = Bias(float(p))
