"""Making runs, on whichever thread, process or machine they were sent to."""

import heapq
import itertools
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.global_generators import global_generators_kept, seed_global_generators
from netgames_agents.studies.cells import Cell
from netgames_agents.studies.environments import count_agents
from netgames_agents.studies.errors import text_of
from netgames_agents.studies.greedy_curves import EPISODES, GreedyCurves, GreedyRewards
from netgames_agents.studies.greedy_steps import greedy_steps
from netgames_agents.studies.own_measures import read_measures
from netgames_agents.studies.results import Outcome, Result, failure
from netgames_agents.studies.run_figures import agent_figures, game_figures, reward_figures
from netgames_agents.studies.snapshots import Snapshots
from netgames_agents.studies.totals import AgentTotals, Totals
from netgames_agents.studies.version import versions
from netgames_agents.training.history import History
from netgames_agents.training.stops import NEVER
from netgames_agents.training.training import Training
from netgames_env.runner import Runner

_GLOBAL_GENERATORS = threading.Lock()  # a Dask worker may have several threads
_PIECE = 2**15  # steps trained at a time, which bounds a run's memory
_SEQUENTIAL_PIECE = 2**13  # for its wider batches
_RECORDED_PIECE = 2**15  # agent-steps, likewise, while every agent is recorded
_SHORTEST_PIECE = 16


class Batch(NamedTuple):
    """Runs that are the replicas of one environment. They differ at most in game numbers, seeds and networks."""

    cells: Sequence[Cell]  # the cell of each run
    runs: Sequence[int]

    @property
    def keys(self) -> list[str]:
        """The keys of its cells, each once."""
        return list(dict.fromkeys(cell.key for cell in self.cells))

    def only(self, keys: Iterable[str]) -> "Batch":
        """Return the runs of these cells."""
        wanted = set(keys)
        places = [place for place, cell in enumerate(self.cells) if cell.key in wanted]
        return Batch([self.cells[place] for place in places], [self.runs[place] for place in places])

    def halves(self) -> list["Batch"]:
        """Divide its cells in two."""
        keys = self.keys
        return [self.only(keys[: len(keys) // 2]), self.only(keys[len(keys) // 2 :])]


Job = list[Batch]  # what a worker is sent at a time


def do_batch(batch: Batch, threads: int = 1, progress: Callable[[int], Any] | None = None) -> list[Outcome]:
    """Return an outcome for each cell. After an error they are divided, until only those at fault are left."""
    cell = batch.cells[0]
    keys = batch.keys
    games = [each.setting.arguments["game"] for each in batch.cells] if len(keys) > 1 else []
    try:
        with nullcontext() if cell.is_compiled else _GLOBAL_GENERATORS:
            results = _run(cell, batch.runs, threads, progress, games)
    except CancelledError:
        raise
    except (Exception, SystemExit) as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{type(error).__name__}: {text_of(error)} ({where.filename}, line {where.lineno})"
    else:
        outcomes = {key: Outcome(key, [], versions()) for key in keys}
        for each, result in zip(batch.cells, results, strict=True):
            outcomes[each.key].results.append(result)
        return list(outcomes.values())
    if len(keys) == 1:
        return [failure(cell.key, message)]
    return [outcome for half in batch.halves() for outcome in do_batch(half, threads, progress)]


def _run(
    cell: Cell, runs: Sequence[int], threads: int, progress: Callable[[int], Any] | None, games: Sequence[Any] = ()
) -> list[Result]:
    """Train and score some runs as the replicas of one environment. Each may have one of `games`."""
    if not cell.is_compiled:  # the user's code may draw from the global generators
        seed_global_generators(f"{cell.seed_key} {runs[0]}")
    protocol = cell.protocol
    start = cell.make(runs, games)
    env = start.env
    env.reset(seed=start.seed)
    n_actions = len(cell.setting.actions)
    n_agents = count_agents(env)

    totals = Totals(protocol, len(runs), n_actions)
    agents = AgentTotals(protocol, len(runs), n_agents, n_actions) if protocol.per_agent else None
    snapshots = _SnapshotTaker(protocol.snapshots, runs)
    scored = greedy_steps(cell)
    greedy: GreedyCurves | GreedyRewards
    if cell.setting.has_game:
        greedy = GreedyCurves(env, start.learner, scored)
    else:
        greedy = GreedyRewards(env, start.learner, scored, start.seed)
    report = None if progress is None else lambda steps: progress(steps * len(runs))
    training = Training(
        env,
        start.learner,
        threads=threads,
        progress=report,
        until_consensus=protocol.until_consensus,
        update=cell.update,
    )

    for done, stop in _pieces(cell, scored, n_agents):
        at = snapshots.due(done, stop)
        if agents is not None and done >= protocol.final_from:
            history = training.take(stop - done, record=["actions", "rewards", "payoffs"])
            agents.add(history, done, training.agreed_at)
            snapshots.take(history, at - 1)
        elif len(at):
            history = training.take(stop - done, record=["actions"], at=at)
            snapshots.take(history, np.arange(len(at)))
        else:
            history = training.take(stop - done)
        totals.add(history, done, training.agreed_at)
        if (training.agreed_at != NEVER).all():
            if report is not None:
                report(protocol.steps - stop)
            break
        if stop in scored[:-1]:  # the last step gets the full score
            with nullcontext() if cell.is_compiled else global_generators_kept():
                greedy.score(stop, EPISODES if protocol.greedy_curve else 1)
    training.finish(protocol.steps)
    measures = read_measures(env, start.learner, len(runs))
    score = greedy.finish(training.agreed_at)

    if cell.setting.has_game:
        by_run = game_figures(env.unwrapped, protocol, score, totals)
    else:
        by_run = reward_figures(env, score, totals)
    curves = totals.curves() | greedy.curves
    by_agent = {}
    if agents is not None:
        by_agent = agent_figures(start, score, agents.means(training.agreed_at, env.unwrapped.stats))
    taken = snapshots.by_replica(env)
    return [
        Result(
            run,
            figures,
            _of_replica(curves, replica),
            _of_replica(by_agent, replica),
            taken.get(replica),
            _of_replica(measures, replica),
        )
        for replica, (run, figures) in enumerate(zip(runs, by_run, strict=True))
    ]


class _SnapshotTaker:
    """Keeps the actions at some steps, in those replicas that are their cell's run 0."""

    def __init__(self, steps: Sequence[int], runs: Sequence[int]) -> None:
        self._replicas = np.flatnonzero(np.equal(runs, 0))
        self._steps = np.array(steps if len(self._replicas) else (), np.int64)
        self._taken: list[np.ndarray] = []  # (replicas, agents) each

    def due(self, done: int, stop: int) -> np.ndarray:
        """Return the steps to keep of the piece from `done` to `stop`, counted from 1 within it."""
        return self._steps[(done < self._steps) & (self._steps <= stop)] - done

    def take(self, history: History, samples: np.ndarray) -> None:
        """Keep these of the samples that a piece has recorded."""
        self._taken.extend(history.records["actions"][self._replicas, samples[:, None]])

    def by_replica(self, env: Any) -> dict[int, Snapshots]:
        """Return the snapshots. Those that were due after all runs had stopped show the last round."""
        if not len(self._steps):
            return {}
        last_round = np.atleast_2d(env.unwrapped.stats.actions)[self._replicas]
        repeats = [last_round] * (len(self._steps) - len(self._taken))
        actions = np.array(self._taken + repeats, np.int8)  # (steps, replicas, agents)
        networks = Runner(env.unwrapped).networks
        return {
            replica: Snapshots(self._steps, actions[:, place].copy(), networks[replica])
            for place, replica in enumerate(self._replicas.tolist())
        }


def _pieces(cell: Cell, scored: list[int], n_agents: int) -> Iterator[tuple[int, int]]:
    """Return the steps done before and after each piece. They, and so all sums, are the same in any batch."""
    protocol = cell.protocol
    piece = _SEQUENTIAL_PIECE if cell.update == "sequential" else _PIECE
    recorded_piece = max(_SHORTEST_PIECE, _RECORDED_PIECE // n_agents)
    while_recording = range(protocol.final_from, protocol.steps, recorded_piece) if protocol.per_agent else ()
    stops = heapq.merge(range(0, protocol.steps, piece), scored, while_recording)
    return ((done, stop) for done, stop in itertools.pairwise(stops) if done < stop)


def _of_replica(arrays: dict[str, np.ndarray], replica: int) -> dict[str, Any]:
    return {name: array[replica] for name, array in arrays.items()}
