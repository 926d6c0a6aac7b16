"""Compiling for several of a study's learners at once. Numba compiles one kernel at a time in a process."""

import functools
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

from netgames_agents.studies.cells import Cell
from netgames_agents.studies.runs import Batch
from netgames_agents.studies.workers import Processes
from netgames_env.kernels.compiler import while_compiling

_MOST_PROCESSES = 4  # each takes about 300 MB
_MOST_AGENTS = 10_000  # past these, another copy of a run is not worth its memory


@contextmanager
def compiling_ahead(cells: Iterable[Cell], sizes: dict[str, int], workers: int) -> Iterator[None]:
    """Once this process has to compile for the first cell, let others compile for the later learners.

    Each takes one step of a run, and so leaves its kernels in the cache on disk. Its results are not used.

    Args:
        cells: In the order in which they are run.
        sizes: The number of agents, by a setting's key.
        workers: The cores that the study may use.
    """
    by_learners: dict[tuple[type, ...], Cell] = {}
    for cell in cells:
        by_learners.setdefault(tuple(member.make for member in cell.player.members), cell)
    later = [cell for cell in list(by_learners.values())[1:] if sizes[cell.setting.key] <= _MOST_AGENTS]
    count = min(len(later), workers - 1, _MOST_PROCESSES)
    if not count:
        yield
        return

    def start() -> None:
        with suppress(Exception):  # where no process can be started, this one compiles everything
            for cell in later:
                pool.submit([Batch([_of_one_step(cell)], [0])])

    with closing(Processes(count)) as pool, while_compiling(functools.cache(start)):
        yield


def _of_one_step(cell: Cell) -> Cell:
    protocol = cell.protocol._replace(steps=1, final_steps=1, snapshots=(1,) if cell.protocol.snapshots else ())
    return replace(cell, protocol=protocol, first_start=None)
