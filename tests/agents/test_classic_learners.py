"""Bush-Mosteller, WoLF-PHC and fictitious play: their equations, and what their papers show."""

import networkx as nx
import numpy as np
import pytest

from netgames_agents import BushMosteller, Exponential, FictitiousPlay, WoLFPHC, evaluate, train
from netgames_env import netgames_v0

pytestmark = pytest.mark.slow

DILEMMA = np.array([[3, 0], [4, 1]])


def rounds_of(learner, env, steps):
    """Yield agent 0's action, reward and next observation, after the learner has learned from each round."""
    observations, _ = env.reset(seed=0)
    for _ in range(steps):
        actions = learner.act(observations)
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        observations = after
        yield actions["agent_0"], rewards["agent_0"], after["agent_0"]


def three_actions():
    return netgames_v0.parallel_env(game=np.random.default_rng(0).normal(size=(3, 3)), max_cycles=None)


def test_bush_mosteller_follows_its_equation():
    env, policy = three_actions(), np.full(3, 1 / 3)
    learner = BushMosteller(env, aspiration=-0.5, alpha=0.3, sensitivity=0.4, epsilon=0.3, seed=0)
    for action, reward, _ in rounds_of(learner, env, 200):
        stimulus, played = 0.3 * np.tanh(0.4 * (reward + 0.5)), np.eye(3)[action]
        policy += stimulus * (played - policy if stimulus >= 0 else policy[action] * (played - (1 - played) / 2))
        assert learner.policy[0, 0, 0] == pytest.approx(policy)
    assert policy.sum() == pytest.approx(1)


@pytest.mark.parametrize("order", [1, -1])
def test_aspiration_learners_lock_into_cooperation_unless_they_want_too_little_or_too_much(order):
    """Macy and Flache (2002), for an aspiration between P and R, below P, and above R."""

    def locked_in(aspiration):
        env = netgames_v0.vector_env(400, game=DILEMMA[::order, ::order], n_agents=2)
        learner = BushMosteller(env, aspiration=aspiration, seed=0)
        train(env, learner, 3_000, seed=0)
        return (learner.policy[:, :, 0, ::order] > 0.99).all(axis=1).mean(axis=0)

    assert locked_in(2.0).tolist() == [1, 0]
    assert locked_in(0.5)[1] > 0.3
    assert locked_in(3.5)[0] == 0


def test_wolf_phc_follows_its_equations():
    env, policy, average, values = three_actions(), np.full(3, 1 / 3), np.full(3, 1 / 3), np.zeros(3)
    learner = WoLFPHC(env, eta=0.02, losing_factor=3, epsilon=0.5, seed=0)
    for step, (action, reward, _) in enumerate(rounds_of(learner, env, 300), 1):
        values[action] += 0.1 * (reward - values[action])
        average += (policy - average) / step
        delta = 0.02 if (policy - average) @ values > 0 else 0.06
        moves = []
        for best in np.flatnonzero(values == values.max()):  # a tie may fall either way
            taken = np.minimum(policy, delta / 2) * (np.arange(3) != best)
            moves.append(policy - taken + np.eye(3)[best] * taken.sum())
        policy = min(moves, key=lambda moved: np.abs(moved - learner.policy[0, 0, 0]).sum())
        assert learner.policy[0, 0, 0] == pytest.approx(policy)


def test_win_or_learn_fast_settles_in_matching_pennies_where_plain_climbing_circles():
    """Bowling and Veloso (2002)."""

    def distance(losing_factor):
        env = netgames_v0.vector_env(100, game="matching_pennies", n_agents=2)
        learner = WoLFPHC(env, eta=2e-5, alpha=0.01, losing_factor=losing_factor, initial=[0.9, 0.1], seed=0)
        train(env, learner, 200_000, seed=0)
        return np.abs(learner.policy[..., 0] - 0.5).mean()

    assert distance(4) < 0.05
    assert distance(4) < distance(1) / 2


def test_fictitious_play_learns_the_payoffs_from_several_opponents_and_counts_their_actions():
    env, met = three_actions(), np.zeros(3)
    learner = FictitiousPlay(env, alpha=0.5, epsilon=1, seed=0)
    for _, _, seen in rounds_of(learner, env, 2_000):
        met += seen[3:]
    assert learner.q[0, 0, 0] == pytest.approx(env.graph.degree[0] * env.game.payoffs[..., 0], abs=1e-3)
    assert learner.beliefs[0, 0, 0] == pytest.approx(met / 2_000)
    greedy = learner.act(env.reset()[0], explore=False)["agent_0"]
    assert greedy == np.argmax(env.game.payoffs[..., 0] @ met)


def test_fictitious_beliefs_reach_the_mixed_equilibrium_of_matching_pennies():
    env = netgames_v0.vector_env(50, game="matching_pennies", n_agents=2)
    learner = FictitiousPlay(env, seed=0)
    train(env, learner, 20_000, seed=0)
    assert learner.beliefs == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("order", [1, -1])
def test_joint_action_learners_reach_an_equilibrium_of_the_climbing_game_but_not_the_best(order):
    """Claus and Boutilier (1998): exploration makes the optimum's neighbors too costly."""
    game = netgames_v0.parallel_env(game="climbing").game.payoffs[::order, ::order]
    env = netgames_v0.vector_env(100, game=game, network=nx.path_graph(2))
    learner = FictitiousPlay(env, epsilon=Exponential(1, 0.01, 2_000), seed=0)
    train(env, learner, 200_000, seed=0)  # they climb from 5 over 6 to 7, as slowly as the counts of old rounds fade
    score = evaluate(env, learner)
    assert np.mean((score.payoff == 7) & (score.nash_gap == 0)) > 0.85
