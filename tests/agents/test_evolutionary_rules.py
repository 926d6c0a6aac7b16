"""The evolutionary rules against their definitions, under both schedules."""

import itertools
from functools import partial

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from netgames_agents import (
    BestImitation,
    BestResponse,
    DeathBirth,
    FermiImitation,
    ProportionalImitation,
    fixation,
    train,
)
from netgames_env import games, netgames_v0

pytestmark = pytest.mark.slow

KITE = nx.Graph([(0, 1, {"w": 0.5}), (1, 2, {"w": 2}), (0, 2, {"w": 1}), (2, 3, {"w": 1.5})])
SETTINGS = {
    "weighted, with self-play": {"game": games.snowdrift(), "weight": "w", "self_play": True},
    "three actions, by the mean": {"game": "rock_paper_scissors", "reward": "mean"},
    "two sides": {"game": "battle_of_the_sexes"},
    "groups": {"game": "public_goods_with_loners"},
}


class Oracle:
    """Each rule returns the chance of each action for one agent, from rewards that the environment has paid."""

    def __init__(self, settings):
        env = netgames_v0.parallel_env(network=KITE, **settings)
        self.n_actions = env.description.n_actions
        self.states = list(itertools.product(range(self.n_actions), repeat=len(KITE)))
        envs = netgames_v0.vector_env(len(self.states), network=KITE, **settings)
        envs.reset(seed=0)
        self.rewards = dict(zip(self.states, envs.step(np.array(self.states))[1], strict=True))
        self.weights = nx.to_numpy_array(KITE, weight=settings.get("weight"))
        self.games = self.weights.sum(axis=1) + (settings.get("self_play", False) or env.description.reach > 1)
        if settings.get("reward") == "mean":
            self.games[:] = 1
        self.range = self.range_of(settings["game"])

    def range_of(self, game):
        if game == "public_goods_with_loners":
            payoff = games.public_goods_with_loners().payoff
            groups = [group for size in (2, 3, 4) for group in itertools.product(range(3), repeat=size)]
            return np.ptp([payoff(group[0], tuple(np.bincount(group, minlength=3))) for group in groups])
        return np.ptp(netgames_v0.parallel_env(game=game).game.payoffs)

    def copying(self, state, agent, chances):
        """`chances` are of copying each neighbor. With what is left, the agent keeps its action."""
        by_action = np.bincount([state[other] for other in KITE[agent]], chances, self.n_actions)
        by_action[state[agent]] += 1 - by_action.sum()
        return by_action

    def fermi(self, state, agent):
        paid = self.rewards[state]
        return self.copying(state, agent, 1 / (1 + np.exp(paid[agent] - paid[list(KITE[agent])])) / len(KITE[agent]))

    def proportional(self, state, agent):
        others, paid = list(KITE[agent]), self.rewards[state]
        chances = (paid[others] - paid[agent]) / (self.range * np.maximum(self.games[agent], self.games[others]))
        return self.copying(state, agent, chances.clip(0, 1) / len(others))

    def death_birth(self, state, agent):
        others = list(KITE[agent])
        fitness = self.weights[agent, others] * (1 + 0.2 * self.rewards[state][others])
        return self.copying(state, agent, fitness / fitness.sum())

    def best(self, state, agent):
        near, paid = [agent, *KITE[agent]], self.rewards[state]
        best = {state[other] for other in near if np.isclose(paid[other], paid[near].max())}
        return self.any_of({state[agent]} & best or best)

    def replies(self, state, agent):
        deviations = [(*state[:agent], action, *state[agent + 1 :]) for action in range(self.n_actions)]
        return np.array([self.rewards[deviation][agent] for deviation in deviations])

    def logit(self, state, agent):
        odds = np.exp(self.replies(state, agent) / 2)
        return odds / odds.sum()

    def best_reply(self, state, agent):
        replies = self.replies(state, agent)
        return self.any_of(np.flatnonzero(np.isclose(replies, replies.max())))

    def any_of(self, actions):
        return np.isin(range(self.n_actions), list(actions)) / len(actions)

    def step(self, rule, update):
        """Return the chance that one step leads from each joint action to each other."""
        chances = np.zeros((len(self.states),) * 2)
        for row, state in enumerate(self.states):
            revised = [getattr(self, rule)(state, agent) for agent in KITE]
            for column, after in enumerate(self.states):
                each = [revised[agent][after[agent]] for agent in KITE]
                moved = [agent for agent in KITE if after[agent] != state[agent]]
                in_an_event = np.sum(each) if not moved else each[moved[0]] * (len(moved) == 1)
                chances[row, column] = np.prod(each) if update == "synchronous" else in_an_event / len(KITE)
        return chances if update == "synchronous" else np.linalg.matrix_power(chances, len(KITE))


RULES = {
    "fermi": partial(FermiImitation, noise=1),
    "proportional": ProportionalImitation,
    "death_birth": partial(DeathBirth, selection=0.2),
    "best": BestImitation,
    "logit": partial(BestResponse, noise=2),
    "best_reply": BestResponse,
}
CASES = [  # compiling takes a while, so each rule meets each setting under one schedule
    (rule, setting, ("synchronous", "sequential")[(min(row, 4) + column) % 2])
    for row, rule in enumerate(RULES)
    for column, setting in enumerate(SETTINGS)
    if setting != "two sides" or row >= 4
]


@pytest.mark.parametrize(("rule", "setting", "update"), CASES)
def test_a_step_follows_the_exact_chain(rule, setting, update):
    oracle, runs = Oracle(SETTINGS[setting]), 30_000
    env = netgames_v0.vector_env(runs, network=KITE, **SETTINGS[setting])
    steps = 1 if update == "sequential" else 2  # a synchronous round shows the strategies of the one before
    played = train(env, RULES[rule](env, seed=0), steps, seed=0, update=update, record="actions").records["actions"]
    expected = oracle.step(rule, update).mean(axis=0)
    reached = np.ravel_multi_index(played[:, -1].T, [oracle.n_actions] * len(KITE))
    errors = np.bincount(reached, minlength=len(expected)) / runs - expected
    assert (np.abs(errors) <= 5 * np.sqrt(expected.clip(0) / runs) + 2 / runs * (expected > 1e-12) + 1e-12).all()


@pytest.mark.parametrize("rule", ["proportional", "best", "best_reply"])
def test_a_run_stops_exactly_where_nothing_can_change(rule):
    settings = {"game": games.stag_hunt(stag=3, hare=1), "weight": "w", "self_play": True}
    oracle, env = Oracle(settings), netgames_v0.vector_env(400, network=KITE, **settings)
    history = train(env, RULES[rule](env, seed=0), 1, seed=0, record="actions")
    is_absorbing = np.isclose(oracle.step(rule, "synchronous").diagonal(), 1)
    assert_array_equal(
        history.stopped_at > 0, is_absorbing[np.ravel_multi_index(history.records["actions"][:, 0].T, [2] * 4)]
    )


def test_rewards_that_differ_only_by_rounding_are_tied():
    graph = nx.Graph([(0, 1), (0, 2), (0, 3), (1, 4)])  # the defector gets 3 × 0.1, and its neighbor 1 gets 0.3
    env = netgames_v0.parallel_env(game=[[0.3, 0], [0.1, 0]], network=graph)
    actions = train(env, BestImitation(env, start=[1, 0, 0, 0, 0], seed=0), 2, record="actions").records["actions"]
    assert actions[0, 1].tolist() == [1, 0, 1, 1, 0]


def test_rewards_that_cancel_to_zero_are_tied_too():
    env = netgames_v0.vector_env(400, game=[[0.3, -0.1], [0, 0]], network=nx.star_graph(4))
    history = train(env, BestResponse(env, start=[0, 0, 1, 1, 1], seed=0), 2, record="actions")
    assert history.records["actions"][:, 1, 0].mean() == pytest.approx(0.5, abs=0.1)


def test_one_defector_makes_a_symmetric_kaleidoscope():
    game, start = games.weak_dilemma(temptation=1.85), np.zeros((21, 21), int)
    start[10, 10] = 1
    env = netgames_v0.parallel_env(game=game, network="lattice", n_agents=441, mean_degree=8, self_play=True)
    actions = train(env, BestImitation(env, start=start.ravel()), 30, record="actions").records["actions"]
    frames = actions.reshape(30, 21, 21)
    assert frames[:3].sum(axis=(1, 2)).tolist() == [1, 9, 25]
    assert_array_equal(frames, np.rot90(frames, axes=(1, 2)))


def test_a_mutant_that_freezes_is_counted_apart():
    env = netgames_v0.parallel_env(game=games.weak_dilemma(temptation=1.1), network="ring", n_agents=9)
    result = fixation(env, BestImitation(env), mutant="defect", runs=200, seed=0)
    assert (result.fixed, result.frozen > 100) == (0, True)


@pytest.mark.parametrize("rule", ["proportional", "death_birth", "logit"])
@pytest.mark.parametrize("update", ["synchronous", "sequential"])
def test_each_replica_is_read_by_its_own_game(rule, update):
    def trained(*temptations):
        played, seeds = [games.weak_dilemma(temptation=b) for b in temptations], [3] * len(temptations)
        env = netgames_v0.vector_env(len(played), game=played, n_agents=60)
        return train(env, RULES[rule](env, seed=seeds), 20, seed=seeds, update=update).payoff

    assert_array_equal(trained(1.1, 4)[1:], trained(4))


@pytest.mark.parametrize("make", [ProportionalImitation, BestResponse])
def test_a_rule_that_has_read_one_game_refuses_another_but_loads_for_it(make, tmp_path):
    env, other = (netgames_v0.parallel_env(game=games.weak_dilemma(temptation=b)) for b in (1.1, 9))
    make(env, seed=0).save(tmp_path / "rule.npz")
    with pytest.raises(ValueError, match="payoffs of another game"):
        train(other, make(env), 5)
    train(netgames_v0.parallel_env(game=env.game), make(env), 5)
    loaded, made = (
        train(other, one, 9, seed=0) for one in (make.load(tmp_path / "rule.npz", other), make(other, seed=0))
    )
    assert_array_equal(loaded.payoff, made.payoff)


def test_start_takes_names_and_numbers_and_is_saved(tmp_path):
    env = netgames_v0.vector_env(2, network=KITE)
    FermiImitation(env, start=["defect", 0, np.int8(1), "cooperate"]).save(tmp_path / "rule.npz")
    assert FermiImitation.load(tmp_path / "rule.npz", env).act(env.reset()[0]).tolist() == [[1, 0, 1, 0]] * 2


@pytest.mark.parametrize(
    ("make", "settings", "message"),
    [
        (partial(BestImitation, start=[0, 1]), {}, "each of the environment's 4 agents"),
        (partial(BestImitation, start=np.zeros((2, 2), int)), {}, "ravel"),
        (partial(BestImitation, start=np.array([0, 1, 2, 0])), {}, "from 0 to 1"),
        (partial(BestImitation, start=np.full(4, 0.5)), {}, "integer|whole"),
        (partial(BestImitation, start=[0] * 4, initial=[1, 0]), {}, "Give only one"),
        (partial(DeathBirth, selection=0.5), {"game": "donation"}, "at most 0.333333.*as low as -3"),
        (partial(BestResponse, noise=-1), {}, "at least 0"),
        (BestResponse, {"interaction": "matching"}, "all_neighbors"),
        (BestResponse, {"reward": "team"}, "team"),
    ],
)
def test_bad_options_are_refused(make, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make(netgames_v0.parallel_env(network=KITE, **settings))
