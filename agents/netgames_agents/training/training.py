"""One learner's training in one environment, taken in one piece or in several."""

from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np

from netgames_agents.core.controller import Controller, is_learner
from netgames_agents.core.environments import check_parallel
from netgames_agents.training.compiled import Plan, run_compiled
from netgames_agents.training.history import History
from netgames_agents.training.log import Log
from netgames_agents.training.plain import run_plain
from netgames_agents.training.samples import checked_names, checked_steps, room_for_samples
from netgames_agents.training.sequential import check_sequential, keeps_observing, sequential
from netgames_agents.training.stops import NEVER, Stops, checked_consensus, lost_stopped_runs
from netgames_agents.training.synchronous import synchronous
from netgames_env import checks
from netgames_env.kernels.cores import cores
from netgames_env.kernels.lanes import aligned_empty
from netgames_env.kernels.randomness import Seed
from netgames_env.runner import Record, Runner

UPDATES = ("synchronous", "sequential")
MAX_RECORDED = 2**30  # numbers in one History
_WORTH_A_THREAD = 200_000  # agent-steps
_COST_OF_SLOW_STEP = 20  # about, in agent-steps that vectorise


class Training:
    """Takes the arguments of `train`. A run that has stopped in one piece stays stopped in the next."""

    def __init__(
        self,
        env: Any,
        learner: Any,
        *,
        threads: int | None = None,
        progress: Callable[[int], Any] | None = None,
        until_consensus: float | None = None,
        update: str = "synchronous",
    ) -> None:
        self._threads = None if threads is None else checks.integer("threads", threads, 1, 1024)
        if progress is not None and not callable(progress):
            raise TypeError(
                f"progress must be a function of the steps just taken, such as a bar's update, not {progress!r}."
            )
        pair_up(env, learner)
        self._env = env
        self._learner = learner
        self._runner = Runner.of(env)
        self._progress = (lambda steps: None) if progress is None else progress
        self._runs = 1 if self._runner is None else self._runner.replicas
        self._is_compiled = isinstance(learner, Controller) and learner._is_compiled
        self._stops = Stops(self._runs, checked_consensus(until_consensus, self._runner, self._is_compiled))
        self._is_sequential = checks.one_of("update", update, UPDATES) == "sequential"
        if self._is_sequential:
            check_sequential(self._runner, learner)
        self._done = 0
        self._description = None if self._runner is None else self._runner.description

    @property
    def stopped_at(self) -> np.ndarray:
        """(runs,) each one's last step, counted from 1 in the first piece, or −1 if it has not stopped."""
        stops = self._stops
        return np.where(stops.agreed | (stops.consensus > 1), stops.at, NEVER)

    @property
    def agreed_at(self) -> np.ndarray:
        """Like `stopped_at`, but −1 also for a run that only stopped because it could not change."""
        return np.where(self._stops.agreed, self._stops.at, NEVER)

    @property
    def is_over(self) -> bool:
        """Whether all the runs have stopped."""
        return self._stops.is_over

    def take(
        self,
        steps: int,
        *,
        seed: Seed = None,
        record: Iterable[str] | None = None,
        at: Iterable[int] | None = None,
        callback: Callable[[int, Any], Any] | None = None,
    ) -> History:
        """Take the next piece. `at` counts from its start."""
        steps = checks.integer("steps", steps, 0)
        runner = self._runner
        figures = self._room_for_figures(steps)
        names = [] if record is None else checked_names(record)
        _check_watching(runner, names, at, callback)
        looks = checked_steps(at, steps) if names or callback is not None else np.zeros(0, np.int64)
        samples = None
        if runner is not None and names:
            samples = room_for_samples(names, looks, runner.description.network.n_agents, self._runs)
        log = Log(figures, samples, self._stops, self._done)

        done = 0
        if callback is not None:  # it may look at the learner or change its rates, so training pauses for it
            for step in looks.tolist():
                self._run(log, range(done, step), None if done else seed, may_settle=False)
                done = step
                if self.is_over and self._stops.at.max() < self._done + step:
                    break
                callback(step, Runner(self._env).stats)
        self._run(log, range(done, steps), None if done else seed, may_settle=callback is None)
        if runner is not None:
            log.repeat_last_rounds(runner)
        self._account_for_stops(steps)
        self._done += steps

        return History(
            payoff=figures.payoff.T,
            games=np.broadcast_to(figures.games.T, (self._runs, steps)),
            action_shares=None if runner is None else figures.shares.transpose(2, 0, 1),
            records={} if samples is None else samples.by_name(names),
            recorded_steps=looks if names else looks[:0],
            stopped_at=self.stopped_at,
        )

    def finish(self, steps: int) -> None:
        """Let the learner count all the `steps` that were planned, so that its state is the same whenever runs stop."""
        if self.is_over and self._is_compiled and self._stops.agreed.all():
            left = steps - int(self._stops.at.max())
            self._learner._count(left, left)

    def _room_for_figures(self, steps: int) -> Record:
        runner = self._runner
        runs = self._runs
        n_actions = 0 if runner is None else runner.description.n_actions
        if runs * steps * (1 + n_actions) > MAX_RECORDED:
            raise ValueError(
                f"The history of {runs:,} runs of {steps:,} steps is past the limit of {MAX_RECORDED:,} numbers. "
                "Call train several times with fewer steps and no seed: it goes on where it stopped."
            )
        games_vary = runner is None or runner.draws_games
        return Record(
            payoff=aligned_empty((steps, runs)),
            games=np.ones((steps if games_vary else 1, runs)),
            shares=aligned_empty((steps, n_actions, runs)),
        )

    def _account_for_stops(self, steps: int) -> None:
        """Account for those of a piece's `steps` that were not played, because runs had stopped."""
        stops = self._stops
        end = self._done + steps
        if self.is_over:
            self._skip(min(steps, end - int(stops.at.max())))
        settled = np.flatnonzero(stops.stopped & ~stops.agreed)
        if self._runner is not None and len(settled):
            self._runner.show_repeats(settled, np.minimum(steps, end - stops.at[settled]))

    def _skip(self, left: int) -> None:
        """Account for the steps after the last run has stopped. Runs that cannot change count them as played."""
        if self._runner is not None and not self._stops.agreed.all():
            self._learner._count(left, left)
            self._runner.skip(left)
            if self._is_sequential:
                self._leave_standing(self._runner)
        self._progress(left)

    def _check_network(self) -> None:
        """A wrapper or a callback may have reset the environment to another network."""
        if self._runner is not None and self._runner.description is not self._description:
            pair_up(self._env, self._learner)
            if self._stops.stopped.any():
                raise lost_stopped_runs()
            self._description = self._runner.description

    def _run(self, log: Log, taken: range, seed: Seed, may_settle: bool) -> None:
        """Take these steps of the piece: compiled where that is possible, and otherwise in Python."""
        env = self._env
        runner = self._runner
        if self.is_over:
            return
        self._check_network()
        is_watched = runner is not None and runner.env.render_mode == "human"
        if runner is None or not (self._is_compiled and runner.is_bare) or (is_watched and not self._is_sequential):
            run_plain(env, runner, self._learner, log, taken, seed, self._progress, self._check_network)
            return
        if seed is not None or not runner.is_running:
            env.reset(seed=seed)
        if not is_watched:
            self._run_compiled(runner, log, taken, may_settle)
            return
        for step in taken:
            if not self.is_over:
                self._run_compiled(runner, log, range(step, step + 1), may_settle)
                env.render()

    def _run_compiled(self, runner: Runner, log: Log, taken: range, may_settle: bool) -> None:
        learner = self._learner
        is_sequential = self._is_sequential
        if not taken:
            return
        is_slow = is_sequential or not learner._traits.vectorised
        agent_steps = len(taken) * self._runs * runner.env.n_agents
        work = agent_steps * _COST_OF_SLOW_STEP if is_slow else agent_steps
        plan = Plan(
            schedule=sequential(runner, learner) if is_sequential else synchronous(runner, learner),
            may_settle=may_settle and learner._stays is not None and not runner.shows_chance(with_rewards=True),
            opens=is_sequential and not learner._goes_on_from(runner.standing),
            threads=self._threads or (cores() if work > _WORTH_A_THREAD else 1),
        )
        if plan.opens:
            runner.replay(observing=False)
        try:
            run_compiled(runner, learner, log, taken, plan, self._progress)
        except numba.TypingError as error:
            if "Computed(" not in str(error):
                raise
            raise TypeError(
                "Under update='sequential' a reward is worked out when a rule asks for it, so turn.rewards is no "
                "array. Read each with reward_of(turn, lane)."
            ) from None
        finally:
            if is_sequential:
                self._leave_standing(runner)

    def _leave_standing(self, runner: Runner) -> None:
        """After sweeps, play the current actions as a round, and let the learner go on from them in its next call."""
        runner.replay(observing=not keeps_observing(runner, self._learner))
        self._learner._leave(runner.standing)


def _check_watching(runner: Runner | None, names: list[str], at: Any, callback: Any) -> None:
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of the step and the round's stats, not {callback!r}.")
    if at is not None and not names and callback is None:
        raise ValueError("at says when to record or to call back. Give record= or callback= too, or leave it out.")
    if runner is None and (names or callback is not None):
        raise ValueError("record and callback need a netgames environment's stats. In another, wrap its step method.")


def pair_up(env: Any, learner: Any) -> None:
    """Refuse an environment that the loop cannot drive, and a learner that was made for another.

    A learner that fits follows this environment from now on, if its own has been reset to another network.
    """
    check_parallel(env)
    if not is_learner(learner):
        raise TypeError(f"learner must be an object with act and update, such as IndependentQ(env), not {learner!r}.")
    if isinstance(learner, Controller):
        learner._check_fits(env)
        learner._check_can_learn(env)
        learner._follow(env)
