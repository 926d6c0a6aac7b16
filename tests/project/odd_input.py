"""Throws odd arguments at the public entries. It runs in a process of its own, with Numba's bounds checks on.

A call may work or be refused with ValueError or TypeError. An IndexError from a kernel, or a crash, is a failure.
"""

import contextlib
import warnings

import networkx as nx
import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numba.core.errors import NumbaError

from netgames_agents import (
    CoordinatedQ,
    FermiImitation,
    Group,
    IndependentQ,
    JointActionLearner,
    MaxSum,
    Population,
    evaluate,
    train,
)
from netgames_env import netgames_v0
from netgames_env.kernels.compiler import inline, kernel

JUNK = [
    None,
    -1,
    0,
    2,
    256,
    2**70,
    0.5,
    np.nan,
    np.inf,
    "2",
    "",
    True,
    [],
    [0],
    [[1]],
    {},
    np.uint8(2),
    np.array([1, 1]),
]
junk = st.sampled_from(JUNK)
seeded = settings(
    derandomize=True, deadline=None, database=None, max_examples=400, suppress_health_check=list(HealthCheck)
)


@contextlib.contextmanager
def refusals():
    try:
        yield
    except NumbaError:
        raise
    except (ValueError, TypeError):
        pass


def arguments(**valid):
    """Valid choices, of which up to one is replaced by junk."""
    chosen = st.fixed_dictionaries({key: st.sampled_from(values) for key, values in valid.items()})
    return st.builds(dict.__or__, chosen, st.just({}) | st.dictionaries(st.sampled_from(list(valid)), junk, max_size=1))


def spoiled(value, data):
    if not data.draw(st.integers(0, 5)):
        if isinstance(value, dict):
            return value | {data.draw(st.sampled_from([*value, "nobody"])): data.draw(junk)}
        return data.draw(st.sampled_from([value[:-1], value.T, value * 300.0, value - 5.0, value * np.nan, *JUNK]))
    return value


ENVS = arguments(
    network=["scale_free", "random", "star", "lattice", nx.Graph([(0, 0), (2, 1)])],
    n_agents=[None, 3, 70, 600],
    mean_degree=[None, None, 2],
    network_seed=[0, 1],
    reward=["sum", "mean", "team"],
    memory=[1, 3],
    observe_degree=[False, True],
    max_cycles=[1, 3],
)


@seeded
@given(
    env=ENVS,
    rules=st.sampled_from(
        [
            {},
            {"game": "public_goods"},
            {"game": "public_goods_with_loners"},
            {"self_play": True},
            {"game": "fully_stochastic_climbing"},
            {"interaction": "random_neighbor"},
            {"interaction": "matching"},
            {"interaction": "matching", "network": "complete"},
        ]
    ),
    replicas=st.sampled_from([None, 1, 2, 5]),
    seed=st.just(0) | junk,
    data=st.data(),
)
def environments(env, rules, replicas, seed, data):
    with refusals():
        made = (
            netgames_v0.parallel_env(**env | rules)
            if replicas is None
            else netgames_v0.vector_env(replicas, **env | rules)
        )
        made.reset(seed=seed)
        for _ in range(env["max_cycles"] % 4):
            actions = dict.fromkeys(made.agents, 1) if replicas is None else made.action_space.sample()
            made.step(spoiled(actions, data))


@seeded
@given(
    env=ENVS,
    replicas=st.sampled_from([1, 2, 9]),
    independent=arguments(horizon=[2, 5], alpha=[0.1], gamma=[1], epsilon=[1], max_cells=[10**7], seed=[0]),
    coordinated=arguments(horizon=[2, 3], grouping=["links", "acyclic", [Group([0], [[0]])]], exploration=["delegate"]),
    social=arguments(observed=[0, 5, 10**6]),
    training=arguments(steps=[0, 7], threads=[1, 3], seed=[0]),
    data=st.data(),
)
def learners(env, replicas, independent, coordinated, social, training, data):
    with refusals():
        made = netgames_v0.vector_env(replicas, **env | {"interaction": "matching"})
        members = [
            IndependentQ(made, agents=range(3, made.n_agents), **independent),
            JointActionLearner(made, agents=[1], **social),
            FermiImitation(made, agents=[2]),
            CoordinatedQ(made, agents=[0], **coordinated),
        ]
        population = Population(made, members)
        train(made, population, **training)
        observations, _ = made.reset()
        actions = population.act(spoiled(observations, data))
        after, rewards, terminations, truncations, _ = made.step(actions)
        step = (spoiled(part, data) for part in (observations, actions, rewards, after, terminations))
        population.update(*step, truncations)
        evaluate(made, population, rounds=data.draw(st.sampled_from([2, 0, None, "2"])), episodes=1)


@seeded
@given(
    scopes=st.lists(st.lists(st.integers(0, 6), max_size=4, unique=True), max_size=14) | st.lists(junk, max_size=2),
    sizes=st.lists(st.integers(1, 5), min_size=7, max_size=7) | junk,
    options=arguments(budget=[0, 50, 10**6], seed=[0]),
    entry=st.sampled_from([1, -np.inf, np.nan, 1e300]),
)
def solvers(scopes, sizes, options, entry):
    with refusals():
        solver, rng = MaxSum(scopes, sizes, **options), np.random.default_rng(0)
        tables = [rng.choice([0, 2, entry], [sizes[v] for v in scope]) for scope in scopes]
        assert solver.solve(tables).value <= solver.upper_bound(tables) + 1e-9


@inline
def past_the_end(array):
    return array[len(array)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    try:
        kernel(lambda array: past_the_end(array))(np.zeros(1))
    except IndexError:  # so the checks are really on
        environments()
        learners()
        solvers()
        print("all checked")
