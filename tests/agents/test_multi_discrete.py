"""Both Q-learners on MultiDiscrete observations."""

import itertools
from typing import ClassVar

import numpy as np
import pytest
from gymnasium.spaces import Discrete, MultiDiscrete
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from netgames_agents import CoordinatedQ, IndependentQ, evaluate, train
from netgames_env import netgames_v0

SPACES = {
    "row": MultiDiscrete([2, 3], start=[-1, 5]),
    "grid": MultiDiscrete([[2, 1], [2, 2]], start=[[0, 7], [-3, 1]], dtype=np.int8),
    "plain": Discrete(3, start=2),
}
both = pytest.mark.parametrize("make", [IndependentQ, CoordinatedQ])


def all_of(space):
    if isinstance(space, Discrete):
        return list(range(space.start, space.start + space.n))
    ranges = map(range, space.start.flat, (space.start + space.nvec).flat)
    return [np.reshape(entries, space.shape) for entries in itertools.product(*ranges)]


class Parity(ParallelEnv):
    """An agent earns 1 for naming the parity of the sum of what it sees, so every entry matters."""

    metadata: ClassVar = {}

    def __init__(self, spaces=SPACES):
        self.spaces, self.possible_agents = spaces, list(spaces)

    def observation_space(self, agent):
        return self.spaces[agent]

    def action_space(self, agent):
        return Discrete(2)

    def reset(self, seed=None, options=None):
        self.agents, self.rng = list(self.spaces), np.random.default_rng(seed)
        self.possible = {agent: all_of(space) for agent, space in self.spaces.items()}
        return self.draw(), {}

    def draw(self):
        self.seen = {agent: some[self.rng.integers(len(some))] for agent, some in self.possible.items()}
        return self.seen

    def step(self, actions):
        rewards = {agent: float(actions[agent] == np.sum(self.seen[agent]) % 2) for agent in self.agents}
        never = dict.fromkeys(self.agents, False)
        return self.draw(), rewards, never, never, {}


class LastRound(BaseParallelWrapper):
    """Shows whether the agent and most of its opponents defected, as two entries or as one number."""

    def __init__(self, env, as_one):
        super().__init__(env)
        self.as_one = as_one

    def observation_space(self, agent):
        return Discrete(4) if self.as_one else MultiDiscrete([2, 2])

    def shown(self, observations):
        pairs = {agent: (seen[[1, 3]] > 0.5).astype(int) for agent, seen in observations.items()}
        return {agent: 2 * pair[0] + pair[1] for agent, pair in pairs.items()} if self.as_one else pairs

    def reset(self, seed=None, options=None):
        observations, infos = self.env.reset(seed=seed)
        return self.shown(observations), infos

    def step(self, actions):
        observations, *rest = self.env.step(actions)
        return self.shown(observations), *rest


@pytest.mark.slow
@both
def test_every_observation_is_a_state_of_its_own_also_after_loading(make, tmp_path):
    env = Parity()
    learner = make(env, gamma=0, epsilon=1, seed=0)
    train(env, learner, 3_000, seed=0)
    learner.save(tmp_path / "learner")
    loaded = make.load(tmp_path / "learner", env)
    for seen in itertools.product(*env.possible.values()):
        observations = dict(zip(SPACES, seen, strict=True))
        right = {agent: np.sum(observation) % 2 for agent, observation in observations.items()}
        assert learner.act(observations, explore=False) == loaded.act(observations, explore=False) == right
    with pytest.raises(ValueError, match="sizes of the MultiDiscrete observations"):
        make.load(tmp_path / "learner", Parity(SPACES | {"row": MultiDiscrete([3, 2])}))


@pytest.mark.slow
@both
def test_on_a_wrapper_around_ours_it_is_the_same_as_discrete(make):
    results = []
    for as_one in (True, False):
        env = LastRound(netgames_v0.parallel_env(network="ring", n_agents=4, max_cycles=10), as_one)
        learner = make(env, seed=0)
        results.append((train(env, learner, 200, seed=0).payoff.tolist(), evaluate(env, learner, episodes=1).payoff))
    assert results[0] == results[1]


@both
@pytest.mark.parametrize(("sizes", "count"), [([4096, 4096], "16,777,216"), ([2] * 64, r"about 10\^19")])
def test_too_many_states_are_refused(make, sizes, count):
    with pytest.raises(ValueError, match=f"of big has {count} states, which is past the limit of 16,777,215"):
        make(Parity(SPACES | {"big": MultiDiscrete(sizes)}))


def test_the_last_states_within_the_limit_are_told_apart():
    learner = IndependentQ(Parity({"big": MultiDiscrete([4095, 4097])}), gamma=0, seed=0)
    seen = [{"big": [4094, 4095]}, {"big": [4094, 4096]}]
    for action, observations in enumerate(seen):
        learner.update(observations, {"big": action}, {"big": 1 + action}, observations, {}, {})
    assert [learner.act(observations, explore=False)["big"] for observations in seen] == [0, 1]


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        ([0, 8], "entry 1 in the observation of row must be an integer from 5 to 7, not 8"),
        ([-2, 5], "entry 0 .* from -1 to 0"),
        ([0, 5.5], "not 5.5"),
        ([0, [5, 6]], "entry 1"),
        (3, r"must have shape \(2,\), not \(\)"),
    ],
)
def test_an_observation_outside_the_space_is_refused(observation, message):
    with pytest.raises(ValueError, match=message):
        IndependentQ(Parity()).act({"row": observation})
