"""Where episodes end, and what is left of the last round."""

import gymnasium
import numpy as np
import pytest

from loops import step_with
from netgames_agents import TitForTat, evaluate, train
from netgames_env import netgames_v0


def test_without_max_cycles_play_never_ends():
    parallel, vector = netgames_v0.parallel_env(max_cycles=None), netgames_v0.vector_env(2, max_cycles=None)
    aec = netgames_v0.env(max_cycles=None, n_agents=2)
    for env in (parallel, vector, aec):
        assert env.max_cycles is None
        env.reset(seed=0)
    for _ in range(250):
        step_with(parallel, [0] * 10)
        assert not vector.step(np.zeros((2, 10), int))[3].any()
        aec.step(0)
        assert parallel.agents
        assert not any(aec.truncations.values())


@pytest.mark.parametrize("name", ["netgames/Team-v0", "netgames/Focal-v0"])
def test_nor_does_it_for_a_single_agent(name):
    env = gymnasium.make(name, max_cycles=None)
    env.reset(seed=0)
    assert not any(env.step(env.action_space.sample())[3] for _ in range(150))


def test_max_cycles_can_be_lifted_and_set_again():
    env = netgames_v0.parallel_env(max_cycles=2)
    env.reset()
    env.max_cycles = None
    for _ in range(3):
        step_with(env, [0] * 10)
    assert env.agents
    env.max_cycles = 4
    step_with(env, [0] * 10)
    assert not env.agents


@pytest.mark.parametrize(("max_cycles", "payoff"), [(100, 3), (None, 1)])
def test_tit_for_tat_forgives_only_at_a_reset(max_cycles, payoff):
    env = netgames_v0.parallel_env(max_cycles=max_cycles)
    env.reset(seed=0)
    step_with(env, [1] * 10)
    learner = TitForTat(env)
    assert train(env, learner, steps=250).payoff[0, -1] == payoff
    assert evaluate(env, learner).payoff == 3
