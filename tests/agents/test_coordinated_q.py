import itertools
import tracemalloc
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest

from netgames_agents import CoordinatedQ, Group, evaluate, train
from netgames_env import GroupGame, games, netgames_v0
from oracles import best_payoff

THESIS = {"alpha": 0.1, "gamma": 0.9, "epsilon": 0.1}
BIG_GAMES = ["prisoners_dilemma", "coordination", "stag_hunt", "climbing", "penalty"]


def greedy_payoffs(env, steps, **options):
    learner = CoordinatedQ(env, seed=0, **options)
    train(env, learner, steps, seed=0)
    return evaluate(env, learner).payoff


def relabelled(name):
    return games.GAMES[name]().payoffs[::-1, ::-1]


SINGLE_TABLES = [{"grouping": "acyclic", "n_groups": 2}, {"grouping": "covering", "n_groups": 2}]
SUMS_OF_TABLES = [{}, {"grouping": [Group([0, 1, 2], [[2, 0], [1, 3, 0]]), Group([2, 3], [[3], [2, 3]])]}]


@pytest.mark.parametrize(
    ("options", "horizon", "gamma"),
    [
        *((options, *case) for options in SINGLE_TABLES for case in [(1, 0.0), (1, 0.7), (2, 0.7), (3, 0.7)]),
        *((options, 1, 0.0) for options in SUMS_OF_TABLES),  # with a discount, see test_coordinated_states.py
    ],
)
def test_tables_and_greedy_actions_are_those_of_a_plain_python_learner(options, horizon, gamma):
    """The best value in a history does not depend on how ties fall, but its share per group does: so the oracle
    takes a* from the learner, and checks by brute force that it is one."""
    rng = np.random.default_rng(0)
    env = netgames_v0.parallel_env(game=rng.normal(size=(2, 2, 2)), network=nx.lollipop_graph(3, 1), max_cycles=20)
    learner = CoordinatedQ(env, alpha=0.4, gamma=gamma, horizon=horizon, seed=0, **options)
    groups, tables = learner.groups, defaultdict(float)

    def cells(number, past, joint):
        for place, scope in enumerate(groups[number].scopes):
            yield number, place, tuple(tuple(actions[agent] for agent in scope) for actions in (*past, joint))

    def q(number, past, joint):
        return sum(tables[cell] for cell in cells(number, past, joint))

    def check_best(past, joint):
        totals = {a: sum(q(g, past, a) for g in range(len(groups))) for a in itertools.product(range(2), repeat=4)}
        assert totals[tuple(joint)] == pytest.approx(max(totals.values()))

    for step in range(120):
        if not env.agents:
            (observations, _), past = env.reset(), ()
        best = learner.state.learned.best[0].tolist()
        if horizon == 1 or not past:
            check_best(past, learner.act(observations, explore=False).values())
        joint = (rng.random(4) < 0.3).astype(int).tolist()
        actions = dict(zip(env.agents, joint, strict=True))
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        following = (joint, *past)[: horizon - 1]
        if horizon > 1:
            best = list(learner.act(after, explore=False).values())
            check_best(following, best)
        for number, group in enumerate(groups):
            reward = sum(rewards[f"agent_{member}"] for member in group.members)
            error = reward + gamma * q(number, following, best) - q(number, past, joint)
            for cell in cells(number, past, joint):
                tables[cell] += 0.4 * error / len(group.scopes)
        observations, past = after, following
        assert learner.state.learned.tables.sum() == pytest.approx(sum(tables.values())), step


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("game", [games.prisoners_dilemma().payoffs, relabelled("prisoners_dilemma")])
def test_all_cooperate_in_the_prisoners_dilemma(game, scale):
    env = netgames_v0.vector_env(8, game=scale * game)
    payoff = train(env, CoordinatedQ(env, seed=0), 4_000).payoff[:, 2_000:].mean() / scale
    assert payoff == pytest.approx(0.95**2 * 3 + 0.95 * 0.05 * 5 + 0.05**2, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("n_actions", [2, 3])
def test_it_finds_the_optimum_of_random_games_on_weighted_networks(n_actions):
    rng, found = np.random.default_rng(0), []
    for seed in range(20):
        graph, game = nx.gnm_random_graph(9, 18, seed=seed), rng.normal(size=(n_actions, n_actions, 2))
        nx.set_edge_attributes(graph, {link: rng.uniform(0.2, 5) for link in graph.edges}, "w")
        payoff = greedy_payoffs(netgames_v0.parallel_env(game=game, network=graph, weight="w"), 3_000)
        found.append(payoff == pytest.approx(best_payoff(graph, game, "w")))
    assert sum(found) >= 18


@pytest.mark.slow
@pytest.mark.parametrize("name", BIG_GAMES)
def test_it_finds_the_optimum_under_a_team_reward(name):
    env = netgames_v0.vector_env(10, game=relabelled(name), reward="team")
    assert np.median(greedy_payoffs(env, 3_000)) == pytest.approx(env.game.payoffs[-1, -1, 0])


@pytest.mark.slow
@pytest.mark.parametrize("network", ["scale_free", "lattice"])
@pytest.mark.parametrize("name", ["prisoners_dilemma", "coordination", "stag_hunt"])
def test_it_comes_near_the_optimum_where_max_sum_is_not_exact(name, network):
    env = netgames_v0.vector_env(2, game=relabelled(name), network=network, n_agents=400)
    assert not CoordinatedQ(env).exact
    assert greedy_payoffs(env, 2_000).min() >= 0.99 * env.game.payoffs[1, 1, 0]


@pytest.mark.slow
@pytest.mark.parametrize("horizon", [2, 3])
def test_the_default_still_cooperates_with_a_longer_horizon(horizon):
    assert greedy_payoffs(netgames_v0.vector_env(4), 10_000, horizon=horizon).min() > 2.97


@pytest.mark.parametrize("game", ["prisoners_dilemma", relabelled("prisoners_dilemma")])
def test_a_grouping_that_cuts_links_hides_the_harm_done_across_them(game):
    def payoff(grouping, n_groups):
        env = netgames_v0.vector_env(4, game=game, network="random")
        learner = CoordinatedQ(env, grouping=grouping, n_groups=n_groups, seed=0, **THESIS)
        return train(env, learner, 30_000).payoff[:, -5_000:].mean()

    assert min(payoff("acyclic", 1), payoff("covering", 3)) > 2.85
    assert 1.5 < payoff("acyclic", 3) < 2.8


@pytest.mark.parametrize(("exploration", "all_greedy"), [("agent", 0.85**5), ("delegate", 0.7 + 0.3 / 2**5)])
def test_a_delegate_explores_for_its_whole_group(exploration, all_greedy):
    env = netgames_v0.vector_env(5_000, network="ring")
    learner = CoordinatedQ(env, grouping="covering", n_groups=2, epsilon=0.3, exploration=exploration, seed=0)
    observations, _ = env.reset()
    same = (learner.act(observations) == learner.act(observations, explore=False)).reshape(-1, 2, 5).all(axis=2)
    assert [*same.mean(axis=0), same.all(axis=1).mean()] == pytest.approx([all_greedy] * 2 + [all_greedy**2], abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("game", ["prisoners_dilemma", relabelled("prisoners_dilemma")])
@pytest.mark.parametrize("interaction", ["matching", "random_neighbor"])
@pytest.mark.parametrize("network", ["scale_free", "complete"])
def test_all_cooperate_under_random_pairings(network, interaction, game):
    env = netgames_v0.vector_env(4, game=game, network=network, interaction=interaction)
    assert greedy_payoffs(env, 10_000) == pytest.approx([3] * 4)


@pytest.mark.slow
def test_before_any_update_each_agent_breaks_its_ties_at_random():
    env = netgames_v0.vector_env(4, network="lattice", n_agents=400)
    actions = CoordinatedQ(env, seed=0).act(env.reset(seed=0)[0], explore=False)
    assert np.abs(actions.mean(axis=1) - 0.5).max() < 0.15
    assert len(np.unique(actions, axis=0)) == 4


def test_each_role_gets_its_own_action():
    env = netgames_v0.vector_env(4, game=[[(0, 0), (5, 4)], [(1, 1), (0, 0)]], interaction="matching")
    assert greedy_payoffs(env, 5_000) == pytest.approx([4.5] * 4)


@pytest.mark.slow
def test_it_solves_the_fully_stochastic_climbing_game():
    assert greedy_payoffs(netgames_v0.vector_env(4, game="fully_stochastic_climbing"), 15_000).tolist() == [11] * 4


@pytest.mark.slow
@pytest.mark.parametrize("r", [0.7, 1.5, 3])
def test_all_contribute_to_public_goods_whenever_that_pays(r):
    env = netgames_v0.vector_env(4, game=games.public_goods(r=r))
    assert greedy_payoffs(env, 3_000) == pytest.approx([max(r - 1, 0)] * 4)


@pytest.mark.slow
def test_a_group_game_that_pairs_cannot_represent_gets_a_table_per_pool():
    volunteer = GroupGame(lambda action, cooperators, size: 3 * (cooperators > 0) - (action == 0))
    env = netgames_v0.parallel_env(game=volunteer, network="ring", n_agents=9)
    assert greedy_payoffs(env, 5_000) == pytest.approx(3 - 1 / 3)
    with pytest.raises(ValueError, match="not linear"):
        CoordinatedQ(netgames_v0.parallel_env(game=volunteer, network="star", n_agents=50))


def test_other_groupings_refuse_roles():
    with pytest.raises(ValueError, match="only grouping='links'"):
        CoordinatedQ(netgames_v0.parallel_env(interaction="matching"), grouping="covering")


def test_tables_that_would_take_gigabytes_are_refused_before_they_are_made():
    env = netgames_v0.parallel_env(game="public_goods", network="star", n_agents=4_000)
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"about 5.1 GB"):
        CoordinatedQ(env)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7
