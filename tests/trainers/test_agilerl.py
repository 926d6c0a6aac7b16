from contextlib import closing

import numpy as np
from agilerl.algorithms import IPPO
from agilerl.utils.utils import make_multi_agent_vect_envs
from numpy.testing import assert_array_equal

from netgames_env import netgames_v0
from trainers.reference import PLAIN, both_games, recorded, run_manual


@both_games
def test_the_vector_wrapper_repeats_the_vector_env(arguments):
    rounds = recorded(arguments, 2, [5, 6])
    with closing(make_multi_agent_vect_envs(netgames_v0.parallel_env, 2, **arguments)) as env:

        def stacked(by_agent):
            return np.stack([by_agent[agent] for agent in env.possible_agents], axis=1)

        assert_array_equal(stacked(env.reset(seed=5)[0]), rounds[0].before)
        for expected in rounds:
            actions = dict(zip(env.possible_agents, expected.actions.T, strict=True))
            observations, rewards, terminations, truncations, _ = env.step(actions)
            assert_array_equal(stacked(observations), expected.following)
            assert_array_equal(stacked(rewards), expected.rewards)
            assert_array_equal(stacked(truncations), expected.truncated)
            assert not stacked(terminations).any()


def test_ippo_acts_with_one_policy_for_all_the_agents():
    with closing(make_multi_agent_vect_envs(netgames_v0.parallel_env, 2, **PLAIN)) as env:
        agents = env.possible_agents
        ippo = IPPO(
            [env.single_observation_space(agent) for agent in agents],
            [env.single_action_space(agent) for agent in agents],
            agent_ids=agents,
        )
        assert list(ippo.actors) == ["agent"]
        actions, *_ = ippo.get_action(*env.reset(seed=0))
        observations, *_ = env.step(actions)
        for agent in agents:
            assert_array_equal(observations[agent][:, :2].argmax(axis=1), actions[agent].ravel())


def test_the_manual():
    assert run_manual("AgileRL")["observations"]["agent_0"].shape == (2, 4)
