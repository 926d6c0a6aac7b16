import numpy as np
import pytest
from numpy.testing import assert_allclose

from netgames_agents import GIGA, WPL, GIGAWoLF, evaluate, train
from netgames_env import games, netgames_v0

pytestmark = pytest.mark.slow


def project(v):
    """By sorting, which the package does not do."""
    levels = (np.cumsum(np.sort(v)[::-1]) - 1) / np.arange(1, len(v) + 1)
    return np.maximum(v - levels[np.sort(v)[::-1] > levels][-1], 0)


def giga(x, z, r):
    return project(x + r), z


def giga_wolf(x, z, r):
    x_hat, new_z = project(x + r), project(z + r / 3)
    delta = min(1, np.linalg.norm(new_z - z) / max(np.linalg.norm(new_z - x_hat), 1e-300))
    return x_hat + delta * (new_z - x_hat), new_z


def wpl(x, z, r):
    return project(x + (r - r.mean()) * np.where(r > r.mean(), 1 - x, x)), z


@pytest.mark.parametrize("n_actions", [2, 5])
@pytest.mark.parametrize(("make", "rule"), [(GIGA, giga), (GIGAWoLF, giga_wolf), (WPL, wpl)])
def test_each_rule_matches_its_equations(make, rule, n_actions):
    env = netgames_v0.parallel_env(game=np.random.default_rng(0).normal(size=(n_actions, n_actions)))
    learner, (observations, _) = make(env, eta=0.1, alpha=0.5, epsilon=0.3, seed=0), env.reset()
    (x, z), values = np.full((2, 10, n_actions), 1 / n_actions), np.zeros((10, n_actions))
    while env.agents:
        actions = learner.act(observations)
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        for agent, (name, action) in enumerate(actions.items()):
            values[agent, action] += 0.5 * (rewards[name] - values[agent, action])
            x[agent], z[agent] = rule(x[agent], z[agent], 0.1 * values[agent])
        assert_allclose(learner.policy[0, :, 0], x, atol=1e-7)


def test_actions_are_drawn_from_the_policy():
    env = netgames_v0.vector_env(1, game=np.zeros((5, 5)), n_agents=30_000)
    policy = np.array([0.1, 0, 0.6, 0.3, 0])
    learner = GIGA(env, epsilon=0.2, initial=policy, seed=0)
    assert np.bincount(learner.act(env.reset()[0])[0]) / 30_000 == pytest.approx(0.8 * policy + 0.04, abs=0.012)


def pennies(make):
    """Return both players' chances of heads less ½, as (time, runs, 2), from a start far from the equilibrium."""
    env = netgames_v0.vector_env(20, game="matching_pennies", n_agents=2)
    learner, path = make(env, initial=[0.9, 0.1], seed=0), []
    for _ in range(300):
        train(env, learner, 100)
        path.append(learner.policy[:, :, 0, 0] - 0.5)
    return np.array(path)


@pytest.mark.parametrize("make", [WPL, GIGAWoLF])
def test_they_approach_the_mixed_equilibrium(make):
    distance = np.linalg.norm(pennies(make), axis=2).mean(axis=1)
    assert distance[0] > 0.4
    assert distance[-100:].mean() < 0.1


def test_giga_circles_it():
    path = pennies(GIGA)[-100:]
    angles = np.unwrap(np.arctan2(path[..., 1], path[..., 0]), axis=0)
    assert np.linalg.norm(path, axis=2).min() > 0.3
    assert np.abs(angles[-1] - angles[0]).min() > 2 * 2 * np.pi


@pytest.mark.parametrize("make", [GIGA, GIGAWoLF, WPL])
@pytest.mark.parametrize("order", [1, -1])
def test_they_find_a_dominant_action(make, order):
    env = netgames_v0.vector_env(4, game=games.prisoners_dilemma().payoffs[::order, ::order])
    learner = make(env, seed=0)
    train(env, learner, 5_000)
    assert evaluate(env, learner).payoff.tolist() == [1] * 4
