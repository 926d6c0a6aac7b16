"""Making runs, on whichever thread, process or machine they were sent to."""

import random
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.evaluation.evaluate import evaluate
from netgames_agents.evaluation.greedy_payoff import GreedyPayoff
from netgames_agents.studies.cells import Cell
from netgames_agents.studies.errors import text_of
from netgames_agents.studies.greedy_steps import greedy_steps
from netgames_agents.studies.statistics import bin_edges, steps_to_converge
from netgames_agents.studies.version import versions
from netgames_agents.training.train import train
from netgames_env.games import range_of_payoffs

_GLOBAL_GENERATORS = threading.Lock()  # a Dask worker may have several threads
_PIECE = 2**15  # steps trained at a time, which bounds a run's memory
_EPISODES = 2  # that a greedy policy is scored over, but for the points of a coarse curve


class Result(NamedTuple):
    run: int
    figures: dict[str, Any]  # JSON data
    curves: np.ndarray  # (2 + actions, bins): the payoff, each action's share, and the greedy payoff or else NaN
    agents: np.ndarray  # (2 + actions, agents) degree, greedy payoff and greedy shares; or empty


class Outcome(NamedTuple):
    cell: str  # its key
    results: list[Result]
    versions: dict[str, str]
    error: str | None = None


class Task(NamedTuple):
    cell: Cell
    runs: Sequence[int]  # replicas of one environment


def do_task(task: Task, threads: int = 1, progress: Callable[[int], Any] | None = None) -> Outcome:
    cell, runs = task
    try:
        with nullcontext() if cell.player.is_compiled else _GLOBAL_GENERATORS:
            return Outcome(cell.key, _run(cell, runs, threads, progress), versions())
    except CancelledError:
        raise
    except (Exception, SystemExit) as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        return failure(cell.key, f"{type(error).__name__}: {text_of(error)} ({where.filename}, line {where.lineno})")


def failure(cell: str, message: str) -> Outcome:
    return Outcome(cell, [], {}, message)


def _run(cell: Cell, runs: Sequence[int], threads: int, progress: Callable[[int], Any] | None) -> list[Result]:
    if not cell.player.is_compiled:  # a plain learner may draw from the global generators
        random.seed(f"{cell.seed_key} {runs[0]}")
        np.random.seed(random.getrandbits(32))  # noqa: NPY002
    env, learner, seed = cell.make(runs)
    env.reset(seed=seed)
    protocol, n_actions = cell.protocol, env.game.n_actions
    edges, final_from = bin_edges(protocol.steps), protocol.steps - protocol.final_steps
    scored = greedy_steps(cell)[:-1]  # the last step gets the full score
    stops = [*range(_PIECE, protocol.steps, _PIECE), *scored, protocol.steps]
    greedy_payoff = GreedyPayoff(env, learner) if scored else None
    greedy = np.full((len(runs), 1, len(edges) - 1), np.nan)
    # Rows: the total payoff, the games, each action's share, and the squared change from step to step.
    sums, final = np.zeros((len(runs), 3 + n_actions, len(edges) - 1)), np.zeros((len(runs), 3 + n_actions))
    done, last = 0, None
    report = progress and (lambda steps: progress(steps * len(runs)))
    for stop in sorted(set(stops)):
        history = train(env, learner, stop - done, threads=threads, progress=report)
        assert history.action_shares is not None
        rows = np.empty((len(runs), 3 + n_actions, stop - done))
        rows[:, 0], rows[:, 1] = history.payoff * history.games, history.games
        rows[:, 2:-1] = history.action_shares.transpose(0, 2, 1)
        rows[:, -1] = np.diff(history.payoff, prepend=history.payoff[:, :1] if last is None else last) ** 2
        bins = slice(np.searchsorted(edges, done, "right") - 1, np.searchsorted(edges, stop))
        sums[..., bins] += np.add.reduceat(rows, np.maximum(edges[bins] - done, 0), axis=2)
        final += rows[..., max(final_from - done, 0) :].sum(axis=2)
        done, last = stop, history.payoff[:, -1:]
        if greedy_payoff is not None and stop in scored:
            with nullcontext() if cell.player.is_compiled else _global_generators_kept():
                greedy[:, 0, bins.stop - 1] = greedy_payoff.now(_EPISODES if protocol.greedy_curve else 1)
    score = evaluate(env, learner, episodes=_EPISODES)
    greedy[:, 0, -1] = score.payoff
    curves = [sums[:, :1] / sums[:, 1:2], sums[:, 2:-1] / np.diff(edges), greedy]
    return _results(cell, runs, env, score, np.concatenate(curves, axis=1), final)


@contextmanager
def _global_generators_kept() -> Iterator[None]:
    """Keep a copy that is being scored from using up the draws of a plain learner."""
    pythons, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
    yield
    random.setstate(pythons)
    np.random.set_state(numpys)  # noqa: NPY002


def _results(
    cell: Cell, runs: Sequence[int], env: Any, score: Any, curves: np.ndarray, final: np.ndarray
) -> list[Result]:
    protocol, network, n = cell.protocol, env.description.network, env.n_agents
    payoff_range = range_of_payoffs(env.game, network.degrees)
    greedy, gaps = np.atleast_1d(score.payoff, score.nash_gap)
    payoffs, shares = score.agent_payoffs.reshape(len(runs), n), score.agent_actions.reshape(len(runs), n, -1)
    results = []
    for replica, (run, (total, games, *played, squares)) in enumerate(zip(runs, final.tolist(), strict=True)):
        payoff, noise = total / games, (squares / protocol.final_steps / 2) ** 0.5
        figures = {
            "payoff": payoff,
            "greedy_payoff": greedy[replica].item(),
            "nash_gap": gaps[replica].item(),
            "steps_to_converge": steps_to_converge(curves[replica, 0], protocol.steps, payoff, noise, payoff_range),
            "noise": noise,
            "optimum": score._optima[replica].value,
            "optimum_proved": score._optima[replica].proved,
            "upper_bound": score._optima[replica].bound,
            "agents": n,
            "links": network.n_links,
            "payoff_range": payoff_range,
            "estimated": bool(score._estimated[replica]),
            **{f"share_{action}": share / protocol.final_steps for action, share in enumerate(played)},
        }
        agents = (
            np.vstack([network.degrees, payoffs[replica], shares[replica].T]) if protocol.per_agent else np.zeros(0)
        )
        results.append(Result(run, figures, curves[replica], agents))
    return results
