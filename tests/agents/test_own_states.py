"""A user's rule `state_of`: its draws, its memory, and the round that it sees."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from netgames_agents import HystereticQ, IndependentQ, evaluate, train
from netgames_agents.rules import Traits, plays, random, random_neighbor, states_of
from netgames_env import netgames_v0

pytestmark = pytest.mark.slow

UPDATES = ["synchronous", "sequential"]


class Log(NamedTuple):
    expected: np.ndarray  # the next state that `learn` was last given, or -1
    surprises: np.ndarray


class Peeking(IndependentQ, traits=Traits(learns_first=False)):
    """It counts in `q` how often it took each action in each state."""

    state_names = ("left, tails", "left, heads", "right, tails", "right, heads")

    def state_of(state, turn, lane):
        return 2 * (random_neighbor(turn, lane) > lane) + (random(turn, lane) < 0.5)

    def learn(state, turn, lane):
        now, after = states_of(state, turn, lane)
        state.q[now, turn.actions[lane], lane] += 1
        state.extra.surprises[lane] += state.extra.expected[lane] >= 0 and state.extra.expected[lane] != now
        state.extra.expected[lane] = after

    def __init__(self, env, **options):
        super().__init__(env, epsilon=1, **options)
        self.keep(Log(np.full(self.lanes, -1), np.zeros(self.lanes)))


@pytest.mark.parametrize("update", UPDATES)
def test_a_states_draws_are_its_own_and_the_next_state_is_the_one_acted_in(update, tmp_path):
    env = netgames_v0.parallel_env(network="ring", mean_degree=2, n_agents=20, max_cycles=None)
    learner = Peeking(env, seed=0)
    train(env, learner, 1_000, seed=0, update=update)
    learner.save(tmp_path / "peeking.npz")
    learner = Peeking.load(tmp_path / "peeking.npz", env)
    train(env, learner, 1_000, update=update)
    counts = learner.q[0, 1:-1].sum(axis=0)
    assert_allclose(counts / counts.sum(), 1 / 8, atol=0.01)
    assert not learner.state.extra.surprises.any()


class Mood(NamedTuple):
    is_content: np.ndarray


class Aspiring(HystereticQ):
    state_names = ("discontent", "content")

    def state_of(state, turn, lane):
        return state.extra.is_content[lane]

    def remember(state, turn, lane):
        state.extra.is_content[lane] = turn.rewards[lane] > 0.5

    def __init__(self, env, **options):
        super().__init__(env, alpha=1, beta=1, gamma=0.5, epsilon=1, **options)
        self.keep(Mood(np.zeros(self.lanes, bool)))


class Changeable(Aspiring):
    def remember(state, turn, lane):
        state.extra.is_content[lane] = not state.extra.is_content[lane]


def paid_its_action():
    return netgames_v0.parallel_env(game=[[0, 0], [1, 1]], reward="mean", network="ring", max_cycles=20)


@pytest.mark.parametrize("update", UPDATES)
def test_the_next_state_follows_from_what_the_round_left_in_memory(update):
    """Without learning in the other state, Q(s, a) = a + γ max Q(s′, ·) tells which state s′ was."""
    env = netgames_v0.parallel_env(game=[[0, 0], [1, 1]], reward="mean", network="ring", n_agents=200)
    learner = Aspiring(env, seed=0)
    learner.q = [[0, 0], [100, 100]]
    train(env, learner, 1, seed=0, update=update)
    only_once = learner.state.state_counts == 1
    assert set(map(tuple, learner.q[0, only_once, 0].tolist())) == {(0, 0), (0, 1 + 0.5 * 100)}


def test_scoring_follows_a_state_from_memory_and_changes_nothing():
    env = paid_its_action()
    learner = Changeable(env, seed=0)
    learner.q = [[0, 1], [1, 0]]
    assert evaluate(env, learner).payoff == pytest.approx(0.5)
    assert not learner.state.extra.is_content.any()
    assert not learner.state.state_counts.any()


class Clock(IndependentQ):
    state_names = ("first round", "later")

    def state_of(state, turn, lane):
        return turn.updates > 0


@pytest.mark.parametrize("update", UPDATES)
def test_the_next_state_is_one_update_later(update):
    env = netgames_v0.parallel_env(game=np.zeros((2, 2)), network="ring")
    learner = Clock(env, alpha=1, gamma=0.5, seed=0)
    learner.q = [[0, 0], [8, 8]]
    train(env, learner, 1, seed=0, update=update)
    assert set(learner.q[0, learner.visited[0, :, 0], 0].max(axis=-1)) == {4}


def test_the_next_state_knows_who_plays_next():
    class Waiting(IndependentQ):
        state_names = ("idle", "plays")

        def state_of(state, turn, lane):
            return plays(turn, lane)

    env = netgames_v0.vector_env(1, network="ring", n_agents=51, interaction="matching")
    learner, (observations, _) = Waiting(env, seed=0), env.reset(seed=0)
    actions = np.zeros((1, 51), int)
    after, rewards, *ends, _ = env.step(actions)
    learner.update(observations, actions, rewards, after, *ends)
    assert (observations[..., -2] != after[..., -2]).any()
    assert_array_equal(learner.state.located.after, after[0, :, -2])


def test_what_a_next_state_cannot_know_is_refused():
    class Restless(Clock):
        def state_of(state, turn, lane):
            return turn.epsilon > 0.5

    class Imitator(Clock, traits=Traits(learns_first=True)):
        pass

    env = paid_its_action()
    with pytest.raises(TypeError, match="state_of reads epsilon"):
        Restless(env)
    with pytest.raises(ValueError, match="Remove learns_first"):
        train(env, Imitator(env), 1, update="sequential")


def test_the_names_of_the_states_are_fixed_and_saved(tmp_path):
    env = paid_its_action()
    learner = Clock(env)
    with pytest.raises(AttributeError, match="state_names cannot be changed"):
        learner.state_names = ("a", "b")
    learner.save(tmp_path / "clock.npz")
    reordered = type("Clock", (Clock,), {"state_names": ("later", "first round")})
    with pytest.raises(ValueError, match=r"its state_names were \['first round', 'later'\]"):
        reordered.load(tmp_path / "clock.npz", env)


def test_q_is_a_copy_and_assigning_it_reaches_the_learner():
    env = netgames_v0.vector_env(3, interaction="matching")
    learner = IndependentQ(env, horizon=3)
    q = np.random.default_rng(0).random(learner.q.shape)
    with pytest.raises(ValueError, match="read-only"):
        learner.q[:] = q
    assert not learner.q.any()
    learner.q = q
    for wrong in (np.nan, [1, 2, 3], "5", q[None]):
        with pytest.raises(ValueError, match="q must be"):
            learner.q = wrong
    assert_array_equal(learner.q, q)
    with pytest.raises(AttributeError, match="Use initial_q"):
        IndependentQ(env, horizon=9).q = 5
