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
    evaluate,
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
        self.keep(Standing(np.zeros(self.lanes)))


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


class Reputed:
    remember = count_cooperation

    def __init__(self, env, **options):
        super().__init__(env, **options)
        self.keep(Standing(np.zeros(self.lanes)))


class ReputedFermi(Reputed, FermiImitation):
    pass


class ReputedQ(Reputed, IndependentQ):
    pass


@pytest.mark.parametrize("update", ["synchronous", pytest.param("sequential", marks=pytest.mark.slow)])
def test_one_remember_serves_an_imitator_and_a_q_learner_and_changes_neither(update, tmp_path):
    def trained(imitator, q_learner):
        envs = netgames_v0.vector_env(4)
        members = [imitator(envs, agents=range(5), noise=0.5, seed=0), q_learner(envs, agents=range(5, 10), seed=0)]
        history = train(envs, Population(envs, members), steps=50, seed=0, record="actions", update=update)
        return envs, members, history.records["actions"]

    envs, (imitators, learners), actions = trained(ReputedFermi, ReputedQ)
    assert_array_equal(actions, trained(FermiImitation, IndependentQ)[2])
    assert_array_equal(reputations(imitators), reputations(learners))
    assert reputations(imitators)[:, :5].any() and reputations(imitators)[:, 5:].any()
    if update == "synchronous":
        evaluate(envs, Population(envs, [imitators, learners]))
        imitators.save(tmp_path / "imitators.npz")
        loaded = ReputedFermi.load(tmp_path / "imitators.npz", envs)
        assert_array_equal(reputations(loaded), (actions == 0).sum(axis=1))
        assert loaded.noise == 0.5


@pytest.mark.parametrize("base", [FermiImitation, BestImitation, ProportionalImitation, DeathBirth, BestResponse])
def test_each_evolutionary_rule_keeps_a_variable_and_then_plays_every_step(base):
    learner = type("Mine", (Reputed, base), {})(netgames_v0.parallel_env())
    assert reputations(learner).shape == (1, 10)
    assert learner._stays is None


def test_keep_needs_a_field():
    with pytest.raises(TypeError, match="extra: Any = None"):
        Constant(netgames_v0.parallel_env()).keep(Standing(np.zeros(10)))


def without_extra(state, turn, lane):
    state.reputation[lane] += 1


def misspelt(state, turn, lane):
    state.extra.reputatio[lane] += 1


@pytest.mark.parametrize(
    ("base", "rule", "hint"),
    [
        (ReputedQ, without_extra, "write state.extra.reputation"),
        (ReputedFermi, without_extra, "write state.extra.reputation"),
        (ReputedFermi, misspelt, "state.extra has no 'reputatio', but only reputation"),
        (FermiImitation, without_extra, "but only strategy, noise, extra"),
        (FermiImitation, count_cooperation, "call self.keep"),
    ],
)
def test_a_missing_field_gets_a_plain_hint(base, rule, hint):
    env = netgames_v0.parallel_env()
    with pytest.raises(TypeError, match=hint):
        train(env, type("Mine", (base,), {"remember": rule})(env), steps=1)


def test_only_rates_that_the_rules_read_are_offered():
    class Weighted(Voter):
        def __init__(self, env, *, weight=1.0):
            super().__init__(env)

    class Fading(ReputedVoter):
        def remember(state, turn, lane):
            state.extra.reputation[lane] *= turn.gamma

    env = netgames_v0.parallel_env()
    with pytest.raises(AttributeError, match=r"Make a new Weighted\.$"):
        Weighted(env).weight = 2
    with pytest.raises(AttributeError, match="would change nothing"):
        Weighted(env).alpha = 0.3
    with pytest.raises(AttributeError, match=r"You can assign gamma\.$"):
        Fading(env).alpha = 0.3


def test_an_imitator_that_inherits_remember_does_not_imitate_while_it_is_scored():
    class WithReputation:
        remember = count_cooperation

        def __init__(self, env, **options):
            super().__init__(env, **options)
            self.keep(Standing(np.zeros(self.lanes)))

    class Copier(WithReputation, FermiImitation):
        learn = copy_a_neighbor

    env = netgames_v0.parallel_env(network="ring", n_agents=20)
    score = evaluate(env, Copier(env, start=[0, 1] * 10, seed=0))
    assert score.payoff == pytest.approx(2.5)  # every game is one of a cooperator and a defector
