"""What one thread trains in the compiled loop: some of the runs, less those that stop."""

from typing import Any

import numpy as np

from netgames_agents.training.log import Log
from netgames_agents.training.loop import Stretch
from netgames_env.kernels.lanes import Replicas, put_replicas, take_replicas
from netgames_env.runner import Job, Runner


class Batch:
    """The runs in some `columns` of the log. They are copied apart, unless a `job` on the whole is given.

    Attributes:
        mind: The learner's arrays for the runs that go on.
    """

    def __init__(self, runner: Runner, mind: Any, log: Log, columns: range, job: Job | None = None) -> None:
        self._runner, self._whole_mind, self._log, self._columns = runner, mind, log, columns
        self._runs = np.arange(columns.start, columns.stop)
        self._copied: Replicas | None = None
        if log.stops.stopped[self._runs].any():
            self._leave_out_stopped()
        elif job is None:
            self._copy(slice(columns.start, columns.stop))
        else:
            self._job, self.mind = job, mind

    @property
    def is_running(self) -> bool:
        return len(self._runs) > 0

    def run(self, loop: Any, stretch: Stretch) -> tuple[int, int, int]:
        """Take the stretch, or stop with the last run. Return the next step, the clock and the round."""
        log = self._log
        while True:
            agreed = np.zeros(len(self._runs), bool)
            reached, clock, rounds = loop(*self._job, self.mind, log.record, log.samples, stretch, agreed)
            if len(self._runs) < len(self._columns):
                log.move_columns(range(stretch.first, reached), self._columns.start, self._runs)
            if agreed.any():
                self.put_back()
                self._runner.hold(self._runs[agreed], clock)
                log.stop(self._runs[agreed], reached)
                self._leave_out_stopped()
            if reached == stretch.last or not self.is_running:
                return reached, clock, rounds
            stretch = stretch._replace(
                first=reached,
                elapsed=stretch.elapsed + reached - stretch.first,
                sample=log.sample_after(reached),
                episode=stretch.episode._replace(clock=clock, round=rounds),
            )

    def put_back(self) -> None:
        """Write the copy into the environment and the learner."""
        if self._copied is not None:
            self._runner.put(self._copied, self._job)
            put_replicas(self._whole_mind, self._copied, self._runner.replicas, self.mind)
            self._copied = None

    def _leave_out_stopped(self) -> None:
        self._runs = self._runs[~self._log.stops.stopped[self._runs]]
        if self.is_running:
            self._copy(self._runs)

    def _copy(self, chosen: Replicas) -> None:
        self._job = self._runner.take(chosen, self._columns.start)
        self.mind = take_replicas(self._whole_mind, chosen, self._runner.replicas)
        self._copied = chosen
