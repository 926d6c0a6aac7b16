"""`evaluate` where there is no payoff table."""

import functools
import math
import random
import threading
from typing import ClassVar

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper
from pettingzoo.utils.conversions import aec_to_parallel, parallel_to_aec
from scipy import stats

from netgames_agents import Constant, CoordinatedQ, IndependentQ, evaluate, train
from netgames_env import sensors_v0, sysadmin_v0
from stateful_tasks import SensorChain, SysAdminRing


class Lives(ParallelEnv):
    """Each agent earns the number of the round plus its action, and then leaves with the chance `leaves`."""

    metadata: ClassVar = {"name": "lives"}
    possible_agents = ("ann", "bo", "cy")
    render_mode = None

    def __init__(self, leaves=0.25):
        self.leaves = leaves

    def observation_space(self, agent):
        return Discrete(1)

    def action_space(self, agent):
        return Discrete(2)

    def reset(self, seed=None, options=None):
        self.agents, self.round, self.rng = list(self.possible_agents), 0, np.random.default_rng(seed)
        return dict.fromkeys(self.agents, 0), {agent: {} for agent in self.agents}

    def goes(self, agent):
        return self.rng.random() < self.leaves

    def step(self, actions):
        assert list(actions) == self.agents
        assert self.render_mode is None
        self.round += 1
        gone = {agent: self.goes(agent) for agent in actions}
        self.agents = [agent for agent in actions if not gone[agent]]
        rewards = {agent: self.round + action for agent, action in actions.items()}
        return dict.fromkeys(gone, 0), rewards, gone, dict.fromkeys(gone, False), {agent: {} for agent in gone}


class Scripted(Lives):
    def goes(self, agent):
        return self.round == {"ann": 1, "bo": 2, "cy": 5}[agent]


def zeros(observations):
    return dict.fromkeys(observations, 0)


def test_an_agent_counts_only_in_the_rounds_that_it_is_there_for():
    score = evaluate(Scripted(), zeros)
    assert score.payoff == (1 + 3 + 15) / 8 == score.low == score.high
    assert score.agent_payoffs.tolist() == [1, 1.5, 3]
    assert (score.optimum, score.nash_gap, score.upper_bound, score.proved) == (None, None, None, False)
    assert str(score) == "reward per agent and round 2.375 ± 0 (95% interval over 30 episodes), no optimum is known"
    assert evaluate(Scripted(), lambda observations: {"ann": 1, "bo": 1, "cy": 1}).payoff == 3.375


def test_training_counts_the_agents_in_the_same_way():
    class Zeros:
        act, update = staticmethod(zeros), staticmethod(lambda *step: None)

    assert train(Scripted(), Zeros(), 10, seed=0).mean_payoff() == pytest.approx([19 / 8])


def test_an_episode_that_never_ends_is_cut_and_the_score_says_so():
    score = evaluate(Lives(leaves=0), zeros, episodes=1)
    assert score.payoff == 500.5
    assert math.isnan(score.low)
    assert "one episode, cut at 1,000 rounds" in str(score)
    assert evaluate(Lives(leaves=0), zeros, rounds=9).payoff == 5


def test_the_interval_is_the_t_interval_of_the_episodes_means():
    returns = []

    class Noting(BaseParallelWrapper):
        def reset(self, seed=None, options=None):
            returns.append(0)
            return super().reset(seed, options)

        def step(self, actions):
            step = super().step(actions)
            returns[-1] += sum(step[1].values()) / 3 / 100
            return step

    score = evaluate(Noting(SysAdminRing()), zeros, episodes=6)
    assert (score.low, score.high) == pytest.approx(stats.t.interval(0.95, 5, np.mean(returns), stats.sem(returns)))


def test_the_interval_covers_the_true_mean_where_episodes_differ_in_length():
    class Coins(Lives):
        def step(self, actions):  # the first round pays 1, and the others 0
            observations, rewards, *others = super().step(actions)
            return observations, dict.fromkeys(rewards, self.round == 1), *others

    scores = [evaluate(Coins(leaves=0.5), zeros, seed=seed) for seed in range(400)]
    assert 0.91 <= np.mean([score.low <= 0.5 <= score.high for score in scores]) <= 0.985


def test_a_policy_with_a_known_mean_reward():
    def scan_the_gap(observations):
        gap = observations["agent_0"]
        return {f"agent_{i}": {gap: 2, gap + 1: 1}.get(i, 0) for i in range(5)}

    score = evaluate(SensorChain(moves=0.25), scan_the_gap)
    assert abs(score.payoff - (0.75 * 10 - 2) / 5) < score.high - score.low < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("make", [IndependentQ, functools.partial(CoordinatedQ, graph=SysAdminRing().graph)])
def test_scoring_disturbs_neither_the_environment_nor_the_learner(make):
    histories = []
    for is_scored in (False, True):
        env = SysAdminRing()
        learner = make(env, seed=0)
        train(env, learner, 250, seed=0)
        if is_scored:
            assert evaluate(env, learner, episodes=2) == evaluate(env, learner, episodes=2)
        histories.append(train(env, learner, 250).payoff.tolist())
    assert histories[0] == histories[1]


def test_the_global_generators_are_seeded_and_put_back():
    class Global(Lives):
        def goes(self, agent):
            return np.random.random() < 0.2 or random.random() < 0.2  # noqa: NPY002

    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first, same, other = (evaluate(Global(), zeros, seed=seed) for seed in (0, 0, 1))
    assert first == same != other
    assert first.low < first.high
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_a_learner_that_holds_the_environment_gets_the_copy():
    class Counting:
        def __init__(self, env):
            self.env, self.updates = env.unwrapped, 0

        def act(self, observations, explore=True):
            assert self.updates == self.env.round
            return dict.fromkeys(self.env.agents, 1)

        def update(self, *step):
            self.updates += 1

    env = BaseParallelWrapper(Scripted())
    learner = Counting(env)
    assert evaluate(env, learner).payoff == 3.375
    assert learner.updates == 0
    assert not hasattr(env.unwrapped, "round")


def test_other_spaces_conversions_and_windows():
    env = Scripted()
    env.action_space, env.render_mode = lambda agent: Box(0, 1, ()), "human"
    assert evaluate(env, lambda seen: {agent: env.action_space(agent).high / 2 for agent in seen}).payoff == 2.875
    assert env.render_mode == "human"
    assert evaluate(aec_to_parallel(parallel_to_aec(Scripted())), zeros).payoff == 2.375


def test_a_policy_that_watches_the_original_is_refused():
    env = Scripted()

    def peek(watched, observations):
        return dict.fromkeys(observations, watched.round % 2)

    def helper():
        return env.round % 2

    class Holding:
        def __init__(self):
            self.watched = env

        def __call__(self, observations):
            return peek(self.watched, observations)

    for policy in (
        lambda observations: dict.fromkeys(env.agents, 0),
        lambda observations: dict.fromkeys(observations, helper()),
        lambda observations: peek(env, observations),
        lambda observations, watched=env: peek(watched, observations),
        functools.partial(peek, env),
        Holding(),
    ):
        with pytest.raises(ValueError, match="plays in a copy"):
            evaluate(BaseParallelWrapper(env), policy)


def test_what_cannot_be_scored_is_refused():
    env = Lives()
    with pytest.raises(ValueError, match="no action for bo"):
        evaluate(env, lambda observations: {"ann": 0})
    with pytest.raises(TypeError, match="dict of actions"):
        evaluate(env, lambda observations: [0, 0, 0])
    with pytest.raises(ValueError, match="not finite"):
        evaluate(env, lambda observations: dict.fromkeys(observations, math.nan))
    with pytest.raises(ValueError, match="made for another environment"):
        evaluate(env, IndependentQ(SysAdminRing()))
    env.lock = threading.Lock()
    with pytest.raises(TypeError, match=r"Lives cannot be copied.*__deepcopy__"):
        evaluate(env, zeros)
    env.__deepcopy__ = lambda memo: env
    with pytest.raises(TypeError, match="is itself"):
        evaluate(env, zeros)
    env.__deepcopy__ = lambda memo: Scripted()
    assert evaluate(env, zeros).payoff == 2.375


def test_a_task_scores_alike_through_every_interface():
    env, envs = sysadmin_v0.parallel_env(max_cycles=20), sysadmin_v0.vector_env(3, max_cycles=20)
    alone = evaluate(env, zeros, episodes=3)
    assert alone.optimum is None
    assert alone.low < alone.payoff < alone.high
    assert evaluate(BaseParallelWrapper(env), zeros, episodes=3) == alone
    assert evaluate(env, Constant(env, action="wait"), episodes=3) == alone
    together = evaluate(envs, np.zeros_like, episodes=3)
    assert (together.payoff.tolist(), together.low.tolist()) == ([alone.payoff] * 3, [alone.low] * 3)
    assert str(together) == str(alone)  # replicas that share their draws are no further evidence


def test_a_task_is_scored_by_each_round_that_reaches_it():
    class Twice(BaseParallelWrapper):
        def step(self, actions):
            self.env.step(actions)
            observations, rewards, *others = self.env.step(actions)
            return observations, dict.fromkeys(rewards, 99), *others

    env = sysadmin_v0.parallel_env(max_cycles=None)
    assert evaluate(Twice(env), zeros, episodes=2) == evaluate(env, zeros, episodes=2)


def test_the_interval_covers_a_known_mean_reward_of_sensors():
    """On a ring, each target starts on each link alike. Two sensors scan one of the 5 links for the first round."""
    envs = sensors_v0.vector_env(1, network="ring", n_agents=5, n_targets=1, max_cycles=1)
    scores = [evaluate(envs, lambda seen: np.array([[1, 1, 0, 0, 0]]), seed=seed) for seed in range(200)]
    mean = (10 / 5 - 2) / 5
    assert 0.88 <= np.mean([score.low <= mean <= score.high for score in scores]) <= 0.995
