"""`train`: the standard loop, compiled where it can be."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from netgames_agents.core.controller import Controller, is_learner
from netgames_agents.core.environments import check_parallel
from netgames_agents.training.compiled import run_compiled
from netgames_agents.training.plain import run_plain
from netgames_agents.training.samples import checked_names, checked_steps, room_for_samples
from netgames_env import checks
from netgames_env.kernels.cores import cores
from netgames_env.kernels.randomness import Seed
from netgames_env.runner import Record, Runner

MAX_RECORDED = 2**30  # numbers in one History
_WORTH_A_THREAD = 200_000  # agent-steps


@dataclass(frozen=True)
class History:
    """What happened in each step, exploration included. A run is a replica.

    Attributes:
        payoff: (runs, steps), payoff per game. In another environment than ours, the agents' mean reward.
        games: (runs, steps), the weight of the games played, counted once per player.
        action_shares: (runs, steps, actions), the share of all the agents on each action, whether or not they had
            a game. None in another environment.
        records: By the names that `record` gave, arrays of (runs, samples, agents).
        recorded_steps: (samples,) the steps that those are of, counted from 1.
    """

    payoff: np.ndarray
    games: np.ndarray
    action_shares: np.ndarray | None
    records: dict[str, np.ndarray] = field(default_factory=dict)
    recorded_steps: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    def mean_payoff(self, *, last: int | None = None) -> np.ndarray:
        """Return each run's payoff per game over its `last` steps, or all. Steps count by their games."""
        start = 0 if last is None else -checks.integer("last", last, 1, self.payoff.shape[1])
        # Summing along contiguous rows keeps a run's figure the same to the bit, whatever the other runs.
        payoff, games = (np.ascontiguousarray(array[:, start:]) for array in (self.payoff, self.games))
        return (payoff * games).sum(axis=1) / games.sum(axis=1)


@checks.known_arguments
def train(
    env: Any,
    learner: Any,
    steps: int,
    *,
    seed: Seed = None,
    threads: int | None = None,
    progress: Callable[[int], Any] | None = None,
    record: Iterable[str] | None = None,
    at: Iterable[int] | None = None,
    callback: Callable[[int, Any], Any] | None = None,
) -> History:
    """Let a learner act and learn, with a reset after each episode.

    The loop is compiled for a bare environment of ours with a compiled learner. Otherwise it runs in Python, and
    gives the same numbers.

    Args:
        env: A ParallelEnv, or our vector env.
        learner: Anything with `act` and `update`.
        steps: The rounds to play.
        seed: Resets the environment with this first. Without, training goes on from where the environment stands.
        threads: All cores by default. The results do not depend on it.
        progress: Called now and then with the number of steps taken since the last call.
        record: What to keep of each agent: "actions", "rewards" or both.
        at: The steps to record and to call back at, increasing, and counted from 1 in this call. All by default.
        callback: Called as `callback(step, env.stats)` after each of those steps.
    """
    steps = checks.integer("steps", steps, 0)
    threads = None if threads is None else checks.integer("threads", threads, 1, 1024)
    if progress is not None and not callable(progress):
        raise TypeError(
            f"progress must be a function of the steps just taken, such as a bar's update, not {progress!r}."
        )
    progress = (lambda steps: None) if progress is None else progress
    check_pair(env, learner)
    runner = Runner.of(env)
    runs, n_actions = (1, 0) if runner is None else (runner.replicas, runner.description.n_actions)
    if runs * steps * (1 + n_actions) > MAX_RECORDED:
        raise ValueError(
            f"The history of {runs:,} runs of {steps:,} steps is past the limit of {MAX_RECORDED:,} numbers. "
            "Call train several times with fewer steps and no seed: it goes on where it stopped."
        )
    names = [] if record is None else checked_names(record)
    _check_watching(runner, names, at, callback)
    looks = checked_steps(at, steps) if names or callback is not None else np.zeros(0, np.int64)
    samples = room_for_samples(names, looks, runner.description.network.n_agents, runs) if runner and names else None
    games = np.ones((steps if runner is not None and runner.draws_games else 1, runs))
    figures = Record(np.empty((steps, runs)), games, np.empty((steps, n_actions, runs)))
    is_compiled = isinstance(learner, Controller) and learner._is_compiled

    def take(taken: range, seed: Seed) -> None:
        if is_compiled and runner is not None and runner.is_bare and env.render_mode != "human":
            if seed is not None or not runner.is_running:
                env.reset(seed=seed)
            work = len(taken) * runs * env.n_agents * (1 if learner._traits.vectorised else 20)
            count = threads or (cores() if work > _WORTH_A_THREAD else 1)
            run_compiled(runner, learner, figures, samples, taken, count, progress)
        else:
            run_plain(env, runner, learner, figures, samples, taken, seed, progress)

    done = 0
    if callback is not None:  # it may look at the learner or change its rates, so training stops for it
        for step in looks.tolist():
            take(range(done, step), None if done else seed)
            callback(step, env.unwrapped.stats)
            done = step
    take(range(done, steps), None if done else seed)

    shares = None if runner is None else figures.shares.transpose(2, 0, 1)
    records = {} if samples is None else samples.by_name(names)
    return History(
        figures.payoff.T, np.broadcast_to(games.T, (runs, steps)), shares, records, looks if names else looks[:0]
    )


def _check_watching(runner: Runner | None, names: list[str], at: Any, callback: Any) -> None:
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of the step and the round's stats, not {callback!r}.")
    if at is not None and not names and callback is None:
        raise ValueError("at says when to record or to call back. Give record= or callback= too, or leave it out.")
    if runner is None and (names or callback is not None):
        raise ValueError("record and callback need a netgames environment's stats. In another, wrap its step method.")


def check_pair(env: Any, learner: Any) -> None:
    """Refuse an environment that the loop cannot drive, and a learner that was made for another."""
    check_parallel(env)
    if not is_learner(learner):
        raise TypeError(f"learner must be an object with act and update, such as IndependentQ(env), not {learner!r}.")
    if isinstance(learner, Controller):
        learner._check_fits(env)
        learner._check_can_learn(env)
