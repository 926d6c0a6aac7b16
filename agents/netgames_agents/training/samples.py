"""What `train` records of each agent, at chosen steps."""

from collections.abc import Iterable, Iterator, Set
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from netgames_env import checks
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.runner import PAYOFFS, REWARDS_PAID, Portion, Runner, World

PROBES = {"actions": np.int8, "rewards": np.float64, "payoffs": np.float64}  # fields of `Samples` and of `env.stats`


class Samples(NamedTuple):
    steps: np.ndarray  # (samples,) increasing, and counted from 1
    actions: np.ndarray  # (samples, agents, runs), with no samples where they are not recorded
    rewards: np.ndarray
    payoffs: np.ndarray

    def by_name(self, names: Iterable[str]) -> dict[str, np.ndarray]:
        """Return each as (runs, samples, agents)."""
        return {name: getattr(self, name).transpose(2, 0, 1) for name in names}


def checked_steps(at: Any, steps: int) -> np.ndarray:
    """Return the steps to look at, which are all of them by default."""
    if at is None:
        return np.arange(1, steps + 1, dtype=np.int64)
    if isinstance(at, range) and at:
        _check_ends(at, steps)  # before a huge one is listed
    if isinstance(at, Set):
        at = sorted(at)
    elif isinstance(at, Iterator):
        at = list(islice(at, steps + 1))  # it may have no end, and this many are already refused below
    chosen = np.asarray(at)
    if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
        raise TypeError(f"at must be whole numbers, such as [1, 10, 100] or range(100, 1001, 100), not {at!r:.60}.")
    chosen = chosen.astype(np.int64)
    if (np.diff(chosen) <= 0).any():
        raise ValueError("The steps in at must increase. Sort them, and list each once.")
    if chosen.size:
        _check_ends(chosen, steps)
    return chosen


def _check_ends(at: range | np.ndarray, steps: int) -> None:
    checks.integer("Each step in at", at[0], 1, steps)
    checks.integer("Each step in at", at[-1], 1, steps)


def checked_names(record: Any) -> list[str]:
    names = [record] if isinstance(record, str) or not isinstance(record, Iterable) else list(record)
    return [checks.one_of("record", name, PROBES) for name in names]


def room_for_samples(names: list[str], steps: np.ndarray, n_agents: int, runs: int) -> Samples:
    size = len(steps) * n_agents * runs * sum(np.dtype(PROBES[name]).itemsize for name in set(names))
    checks.fits(f"The records of {len(steps):,} steps", size, "Choose fewer steps with at=, or record less.")
    arrays = {}
    for name, kind in PROBES.items():
        samples = len(steps) if name in names else 0
        arrays[name] = np.zeros((samples, n_agents, runs), kind)
    return Samples(steps, **arrays)


def sample_stats(samples: Samples, step: int, runner: Runner) -> None:
    """Keep the last round, if `step` is one to record."""
    sample = np.searchsorted(samples.steps, step)
    if sample == len(samples.steps) or samples.steps[sample] != step:
        return
    stats = runner.stats
    for name in PROBES:
        recorded = getattr(samples, name)
        if len(recorded):
            recorded[sample] = np.atleast_2d(getattr(stats, name)).T


@inline
def is_sampled(samples: Samples | None, sample: int, step: int) -> bool:
    """Whether `step` is that of the next `sample`."""
    if samples is None:
        return False
    return sample < len(samples.steps) and samples.steps[sample] == step


@inline
def sample_round(
    samples: Samples | None,
    sample: int,
    step: int,
    world: World,
    portion: Portion,
    first_run: int,
) -> int:
    """Keep one thread's part of a round, if `step` is that of the next `sample`. Return the sample that comes next."""
    if samples is None:
        return sample
    if not is_sampled(samples, sample, step):
        return sample
    replicas = len(world.keys)
    _copy(world.actions, samples.actions, sample, replicas, portion, first_run)
    _copy(world.paid[REWARDS_PAID], samples.rewards, sample, replicas, portion, first_run)
    _copy(world.paid[PAYOFFS], samples.payoffs, sample, replicas, portion, first_run)
    return sample + 1


@inline
def _copy(
    lanes: np.ndarray, recorded: np.ndarray, sample: int, replicas: int, portion: Portion, first_run: int
) -> None:
    if not len(recorded):
        return
    for agent in span(portion.first_lane // replicas, portion.last_lane // replicas):
        for replica in span(0, replicas):
            recorded[sample, agent, np.uint64(first_run) + replica] = lanes[lane_of(agent, replica, replicas)]
