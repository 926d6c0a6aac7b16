"""Cutting the runs that are still to do into jobs: long enough to be worth sending, and short enough to lose."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator, Sequence

from netgames_agents.studies.cells import Cell
from netgames_agents.studies.grid import Grid
from netgames_agents.studies.runs import Batch, Job
from netgames_agents.training.sequential import VECTOR

LARGE_CLUSTER = 256  # workers, for which jobs are cut because a scheduler cannot tell how many are yet to come
_JOB_SECONDS = 0.5
_USUAL_WIDTH = 64  # runs that are made together, however long they take
_MOST_REPLICAS = 128
_MOST_LANES = 2**18
_WIDEST_FOR_EVENTS = 256  # replicas
_MOST_LANES_FOR_EVENTS = 2**22  # with two actions, one round and no records
_MANY_CELLS = 8


def seconds_per_run(grid: Grid, cell: Cell) -> float:
    """A rough guess, which only decides how the work is divided."""
    agents = grid.sizes[cell.setting.key]
    if not cell.is_compiled:
        per_agent = 3e-6
    elif all(member.make._traits.vectorised for member in cell.player.members):
        per_agent = 1e-8
    else:
        per_agent = 1.5e-7
    return cell.protocol.steps * agents * per_agent


def python_seconds(cell: Cell) -> float:
    """What one batch spends outside the kernels. Scoring a policy that reacts takes whole episodes."""
    return 0.002 if cell.is_steady else 0.02


def seconds_in_python(family: list[Cell], runs: list[int]) -> float:
    """A rough guess for so many runs of each of these cells."""
    if _mixes_runs(family):
        return python_seconds(family[0]) * math.ceil(sum(runs) / _USUAL_WIDTH)
    return python_seconds(family[0]) * max(runs) * math.ceil(len(family) / _USUAL_WIDTH)


def slowest_first(grid: Grid) -> list[list[Cell]]:
    """Return the families in the order in which they are run, so that no worker is left alone with a slow one."""
    return sorted(grid.families, key=lambda family: -seconds_per_run(grid, family[0]))


def make_jobs(
    grid: Grid, missing: Callable[[Cell], Sequence[int]], seconds: float, workers: int, to_come: int = 0
) -> Iterator[Job]:
    """Yield jobs of about `_JOB_SECONDS`, or shorter ones if the `seconds` in all would leave workers idle.

    Batches are narrowed so that `to_come` workers would each get one, unless that makes them too short to send.
    """
    longest = max(_JOB_SECONDS, seconds / to_come) if to_come else math.inf
    target = min(_JOB_SECONDS, seconds / (4 * workers))
    job: Job = []
    cost = 0.0
    for family in slowest_first(grid):
        first = family[0]
        runs = [missing(cell) for cell in family]
        each = seconds_per_run(grid, first)
        n_agents = grid.sizes[first.setting.key]
        runs_per_worker = math.ceil(sum(map(len, runs)) / workers)
        wanted = int(min(runs_per_worker, longest / each))
        if _shares_events(family, each):
            batches = _by_run(family, runs, _width_for_events(first, n_agents, wanted))
        else:
            fills_a_job = max(int(target / each), _USUAL_WIDTH)
            width = max(1, min(wanted, _room(first, n_agents), fills_a_job))
            batches = _by_cell(family, runs, width) if _mixes_runs(family) else _by_run(family, runs, width)
        for batch in batches:
            job.append(batch)
            cost += python_seconds(first) + each * len(batch.runs)
            if cost >= target:
                yield job
                job = []
                cost = 0.0
    if job:
        yield job


def _mixes_runs(family: list[Cell]) -> bool:
    """Whether a batch takes different runs. Many cells are faster on the one network of a run than on many."""
    first = family[0]
    return first.batches_runs and (first.setting.one_network or len(family) < _MANY_CELLS)


def _shares_events(family: list[Cell], seconds_each: float) -> bool:
    """Whether it pays to give each run a batch of its own, in which all the cells take each event together."""
    if family[0].update != "sequential" or len(family) == 1:
        return False
    return len(family) >= _MANY_CELLS or seconds_each >= 10 * python_seconds(family[0])


def _room(cell: Cell, n_agents: int) -> int:
    """Return the replicas that a batch has the memory for."""
    return min(_MOST_LANES // n_agents, 4 * _MOST_REPLICAS // (cell.setting.n_actions + 2))


def _width_for_events(cell: Cell, n_agents: int, wanted: int) -> int:
    """Return whole vectors of replicas, or else so few that training does not fill them up to one."""
    observed = cell.setting.n_actions * cell.setting.arguments.get("memory", 1)
    recorded = len(cell.protocol.snapshots) // 32 + 4 * cell.protocol.per_agent  # in the same unit of memory
    room = min(2 * _MOST_LANES_FOR_EVENTS // n_agents // (observed + recorded), _WIDEST_FOR_EVENTS)
    if room < VECTOR:
        return max(1, min(room, wanted, VECTOR // 4 - 1))
    return VECTOR * max(1, min(room // VECTOR, math.ceil(wanted / VECTOR)))


def _by_cell(family: list[Cell], runs: list[Sequence[int]], width: int) -> Iterator[Batch]:
    """Fill each batch with whichever runs come next."""
    pairs = ((cell, run) for cell, own in zip(family, runs, strict=True) for run in own)
    while some := list(itertools.islice(pairs, width)):
        cells, numbers = zip(*some, strict=True)
        yield Batch(cells, numbers)


def _by_run(family: list[Cell], runs: list[Sequence[int]], width: int) -> Iterator[Batch]:
    """Give each batch the same run of several cells."""
    by_cell = [zip(own, itertools.repeat(place)) for place, own in enumerate(runs)]  # pairs of a run and its cell
    in_order = heapq.merge(*by_cell)
    for run, pairs in itertools.groupby(in_order, key=lambda pair: pair[0]):
        cells = [family[place] for _, place in pairs]
        for first in range(0, len(cells), width):
            some = cells[first : first + width]
            yield Batch(some, [run] * len(some))
