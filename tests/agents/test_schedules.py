import pytest

from netgames_agents import Exponential, IndependentQ, Linear, train
from netgames_env import netgames_v0


def test_values():
    assert [Linear(1, 0, 4)(step) for step in (0, 1, 4, 99)] == [1, 0.75, 0, 0]
    assert [Exponential(1, 0.01, 2)(step) for step in (0, 1, 2, 99)] == pytest.approx([1, 0.1, 0.01, 0.01])


@pytest.mark.parametrize("schedule", [Linear(1, 0.2, 40), Exponential(1, 0.05, 40)])
def test_the_compiled_loop_follows_the_schedule(schedule):
    """The first action played is the only one with a Q-value worth having, so only exploration leaves it."""
    env = netgames_v0.vector_env(1, game=[[1, 1], [-1, -1]], n_agents=20_000)
    shares = train(env, IndependentQ(env, epsilon=schedule, gamma=0, seed=0), 50).action_shares[0, :, 1]
    assert shares == pytest.approx([schedule(step) / 2 for step in range(50)], abs=0.02)


@pytest.mark.parametrize("make", [lambda: Linear(1, 0, 0), lambda: Linear("1", 0, 5), lambda: Exponential(1, 0, 5)])
def test_bad_schedules_are_refused(make):
    with pytest.raises((ValueError, TypeError), match="schedule"):
        make()
