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

from netgames_agents.core.environments import game_in
from netgames_agents.core.global_generators import global_generators_kept, seed_global_generators
from netgames_agents.evaluation.score import Score
from netgames_agents.studies.cells import Cell, Protocol, Start, count_agents
from netgames_agents.studies.errors import text_of
from netgames_agents.studies.greedy_curves import EPISODES, GreedyCurves, GreedyRewards
from netgames_agents.studies.greedy_steps import greedy_steps
from netgames_agents.studies.results import Result, share_names
from netgames_agents.studies.snapshots import Snapshots
from netgames_agents.studies.statistics import coarse_edges, steps_to_converge
from netgames_agents.studies.totals import AgentTotals, Totals
from netgames_agents.studies.version import versions
from netgames_agents.training.stops import NEVER
from netgames_agents.training.training import Training
from netgames_env.games import AnyGame, Game, Polymatrix, limits_of_payoffs, range_of_payoffs
from netgames_env.runner import Runner

_GLOBAL_GENERATORS = threading.Lock()  # a Dask worker may have several threads
_PIECE = 2**15  # steps trained at a time, which bounds a run's memory
_SEQUENTIAL_PIECE = 2**13  # for its wider batches
_RECORDED_PIECE = 2**15  # agent-steps, likewise, while every agent is recorded
_SHORTEST_PIECE = 16


class Outcome(NamedTuple):
    cell: str  # its key
    results: list[Result]
    versions: dict[str, str]
    error: str | None = None


class Task(NamedTuple):
    """The replicas of one environment. They differ at most in the game's numbers, their seeds and networks."""

    cells: Sequence[Cell]  # each one's
    runs: Sequence[int]

    @property
    def keys(self) -> list[str]:
        """Those of its cells, each once."""
        return list(dict.fromkeys(cell.key for cell in self.cells))

    def only(self, keys: Iterable[str]) -> "Task":
        """Return the runs of these cells."""
        wanted = set(keys)
        places = [place for place, cell in enumerate(self.cells) if cell.key in wanted]
        return Task([self.cells[place] for place in places], [self.runs[place] for place in places])

    def halves(self) -> list["Task"]:
        """Divide its cells in two."""
        keys = self.keys
        return [self.only(keys[: len(keys) // 2]), self.only(keys[len(keys) // 2 :])]


def do_task(task: Task, threads: int = 1, progress: Callable[[int], Any] | None = None) -> list[Outcome]:
    """Return an outcome for each cell. After an error they are divided, until only those at fault are left."""
    cell, keys = task.cells[0], task.keys
    games = [each.setting.arguments["game"] for each in task.cells] if len(keys) > 1 else []
    try:
        with nullcontext() if cell.is_compiled else _GLOBAL_GENERATORS:
            results = _run(cell, task.runs, threads, progress, games)
    except CancelledError:
        raise
    except (Exception, SystemExit) as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{type(error).__name__}: {text_of(error)} ({where.filename}, line {where.lineno})"
    else:
        outcomes = {key: Outcome(key, [], versions()) for key in keys}
        for each, result in zip(task.cells, results, strict=True):
            outcomes[each.key].results.append(result)
        return list(outcomes.values())
    if len(keys) == 1:
        return [failure(cell.key, message)]
    return [outcome for half in task.halves() for outcome in do_task(half, threads, progress)]


def failure(cell: str, message: str) -> Outcome:
    return Outcome(cell, [], {}, message)


def _run(
    cell: Cell, runs: Sequence[int], threads: int, progress: Callable[[int], Any] | None, games: Sequence[Any] = ()
) -> list[Result]:
    if not cell.is_compiled:  # the user's code may draw from the global generators
        seed_global_generators(f"{cell.seed_key} {runs[0]}")
    start = cell.make(runs, games)
    env, learner, protocol = start.env, start.learner, cell.protocol
    env.reset(seed=start.seed)
    n_actions, n_agents = len(cell.setting.actions), count_agents(env)
    totals = Totals(protocol, len(runs), n_actions)
    agents = AgentTotals(protocol, len(runs), n_agents, n_actions) if protocol.per_agent else None
    scored = greedy_steps(cell)
    greedy = GreedyCurves(env, learner, scored) if n_actions else GreedyRewards(env, learner, scored, start.seed)
    first_runs = np.flatnonzero(np.equal(runs, 0))
    pictured = np.array(protocol.snapshots if len(first_runs) else (), np.int64)
    pictures: list[np.ndarray] = []  # (first runs, agents) each
    report = progress and (lambda steps: progress(steps * len(runs)))
    training = Training(
        env, learner, threads=threads, progress=report, until_consensus=protocol.until_consensus, update=cell.update
    )

    for done, stop in _pieces(cell, scored, n_agents):
        at = pictured[(done < pictured) & (pictured <= stop)] - done
        if agents is not None and done >= protocol.final_from:
            history = training.take(stop - done, record=["actions", "rewards", "payoffs"])
            agents.add(history, done, training.agreed_at)
            pictures.extend(history.records["actions"][first_runs, at[:, None] - 1])
        elif len(at):
            history = training.take(stop - done, record=["actions"], at=at)
            pictures.extend(history.records["actions"][first_runs].swapaxes(0, 1))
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
    score = greedy.finish(training.agreed_at)

    if n_actions:
        env = env.unwrapped
    by_run = _figures(env, protocol, score, totals) if n_actions else _reward_figures(env, score, totals)
    curves = totals.curves() | greedy.curves
    by_agent = {} if agents is None else _by_agent(start, score, agents.means(training.agreed_at, env.unwrapped.stats))
    results = [
        Result(run, figures, _of_replica(curves, replica), _of_replica(by_agent, replica))
        for replica, (run, figures) in enumerate(zip(runs, by_run, strict=True))
    ]
    if len(pictured):
        pictures += [np.atleast_2d(env.stats.actions)[first_runs]] * (len(pictured) - len(pictures))  # after it stopped
        for replica, actions in zip(first_runs.tolist(), np.array(pictures, np.int8).swapaxes(0, 1), strict=True):
            snapshots = Snapshots(pictured, actions.copy(), Runner(env).networks[replica])
            results[replica] = results[replica]._replace(snapshots=snapshots)
    return results


def _pieces(cell: Cell, scored: list[int], n_agents: int) -> Iterator[tuple[int, int]]:
    """Return the steps done before and after each piece. They, and so all sums, are the same in any batch."""
    protocol = cell.protocol
    piece = _SEQUENTIAL_PIECE if cell.update == "sequential" else _PIECE
    recorded = range(protocol.final_from, protocol.steps, max(_SHORTEST_PIECE, _RECORDED_PIECE // n_agents))
    stops = heapq.merge(range(0, protocol.steps, piece), scored, recorded if protocol.per_agent else ())
    return ((done, stop) for done, stop in itertools.pairwise(stops) if done < stop)


def _of_replica(arrays: dict[str, np.ndarray], replica: int) -> dict[str, np.ndarray]:
    return {name: array[replica] for name, array in arrays.items()}


def _figures(env: Any, protocol: Protocol, score: Score, totals: Totals) -> Iterator[dict[str, Any]]:
    edges = coarse_edges(protocol.steps)
    settings = list(zip(env.games, Runner(env).networks, strict=True))
    ranges = {(game, network): range_of_payoffs(game, network.degrees) for game, network in set(settings)}
    limits = {(game, network): _payoff_limits(game, network.degrees) for game, network in set(settings)}
    final = {name: values.tolist() for name, values in totals.final().items()}
    payoffs, noises = final.pop("payoff"), totals.noise().tolist()
    curves = totals.coarse_payoffs() if protocol.until_consensus is None else None
    greedy, gaps = np.atleast_1d(score.payoff, score.nash_gap)
    for replica, consensus_at in enumerate(totals.consensus_at.tolist()):
        payoff, noise, optimum = payoffs[replica], noises[replica], score._optima[replica]
        game, network = settings[replica]
        payoff_range, payoff_limits = ranges[game, network], limits[game, network]
        converged = None  # a run that is stopped cannot show that it stays
        if curves is not None:
            converged = steps_to_converge(curves[replica], edges, payoff, noise, payoff_range)
        yield {
            "payoff": payoff,
            "greedy_payoff": greedy[replica].item(),
            "nash_gap": gaps[replica].item(),
            "steps_to_converge": converged,
            "noise": noise,
            "optimum": optimum.value,
            "optimum_proved": optimum.proved,
            "upper_bound": optimum.bound,
            "agents": network.n_agents,
            "links": network.n_links,
            "payoff_range": payoff_range,
            "payoff_limits": payoff_limits,
            "estimated": bool(score._estimated[replica]),
            **{name: values[replica] for name, values in final.items()},
            "time_to_consensus": None if consensus_at == NEVER else consensus_at,
        }


def _reward_figures(env: Any, score: Score, totals: Totals) -> Iterator[dict[str, Any]]:
    """Without a payoff table there is no optimum, and no range by which to judge convergence."""
    sizes = {"agents": count_agents(env)}
    if (task := game_in(env)) is not None:
        sizes["links"] = task.description.network.n_links
    for played, greedy in zip(totals.final()["payoff"].tolist(), np.atleast_1d(score.payoff).tolist(), strict=True):
        yield {"payoff": played, "greedy_payoff": greedy, **sizes}


def _payoff_limits(game: AnyGame, degrees: np.ndarray) -> list[float]:
    """Return the least and the most that a game can pay its players on average."""
    if isinstance(game, Polymatrix):
        return list(limits_of_payoffs(game, degrees))
    if isinstance(game, Game):
        possible = game.outcomes[game.probabilities > 0].mean(axis=-1)
    else:
        sizes = np.unique(degrees + 1).tolist()
        possible = np.hstack([game.totals(size) / size for size in sizes])
    return [float(possible.min()), float(possible.max())]


def _by_agent(start: Start, score: Score, played: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return each of `agent_names` as (runs, agents)."""
    rewards = played["mean_reward"]
    greedy_shares = np.zeros((*rewards.shape, 0))
    if score.agent_actions is not None:
        greedy_shares = score.agent_actions.reshape(*rewards.shape, -1)
    names = share_names(greedy_shares.shape[2])
    return played | {
        "degree": np.array([network.degrees for network in Runner(start.env).networks]),
        "greedy_payoff": score.agent_payoffs.reshape(rewards.shape),
        **{f"greedy_{name}": greedy_shares[..., action] for action, name in enumerate(names)},
        "member": np.broadcast_to(start.members, rewards.shape),
    }
