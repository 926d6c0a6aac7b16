import itertools
from collections import Counter
from functools import partial

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from netgames_agents import HystereticQ, IndependentQ, IndividualActionLearner, JointActionLearner, Linear, train
from netgames_env import Game, games, netgames_v0

pytestmark = pytest.mark.slow

GAMES = ["climbing", "penalty", "partially_stochastic_climbing", "fully_stochastic_climbing"]
PAPER = {"network": "complete", "interaction": "matching", "n_agents": 100}
STATELESS = {"gamma": 0, "epsilon": Linear(1, 0, 2_000)}


def optima_reached(make, name, runs, order):
    """Return in how many runs each action is played by 97.5% of the agents, and so in 95% of the games, at the end."""
    named = games.GAMES[name]()
    cells = [
        [dict(zip(map(tuple, named.outcomes[a, b, ::-1]), named.probabilities[a, b, ::-1], strict=True)) for b in order]
        for a in order
    ]
    env = netgames_v0.vector_env(runs, game=Game.stochastic(cells), **PAPER)
    shares = train(env, make(env, seed=0), 2_500, seed=0).action_shares[:, -100:].mean(axis=1)
    return (shares >= 0.975).sum(axis=0)[np.argsort(order)]


@pytest.mark.parametrize("order", [[0, 1, 2], [1, 2, 0]])
@pytest.mark.parametrize(
    ("make", "solves"),
    [
        (IndividualActionLearner, [True, True, True, False]),
        (JointActionLearner, [True, True, True, True]),
        (partial(IndependentQ, **STATELESS), [False, False, False, False]),
        (partial(HystereticQ, **STATELESS), [True, True, True, False]),
    ],
)
def test_who_solves_which_game(make, solves, order):
    for name, solved in zip(GAMES, solves, strict=True):
        reached = optima_reached(make, name, 10, order)
        optimal = reached[0] + reached[2] * (name == "penalty")
        assert optimal >= 9 if solved else optimal <= 1, name


@pytest.mark.parametrize("make", [IndividualActionLearner, JointActionLearner])
def test_the_penalty_game_splits_evenly(make):
    assert optima_reached(make, "penalty", 60, [0, 1, 2]) == pytest.approx([30, 0, 30], abs=16)


def rounds(env, learner, steps, rng):
    """Play at random, and yield for each agent that played its role and all that it could observe, its own first."""
    observations, _ = env.reset(seed=0)
    for _ in range(steps):
        actions = dict(zip(env.agents, rng.integers(3, size=env.n_agents).tolist(), strict=True))
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        roles = {i: int(seen[-1]) for i, seen in enumerate(observations.values()) if seen[-2]}
        seen = [(actions[name], after[name][3:6].argmax(), rewards[name]) for name in actions]
        for agent, role in roles.items():
            yield agent, role, [seen[agent], *(seen[other] for other in env.graph[agent] if roles.get(other) == role)]
        observations = after


@pytest.mark.parametrize("network", ["complete", "random"])
def test_both_rules_match_plain_python_when_every_peer_is_observed(network):
    rng = np.random.default_rng(0)
    env = netgames_v0.parallel_env(
        game=Game.common(rng.normal(size=(3, 3))), network=network, n_agents=9, interaction="matching"
    )
    learner, values = IndividualActionLearner(env, observed=99, alpha=0.3), np.zeros((9, 2, 3))
    for agent, role, seen in rounds(env, learner, 50, rng):
        best, _, highest = max(seen, key=lambda observation: observation[2])
        frequency = sum((a, r) == (best, highest) for a, _, r in seen) / len(seen)
        values[agent, role, best] += 0.3 * (highest * frequency - values[agent, role, best])
    assert_allclose(learner.values[0], values)

    learner, (q, counts) = JointActionLearner(env, observed=99, alpha=0.3), np.zeros((2, 9, 2, 3, 3))
    for agent, role, seen in rounds(env, learner, 100, rng):
        for a, b, reward in seen:
            q[agent, role, a, b] += 0.3 * (reward - q[agent, role, a, b])
            counts[agent, role, a, b] += 1
    at_best = np.take_along_axis(counts, q.argmax(axis=3)[..., None], axis=3)[..., 0]
    assert_allclose(learner.values[0], q.max(axis=3) * at_best / counts.sum(axis=3).clip(1))


@pytest.mark.parametrize("network", ["complete", nx.star_graph(4)])
def test_peers_are_drawn_evenly_and_without_replacement(network):
    """Each agent plays its own number, so the first agent's counts tell whom it has observed."""
    env = netgames_v0.vector_env(3_000, game=np.ones((5, 5)), network=network, n_agents=5)
    learner, (observations, _) = JointActionLearner(env, observed=2, seed=0), env.reset()
    actions = np.tile(np.arange(5), (3_000, 1))
    after, rewards, terminations, truncations, _ = env.step(actions)
    learner.update(observations, actions, rewards, after, terminations, truncations)
    observed = learner.by_agent(learner.state.joint_counts)[:, 0].sum(axis=2).astype(int)
    seen = Counter(tuple(np.repeat(np.arange(5), counts)) for counts in observed)
    assert set(seen) == {(0, *pair) for pair in itertools.combinations(range(1, 5), 2)}
    assert_array_equal(np.abs(np.array(list(seen.values())) - 500) < 100, True)
