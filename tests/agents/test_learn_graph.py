"""`learn_graph` against networks that are known."""

from itertools import compress
from typing import ClassVar

import networkx as nx
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from netgames_agents import CoordinatedQ, learn_graph
from netgames_env import netgames_v0


def links(graph):
    return {frozenset(link) for link in graph.edges}


class Table(ParallelEnv):
    """`pay(self)` gives the rewards by agent, from `past` (the episode's joint actions) and a `coin` that all saw."""

    metadata: ClassVar = {}

    def __init__(self, pay, sizes=(2, 3, 2, 4), show=lambda coin: coin, names=None, rounds=50):
        self.pay, self.show, self.rounds = pay, show, rounds
        self.possible_agents = list(names or (f"player_{i}" for i in range(len(sizes))))
        self.spaces = {name: Discrete(size, start=-1) for name, size in zip(self.possible_agents, sizes, strict=True)}

    def action_space(self, agent):
        return self.spaces[agent]

    def observation_space(self, agent):
        return Discrete(2)

    def reset(self, seed=None, options=None):
        self.rng = self.rng if seed is None else np.random.default_rng(seed)
        self.past = []
        return self.begin_round(), {}

    def who_plays(self):
        return self.possible_agents

    def begin_round(self):
        self.coin = int(self.rng.integers(2))
        self.agents = self.who_plays() if len(self.past) < self.rounds else []
        return dict.fromkeys(self.agents, self.show(self.coin))

    def step(self, actions):
        assert list(actions) == self.agents
        assert all(-1 <= action < self.spaces[agent].n - 1 for agent, action in actions.items())
        self.now = [actions.get(name) for name in self.possible_agents]
        self.past.append(self.now)
        paid = dict(zip(self.possible_agents, self.pay(self), strict=True))
        rewards = {agent: float(paid[agent]) for agent in actions}
        return self.begin_round(), rewards, {}, dict.fromkeys(actions, not self.agents), {}


def first_matches_third(env):
    return [env.now[0] == env.now[2], 0, 0, env.rng.normal()]


@pytest.mark.slow
@pytest.mark.parametrize("game", ["prisoners_dilemma", "coordination"])
@pytest.mark.parametrize("network", ["scale_free", "random", "lattice"])
def test_it_finds_the_network_of_100_agents(game, network):
    env = netgames_v0.parallel_env(game=game, network=network, n_agents=100)
    graph = learn_graph(env, steps=2_000, seed=0)
    assert list(graph) == list(range(100))
    assert links(graph) == links(env.graph)


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        {"network": "complete"},
        {"game": "fully_stochastic_climbing"},
        {"game": "public_goods", "network": "ring"},
        {"game": "coordination", "interaction": "matching", "network": "ring"},
        {"interaction": "random_neighbor", "reward": "mean"},
        {"reward": "team"},
        {"reward": "team", "game": "climbing"},
        {"game": [[3e-60, 0], [5e-60, 1e-60]], "max_cycles": 1},
        {"game": np.eye(2) + 1e9, "max_cycles": None},
    ],
    ids=str,
)
def test_other_games_and_interactions_under_a_wrapper(arguments):
    env = netgames_v0.parallel_env(**arguments)
    assert links(learn_graph(BaseParallelWrapper(env))) == links(nx.power(env.graph, env.description.reach))


def test_a_wrapper_may_list_its_agents_beyond_the_end():
    env = BaseParallelWrapper(netgames_v0.parallel_env(max_cycles=7))
    env.agents = env.possible_agents
    assert links(learn_graph(env, 500)) == links(env.unwrapped.graph)


def test_a_weak_link_shows_between_strong_ones():
    network = nx.Graph([(0, 1, {"w": 1_000}), (1, 2, {"w": 1}), (2, 3, {"w": 1_000})])
    assert links(learn_graph(netgames_v0.parallel_env(network=network, weight="w"), 300)) == links(network)


@pytest.mark.parametrize("show", [int, lambda coin: {"seen": (np.full((2, 2), coin / 3), [1], "text")}])
@pytest.mark.parametrize("team", [False, True])
def test_an_effect_that_the_state_reverses(show, team):
    def pay(env):
        reward = ((env.now[0] == env.now[2]) == env.coin) + team * env.coin * env.now[1]
        return [reward] * 4 if team else [reward, 0, 0, 0]

    assert list(learn_graph(Table(pay, show=show)).edges) == [(0, 2)]


def test_observations_that_never_repeat():
    rng = np.random.default_rng(0)
    assert list(learn_graph(Table(first_matches_third, show=lambda coin: rng.random(3))).edges) == [(0, 2)]


@pytest.mark.parametrize(("delay", "found"), [(1, [(0, 2)]), (2, [(0, 2)]), (3, [])])
def test_an_effect_may_come_two_rounds_later(delay, found):
    def pay(env):
        return [1_000 + (len(env.past) > delay and first_is_third(env.past[-1 - delay])), 0, 0, 0]

    def first_is_third(actions):
        return actions[0] == actions[2]

    assert list(learn_graph(Table(pay)).edges) == found


def test_agents_may_sit_rounds_out_leave_or_never_come():
    env = Table(lambda env: [*first_matches_third(env), 0], sizes=(2, 1, 2, 4, 2))
    env.who_plays = lambda: [*compress(env.possible_agents, env.rng.random(5) < [len(env.past) < 30, 1, 0.5, 0.5, 0])]
    graph = learn_graph(env)
    assert (len(graph), list(graph.edges)) == (5, [(0, 2)])


def test_masked_actions_are_not_played_and_the_mask_makes_no_link():
    def pay(env):
        assert env.coin - 1 not in env.now
        return [env.now[0] == env.now[2], env.coin, 0, env.coin]

    env = Table(pay, sizes=[3] * 4, show=lambda coin: {"action_mask": (np.arange(3) != coin).astype(np.int8)})
    assert list(learn_graph(env).edges) == [(0, 2)]


@pytest.mark.parametrize(
    "noise", [lambda rng: rng.standard_cauchy(8), lambda rng: rng.random(8) < 0.005], ids=["heavy tails", "rare"]
)
def test_noise_makes_no_links_even_with_many_actions(noise):
    env = Table(lambda env: noise(env.rng), sizes=[2, 2, 3, 3, 20, 20, 60, 60])
    assert sum(len(learn_graph(env, 500, seed=seed).edges) for seed in range(10)) == 0


def test_the_seed_decides_the_play():
    env, pasts = Table(first_matches_third), []
    for seed in (1, 1, 2):
        learn_graph(env, 100, seed=seed)
        pasts.append(env.past)
    assert pasts[0] == pasts[1] != pasts[2]


@pytest.mark.parametrize(
    "labels", [[0, 1, 2, 3], [2, 0, 3, 1], [1, 2, 3, 4], list("3102"), list("abcd"), [1.0, 0.0, 3, 2]]
)
def test_coordinated_q_gets_the_right_agents_whatever_the_labels(labels, tmp_path):
    ours = netgames_v0.parallel_env(network=nx.path_graph(labels))
    other = Table(lambda env: [0, *np.equal(env.now[1:], env.now[:-1])], names=labels)
    for env in (ours, other):
        CoordinatedQ(env, graph=learn_graph(env, 500)).save(tmp_path / "learner")
        told = CoordinatedQ(env) if env is ours else CoordinatedQ(env, graph=nx.path_graph(labels))
        assert CoordinatedQ.load(tmp_path / "learner", env).groups == told.groups


def test_what_cannot_work_is_refused():
    for env in (netgames_v0.vector_env(2), netgames_v0.env()):
        with pytest.raises(TypeError, match=r"takes a ParallelEnv.*Use parallel_env"):
            learn_graph(env)
    with pytest.raises(ValueError, match="past the limit"):
        learn_graph(netgames_v0.parallel_env(network="ring", n_agents=100_000))
    with pytest.raises(ValueError, match="steps must be"):
        learn_graph(netgames_v0.parallel_env(), steps=5)
    env = Table(lambda env: [0, np.nan, 0, 0])
    with pytest.raises(ValueError, match="that of player_1 is nan"):
        learn_graph(env)
    env.spaces["player_2"] = Box(0, 1)
    with pytest.raises(TypeError, match="of player_2 is Box"):
        learn_graph(env)


def team_of_two_pairs(env):
    """Agents 0 and 1 gain by matching. The others' actions only add."""
    return [(env.now[0] == env.now[1]) + sum(action or 0 for action in env.now[2:])] * 4


def test_a_team_stays_one_when_an_agent_leaves():
    env = Table(team_of_two_pairs)
    env.who_plays = lambda: env.possible_agents[: 4 if len(env.past) < 20 else 3]
    assert list(learn_graph(env).edges) == [(0, 1)]


def test_a_team_stays_one_when_its_rewards_differ_by_rounding():
    env = Table(lambda env: team_of_two_pairs(env) * (1 + 1e-15 * np.arange(4)))
    assert list(learn_graph(env).edges) == [(0, 1)]


def test_agents_who_take_turns_are_no_team():
    env = Table(lambda env: [0, env.past[-2][0] if env.now[1] is not None else 0], sizes=(2, 2))
    env.who_plays = lambda: [env.possible_agents[len(env.past) % 2]]
    assert list(learn_graph(env).edges) == [(0, 1)]
