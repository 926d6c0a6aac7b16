"""Running the compiled loop on threads, in stretches short enough for progress bars and Ctrl-C."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from netgames_agents.core.controller import Controller
from netgames_agents.training.loop import Stretch, loop_for
from netgames_agents.training.samples import Samples
from netgames_env.kernels.lanes import put_replicas, take_replicas
from netgames_env.runner import Job, Record, Runner

_STRETCH_SECONDS, _TRIAL_SECONDS = 0.1, 0.01
_AGENTS_PER_THREAD = 5_000  # at least, where threads share a replica
_LANES_IN_CACHE = 8_192
_WORTH_COPYING = 20_000  # agent-steps of one replica


def run_compiled(
    runner: Runner,
    learner: Controller,
    record: Record,
    samples: Samples | None,
    taken: range,
    threads: int,
    progress: Callable[[int], Any],
) -> None:
    """Take the steps that have these places in the `record`."""
    loop, steps, done = loop_for(runner, learner._kernels), taken.stop, taken.start
    lanes = runner.replicas * runner.description.network.n_agents
    length = max(1, (2**18 if learner._traits.vectorised else 2**12) // lanes)

    def run(stretch: Stretch, job: Job, mind: Any) -> tuple[int, int]:
        return loop(*job, mind, record, samples, stretch)

    if threading.current_thread() is threading.main_thread():  # compile first, while Ctrl-C still works at once
        with runner.shared(1) as (job,):
            run(Stretch(0, 0, 0, 0, runner.episode, False), job, learner._mind())
    sharing, sharers = _Sharing(), _sharers(runner, learner, threads)
    while done < steps:
        learner._reserve()
        since, rates = done, learner._rates_in_force
        with (
            _deferred_interrupt() as interrupts,
            _jobs(runner, learner, len(taken), threads, sharers if sharing.is_on else 1) as (jobs, minds),
            ThreadPoolExecutor(threads) as pool,
        ):
            spread: Any = pool.map if min(threads, len(jobs)) > 1 else map
            while not interrupts and (count := int(min(length, steps - done, *map(learner._room, minds)))):
                start = time.perf_counter()
                sample = 0 if samples is None else int(np.searchsorted(samples.steps, done, "right"))
                stretch = Stretch(done, done + count, done - since, sample, runner.episode, learner.rounds_read > 0)
                runner.note_rounds(*list(spread(partial(run, stretch), jobs, minds))[-1])
                pace = (time.perf_counter() - start + 1e-9) / count
                learner._count(count, count)
                done += count
                length = max(1, min(16 * length, int(_STRETCH_SECONDS / pace)))
                progress(count)
                if learner._rates_in_force != rates:  # `progress` has assigned one
                    break
                if sharers > 1 and sharing.turns(pace):
                    length = max(1, int(_TRIAL_SECONDS / pace))
                    break


class _Sharing:
    """Whether threads share one replica. They wait for each other, so on a busy machine one alone can be faster."""

    def __init__(self) -> None:
        self.is_on, self._pace_alone, self._again = False, 0.0, 0.0

    def turns(self, pace: float) -> bool:
        """Take the seconds per step of the last stretch, and return whether to change. The first is run alone."""
        was_on, now = self.is_on, time.perf_counter()
        if not was_on:
            self._pace_alone, self.is_on = pace, now > self._again
        elif pace > 1.2 * self._pace_alone:
            self.is_on, self._again = False, now + 5 * _STRETCH_SECONDS
        return self.is_on != was_on


def _sharers(runner: Runner, learner: Controller, threads: int) -> int:
    """Return how many threads may share one replica."""
    if not (runner.can_share_replica and learner._traits.divisible):
        return 1
    return max(1, min(threads, runner.description.network.n_agents // _AGENTS_PER_THREAD))


@contextmanager
def _jobs(
    runner: Runner, learner: Controller, steps: int, threads: int, sharers: int
) -> Iterator[tuple[list[Job], list[Any]]]:
    """Divide the work, and the learner with it: by replicas, or else by the agents of the only one."""
    replicas, mind = runner.replicas, learner._mind()
    width = _width(runner.description.network.n_agents, replicas, threads, learner._traits.vectorised, steps)
    if width == replicas:
        with runner.shared(sharers) as jobs:
            yield jobs, [mind] * len(jobs)
        return
    batches = [slice(first, min(first + width, replicas)) for first in range(0, replicas, width)]
    minds = [take_replicas(mind, batch, replicas) for batch in batches]
    try:
        with runner.batches(batches) as jobs:
            yield jobs, minds
    finally:
        for batch, part in zip(batches, minds, strict=True):
            put_replicas(mind, batch, replicas, part)


def _width(n_agents: int, replicas: int, threads: int, vectorised: bool, steps: int) -> int:
    """Return the replicas to run together: enough to vectorise over, and few enough to stay in the cache."""
    each = math.ceil(replicas / threads)
    if n_agents * steps < _WORTH_COPYING:
        return each
    if n_agents >= 100 and (each < 8 or not vectorised):
        return 1
    batches = math.ceil(each / max(32, _LANES_IN_CACHE // n_agents))
    return math.ceil(each / batches)


@contextmanager
def _deferred_interrupt() -> Iterator[list[Any]]:
    """Hold Ctrl-C back until the block ends, so that it never finds the state half written."""
    interrupts: list[Any] = []
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield interrupts
        return
    signal.signal(signal.SIGINT, lambda *arguments: interrupts.append(arguments))
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, handler)
    if interrupts:
        handler(*interrupts[0])
