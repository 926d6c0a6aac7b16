"""Checking a user's own task. Kernels check no bounds, so its mistakes would otherwise reach other memory."""

import functools
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.engine.state import Setup, World
from netgames_env.games import MAX_ACTIONS
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import arrays_in, span
from netgames_env.mechanisms.mechanism import Kernels

MAX_OBSERVATIONS = 2**24 - 1  # learners take them in as float32
_STATED = ("interaction", "kernels", "actions", "largest_payoff", "looks")


def check_task(task: Any) -> None:
    """Check what a task states about itself."""
    name = type(task).__name__
    if missing := [attribute for attribute in _STATED if not hasattr(task, attribute)]:
        raise TypeError(f"{name} must set {' and '.join(missing)}, in the class or in __init__.")
    checks.integer(f"The number of {name}.actions", len(task.actions), 1, MAX_ACTIONS)
    checks.integer(f"{name}.n_observations", task.n_observations, 1, MAX_OBSERVATIONS)
    counts = task.action_counts
    n_agents = task.network.n_agents
    n_actions = len(task.actions)
    if counts is None:
        return
    is_by_agent = isinstance(counts, np.ndarray) and counts.shape == (n_agents,) and counts.dtype.kind in "iu"
    if not (is_by_agent and counts.min() >= 1 and counts.max() <= n_actions):
        raise ValueError(
            f"{name}.action_counts must be an array of {n_agents} integers from 1 to {n_actions}, one for each agent, "
            f"not {counts!r:.60}."
        )


def check_layout(task: Any) -> None:
    """Threads and pictures divide a state's arrays by their last axis, so only that may grow with the replicas."""
    _, alone = task.arrays(1)
    _, of_two = task.arrays(2)
    for (path, one, layout), (_, two, _) in zip(arrays_in(alone), arrays_in(of_two), strict=True):
        if layout is None and not (one.ndim and two.shape == (*one.shape[:-1], 2 * one.shape[-1])):
            raise ValueError(
                f"In {type(task).__name__}.arrays, state{path.replace('/', '.')} has shape {one.shape} for one replica "
                f"and {two.shape} for two, but its last axis must run over the lanes or the replicas. "
                "Put what never changes among the constants."
            )


@functools.cache
def with_checked_observations(kernels: Kernels, n_observations: int, name: str) -> Kernels:
    """Return kernels that raise an error as soon as the task has shown an observation that does not exist."""
    begin = kernels.begin
    observe = kernels.observe
    message = (
        f"{name} showed an observation that is not from 0 to {n_observations - 1}. Mend its show, or raise its "
        "n_observations, and start again with a new environment and learner."
    )

    @inline
    def check(observations: np.ndarray) -> None:
        is_faulty = False
        for lane in span(0, len(observations)):
            exists = 0 <= observations[lane] < n_observations
            observations[lane] *= exists  # so that no table is indexed by it, even if the error is caught
            is_faulty |= not exists
        if is_faulty:
            raise ValueError(message)

    @inline
    def checked_begin(setup: Setup, world: World, clock: int) -> None:
        begin(setup, world, clock)
        check(world.observations[clock & 1, 0])

    @inline
    def checked_observe(setup: Setup, world: World, clock: int, first: int, last: int) -> None:
        observe(setup, world, clock, first, last)
        check(world.observations[(clock + 1) & 1, 0])

    return kernels._replace(begin=checked_begin, observe=checked_observe)
