"""A learner of your own, in plain Python and then compiled.

Each agent values an action by its recent mean reward, and picks by a softmax over those values.
"""

from typing import NamedTuple

import numpy as np

from netgames_agents import evaluate, train
from netgames_agents.rules import RuleLearner, add_to_played, inline, played, role_of, softmax
from netgames_env import netgames_v0


class Softmax:
    def __init__(self, env, *, alpha=0.1, temperature=1.0, seed=None):
        self.values = {agent: np.zeros(env.action_space(agent).n) for agent in env.possible_agents}
        self.alpha = alpha
        self.temperature = temperature
        self.rng = np.random.default_rng(seed)

    def act(self, observations, explore=True):
        rng = self.rng if explore else np.random.default_rng(0)  # greedy play changes nothing
        actions = {}
        for agent in observations:
            # The argmax of values plus Gumbel noise is a draw from their softmax.
            scores = self.values[agent] + explore * self.temperature * rng.gumbel(size=len(self.values[agent]))
            actions[agent] = int(rng.choice(np.flatnonzero(scores == scores.max())))
        return actions

    def update(self, observations, actions, rewards, next_observations, terminations, truncations):
        for agent, action in actions.items():
            self.values[agent][action] += self.alpha * (rewards[agent] - self.values[agent][action])

    def remember(self, *step):
        """`evaluate` calls this instead of `update`, so the values stay as they are while it is scored."""


# To compile it, state the rule for one agent. A lane is one agent in one replica.
# This form also keeps a table per role under matching, and skips the rounds that an agent sits out.


class State(NamedTuple):
    values: np.ndarray  # (roles, actions, lanes)
    temperature: float


@inline
def choose(state, turn, lane):
    return softmax(state.values, role_of(turn, lane), turn, lane, state.temperature)


@inline
def learn(state, turn, lane):
    role = role_of(turn, lane)
    error = turn.rewards[lane] - played(state.values, role, turn, lane)
    add_to_played(state.values, role, turn, lane, turn.alpha * error)


@inline
def remember(state, turn, lane):
    """`evaluate` runs only this, and not `learn`."""


class CompiledSoftmax(RuleLearner):
    choose = choose
    learn = learn
    remember = remember

    def __init__(self, env, *, alpha=0.1, temperature=1.0, agents=None, seed=None):
        super().__init__(env, alpha=alpha, agents=agents, seed=seed)
        self.state = State(self.table(), float(temperature))


if __name__ == "__main__":
    env = netgames_v0.parallel_env(game="prisoners_dilemma", network="ring")
    for name, make in [("plain", Softmax), ("compiled", CompiledSoftmax)]:
        learner = make(env, temperature=2.0, alpha=0.02, seed=0)
        train(env, learner, steps=3_000, seed=0)
        print(f"{name}: {evaluate(env, learner)}")
