"""The registries, the Gymnasium environments and the degree in observations."""

import gymnasium
import networkx as nx
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env

from loops import step_with
from netgames_agents import Random, TitForTat
from netgames_env import netgames_v0


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="PettingZoo has had a registry since 1.27")
@pytest.mark.parametrize(("kind", "base"), [("parallel", pettingzoo.ParallelEnv), ("aec", pettingzoo.AECEnv)])
def test_pettingzoos_registry(kind, base):
    env = pettingzoo.make(kind, "netgames/netgames-v0", n_agents=4, max_cycles=7)
    assert isinstance(env, base)
    assert (len(env.possible_agents), env.max_cycles) == (4, 7)


@pytest.mark.filterwarnings("error", "ignore:.*Nothing is shown")
@pytest.mark.parametrize("arguments", [{}, {"interaction": "matching", "game": "fully_stochastic_climbing"}])
@pytest.mark.parametrize("name", ["netgames/Team-v0", "netgames/Focal-v0"])
def test_gymnasiums_checker(name, arguments, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    check_env(gymnasium.make(name, **arguments).unwrapped)


def test_the_team_gets_the_mean_reward():
    env = gymnasium.make("netgames/Team-v0", network=nx.path_graph(3), max_cycles=1)
    env.reset()
    with pytest.raises(ValueError, match="each of the 3 agents"):
        env.unwrapped.step([0, 0])
    state, reward, terminated, truncated, _ = env.step(np.array([0, 0, 1]))
    assert (state[4:8].tolist(), reward, terminated, truncated) == ([1, 0, 0.5, 0.5], 11 / 3, False, True)


def test_the_focal_agent_meets_the_policy():
    others = TitForTat(netgames_v0.parallel_env(network="star", n_agents=4))
    env = gymnasium.make("netgames/Focal-v0", network="star", n_agents=4, focal="agent_0", policy=others)
    env.reset()
    assert [env.step(action)[1] for action in (0, 1, 1, 0, 0)] == [9, 15, 3, 0, 9]


def test_a_random_learner_plays_anew_in_each_episode():
    env = gymnasium.make("netgames/Focal-v0", policy=Random(netgames_v0.parallel_env(), seed=0))
    episodes = [(env.reset(seed=seed), [env.step(0)[1] for _ in range(30)])[1] for seed in (0, None, 0)]
    assert episodes[0] == episodes[2] != episodes[1]


def test_by_default_the_others_play_at_random():
    env = gymnasium.make("netgames/Focal-v0", network="star", n_agents=2_000)
    env.reset(seed=0)
    assert env.step(0)[0] == pytest.approx([1, 0, 0.5, 0.5], abs=0.06)


def test_the_degree_stays_in_the_observation():
    env = netgames_v0.parallel_env(network="star", n_agents=5, observe_degree=True, memory=2)
    for _ in range(2):
        assert [seen[-1] for seen in env.reset()[0].values()] == [1, 0.25, 0.25, 0.25, 0.25]
        for _ in range(3):
            observations = step_with(env, [1] * 5)[0]
        assert observations[1].tolist() == [0, 1, 0, 1, 0, 1, 0, 1, 0.25]
