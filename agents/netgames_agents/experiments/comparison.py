"""Training several learners on several games and networks, many times over."""

import hashlib
import itertools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.evaluation.evaluate import Score, evaluate
from netgames_agents.experiments.statistics import bin_edges, binned, final_steps, half_width, steps_to_converge
from netgames_agents.learners.registry import LEARNERS
from netgames_agents.training.train import History, cores, train
from netgames_env import checks, netgames_v0
from netgames_env.games import Game
from netgames_env.networks.generators import GENERATORS

MAX_STEPS = 50_000_000


class Cell(NamedTuple):
    game: str
    network: str
    learner: str


class Result(NamedTuple):
    """One cell, over all its runs."""

    row: dict[str, Any]  # its line in the summary
    steps: np.ndarray  # (points,) the middle of each bin, counting from 1
    curves: np.ndarray  # (runs, points) payoff per game


@dataclass(frozen=True)
class Comparison:
    games: Sequence[str]
    networks: Sequence[str]
    learners: Sequence[str]
    agents: int | None
    mean_degree: float
    interaction: str
    steps: int
    runs: int
    seed: int

    @property
    def cells(self) -> list[Cell]:
        combinations = itertools.product(self.games, self.networks, self.learners)
        return [Cell(*combination) for combination in dict.fromkeys(combinations)]

    def check(self) -> None:
        """Raise now for any setting that a run would refuse."""
        checks.integer("--steps", self.steps, 1, MAX_STEPS)
        checks.integer("--runs", self.runs, 1, 100_000)
        checks.integer("--seed", self.seed, 0)
        for name in self.learners:
            checks.one_of("learner", name, LEARNERS)
        for cell in self.cells:
            self._set_up(cell, 0)

    def run(self, progress: Callable[[int], Any]) -> list[Result]:
        """Train and score every run, on all cores. `progress` is told of the steps taken."""
        stopping = threading.Event()

        def report(steps: int) -> None:
            if stopping.is_set():
                raise CancelledError
            progress(steps)

        jobs, threads = list(itertools.product(self.cells, range(self.runs))), cores()
        pool = ThreadPoolExecutor(threads)
        try:
            done = pool.map(lambda job: self._run(job[0], job[1], max(1, threads // len(jobs)), report), jobs)
            return [self._summarise(cell, itertools.islice(done, self.runs)) for cell in self.cells]
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)

    def _seed(self, *settings: Any) -> int:
        """A run's seeds come from its own settings, so that its numbers do not depend on what else is compared."""
        return int.from_bytes(hashlib.sha256(repr((self.seed, *settings)).encode()).digest()[:8])

    def _set_up(self, cell: Cell, run: int) -> tuple[Any, Any]:
        sized = cell.network in GENERATORS or not any(network in GENERATORS for network in self.networks)
        env = netgames_v0.vector_env(
            game=cell.game,
            network=cell.network,
            n_agents=self.agents if sized else None,
            mean_degree=self.mean_degree,
            network_seed=self._seed(cell.network, run),
            interaction=self.interaction,
        )
        return env, LEARNERS[cell.learner](env, seed=self._seed(*cell, run))

    def _run(self, cell: Cell, run: int, threads: int, progress: Callable[[int], Any]) -> tuple[Any, History, Score]:
        env, learner = self._set_up(cell, run)
        history = train(env, learner, self.steps, seed=self._seed(*cell[:2], run), threads=threads, progress=progress)
        return env, history, evaluate(env, learner)

    def _summarise(self, cell: Cell, runs: Any) -> Result:
        edges, total, curves, finals, scores = bin_edges(self.steps), np.zeros(self.steps), [], [], []
        for env, history, score in runs:  # noqa: B007
            total += history.payoff[0]
            curves.append(binned(history.payoff[0] * history.games[0], edges) / binned(history.games[0], edges))
            finals.append(history.mean_payoff(last=self.steps - final_steps(self.steps).start)[0])
            scores.append(score)
        payoffs = env.game.payoffs if isinstance(env.game, Game) else env._simulation.rules.payoffs.in_pool
        payoff, margin = float(np.mean(finals)), float(half_width(np.array(finals)))
        row = cell._asdict() | {
            "payoff": payoff,
            "payoff_low": payoff - margin,
            "payoff_high": payoff + margin,
            "greedy_payoff": float(np.mean([score.payoff for score in scores])),
            "optimum": float(np.mean([score.optimum for score in scores])),
            "optimum_proved": all(score.proved for score in scores),
            "upper_bound": float(np.mean([score.upper_bound for score in scores])),
            "nash_gap": float(np.mean([score.nash_gap for score in scores])),
            "steps_to_converge": steps_to_converge(total / self.runs, float(np.ptp(payoffs))),
            "agents": env.n_agents,
            "mean_degree": 2 * env.description.network.n_links / env.n_agents,
            "interaction": self.interaction,
            "steps": self.steps,
            "runs": self.runs,
            "seed": self.seed,
        }
        return Result(row, (edges[:-1] + 1 + edges[1:]) / 2, np.array(curves))
