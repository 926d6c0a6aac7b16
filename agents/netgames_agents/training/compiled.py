"""Running the compiled loop on threads, in stretches short enough for progress bars and Ctrl-C."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.controller import Controller
from netgames_agents.training.batch import Batch
from netgames_agents.training.log import Log
from netgames_agents.training.loop import Schedule, Stretch, loop_for, no_endings
from netgames_agents.training.spreading import Spreader, batch_width
from netgames_env.runner import Runner

_STRETCH_SECONDS = 0.1
_TRIAL_SECONDS = 0.01  # of the first stretch after threads begin or cease to share a replica
_FIRST_STRETCH = 2**18  # agent-steps, before the pace is known
_FIRST_SLOW_STRETCH = 2**12  # for a learner that does not vectorise
_MOST_GROWTH = 64  # from one stretch to the next
_AGENTS_PER_THREAD = 5_000  # at least, where threads share a replica


class Plan(NamedTuple):
    schedule: Schedule
    may_settle: bool
    opens: bool  # the actions in the world are not the learner's
    threads: int


def run_compiled(
    runner: Runner, learner: Controller, log: Log, taken: range, plan: Plan, progress: Callable[[int], Any]
) -> None:
    """Take the steps that have these places in the `log`, or fewer if all the runs stop."""
    run = _Run(runner, learner, log, taken, plan, progress)
    if threading.current_thread() is threading.main_thread():
        run.compile()  # first, while Ctrl-C still works at once
    while run.done < taken.stop and not log.stops.is_over:
        run.train_batches()


class _Run:
    """One call of the compiled loop after another.

    Attributes:
        done: The place of the next step in the log.
    """

    def __init__(
        self, runner: Runner, learner: Controller, log: Log, taken: range, plan: Plan, progress: Callable[[int], Any]
    ) -> None:
        self._runner = runner
        self._learner = learner
        self._log = log
        self._taken = taken
        self._plan = plan
        self._progress = progress
        self.done = taken.start

        description = runner.description
        may_end = log.stops.consensus <= 1 or plan.may_settle
        self._loop = loop_for(runner, plan.schedule, learner._stays, may_end)
        # Where a run may end, any round may be among those that its last observations show.
        self._observing = learner.rounds_read > 0 or description.is_task or (may_end and description.memory > 1)

        first_stretch = _FIRST_STRETCH if learner._traits.vectorised else _FIRST_SLOW_STRETCH
        self._length = max(1, first_stretch // (runner.replicas * description.network.n_agents))  # in steps
        self._sharing = _Sharing()
        self._sharers = _sharers(runner, learner, plan.threads) if plan.schedule.can_share else 1

    def compile(self) -> None:
        """Call the loop for no steps."""
        runner = self._runner
        log = self._log
        with runner.shared(1) as (whole,):
            job = runner.take(slice(1), 0) if runner.runs_apart else whole
            own = self._plan.schedule.make_own(np.zeros(0, int))
            self._loop(*job, self._learner._mind(), own, log.record, log.samples, self._stretch(0, 0, 0), no_endings())

    def train_batches(self) -> None:
        """Divide the runs into batches, and train those until the end, or until they must be divided anew."""
        learner = self._learner
        plan = self._plan
        learner._reserve(plan.schedule.most_updates)
        made_at = self.done
        rates = learner._rates_in_force
        sharers = self._sharers if self._sharing.is_on else 1
        with (
            _deferred_interrupt() as interrupts,
            _batches(self._runner, learner, self._log, len(self._taken), plan, sharers) as batches,
            Spreader(plan.threads) as spreader,
        ):
            while batches and not interrupts:
                room = min(learner._room(batch.mind) for batch in batches) / plan.schedule.most_updates
                count = int(min(self._length, self._taken.stop - self.done, room))
                if not count:  # all steps are taken, or a table must grow
                    return
                stretch = self._stretch(self.done, self.done + count, self.done - made_at)
                pace = self._take(stretch, batches, spreader)
                batches = [batch for batch in batches if batch.is_running]
                self._length = max(1, min(_MOST_GROWTH * self._length, int(_STRETCH_SECONDS / pace)))
                if learner._rates_in_force != rates:  # `progress` has assigned one
                    return
                if self._sharers > 1 and self._sharing.turns(pace):
                    self._length = max(1, int(_TRIAL_SECONDS / pace))
                    return

    def _take(self, stretch: Stretch, batches: list[Batch], spreader: Spreader) -> float:
        """Let every batch take a stretch, and return the seconds per step."""
        start = time.perf_counter()
        reached, clock, rounds = max(spreader.map(methodcaller("run", self._loop, stretch), batches))
        seconds = time.perf_counter() - start + 1e-9
        count = reached - stretch.first
        self.done = reached
        self._runner.note_rounds(clock, rounds)
        self._learner._count(count, count)
        self._progress(count)
        return seconds / count

    def _stretch(self, first: int, last: int, elapsed: int) -> Stretch:
        return Stretch(
            first=first,
            last=last,
            elapsed=elapsed,
            sample=self._log.sample_after(first),
            episode=self._runner.episode,
            observing=self._observing,
            opens=self._plan.opens and first == self._taken.start,
            consensus=self._log.stops.consensus,
            may_settle=self._plan.may_settle,
        )


class _Sharing:
    """Whether threads share one replica. They wait for each other, so on a busy machine one alone can be faster."""

    def __init__(self) -> None:
        self.is_on = False
        self._pace_alone = 0.0
        self._next_trial = 0.0  # the time from which sharing may be tried again

    def turns(self, pace: float) -> bool:
        """Take the seconds per step of the last stretch, and return whether to change. The first is run alone."""
        was_on = self.is_on
        now = time.perf_counter()
        if not was_on:
            self._pace_alone = pace
            self.is_on = now > self._next_trial
        elif pace > 1.2 * self._pace_alone:
            self.is_on = False
            self._next_trial = now + 5 * _STRETCH_SECONDS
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
    replicas = runner.replicas
    mind = learner._mind()
    schedule = plan.schedule
    width = batch_width(runner, learner, schedule, plan.threads, steps)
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
