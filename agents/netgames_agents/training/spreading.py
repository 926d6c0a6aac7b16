"""Spreading the runs over threads: how many go into a batch, and which thread takes which batch."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Self

from netgames_agents.core.controller import Controller
from netgames_agents.training.loop import Schedule
from netgames_env.runner import Runner

_LANES_IN_CACHE = 8_192
_WIDEST = 512  # replicas that share their events
_WORTH_COPYING = 20_000  # agent-steps of one replica


def batch_width(runner: Runner, learner: Controller, schedule: Schedule, threads: int, steps: int) -> int:
    """Return the replicas to run together: enough to vectorise over, and few enough to stay in the cache."""
    if schedule.is_single or runner.runs_apart:
        return 1
    replicas = runner.replicas
    unit = schedule.width_unit
    if unit > 1:
        batches = threads * math.ceil(replicas / _WIDEST / threads)
        return min(replicas, unit * math.ceil(replicas / batches / unit))

    n_agents = runner.description.network.n_agents
    per_thread = math.ceil(replicas / threads)
    if n_agents * steps < _WORTH_COPYING:
        return per_thread
    is_vectorised = learner._traits.vectorised and schedule.can_share
    if n_agents >= 100 and (per_thread < 8 or not is_vectorised):
        return 1
    batches_per_thread = math.ceil(per_thread / max(32, _LANES_IN_CACHE // n_agents))
    return math.ceil(per_thread / batches_per_thread)


class Spreader:
    """Some threads, of which the caller's is one. That saves starting and waking a thread, which a short run feels."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._others = ThreadPoolExecutor(threads)  # it starts only those that it needs

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._others.shutdown()

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """Return the function's results, in any order. With a thread for each item, all can run at once."""
        waiting = deque(items)
        results = []

        def work() -> None:
            while True:
                try:
                    item = waiting.popleft()
                except IndexError:
                    return
                results.append(function(item))

        others = [self._others.submit(work) for _ in range(min(self._threads, len(items)) - 1)]
        try:
            work()
        finally:
            wait(others)
        for other in others:
            other.result()  # raises that thread's error
        return results
