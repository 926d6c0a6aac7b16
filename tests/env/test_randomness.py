import numpy as np
from scipy import stats

from netgames_env.kernels.randomness import ENVIRONMENT, LEARNER, below, draw, lane_keys, replica_keys, uniform


def test_draws_follow_splitmix64():
    assert draw(np.zeros(2, np.uint64), np.arange(2)).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_draws_are_uniform_and_independent_across_lanes_steps_and_halves():
    keys = lane_keys(replica_keys(0, 4, LEARNER), 100)
    bits = draw(keys, np.arange(500)[:, None])
    digits, halves = below(bits, 5), (uniform(bits) * 5).astype(int)
    for first, second in [(digits, halves), (digits[1:], digits[:-1]), (halves[:, 1:], halves[:, :-1])]:
        assert stats.chisquare(np.bincount((5 * first + second).ravel())).pvalue > 1e-5


def test_one_seed_gives_the_environment_and_the_learner_different_streams():
    assert not set(replica_keys(0, 50, ENVIRONMENT)) & set(replica_keys(0, 50, LEARNER))
