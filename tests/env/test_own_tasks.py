"""A user's own task: its mistakes get errors, and a study notices when its code changes."""

import pickle
from typing import NamedTuple

import numpy as np
import pytest

from netgames_agents import IndependentQ, train
from netgames_agents.studies.code_hash import hash_code
from netgames_env.engine.state import PAYOFFS
from netgames_env.faces.tasks import interfaces_of
from netgames_env.kernels.compiler import inline
from netgames_env.mechanisms.task import Task, task_kernels


class State(NamedTuple):
    counts: np.ndarray  # (lanes,)


@inline
def start(setup, world, clock):
    world.mechanism.counts[:] = setup.mechanism[0]


@inline
def play(setup, world, clock, portion):
    for lane in range(len(world.actions)):
        world.paid[PAYOFFS, lane] = world.actions[lane]
    world.mechanism.counts[-1] += setup.mechanism[1]


@inline
def show(setup, world, observations):
    for lane in range(len(observations)):
        observations[lane] = world.mechanism.counts[lane]


class Counting(Task):
    """The last lane counts the rounds, and after five it shows a number that does not exist."""

    interaction = "counting"
    default_network, default_agents = "ring", 4
    kernels = task_kernels(start, play, show)
    actions = ("rest", "work")
    n_observations = 5
    largest_payoff = 1.0
    looks = {"any": "#000000"}  # noqa: RUF012

    def __init__(self, network, *, first=0, stride=1):
        super().__init__(network)
        self.numbers = first, stride

    def arrays(self, replicas):
        return self.numbers, State(np.zeros(self.network.n_agents * replicas, int))


_, parallel_env, vector_env = interfaces_of(Counting)
OUT_OF_RANGE = "Counting showed an observation that is not from 0 to 4"


@pytest.mark.parametrize("options", [{"first": 5}, {"stride": 5}, {"stride": -1}, {"stride": 256}])
def test_an_observation_out_of_range_is_an_error(options):
    envs = pickle.loads(pickle.dumps(vector_env(2, **options)))
    with pytest.raises(ValueError, match=OUT_OF_RANGE):
        envs.reset(seed=0)
        envs.step(np.zeros((2, 4), int))


@pytest.mark.parametrize("threads", [1, 2])
def test_the_compiled_loop_stops_at_an_observation_out_of_range(threads):
    envs = vector_env(2, max_cycles=4)
    learner = IndependentQ(envs, seed=0)
    assert train(envs, learner, steps=500, seed=0, threads=threads).payoff[:, -100:].mean() > 0.5
    envs.max_cycles = 5
    with pytest.raises(ValueError, match=OUT_OF_RANGE):
        train(envs, learner, steps=500, seed=0, threads=threads)


@pytest.mark.parametrize("shape_of", [lambda lanes: (4,), lambda lanes: (lanes, 2), lambda lanes: ()])
def test_a_state_that_is_not_by_lane_is_refused(shape_of):
    class Misshapen(Counting):
        def arrays(self, replicas):
            return self.numbers, State(np.zeros(shape_of(4 * replicas), int))

    with pytest.raises(ValueError, match=r"state\.counts has shape .* its last axis must"):
        interfaces_of(Misshapen)[1]()


@pytest.mark.parametrize("counts", [[1, 2, 2, 2], *map(np.array, ([1, 2], [0, 2, 2, 2], [3, 2, 2, 2], [1.5, 2, 2, 2]))])
def test_action_counts_must_fit_the_agents_and_actions(counts):
    with pytest.raises(ValueError, match="action_counts must be an array of 4 integers from 1 to 2"):
        interfaces_of(type("Unequal", (Counting,), {"action_counts": counts}))[1]()


def test_options_that_could_never_be_set_are_refused():
    class Positional(Counting):
        def __init__(self, network, stride=1):
            super().__init__(network, stride=stride)

    class Shadowed(Counting):
        def __init__(self, network, *, reward=1):
            super().__init__(network, stride=reward)

    with pytest.raises(TypeError, match=r"network, \*, stride=1"):
        interfaces_of(Positional)
    with pytest.raises(TypeError, match="reward is an argument of every task"):
        interfaces_of(Shadowed)


def test_each_of_the_three_kernels_counts_as_the_tasks_code():
    def other(*arguments):
        pass

    def hash_with(*kernels):
        return hash_code(type("Changed", (Task,), {"kernels": task_kernels(*kernels)}))

    variants = [(start, play, show), (other, play, show), (start, other, show), (start, play, other)]
    assert len({hash_with(*kernels) for kernels in variants}) == 4
    assert hash_with(start, play, show) == hash_with(start, play, show)
