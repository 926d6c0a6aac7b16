"""Where jobs run: on threads, in local processes, or on a Dask cluster. All give the same numbers."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, ThreadPoolExecutor, wait
from typing import Any

from netgames_agents.studies.packing import Packer, unpack_and_do
from netgames_agents.studies.runs import Outcome, Task, do_tasks
from netgames_agents.studies.version import RESULTS_VERSION

Job = list[Task]


class Workers:
    capacity: int  # jobs to keep in flight
    reports_steps = False  # whether it tells of progress within a job

    def submit(self, job: Job) -> Future[list[Outcome]]:
        raise NotImplementedError

    def restart(self) -> None:
        """Replace workers after one has died."""

    def close(self) -> None:
        raise NotImplementedError

    def outcomes(self, jobs: Iterable[Job]) -> Iterator[list[Outcome]]:
        """Yield the jobs' outcomes as they come. Only a few jobs exist at a time."""
        waiting, flying = iter(jobs), dict[Future[list[Outcome]], Job]()
        while True:
            while len(flying) < self.capacity and (job := next(waiting, None)):
                flying[self._submit_or_fail(job)] = job
            if not flying:
                return
            done, suspects = wait(flying, return_when=FIRST_COMPLETED).done, []
            for future in wait(flying).done if any(map(self._died, done)) else done:
                job = flying.pop(future)
                if self._died(future):
                    suspects += job
                else:
                    yield future.result()
            if suspects:
                yield from self._one_by_one(suspects)

    def _one_by_one(self, suspects: Job) -> Iterator[list[Outcome]]:
        """A worker that dies takes other tasks with it. Alone, only the one that kills it fails."""
        self.restart()
        for task in suspects:
            future = self._submit_or_fail([task])
            if self._died(future):
                self.restart()
                yield [Outcome(task.cell.key, [], {}, "Its worker died, by a crash or for lack of memory.")]
            else:
                yield future.result()

    def _submit_or_fail(self, job: Job) -> Future[list[Outcome]]:
        try:
            return self.submit(job)
        except BrokenExecutor as error:
            failed = Future[list[Outcome]]()
            failed.set_exception(error)
            return failed

    def _died(self, future: Future[list[Outcome]]) -> bool:
        return isinstance(future.exception(), BrokenExecutor) or type(future.exception()).__name__ == "KilledWorker"


class Threads(Workers):
    """For our own learners on long runs: their kernels release the GIL, and nothing has to start or compile twice."""

    reports_steps = True

    def __init__(self, count: int, threads_each: int, progress: Callable[[int], Any]) -> None:
        self.capacity, self._threads_each, self._progress = 2 * count, threads_each, progress
        self._pool, self._stopping = ThreadPoolExecutor(count), False

    def submit(self, job: Job) -> Future[list[Outcome]]:
        return self._pool.submit(do_tasks, job, RESULTS_VERSION, self._threads_each, self._report)

    def close(self) -> None:
        self._stopping = True
        self._pool.shutdown(cancel_futures=True)

    def _report(self, steps: int) -> None:
        if self._stopping:
            raise CancelledError
        self._progress(steps)


class Processes(Workers):
    def __init__(self, count: int) -> None:
        self.capacity, self._count = 2 * count, count
        self._pool: Any = None
        self._packer = Packer()

    def submit(self, job: Job) -> Future[list[Outcome]]:
        from loky import ProcessPoolExecutor

        if self._pool is None:
            self._pool = ProcessPoolExecutor(self._count, initializer=_follow_parent, initargs=(os.getpid(),))
        return self._pool.submit(unpack_and_do, self._packer.pack(job), RESULTS_VERSION)

    def restart(self) -> None:
        self.close()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None


class Cluster(Workers):
    """Jobs carry their networks and learners with them, and results come back, so no disk is shared."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ValueError(
                "A scheduler needs Dask. Install netgames with its extra: pip install '.[dask]'."
            ) from None
        self._client = Client(address, set_as_default=False)
        self._packer = Packer()
        self._executor = self._client.get_executor(pure=False)

    @property
    def capacity(self) -> int:  # type: ignore[override]
        return max(8, 2 * sum(self._client.nthreads().values()))  # workers may come and go

    def submit(self, job: Job) -> Future[list[Outcome]]:
        return self._executor.submit(unpack_and_do, self._packer.pack(job), RESULTS_VERSION)

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
