"""Both Q-learners on ParallelEnvs that are not ours."""

from typing import ClassVar

import networkx as nx
import pytest
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv

from netgames_agents import CoordinatedQ, IndependentQ, train


class Orchard(ParallelEnv):
    """Each farmer's tree grows over states 1, 2, 3. Picking pays 1, 1 or 12 and starts it again, and waiting pays 0.

    A myopic farmer picks at once, for 1 a round. The best is 12 in every third round. With `shared`, a ripe tree takes
    two to pick: the next farmer in the ring must be picking too.
    """

    metadata: ClassVar = {}
    possible_agents = ("north", "east", "south")

    def __init__(self, wait=0, shared=False):
        self.wait, self.shared = wait, shared

    def observation_space(self, agent):
        return Discrete(3, start=1)

    def action_space(self, agent):
        return Discrete(3 if agent == "east" else 2, start=-1)

    def reset(self, seed=None, options=None):
        self.agents, self.trees, self.round = list(self.possible_agents), dict.fromkeys(self.possible_agents, 1), 0
        return dict(self.trees), {}

    def step(self, actions):
        assert all(self.action_space(agent).contains(action) for agent, action in actions.items())
        picks, rewards = {agent: action != self.wait for agent, action in actions.items()}, {}
        for agent, helper in zip(self.agents, self.agents[1:] + self.agents[:1], strict=True):
            ripe = self.trees[agent] == 3 and (picks[helper] or not self.shared)
            rewards[agent] = picks[agent] * (12 if ripe else 1)
            self.trees[agent] = 1 if picks[agent] else min(self.trees[agent] + 1, 3)
        self.round += 1
        truncations = dict.fromkeys(self.agents, self.round == 30)
        self.agents = [] if self.round == 30 else self.agents
        return dict(self.trees), rewards, dict.fromkeys(truncations, False), truncations, {}


class Cliff(Orchard):
    """Action −1 pays 2 and ends the agent's episode, and any other pays 1. Going on is worth 1 / (1 − γ)."""

    def step(self, actions):
        assert set(actions) == set(self.agents)
        self.round += 1
        left = {agent: action == -1 for agent, action in actions.items()}
        self.agents = [agent for agent in self.agents if not left[agent] and self.round < 30]
        rewards = {agent: 2 if gone else 1 for agent, gone in left.items()}
        return dict.fromkeys(left, 1), rewards, left, dict.fromkeys(left, self.round == 30), {}


def greedy_return(env, learner):
    total, (observations, _) = 0, env.reset()
    while env.agents:
        present = {agent: observations[agent] for agent in env.agents}
        observations, rewards, *_ = env.step(learner.act(present, explore=False))
        total += sum(rewards.values())
    return total / 3


def learned_return(env, make, steps=12_000, **options):
    learner = make(env, seed=0, **options)
    train(env, learner, steps, seed=0)
    return greedy_return(env, learner)


@pytest.mark.slow
@pytest.mark.parametrize("wait", [-1, 0])
@pytest.mark.parametrize(
    ("make", "options"), [(IndependentQ, {"epsilon": 0.5}), (CoordinatedQ, {"graph": nx.empty_graph(3)})]
)
def test_they_wait_for_the_harvest_that_a_myopic_learner_misses(make, options, wait):
    assert learned_return(Orchard(wait), make, 5_000, **options) == 120
    assert learned_return(Orchard(wait), make, 1_000, gamma=0, **options) == 30


@pytest.mark.slow
@pytest.mark.parametrize("graph", [None, nx.cycle_graph(Orchard.possible_agents)])
def test_coordinated_learners_pick_together(graph):
    assert learned_return(Orchard(shared=True), CoordinatedQ, graph=graph) == 120


@pytest.mark.slow
@pytest.mark.parametrize(("make", "options"), [(IndependentQ, {"epsilon": 0.5}), (CoordinatedQ, {})])
def test_a_termination_ends_the_future_and_agents_may_leave(make, options):
    assert learned_return(Cliff(), make, 8_000, **options) == 30


def test_training_goes_on_where_it_stopped():
    env, other = Orchard(), Orchard()
    learner = IndependentQ(env, seed=0)
    pieces = [*train(env, learner, 17, seed=0).payoff[0], *train(env, learner, 50).payoff[0]]
    assert pieces == train(other, IndependentQ(other, seed=0), 67, seed=0).payoff[0].tolist()


def test_what_cannot_work_is_refused():
    env = Orchard()
    with pytest.raises(ValueError, match="Unknown agent 'west' in graph"):
        CoordinatedQ(env, graph=nx.Graph([("north", "west")]))
    with pytest.raises(ValueError, match="observation of north must be an integer from 1 to 3"):
        IndependentQ(env).act({"north": 0})
    env.observation_space = lambda agent: Box(0, 1)
    with pytest.raises(TypeError, match="need Discrete"):
        IndependentQ(env)
