"""What one thread trains in the compiled loop: some of the runs, less those that stop."""

import math
from typing import Any

import numpy as np

from netgames_agents.training.log import Log
from netgames_agents.training.loop import AGREED, GOES_ON, IDLE, Endings, Schedule, Stretch, no_endings
from netgames_env.kernels.lanes import Replicas, put_replicas, take_replicas
from netgames_env.runner import Job, Runner

_WORTH_NARROWING = 7 / 8  # of its width, to which a batch must shrink before it is copied anew


class Batch:
    """Some consecutive `runs`. They are copied apart, unless a `job` on the whole is given.

    Once a run has stopped, or where the schedule wants a round width, the batch is picked: a copy of chosen replicas,
    with a log of its own. Some of those may be idle, and what they do is thrown away.

    Attributes:
        mind: The learner's arrays for its replicas.
    """

    def __init__(
        self, runner: Runner, mind: Any, log: Log, schedule: Schedule, runs: range, job: Job | None = None
    ) -> None:
        self._runner = runner
        self._whole_mind = mind
        self._whole_log = log
        self._schedule = schedule
        self._is_picked = False
        self._is_copy = job is None
        numbers = np.arange(runs.start, runs.stop)
        running = numbers[~log.stops.stopped[numbers]]
        if len(running) < len(runs) or self._width_for(len(runs)) > len(runs):
            self._pick(running)
        elif job is None:
            self._begin(numbers, *self._copy(slice(runs.start, runs.stop), runs.start), log)
        else:
            self._begin(numbers, job, mind, log)

    @property
    def is_running(self) -> bool:
        return bool((self._endings.verdict == GOES_ON).any())

    def run(self, loop: Any, stretch: Stretch) -> tuple[int, int, int]:
        """Take the stretch, or stop with the last run. Return the next step, the clock and the round."""
        while True:
            log = self._log
            verdict = self._endings.verdict
            running = np.flatnonzero(verdict == GOES_ON)
            reached, clock, rounds = loop(
                *self._job, self.mind, self._own, log.record, log.samples, stretch, self._endings
            )
            if self._is_picked:
                self._whole_log.copy_from(log, range(stretch.first, reached), running, self._runs[running])
            ended = running[verdict[running] != GOES_ON]
            if len(ended):
                self._stop(ended, reached, clock)
            if reached == stretch.last or not self.is_running:
                return reached, clock, rounds
            stretch = stretch._replace(
                first=reached,
                opens=False,
                elapsed=stretch.elapsed + reached - stretch.first,
                sample=log.sample_after(reached),
                episode=stretch.episode._replace(clock=clock, round=rounds),
            )

    def put_back(self) -> None:
        """Write the runs that go on into the environment and the learner."""
        if self._is_copy:
            self._put(np.flatnonzero(self._endings.verdict == GOES_ON))

    def _stop(self, ended: np.ndarray, step: int, clock: int) -> None:
        verdict = self._endings.verdict
        if self._is_copy:
            self._put(ended)
        self._runner.hold(self._runs[ended], clock)
        self._whole_log.stop(self._runs[ended], step, verdict[ended] == AGREED)
        verdict[ended] = IDLE
        running = self._runs[verdict == GOES_ON]
        if not self._is_picked or self._width_for(len(running)) <= _WORTH_NARROWING * len(self._runs):
            self.put_back()
            self._pick(running)

    def _width_for(self, runs: int) -> int:
        """Return the replicas to step for so many runs: whole vectors, unless they fill less than a quarter of one."""
        unit = self._schedule.width_unit
        return runs if 4 * runs < unit else unit * math.ceil(runs / unit)

    def _pick(self, running: np.ndarray) -> None:
        """Go on with a new copy of these runs, filled up with idle repeats of them."""
        self._is_picked = True
        self._is_copy = True
        if not len(running):
            self._endings = no_endings()
            return
        runs = np.resize(running, self._width_for(len(running)))
        self._begin(runs, *self._copy(runs, 0), self._whole_log.like(len(runs)))
        self._endings.verdict[len(running) :] = IDLE

    def _copy(self, chosen: Replicas, first_run: int) -> tuple[Job, Any]:
        return self._runner.take(chosen, first_run), take_replicas(self._whole_mind, chosen, self._runner.replicas)

    def _begin(self, runs: np.ndarray, job: Job, mind: Any, log: Log) -> None:
        self._runs = runs
        self._job = job
        self.mind = mind
        self._log = log
        self._own = self._schedule.make_own(runs)
        self._endings = Endings(np.full(len(runs), GOES_ON, np.int8), np.zeros(len(runs), np.int64))

    def _put(self, places: np.ndarray) -> None:
        """Write the replicas at these places of the copy into the whole."""
        if len(places):
            runs = self._runs[places]
            self._runner.put(runs, self._job, places)
            put_replicas(self._whole_mind, runs, self._runner.replicas, self.mind, places, len(self._runs))
