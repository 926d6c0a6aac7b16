"""The store of histories, as both Q-learners use it."""

import pytest
from numpy.testing import assert_array_equal

from loops import vector_loop
from netgames_agents import CoordinatedQ, IndependentQ, train
from netgames_agents.core import table_learner
from netgames_agents.core.histories import _remainder
from netgames_agents.core.store import Growth
from netgames_env import netgames_v0

pytestmark = pytest.mark.slow

both = pytest.mark.parametrize("make", [IndependentQ, CoordinatedQ])


@both
def test_growing_the_store_changes_no_number(make, monkeypatch):
    def payoffs(loop):
        env = netgames_v0.vector_env(3)
        return loop(env, make(env, horizon=5, epsilon=0.3, gamma=0.9, seed=0))

    roomy = payoffs(lambda env, learner: train(env, learner, 500, seed=0).payoff)
    monkeypatch.setattr(Growth, "first_rows", lambda self: 2)
    assert_array_equal(payoffs(lambda env, learner: train(env, learner, 500, seed=0, threads=2).payoff), roomy)
    assert_array_equal(payoffs(lambda env, learner: vector_loop(env, learner, 500, 0)), roomy)


@both
def test_reaching_the_cap_is_a_clear_error_and_leaves_the_learner_usable(make):
    env = netgames_v0.parallel_env()
    learner = make(env, horizon=12, epsilon=1, max_cells=5_000, seed=0)
    with pytest.raises(MemoryError, match=r"cap on stored histories.*shorter horizon"):
        train(env, learner, 10_000)
    assert 10 < learner.steps < 10_000
    assert len(learner.act(env.reset()[0])) == 10


@pytest.mark.parametrize(("interaction", "memory"), [("all_neighbors", 1), ("matching", 1), ("all_neighbors", 3)])
def test_a_row_for_every_history_gives_the_numbers_of_the_store(interaction, memory, monkeypatch):
    def run():
        env = netgames_v0.vector_env(3, interaction=interaction, memory=memory, max_cycles=9)
        learner = IndependentQ(env, horizon=3, epsilon=0.3, seed=0)
        return learner.state.store is None, train(env, learner, 500, seed=0).payoff

    whole, payoffs = run()
    monkeypatch.setattr(table_learner, "_FEW_STATES", 0)
    still_whole, stored = run()
    assert (whole, still_whole) == (True, False)
    assert_array_equal(payoffs, stored)


def test_the_longest_horizon_remembers_what_observations_would_show():
    def histories(memory):
        env = netgames_v0.vector_env(1, memory=memory)
        learner = IndependentQ(env, horizon=23, epsilon=1, seed=0)
        train(env, learner, 60, seed=0)
        return learner.state.histories.record

    assert_array_equal(histories(1), histories(22))


@pytest.mark.parametrize("horizon", [3, 19, 20, 22])
def test_the_oldest_round_is_dropped_exactly_also_from_the_largest_histories(horizon):
    histories = IndependentQ(netgames_v0.parallel_env(), horizon=horizon).state.histories
    for history in (histories.n_states - 1, histories.n_states - histories.oldest):
        for place_value in (histories.base, histories.oldest):
            assert _remainder(histories, history, place_value) == history % place_value
