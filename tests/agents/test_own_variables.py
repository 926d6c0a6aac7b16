"""A variable of the user's own for each agent, such as a reputation, and runs that would stop by themselves."""

from typing import Any, NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from netgames_agents import (
    BestImitation,
    BestResponse,
    Constant,
    DeathBirth,
    FermiImitation,
    IndependentQ,
    Population,
    ProportionalImitation,
    fixation,
    train,
)
from netgames_agents.rules import (
    StrategyLearner,
    Traits,
    inline,
    is_surrounded,
    random_neighbor,
    rounding_of,
    shared,
    stakes_of,
)
from netgames_env import netgames_v0

COPIES = Traits(learns_first=True, only_copies=True)


class Opinions(NamedTuple):
    strategy: np.ndarray
    extra: Any = None
    game: Any = None


class Standing(NamedTuple):
    reputation: np.ndarray


@shared
class Constants(NamedTuple):
    by_agent: np.ndarray


@inline
def copy_a_neighbor(state, turn, lane):
    state.strategy[lane] = turn.actions[random_neighbor(turn, lane)]


@inline
def count_cooperation(state, turn, lane):
    state.extra.reputation[lane] += turn.actions[lane] == 0


class Voter(StrategyLearner, traits=COPIES):
    learn, stays = copy_a_neighbor, is_surrounded

    def __init__(self, env, **options):
        super().__init__(env, **options)
        self.state = Opinions(self.first_strategies())


class ReputedVoter(Voter, traits=COPIES):
    remember, stays = count_cooperation, is_surrounded

    def __init__(self, env, **options):
        super().__init__(env, **options)
        self.state = self.state._replace(extra=Standing(np.zeros(self.lanes)))


def reputations(learner):
    return learner.by_agent(learner.state.extra.reputation)


def test_a_reputation_grows_on_after_the_voters_agree():
    envs = netgames_v0.vector_env(4, max_cycles=None)
    voters = ReputedVoter(envs, seed=0)
    history = train(envs, voters, steps=1_000, seed=0, record="actions")
    assert (history.action_shares[:, 500].max(axis=-1) == 1).all()
    assert (history.stopped_at == -1).all()
    assert_array_equal(reputations(voters), (history.records["actions"] == 0).sum(axis=1))


@pytest.mark.parametrize("rule", ["learn", "remember", "prepare"])
def test_no_rule_that_could_write_to_a_variable_is_skipped(rule):
    env = netgames_v0.parallel_env()
    rules = {"remember": StrategyLearner.remember, rule: count_cooperation, "stays": is_surrounded}
    kind = type("Counter", (ReputedVoter,), rules, traits=COPIES)
    assert kind(env)._stays is None
    assert Population(env, [kind(env, agents=range(5)), Constant(env, agents=range(5, 10))])._stays is None
    with pytest.raises(ValueError, match=r"may change state\.extra\.reputation"):
        fixation(env, kind(env), mutant=0)


def test_our_rules_give_no_cover_to_a_mixin_or_a_users_stays():
    class Remembering(StrategyLearner):
        remember = count_cooperation

    class Mixed(BestImitation, Remembering):
        pass

    class Stubborn(IndependentQ):
        stays = is_surrounded

    env = netgames_v0.parallel_env()
    assert Mixed(env)._stays is None
    assert Stubborn(env)._stays is None


def test_constants_do_not_prevent_a_stop():
    env = netgames_v0.parallel_env()
    voter = Voter(env)
    game = voter.read_game(env, lambda env: (stakes_of(env), rounding_of(env)))
    constants = 0.5, Constants(np.ones(10)), voter.rate("zeal", np.ones(10))
    voter.state = Opinions(voter.state.strategy, constants, game)
    assert voter._stays is not None


@pytest.mark.slow
@pytest.mark.parametrize("update", ["synchronous", "sequential"])
@pytest.mark.parametrize(
    "kind", [FermiImitation, BestImitation, ProportionalImitation, DeathBirth, BestResponse, Voter]
)
def test_a_run_that_stops_leaves_what_playing_it_out_does(kind, update, tmp_path):
    def outcome(steps, callback):
        envs = netgames_v0.vector_env(4, max_cycles=7)
        learner = kind(envs, seed=0)
        history = train(envs, learner, steps=steps, seed=0, update=update, record="actions", callback=callback)
        after = envs.step(np.zeros((4, 10), int))[:4]
        learner.save(tmp_path / "learner.npz")
        with np.load(tmp_path / "learner.npz") as saved:
            return history.stopped_at, [dict(saved), history.payoff, history.records, after]

    stopped_at = outcome(200, None)[0]
    assert stopped_at.max() > 0
    for steps in (stopped_at.max() + 1, 200):
        never, played = outcome(steps, lambda *_: None)
        assert (never == -1).all()
        assert_equal(outcome(steps, None)[1], played)
