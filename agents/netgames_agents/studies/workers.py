"""Where jobs run: on threads, in local processes, or on a Dask cluster. All give the same numbers."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

from netgames_agents.studies.packing import Packer, unpack_and_do
from netgames_agents.studies.results import Outcome, failure
from netgames_agents.studies.runs import Job, do_batch
from netgames_agents.studies.version import RESULTS_VERSION

Pending = Future[list[Outcome]]
_POLL_SECONDS = 1.0  # between looks at how many workers there are


class Workers:
    """A pool that takes jobs, and finds the cell at fault if a worker dies."""

    capacity: int  # jobs to keep in flight
    reports_steps = False  # whether it tells of progress within a job

    def submit(self, job: Job) -> Pending:
        raise NotImplementedError

    def restart(self) -> None:
        """Replace workers after one has died."""

    def close(self) -> None:
        raise NotImplementedError

    def outcomes(self, jobs: Iterable[Job]) -> Iterator[list[Outcome]]:
        """Yield the jobs' outcomes as they come. Only a few jobs exist at a time."""
        waiting = iter(jobs)
        flying: dict[Pending, Job] = {}
        while True:
            while len(flying) < self.capacity:
                job = next(waiting, None)
                if job is None:
                    break
                flying[self._submit_or_fail(job)] = job
            if not flying:
                return
            done = self._wait(flying)
            if any(map(self._died, done)):
                done = self._wait_for_all(flying)
            suspects = []
            for future in done:
                job = flying.pop(future)
                if self._died(future):
                    suspects += job
                else:
                    yield future.result()
            if suspects:
                yield from self._one_by_one(suspects)

    def _wait(self, futures: Iterable[Pending]) -> set[Pending]:
        """Return those that are done, as soon as one is. There may be none yet."""
        return wait(futures, _POLL_SECONDS, FIRST_COMPLETED).done

    def _wait_for_all(self, futures: Iterable[Pending]) -> set[Pending]:
        waiting = set(futures)
        while waiting:
            waiting -= self._wait(waiting)
        return set(futures)

    def _one_by_one(self, suspects: Job) -> Iterator[list[Outcome]]:
        """Run again, each alone, the batches that were lost with a worker. Only the cell that kills it fails."""
        self.restart()
        while suspects:
            batch = suspects.pop(0)
            future = self._submit_or_fail([batch])
            self._wait_for_all([future])
            if not self._died(future):
                yield future.result()
                continue
            self.restart()
            if len(batch.keys) > 1:
                suspects += batch.halves()
            else:
                yield [failure(batch.keys[0], "Its worker died, by a crash or for lack of memory.")]

    def _submit_or_fail(self, job: Job) -> Pending:
        try:
            return self.submit(job)
        except BrokenExecutor as error:
            failed = Pending()
            failed.set_exception(error)
            return failed

    def _died(self, future: Pending) -> bool:
        error = future.exception()
        return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"  # the latter is Dask's


class Threads(Workers):
    """For our own learners on long runs: their kernels release the GIL, and nothing has to start or compile twice."""

    reports_steps = True

    def __init__(self, count: int, threads_each: int, progress: Callable[[int], Any]) -> None:
        self.capacity = 2 * count
        self._threads_each = threads_each
        self._progress = progress
        self._pool = ThreadPoolExecutor(count)
        self._stopping = False

    def submit(self, job: Job) -> Pending:
        return self._pool.submit(self._do, job)

    def close(self) -> None:
        self._stopping = True
        self._pool.shutdown(cancel_futures=True)

    def _do(self, job: Job) -> list[Outcome]:
        return [outcome for batch in job for outcome in do_batch(batch, self._threads_each, self._report)]

    def _report(self, steps: int) -> None:
        if self._stopping:
            raise CancelledError
        self._progress(steps)


class Processes(Workers):
    """For the user's code, which may crash or hold the GIL, and for runs that spend much of their time in Python."""

    def __init__(self, count: int) -> None:
        self.capacity = 2 * count
        self._count = count
        self._pool: Any = None
        self._packer = Packer()

    def submit(self, job: Job) -> Pending:
        from loky import ProcessPoolExecutor

        if self._pool is None:
            self._pool = ProcessPoolExecutor(self._count, initializer=_follow_parent, initargs=(os.getpid(),))
        return self._pool.submit(unpack_and_do, self._packer.pack(job), RESULTS_VERSION)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None

    restart = close  # the next job starts a new pool


class Cluster(Workers):
    """Jobs carry their networks and learners with them, and results come back, so no disk is shared."""

    def __init__(self, address: str, notify: Callable[[str], Any]) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ValueError(
                "A scheduler needs Dask. Install netgames with its extra: pip install '.[dask]'."
            ) from None
        try:
            self._client = Client(address, set_as_default=False)
        except OSError:
            raise ConnectionError(
                f"No Dask scheduler answers at {address}. Check that it is running, and that this is its address."
            ) from None
        self._address = address
        self._notify = notify
        self._packer = Packer()
        self._executor = self._client.get_executor(pure=False)
        self._threads: int | None = None
        self._counted_at = 0.0

    @property
    def threads(self) -> int:
        """The threads of all its workers, which may come and go. The user is told whenever there are none."""
        if self._threads is None or time.monotonic() - self._counted_at >= _POLL_SECONDS:
            with self._connected():
                threads = sum(self._client.nthreads().values())
            if threads == 0 and self._threads != 0:
                self._notify(f"Waiting for workers: the Dask scheduler at {self._address} has none.")
            self._threads = threads
            self._counted_at = time.monotonic()
        return self._threads

    @property
    def capacity(self) -> int:  # type: ignore[override]
        return max(8, 2 * self.threads)

    def submit(self, job: Job) -> Pending:
        packed = self._packer.pack(job)
        with self._connected():
            return self._executor.submit(unpack_and_do, packed, RESULTS_VERSION)

    def close(self) -> None:
        self._client.close()  # the scheduler drops a client's jobs when it leaves

    def _wait(self, futures: Iterable[Pending]) -> set[Pending]:
        done = super()._wait(futures)
        if self._client.status != "running" or any(future.cancelled() for future in done):
            raise self._lost()
        return done

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Dask raises several kinds once its scheduler has gone
            if isinstance(error, OSError) or self._client.status != "running":
                raise self._lost() from error
            raise

    def _lost(self) -> ConnectionError:
        return ConnectionError(
            f"Lost the Dask scheduler at {self._address}: it stopped, restarted or cannot be reached. "
            "Finished runs are kept. Run the study again with the same folder to go on."
        )


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
