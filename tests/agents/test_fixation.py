"""`fixation`, against exact Markov chains."""

import itertools
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest
from scipy.stats import binomtest

from netgames_agents import DeathBirth, FermiImitation, IndependentQ, Linear, fixation
from netgames_agents.rules import StrategyLearner, Traits, inline, is_surrounded, random_neighbor
from netgames_env import games, netgames_v0

pytestmark = pytest.mark.slow

DONATION = games.prisoners_dilemma(reward=3, sucker=-1, temptation=4, punishment=0)
LOLLIPOP = nx.lollipop_graph(4, 2)
nx.set_edge_attributes(LOLLIPOP, dict(zip(LOLLIPOP.edges, [1, 3, 0.5, 1, 2, 1, 4, 0.2], strict=True)), "w")


def death_birth(own, theirs, weights):
    fitness = weights * (1 + 0.1 * theirs)
    return fitness / fitness.sum()


def fermi(own, theirs, weights):
    return 1 / (1 + np.exp(own - theirs)) / len(theirs)


def exactly(copying, mutant, resident, **settings):
    """Solve the chain over who is a mutant. `copying` gives an agent's chance of copying each neighbor."""
    graph = netgames_v0.parallel_env(**settings).graph
    n = len(graph)
    states = np.array(list(itertools.product([0, 1], repeat=n)))
    env = netgames_v0.vector_env(len(states), **settings)
    env.reset(seed=0)
    rewards, rates = env.step(np.where(states, mutant, resident))[1], np.zeros((len(states),) * 2)
    for (row, state), agent in itertools.product(enumerate(states), graph):
        others = list(graph[agent])
        weights = np.array([graph[agent][other].get("w", 1) for other in others])
        chances = copying(rewards[row, agent], rewards[row, others], weights)
        rates[row, row ^ 1 << n - 1 - agent] = chances[state[others] != state[agent]].sum()
    inner = (np.diag(rates.sum(axis=1)) - rates)[1:-1, 1:-1]
    return np.linalg.solve(inner, rates[1:-1, -1])[states[1:-1].sum(axis=1) == 1].mean()


@pytest.mark.parametrize(
    ("make", "copying", "mutant", "resident", "settings"),
    [
        (DeathBirth, death_birth, 0, 1, {"game": DONATION, "network": "ring", "reward": "mean"}),
        (DeathBirth, death_birth, 1, 0, {"game": DONATION, "network": LOLLIPOP, "weight": "w", "reward": "mean"}),
        (FermiImitation, fermi, 2, 1, {"game": "rock_paper_scissors", "network": LOLLIPOP}),
    ],
)
def test_it_matches_the_exact_chain(make, copying, mutant, resident, settings):
    env = netgames_v0.parallel_env(**settings)
    learner = make(env, **({"selection": 0.1} if make is DeathBirth else {"noise": 1}))
    result = fixation(env, learner, mutant=mutant, resident=resident, runs=400_000, seed=0)
    expected = exactly(copying, mutant, resident, **settings)
    assert abs(result.probability - expected) < 1.2 * (result.high - result.low)
    interval = binomtest(result.fixed, result.runs).proportion_ci(method="wilson")
    assert (result.low, result.high) == pytest.approx((interval.low, interval.high))


def test_the_chain_itself_gives_the_known_answer_on_a_ring():
    assert exactly(death_birth, 0, 1, game=DONATION, network="ring", reward="mean") == pytest.approx(0.116660, abs=1e-6)


def test_only_its_own_seed_counts_and_nothing_is_changed():
    env = netgames_v0.parallel_env(game=DONATION, network="ring", n_agents=60, reward="mean")
    learner = DeathBirth(env)
    before = learner.state.strategy.copy()
    one = fixation(env, learner, mutant="cooperate", runs=5_001, seed=1, threads=1)
    assert one == fixation(env, DeathBirth(env), mutant="cooperate", runs=5_001, seed=1, threads=3)
    assert one != fixation(env, learner, mutant="cooperate", runs=5_001, seed=2)
    assert (learner.state.strategy == before).all()
    assert (env.stats, learner.steps) == (None, 0)


class Tally(NamedTuple):
    strategy: np.ndarray
    copies: np.ndarray


@inline
def copy_and_count(state, turn, lane):
    state.strategy[lane] = turn.actions[random_neighbor(turn, lane)]
    state.copies[lane] += 1


class Counting(StrategyLearner, traits=Traits(learns_first=True, only_copies=True)):
    learn, stays = copy_and_count, is_surrounded

    def __init__(self, env, **options):
        super().__init__(env, **options)
        self.state = Tally(self.first_strategies(), np.zeros(self.lanes))


@pytest.mark.parametrize(
    ("settings", "make", "options", "message"),
    [
        ({}, IndependentQ, {}, "can return"),
        ({}, lambda env: DeathBirth(env, epsilon=0.1), {}, "epsilon=0"),
        ({}, lambda env: FermiImitation(env, noise=Linear(1, 2, 9)), {}, "no schedule"),
        ({}, DeathBirth, {"resident": 0}, "Give two actions"),
        ({}, DeathBirth, {"mutant": "cooperat"}, "Did you mean"),
        ({}, Counting, {}, "state.copies"),
        ({"game": "rock_paper_scissors"}, DeathBirth, {}, "resident="),
        ({"network": nx.Graph([(0, 1), (2, 3)])}, DeathBirth, {}, "not connected"),
        ({"game": "partially_stochastic_climbing"}, FermiImitation, {"resident": 1}, "no game with chance"),
        ({"interaction": "matching"}, DeathBirth, {}, "all_neighbors"),
        (
            {"game": games.snowdrift(cost=3), "network": "complete", "n_agents": 200},
            FermiImitation,
            {"max_events": 10**4},
            "coexist",
        ),
    ],
)
def test_what_cannot_fix_is_refused(settings, make, options, message):
    env = netgames_v0.parallel_env(**settings)
    with pytest.raises((ValueError, TypeError), match=message):
        fixation(env, make(env), **{"mutant": 0, "runs": 2_000, "seed": 0} | options)
