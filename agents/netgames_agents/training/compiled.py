"""Running the compiled loop on threads, in stretches short enough for progress bars and Ctrl-C."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.controller import Controller
from netgames_agents.training.batch import Batch
from netgames_agents.training.log import Log
from netgames_agents.training.loop import Endings, Schedule, Stretch, loop_for
from netgames_env.runner import Runner

_STRETCH_SECONDS, _TRIAL_SECONDS = 0.1, 0.01
_AGENTS_PER_THREAD = 5_000  # at least, where threads share a replica
_LANES_IN_CACHE = 8_192
_WIDEST = 512  # replicas that share their events
_WORTH_COPYING = 20_000  # agent-steps of one replica


class Plan(NamedTuple):
    schedule: Schedule
    may_settle: bool
    opens: bool  # the actions in the world are not the learner's
    threads: int


def run_compiled(
    runner: Runner, learner: Controller, log: Log, taken: range, plan: Plan, progress: Callable[[int], Any]
) -> None:
    """Take the steps that have these places in the `log`, or fewer if all the runs stop."""
    schedule, may_settle, opens, threads = plan
    steps, done = taken.stop, taken.start
    lanes = runner.replicas * runner.description.network.n_agents
    length = max(1, (2**18 if learner._traits.vectorised else 2**12) // lanes)
    consensus = log.stops.consensus
    may_end = consensus <= 1 or may_settle  # then any round may be among those that a run's last observations show
    loop = loop_for(runner, schedule, learner._stays, may_end)
    observing = learner.rounds_read > 0 or runner.description.is_task or (may_end and runner.description.memory > 1)

    def stretch_of(first: int, last: int, elapsed: int) -> Stretch:
        is_first, sample = opens and first == taken.start, log.sample_after(first)
        return Stretch(first, last, elapsed, sample, runner.episode, observing, is_first, consensus, may_settle)

    if threading.current_thread() is threading.main_thread():  # compile first, while Ctrl-C still works at once
        with runner.shared(1) as (job,):
            job = runner.take(slice(1), 0) if runner.runs_apart else job
            nobody = Endings(np.zeros(0, np.int8), np.zeros(0, np.int64))
            own = schedule.make_own(np.zeros(0, int))
            loop(*job, learner._mind(), own, log.record, log.samples, stretch_of(0, 0, 0), nobody)
    sharing, sharers = _Sharing(), _sharers(runner, learner, threads) if schedule.can_share else 1
    while done < steps and not log.stops.is_over:
        learner._reserve(schedule.most_updates)
        since, rates = done, learner._rates_in_force
        with (
            _deferred_interrupt() as interrupts,
            _batches(runner, learner, log, len(taken), plan, sharers if sharing.is_on else 1) as batches,
            ThreadPoolExecutor(threads) as pool,
        ):
            spread: Any = pool.map if min(threads, len(batches)) > 1 else map
            while batches and not interrupts:
                room = min(learner._room(batch.mind) for batch in batches) / schedule.most_updates
                count = int(min(length, steps - done, room))
                if not count:
                    break
                start = time.perf_counter()
                stretch = stretch_of(done, done + count, done - since)
                reached, clock, rounds = max(spread(methodcaller("run", loop, stretch), batches))
                runner.note_rounds(clock, rounds)
                count, done = reached - done, reached
                pace = (time.perf_counter() - start + 1e-9) / count
                learner._count(count, count)
                length = max(1, min(16 * length, int(_STRETCH_SECONDS / pace)))
                batches = [batch for batch in batches if batch.is_running]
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
def _batches(
    runner: Runner, learner: Controller, log: Log, steps: int, plan: Plan, sharers: int
) -> Iterator[list[Batch]]:
    """Divide the runs that go on, and the learner with them: by replicas, or else by the agents of the only one."""
    replicas, mind = runner.replicas, learner._mind()
    n_agents, schedule = runner.description.network.n_agents, plan.schedule
    if schedule.is_single or runner.runs_apart:
        width = 1
    elif (unit := schedule.width_unit) > 1:
        count = plan.threads * math.ceil(replicas / _WIDEST / plan.threads)
        width = min(replicas, unit * math.ceil(replicas / count / unit))
    else:
        width = _width(n_agents, replicas, plan.threads, learner._traits.vectorised and schedule.can_share, steps)
    with runner.shared(sharers) as jobs:
        if width == replicas:
            batches = [Batch(runner, mind, log, schedule, range(replicas), job) for job in jobs]
        else:
            columns = [range(replicas)[first : first + width] for first in range(0, replicas, width)]
            batches = [Batch(runner, mind, log, schedule, own) for own in columns]
        try:
            yield [batch for batch in batches if batch.is_running]
        finally:
            for batch in batches:
                batch.put_back()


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
