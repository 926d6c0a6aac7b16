from collections import defaultdict

import numpy as np
import pytest
from numpy.testing import assert_allclose

from loops import step_with
from netgames_agents import IndependentQ, Linear, train
from netgames_env import netgames_v0


@pytest.mark.parametrize(("horizon", "memory"), [(1, 1), (2, 1), (3, 1), (3, 2), (9, 3)])
def test_greedy_actions_are_those_of_a_plain_python_learner(horizon, memory):
    """Every degree is odd, so that the opponents' commonest action is never a tie."""
    rng = np.random.default_rng(0)
    env = netgames_v0.parallel_env(game=[[0.3, -1.1], [1.7, 0.2]], network="regular", mean_degree=3, memory=memory)
    env.max_cycles, alpha = 25, Linear(0.9, 0.2, 100)
    learner = IndependentQ(env, alpha=alpha, gamma=0.8, horizon=horizon, seed=0)
    q = [defaultdict(lambda: np.zeros(2)) for _ in range(10)]
    for step in range(400):
        if not env.agents:
            (observations, _), states = env.reset(), [()] * 10
        for agent, action in enumerate(learner.act(observations, explore=False).values()):
            assert q[agent][states[agent]][action] >= q[agent][states[agent]].max() - 1e-9
        actions = dict(zip(env.agents, (rng.random(10) < 0.2).astype(int).tolist(), strict=True))
        after, rewards, terminations, truncations, _ = env.step(actions)
        terminations["agent_0"] = step % 7 == 0
        learner.update(observations, actions, rewards, after, terminations, truncations)
        for agent, (name, action) in enumerate(actions.items()):
            state = ((action, after[name][2:4].argmax()), *states[agent])[: horizon - 1]
            target = rewards[name] + (0 if terminations[name] else 0.8 * q[agent][state].max())
            q[agent][states[agent]][action] += alpha(step) * (target - q[agent][states[agent]][action])
            states[agent] = state
        observations = after
    if horizon == 1:
        assert_allclose(learner.q[0, :, 0], [table[()] for table in q])


def test_it_explores_with_probability_epsilon():
    env = netgames_v0.parallel_env(game=np.ones((3, 3)), n_agents=20_000)
    learner = IndependentQ(env, epsilon=0.3, seed=0)
    observations, _ = env.reset()
    actions = dict.fromkeys(env.agents, 1)
    after, *outcome, _ = env.step(actions)
    learner.update(observations, actions, outcome[0], after, *outcome[1:])
    step_with(env, learner.act(after).values())
    assert env.stats.action_shares == pytest.approx([0.1, 0.8, 0.1], abs=0.012)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
@pytest.mark.parametrize("network", ["random", "scale_free"])
def test_all_defect_in_the_prisoners_dilemma(network, order, scale):
    env = netgames_v0.vector_env(8, game=scale * np.array([[3, 0], [5, 1]])[np.ix_(order, order)], network=network)
    payoff = train(env, IndependentQ(env, seed=0), 10_000).payoff[:, -3000:].mean() / scale
    assert payoff == pytest.approx(0.95**2 * 1 + 0.95 * 0.05 * 5 + 0.05**2 * 3, abs=0.02)


def test_they_agree_in_the_coordination_game():
    env = netgames_v0.vector_env(8, game="coordination", network="complete")
    assert train(env, IndependentQ(env, seed=0), 10_000).payoff[:, -3000:].mean() == pytest.approx(0.905, abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 1.5}, "alpha must be from 0 to 1"),
        ({"epsilon": Linear(2, 0, 10)}, "epsilon must be from 0 to 1"),
        ({"gamma": lambda step: 0.9}, "Linear"),
        ({"horizon": 0}, "horizon"),
        ({"horizon": 100}, "horizon must be from 1 to 23"),
        ({"agents": ["agent_10"]}, "Unknown agent"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        IndependentQ(netgames_v0.parallel_env(), **options)


@pytest.mark.slow
def test_fetching_rows_ahead_changes_no_number(monkeypatch):
    def trained():
        env = netgames_v0.vector_env(2, n_agents=30, max_cycles=7)
        learner = IndependentQ(env, horizon=3, seed=0)
        train(env, learner, 200, seed=0)
        return learner

    plain = trained()
    assert not plain._outgrows_cache
    monkeypatch.setattr("netgames_agents.core.table_learner._CELLS_IN_CACHE", 0)
    fetching = trained()
    assert fetching._outgrows_cache
    np.testing.assert_array_equal(fetching.q, plain.q)
