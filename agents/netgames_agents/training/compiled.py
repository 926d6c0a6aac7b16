"""Running the compiled loop on threads, in stretches short enough for progress bars and Ctrl-C."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.controller import Controller
from netgames_agents.training.loop import Stretch, loop_for
from netgames_env.engine.crew import Hand, alone, crew
from netgames_env.engine.payment import play_neighbors
from netgames_env.engine.simulation import Simulation
from netgames_env.engine.state import Record, Rules, World
from netgames_env.kernels.lanes import put_replicas, take_replicas

_STRETCH_SECONDS, _TRIAL_SECONDS = 0.1, 0.01
_AGENTS_PER_THREAD = 5_000  # at least, where threads share a replica
_LANES_IN_CACHE = 8_192
_WORTH_COPYING = 20_000  # agent-steps of one replica


class _Job(NamedTuple):
    """The loop's arguments, but for the stretch."""

    rules: Rules
    world: World
    mind: Any
    never: np.ndarray
    record: Record
    first_run: int
    hand: Hand


def run_compiled(
    simulation: Simulation,
    learner: Controller,
    record: Record,
    threads: int,
    progress: Callable[[int], Any],
) -> None:
    """Train for as many steps as `record` has room for."""
    loop, steps, done = loop_for(simulation, learner._kernels), len(record.payoff), 0
    length = max(1, (2**18 if learner._traits.vectorised else 2**12) // len(simulation.world.actions))

    def stretch(first: int, last: int, since: int) -> Stretch:
        episode = simulation.clock, simulation.round, simulation.episode_length
        return Stretch(first, last, first - since, *episode, learner.rounds_read > 0)

    # Compile first, while Ctrl-C still works at once.
    whole = simulation.rules, simulation.world, learner._mind(), np.zeros(0, bool), record, 0
    loop(*whole, alone(simulation.rules, simulation.replicas), stretch(0, 0, 0))
    sharing, crew_size = _Sharing(), _crew_size(simulation, learner, threads)
    while done < steps:
        learner._reserve()
        since, rates = done, learner._rates_in_force
        with (
            _deferred_interrupt() as interrupts,
            _jobs(simulation, learner, record, threads, crew_size if sharing.is_on else 1) as jobs,
            ThreadPoolExecutor(threads) as pool,
        ):
            spread: Any = pool.map if min(threads, len(jobs)) > 1 else map
            while not interrupts and (count := int(min(length, steps - done, *(learner._room(j.mind) for j in jobs)))):
                start, part = time.perf_counter(), stretch(done, done + count, since)
                simulation.clock, simulation.round = [*spread(loop, *zip(*jobs, strict=True), repeat(part))][-1]
                pace = (time.perf_counter() - start + 1e-9) / count
                simulation.played = True
                learner._count(count, count)
                done += count
                length = max(1, min(16 * length, int(_STRETCH_SECONDS / pace)))
                progress(count)
                if learner._rates_in_force != rates:  # `progress` has assigned one
                    break
                if crew_size > 1 and sharing.turns(pace):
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


def _crew_size(simulation: Simulation, learner: Controller, threads: int) -> int:
    can_share = simulation.replicas == 1 and learner._traits.divisible and simulation.play is play_neighbors
    return max(1, min(threads, simulation.rules.n_agents // _AGENTS_PER_THREAD)) if can_share else 1


@contextmanager
def _jobs(
    simulation: Simulation, learner: Controller, record: Record, threads: int, crew_size: int
) -> Iterator[list[_Job]]:
    """Divide the work: by replicas, which are copied apart and back, or else by the agents of the only one."""
    rules, replicas, state = simulation.rules, simulation.replicas, (simulation.world, learner._mind())
    width = _width(rules.n_agents, replicas, threads, learner._traits.vectorised, len(record.payoff))
    never = np.zeros(rules.n_agents * width, bool)
    with ExitStack() as stack:
        if width == replicas:
            hands = stack.enter_context(crew(rules, crew_size)) if crew_size > 1 else [alone(rules, replicas)]
            yield [_Job(rules, *state, never, record, 0, hand) for hand in hands]
            return
        jobs = []
        for first in range(0, replicas, width):
            chosen = slice(first, min(first + width, replicas))
            world, mind = part = take_replicas(state, chosen, replicas)
            stack.callback(put_replicas, state, chosen, replicas, part)
            jobs.append(_Job(rules, world, mind, never, record, first, alone(rules, chosen.stop - first)))
        yield jobs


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
