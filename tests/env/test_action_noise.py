"""`action_noise=p`, against the plain environment and brute force."""

import itertools

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from loops import dict_loop
from netgames_agents import (
    BestResponse,
    Constant,
    CoordinatedQ,
    DeathBirth,
    FermiImitation,
    IndependentQ,
    critical_ratio,
    evaluate,
    fixation,
    train,
)
from netgames_agents.training import compiled
from netgames_env import Game, GroupGame, games, netgames_v0

pytestmark = pytest.mark.slow

KITE = nx.Graph([(0, 1), (0, 2), (1, 2), (2, 3)])
ASYMMETRIC = Game(np.random.default_rng(0).normal(size=(3, 3, 2)))
IN_GROUPS = GroupGame.of_counts(
    lambda own, counts: np.sin(own + counts[0] * counts[1] + 3 * counts[2]), list("abc"), name="groups"
)


def test_each_other_action_is_played_as_often_and_the_round_is_that_of_the_actions_played():
    env, plain = (netgames_v0.vector_env(64, game=ASYMMETRIC, n_agents=50, action_noise=p) for p in (0.3, 0))
    env.reset(seed=0)
    plain.reset(seed=0)
    chosen, played = np.random.default_rng(0).integers(3, size=(30, 64, 50)), []
    for actions in chosen:
        seen, rewards, *_ = env.step(actions)
        played.append(env.stats.actions)
        plainly_seen, plain_rewards, *_ = plain.step(played[-1])
        assert_array_equal(seen, plainly_seen)
        assert_array_equal(rewards, plain_rewards)
        assert_array_equal(env.stats.action_shares, plain.stats.action_shares)
    counts = np.bincount((3 * chosen + played).ravel()).reshape(3, 3)
    assert_allclose(counts / counts.sum(axis=1, keepdims=True), 0.15 + 0.55 * np.eye(3), atol=0.01)
    slipped = chosen != played
    for axis in range(3):  # independently by round, replica and agent
        assert (slipped & np.roll(slipped, 1, axis)).mean() == pytest.approx(0.09, abs=0.005)


def test_every_loop_gives_the_same_numbers_and_records_what_was_played():
    settings = {"n_agents": 12, "action_noise": 0.2, "max_cycles": 7}
    env, envs = netgames_v0.parallel_env(**settings), netgames_v0.vector_env(9, **settings)
    by_hand, together = IndependentQ(env, seed=0), IndependentQ(envs, seed=0)
    payoffs = dict_loop(env, by_hand, 50, seed=1)
    history = train(envs, together, 50, seed=1, record=["actions"])
    assert_array_equal(history.payoff[:1], payoffs)
    assert_array_equal(together.q[:1], by_hand.q)
    assert_array_equal(history.records["actions"][0, -1], env.stats.actions)
    assert_allclose(history.records["actions"].mean(axis=2), history.action_shares[..., 1])


def test_threads_that_share_a_replica_give_the_same_numbers(monkeypatch):
    monkeypatch.setattr(compiled, "_AGENTS_PER_THREAD", 10)
    monkeypatch.setattr(compiled._Sharing, "is_on", property(lambda self: True, lambda self, on: None), raising=False)
    env = netgames_v0.parallel_env(n_agents=1_600, action_noise=0.2)
    alone, shared = IndependentQ(env, seed=0), IndependentQ(env, seed=0)
    train(env, alone, 40, seed=1, threads=1, record=["actions"])
    train(env, shared, 40, seed=1, threads=3, record=["actions"])
    assert_array_equal(shared.q, alone.q)


def test_no_run_stops_by_itself_and_imitators_copy_what_was_chosen():
    env = netgames_v0.parallel_env(action_noise=0.02)
    learner = FermiImitation(env, start=[0] * 10, seed=0)
    history = train(env, learner, 2_000, seed=0)
    assert history.stopped_at.tolist() == [-1]
    assert history.action_shares[..., 1].mean() == pytest.approx(0.02, abs=0.005)
    assert not learner.state.strategy.any()


def payoffs_of(env, actions):
    payoffs = np.zeros(len(actions))
    if isinstance(env.game, GroupGame):
        for host in env.graph:
            group = [host, *env.graph[host]]
            counts = tuple(np.bincount(actions[group], minlength=3))
            payoffs[group] += [IN_GROUPS.payoff(action, counts) for action in actions[group]]
        return payoffs
    for link in env.graph.edges:
        payoffs[sorted(link)] += env.game.payoffs[*actions[sorted(link)]]
    return payoffs + env.description.self_play * env.game.payoffs[actions, actions, 0]


@pytest.mark.parametrize("noise", [0.2, 0.9])
@pytest.mark.parametrize(
    "settings",
    [
        {"game": ASYMMETRIC, "network": KITE},
        {"game": Game([[1, 3], [2, 0]]), "network": KITE, "self_play": True},
        {"game": games.snowdrift(), "network": "complete", "n_agents": 5, "self_play": True},
        {"game": Game([[0, 3], [2, 1]]), "network": "complete", "n_agents": 5, "self_play": True},
        {"game": IN_GROUPS, "network": KITE},
    ],
)
def test_scores_are_expectations_over_every_joint_action_played(settings, noise):
    env = netgames_v0.parallel_env(**settings)
    n_actions, n_agents = env.description.n_actions, env.n_agents
    joint = np.array(list(itertools.product(range(n_actions), repeat=n_agents)))
    noisy = netgames_v0.vector_env(len(joint), action_noise=noise, **settings)
    payoffs = np.array([payoffs_of(env, actions) for actions in joint])
    seats = 2 * env.graph.number_of_edges() + n_agents * (env.description.self_play or env.game.name == "groups")
    changed = (joint[:, None] != joint).sum(axis=2)
    expected = ((1 - noise) ** (n_agents - changed) * (noise / (n_actions - 1)) ** changed) @ payoffs
    by_agent = expected.T.reshape(n_agents, *[n_actions] * n_agents)
    gains = [own.max(axis=agent, keepdims=True) - own for agent, own in enumerate(by_agent)]

    score = evaluate(noisy, lambda observations: joint, rounds=1)
    assert_allclose(score.agent_payoffs, expected, atol=1e-12)
    assert_allclose(score.payoff, expected.sum(axis=1) / seats, atol=1e-12)
    assert_allclose(score.nash_gap, np.max(gains, axis=0).ravel(), atol=1e-12)
    unaided = evaluate(noisy, lambda observations: 0 * joint, rounds=1)  # it has not been shown the best
    assert unaided.proved
    assert unaided.optimum == pytest.approx(expected.sum(axis=1).max() / seats)


def test_a_steady_policy_is_scored_exactly_in_each_replicas_game():
    own_games = [games.donation(benefit=benefit, cost=1) for benefit in (3, 5)]
    envs = netgames_v0.vector_env(2, game=own_games, network=KITE, interaction="matching", action_noise=0.1)
    score = evaluate(envs, Constant(envs, action=1))
    assert_allclose([score.payoff, score.optimum], [[0.2, 0.4], [1.8, 3.6]])
    assert not score.estimated


def test_a_policy_that_reacts_to_the_noise_is_estimated():
    envs = netgames_v0.vector_env(2, action_noise=0.1)
    assert evaluate(envs, lambda seen: (seen[..., 3] > 0).astype(int), rounds=5).estimated


@pytest.mark.parametrize(
    ("settings", "use"),
    [
        ({"action_noise": 1.5}, id),
        ({"action_noise": "0.1"}, id),
        ({"game": [[1]]}, id),
        ({"game": "public_goods", "network": "star", "n_agents": 1_064}, id),
        ({}, BestResponse),
        ({"reward": "mean"}, critical_ratio),
        ({}, lambda env: train(env, IndependentQ(env), 1, update="sequential")),
        ({}, lambda env: fixation(env, DeathBirth(env), mutant=0)),
    ],
)
def test_what_has_no_meaning_is_refused(settings, use):
    with pytest.raises((ValueError, TypeError), match="action_noise"):
        use(netgames_v0.parallel_env(**{"action_noise": 0.1} | settings))


def test_coordinated_learners_average_the_noise_out_by_default():
    env = netgames_v0.vector_env(
        4, game="climbing", network="scale_free", n_agents=60, mean_degree=2, action_noise=0.05
    )
    learner = CoordinatedQ(env, seed=0)
    train(env, learner, 3_000, seed=0)
    score = evaluate(env, learner)
    assert score.proved
    assert score.payoff.mean() > 0.95 * score.optimum
