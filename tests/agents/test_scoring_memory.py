"""A score describes what the policy does: with its memory running, under wrappers, and by chance."""

import pickle
import random
from functools import partial
from typing import NamedTuple

import gymnasium
import networkx as nx
import numpy as np
import pytest
from gymnasium.vector import VectorWrapper
from gymnasium.wrappers.vector import DictInfoToList
from pettingzoo.utils import BaseParallelWrapper

from netgames_agents import Constant, CoordinatedQ, IndependentQ, Population, Random, TitForTat, evaluate, train
from netgames_agents.rules import RuleLearner, inline
from netgames_env import netgames_v0
from netgames_env.mechanisms.matching_odds import _enumerate, _sample

pytestmark = pytest.mark.slow

PAIR = {"network": "complete", "n_agents": 2, "max_cycles": 10}
GRIM = (2.5 + 9 * 1) / 10  # against a defector, it is fooled in the first round only


class Grim:
    agents = ("agent_0",)

    def __init__(self):
        self.cheated = False

    def act(self, observations, explore=True):
        return {"agent_0": int(self.cheated)}

    def update(self, observations, actions, *rest):
        self.cheated |= actions["agent_1"] == 1


class GrimThatAlsoLearns(Grim):
    remember = Grim.update

    def update(self, *step):
        raise AssertionError("It learned while it was scored.")


class GrimByLambda(Grim):
    def __init__(self):
        super().__init__()
        self.rules = {"agent_0": lambda: int(self.cheated)}

    def act(self, observations, explore=True):
        return {agent: rule() for agent, rule in self.rules.items()}


class GrimSubclass(Constant):
    cheated = False

    def act(self, observations, explore=True):
        return {"agent_0": int(self.cheated)}

    update = Grim.update


class Grudge(NamedTuple):
    histories: np.ndarray  # none of these names means anything to the library
    store: np.ndarray
    layout: float


@inline
def retaliate(state, turn, lane):
    return state.histories[lane]


@inline
def bear_a_grudge(state, turn, lane):
    state.histories[lane] |= turn.next_observations[3, lane] > 0


@inline
def forgive(state, turn, lane):
    state.store[lane] += 1
    state.histories[lane] = state.store[lane] > 1e9


class GrimByLearning(RuleLearner):
    choose, learn = retaliate, bear_a_grudge

    def __init__(self, env, *, agents=None):
        super().__init__(env, agents=agents)
        self.state = Grudge(np.zeros(self.lanes, np.int64), np.zeros(self.lanes), 1.0)


class GrimByMemory(GrimByLearning):
    learn, remember = forgive, bear_a_grudge


@pytest.mark.parametrize("wrap", [lambda env: env, BaseParallelWrapper])
@pytest.mark.parametrize(
    "make",
    [
        lambda env: Grim(),
        lambda env: GrimThatAlsoLearns(),
        lambda env: GrimByLambda(),
        *(partial(kind, agents=[0]) for kind in (GrimSubclass, GrimByLearning, GrimByMemory)),
    ],
)
def test_a_grim_trigger_is_scored_with_its_memory_running_and_stays_as_it_was(make, wrap):
    env = wrap(netgames_v0.parallel_env(**PAIR))
    grim = make(env)
    population = Population(env, [grim, Constant(env, action=1, agents=[1])])
    before = pickle.dumps(getattr(grim, "state", None)), getattr(grim, "cheated", None), getattr(grim, "steps", 0)
    assert evaluate(env, population, episodes=3).payoff == pytest.approx(GRIM)
    after = pickle.dumps(getattr(grim, "state", None)), getattr(grim, "cheated", None), getattr(grim, "steps", 0)
    assert after == before


def test_a_subclass_of_population_is_scored_by_its_own_act():
    class Contrary(Population):
        def act(self, observations, explore=True):
            return {agent: 1 - action for agent, action in super().act(observations, explore=explore).items()}

    env = netgames_v0.parallel_env()
    assert evaluate(env, Contrary(env, [Constant(env)])).payoff == 1


def test_a_learner_that_holds_the_environment_sees_the_copy_that_is_played():
    class Peeker:
        def __init__(self, env):
            self.env = env

        def act(self, observations, explore=True):
            return dict.fromkeys(observations, int(observations["agent_0"].any() and self.env.stats.payoff == 3))

        def update(self, *step):
            pass

    env = netgames_v0.parallel_env()
    assert evaluate(env, Peeker(env)).payoff == pytest.approx(2)


def test_a_policy_that_would_watch_the_original_environment_is_refused():
    class Watcher(Grim):
        def update(self, *step):
            self.cheated |= env.stats.actions[1] == 1

    env = netgames_v0.parallel_env(**PAIR)
    population = Population(env, [Watcher(), Constant(env, agents=[1])])
    for policy in (population, lambda seen: dict.fromkeys(seen, int(env.state().any()))):
        with pytest.raises(ValueError, match="plays in a copy"):
            evaluate(env, policy)
    assert evaluate(env, lambda seen: dict.fromkeys(env.possible_agents, 1)).payoff == 1


def test_each_episodes_copy_has_random_draws_of_its_own():
    class Coin:
        def __init__(self, rng):
            self.rng, self.draw = rng, rng.random

        def act(self, observations, explore=True):
            return dict.fromkeys(observations, int(self.draw() < 0.5))

        def update(self, *step):
            pass

    env = netgames_v0.parallel_env(**PAIR)
    for rng in (np.random.default_rng(0), np.random.RandomState(0), random.Random(0)):
        before = pickle.dumps(rng)
        assert evaluate(env, Coin(rng), rounds=1, episodes=400).payoff == pytest.approx(2, abs=0.25)
        assert pickle.dumps(rng) == before


def test_a_compiled_learner_inside_a_plain_one_draws_anew_in_each_episode():
    class Holder:
        def __init__(self, inner):
            self.act, self.update = inner.act, inner.update

    env = netgames_v0.parallel_env(**PAIR)
    score = evaluate(env, Holder(Random(env, seed=0)), rounds=1, episodes=400)
    assert score.agent_actions == pytest.approx(0.5, abs=0.1)


class Noisy(BaseParallelWrapper):
    def __init__(self, env, noise):
        super().__init__(env)
        self.noise, self.rng = noise, np.random.default_rng(0)

    def step(self, actions):
        return self.env.step({agent: action ^ (self.rng.random() < self.noise) for agent, action in actions.items()})


def test_no_round_is_skipped_under_a_wrapper():
    env = Noisy(netgames_v0.parallel_env(), 0.02)
    score = evaluate(env, Constant(env))
    assert score.estimated
    assert score.payoff == pytest.approx(0.98**2 * 3 + 0.98 * 0.02 * 5 + 0.02**2, abs=0.007)


def test_every_round_counts_where_a_wrapper_plays_several_in_a_step_or_ends_early():
    class ThenDefect(BaseParallelWrapper):
        def step(self, actions):
            self.env.step(actions)
            return self.env.step(dict.fromkeys(actions, 1))

    class Brief(BaseParallelWrapper):
        def step(self, actions):
            observations, rewards, terminations, truncations, infos = self.env.step(actions)
            return observations, rewards, dict.fromkeys(terminations, True), truncations, infos

    env = netgames_v0.parallel_env()
    assert evaluate(ThenDefect(env), Constant(env)).payoff == 2
    assert evaluate(Brief(env), lambda seen: {agent: int(own.any()) for agent, own in seen.items()}).payoff == 3


@pytest.mark.parametrize("mode", ["SameStep", "NextStep", "Disabled"])
def test_training_and_scoring_are_the_same_in_every_autoreset_mode(mode):
    def run(env):
        learner = IndependentQ(env, horizon=2, seed=0)
        payoffs = [train(env, learner, steps, seed=seed).payoff for steps, seed in ((14, 0), (9, None))]
        return payoffs, evaluate(env, learner, episodes=2).payoff

    expected = run(netgames_v0.vector_env(2, max_cycles=7))
    for wrap in (lambda env: env, VectorWrapper, DictInfoToList):
        np.testing.assert_equal(run(wrap(netgames_v0.vector_env(2, max_cycles=7, autoreset_mode=mode))), expected)


RNG = np.random.default_rng(0)


def imports_its_coin(seen):
    import secrets

    return dict.fromkeys(seen, int(secrets.randbelow(10**15) == 0))


class HoldsACoin:
    coin = random.random

    def __call__(self, seen):
        return dict.fromkeys(seen, int(self.coin() < 1e-15))


@pytest.mark.parametrize(
    "policy",
    [
        lambda seen: dict.fromkeys(seen, int(RNG.random() < 1e-15)),
        lambda seen: dict.fromkeys(seen, int(random.random() < 1e-15)),
        lambda seen: dict.fromkeys(seen, int(np.random.random() < 1e-15)),  # noqa: NPY002
        lambda seen: dict.fromkeys(seen, int(np.random.default_rng().random() < 1e-15)),
        partial(lambda numpy, seen: dict.fromkeys(seen, int(numpy.random.random() < 1e-15)), np),
        imports_its_coin,
        HoldsACoin(),
    ],
)
def test_a_rare_chance_makes_an_estimate_although_all_episodes_agree(policy):
    score = evaluate(netgames_v0.parallel_env(**PAIR), policy)
    assert (score.payoff, score.estimated) == (3, True)


def test_a_score_is_exact_where_no_chance_can_enter():
    env, table = netgames_v0.parallel_env(**PAIR), {"agent_0": np.array([0, 1]), "agent_1": np.array([1, 1])}
    assert not evaluate(env, lambda seen: {a: table[a][np.argmax(own[2:])] for a, own in seen.items()}).estimated
    assert not evaluate(env, Population(env, [Grim(), Constant(env, action=1, agents=[1])])).estimated
    assert not evaluate(env, GrimByMemory(env)).estimated
    assert not evaluate(env, TitForTat(env)).estimated
    assert evaluate(Noisy(env, 1e-15), Constant(env)).estimated


def test_random_payoffs_matter_only_to_a_policy_that_hears_them():
    env = netgames_v0.parallel_env(game=netgames_v0.parallel_env().game.stochastic([[{1: 0.5, 2: 0.5}, 0], [0, 1]]))
    assert not evaluate(env, TitForTat(env)).estimated
    assert evaluate(env, GrimByMemory(env)).estimated


@pytest.mark.parametrize("seed", range(8))
def test_one_tied_agent_makes_an_estimate_unless_it_has_no_games(seed):
    graph = nx.path_graph(3)
    graph.add_node(3)
    env = netgames_v0.vector_env(2, network=graph)
    learner = IndependentQ(env, seed=seed)
    learner.state.q[0, 1, :6] = 1
    assert not evaluate(env, learner, episodes=2).estimated
    learner.state.q[0, 0, 1] = 1  # agent 0 in replica 1
    assert evaluate(env, learner, episodes=2)._estimated.tolist() == [False, True]


def test_an_untrained_coordinated_learner_is_an_estimate_and_a_trained_one_is_not():
    env = netgames_v0.parallel_env()
    learner = CoordinatedQ(env, seed=0)
    assert evaluate(env, learner).estimated
    train(env, learner, 500, seed=0)
    assert not evaluate(env, learner).estimated


def test_the_optimum_is_never_below_a_round_that_was_scored():
    env = netgames_v0.parallel_env(
        game=1 - np.eye(3), network="complete", n_agents=5_001, interaction="random_neighbor"
    )

    def spread_out_once(seen):
        return {agent: 0 if own.any() else place % 3 for place, (agent, own) in enumerate(seen.items())}

    score = evaluate(env, spread_out_once, rounds=2)
    assert score.optimum == pytest.approx(1 - 1_666 / 5_000)
    assert score.payoff == pytest.approx(score.optimum / 2)


def test_every_leaf_of_a_large_star_gets_its_share_of_the_matching(monkeypatch):
    monkeypatch.setattr("netgames_env.mechanisms.matching_odds._SAMPLED_WORK", 4_000_000)
    env = netgames_v0.parallel_env(network="star", n_agents=20_000, interaction="matching")
    assert evaluate(env, Constant(env)).agent_payoffs[1:] == pytest.approx(3 / 19_999, rel=0.05)


@pytest.mark.parametrize("graph", [nx.barabasi_albert_graph(12, 2, seed=0), nx.lollipop_graph(5, 4), nx.path_graph(2)])
def test_sampled_chances_of_links_match_the_exact_ones(graph):
    network = netgames_v0.parallel_env(network=graph).description.network
    assert _sample(network) == pytest.approx(_enumerate(network), rel=0.01)


@pytest.mark.parametrize("other", [{"game": "rock_paper_scissors"}, {"interaction": "matching"}, {"n_agents": 5}])
def test_focal_refuses_a_learner_that_was_made_for_another_environment(other):
    with pytest.raises(ValueError, match="made for another environment"):
        gymnasium.make("netgames/Focal-v0", policy=IndependentQ(netgames_v0.parallel_env()), **other)


def test_focal_with_a_population_is_pickled_in_mid_episode():
    game = netgames_v0.parallel_env(**PAIR)
    population = Population(game, [Grim(), Constant(game, agents=[1])])
    env = gymnasium.make("netgames/Focal-v0", focal=1, policy=population, **PAIR).unwrapped
    env.reset(seed=0)
    assert env.step(1)[1] == 5
    assert pickle.loads(pickle.dumps(env)).step(1)[1] == 1


def test_rounding_does_not_raise_the_optimum_of_a_zero_sum_game():
    env = netgames_v0.vector_env(20, game="rock_paper_scissors", network="karate_club", interaction="random_neighbor")
    score = evaluate(env, IndependentQ(env, seed=0))
    assert (score.optimum, score.upper_bound) == (0, 0)
    assert score.payoff.max() <= 0
