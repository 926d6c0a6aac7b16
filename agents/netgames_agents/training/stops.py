"""Runs that stop before the others do."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.kernels.lanes import put_replicas, take_replicas
from netgames_env.runner import Runner

NEVER = -1


class Stops:
    """When runs stop, and which have.

    Attributes:
        consensus: The share of the agents on one action that stops a run, or inf.
        at: (runs,) each one's last step, counted from 1, or NEVER.
        agreed: (runs,) whether it stopped at consensus, and not because nothing could change.
        is_over: Whether all have stopped.
    """

    def __init__(self, runs: int, consensus: float) -> None:
        self.consensus = consensus
        self.at = np.full(runs, NEVER)
        self.agreed = np.zeros(runs, bool)
        self.is_over = False

    @property
    def stopped(self) -> np.ndarray:
        return self.at != NEVER

    def stop(self, runs: np.ndarray, step: int, agreed: Any) -> None:
        self.at[runs] = step
        self.agreed[runs] = agreed
        if self.stopped.all():  # never set back to False, since another thread may just have stopped the rest
            self.is_over = True


def checked_consensus(share: Any, runner: Runner | None, is_compiled: bool) -> float:
    """Return `until_consensus` as `Stops` takes it."""
    if share is None:
        return math.inf
    if isinstance(share, bool):
        raise TypeError(f"until_consensus must be a share of the agents, such as 0.9, not {share}.")
    share = checks.number("until_consensus", share, 0, 1)
    if runner is None:
        raise ValueError("until_consensus needs a netgames environment's shares of the actions. Leave it out.")
    if runner.description.is_task:
        raise ValueError(
            "In a task the actions follow its state, so a consensus ends nothing. Leave until_consensus out."
        )
    if share <= 1 / runner.description.n_actions:
        raise ValueError(
            f"One of {runner.description.n_actions} actions always has a share of {share:g}. "
            "Give until_consensus a higher one, such as 0.9."
        )
    if runner.replicas > 1 and not is_compiled:
        raise ValueError(
            "until_consensus cannot stop one run of a plain Python learner while its others go on. "
            "Train each run on an environment of its own."
        )
    return share


def lost_stopped_runs() -> ValueError:
    return ValueError(
        "Some runs have stopped, and a reset has given them a new network along with the others. Leave "
        "until_consensus out, or train each run on an environment of its own."
    )


@contextmanager
def stopped_runs_held(runner: Runner, learner: Any, stops: Stops) -> Iterator[None]:
    """Undo what happens to the runs that have stopped. A wrapped vector env can only step all its replicas."""
    runs = np.flatnonzero(stops.stopped)
    if not len(runs):
        yield
        return
    learner._reserve()  # so that its tables keep their shapes
    jobs = [(group, runner.take(group, 0)) for group in runner.groups(runs)]
    mind = take_replicas(learner._mind(), runs, runner.replicas)
    description = runner.description
    try:
        yield
    finally:
        put_replicas(learner._mind(), runs, runner.replicas, mind)
        if runner.description is not description:  # the jobs would not fit the new network
            raise lost_stopped_runs()
        for group, job in jobs:
            runner.put(group, job)
