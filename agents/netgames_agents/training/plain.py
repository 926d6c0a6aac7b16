"""The standard loop in Python, for wrapped and foreign environments and for plain Python learners."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from netgames_agents.core.environments import observations_after
from netgames_agents.training.log import Log
from netgames_agents.training.samples import sample_stats
from netgames_agents.training.stops import stopped_runs_held
from netgames_env.kernels.randomness import Seed
from netgames_env.runner import Runner

# Neither API can be asked for the current observations, so the loop notes where it left each environment.
_left_at: weakref.WeakKeyDictionary[Any, tuple[Any, Any]] = weakref.WeakKeyDictionary()


def run_plain(
    env: Any,
    runner: Runner | None,
    learner: Any,
    log: Log,
    taken: range,
    seed: Seed,
    progress: Callable[[int], Any],
    check_network: Callable[[], None],
) -> None:
    """Take the steps `taken`. `runner` is None for an environment that is not ours."""
    observations = _current_observations(env, runner) if seed is None else None
    if observations is None:
        observations, _ = env.reset(seed=seed)
    may_stop = runner is not None and log.stops.consensus <= 1
    take_step = _take_step_until_consensus if may_stop else _take_step
    try:
        for step in taken:
            check_network()
            observations = take_step(env, runner, learner, log, step, observations)
            progress(1)
            if log.stops.is_over:
                break
    finally:
        if isinstance(env, Hashable):
            _left_at[env] = observations, runner and runner.position


def _take_step(env: Any, runner: Runner | None, learner: Any, log: Log, step: int, observations: Any) -> Any:
    """Act, step and learn. Return the observations for the next step."""
    is_vector = isinstance(env, VectorEnv)
    n_present = len(env.agents) if runner is None else 0
    actions = learner.act(observations)
    after, rewards, terminations, truncations, infos = env.step(actions)
    last = observations_after(after, infos) if is_vector else after
    learner.update(observations, actions, rewards, last, terminations, truncations)
    if runner is None:
        log.record.payoff[step] = sum(rewards.values()) / n_present
        log.record.games[step] = n_present
    else:
        runner.summarise(log.record, step)
        if log.samples is not None:
            sample_stats(log.samples, step + 1, runner)
    if agents := _agents_at_play(env, runner):
        return after if is_vector else _of_those_present(after, agents)
    # Unless a vector env resets in the same step, we do, so that every step is a round.
    observations, _ = env.reset()
    if runner is not None:
        runner.keep_last_round()
    return observations


def _of_those_present(observations: Any, agents: list[Any]) -> dict[Any, Any]:
    """Return a new dict, since an environment may fill the same one again in its next step."""
    if list(observations) == agents:
        return dict(observations)
    return {agent: observations[agent] for agent in agents}


def _take_step_until_consensus(env: Any, runner: Any, learner: Any, log: Log, step: int, before: Any) -> Any:
    """Like `_take_step`, but the runs that have stopped stay as they are, and those that now agree stop."""
    stopped = log.stops.stopped
    with stopped_runs_held(runner, learner, log.stops):
        observations = _take_step(env, runner, learner, log, step, before)
    if stopped.any():
        observations = np.where(stopped, before.T, observations.T).T
    _stop_at_consensus(runner, log, step)
    return observations


def _stop_at_consensus(runner: Runner, log: Log, step: int) -> None:
    largest_shares = log.record.shares[step].max(axis=0)
    agreed = np.flatnonzero((largest_shares >= log.stops.consensus) & ~log.stops.stopped)
    if len(agreed):
        runner.hold(agreed, runner.episode.clock)
        log.stop(agreed, step + 1, True)


def _current_observations(env: Any, runner: Runner | None) -> Any:
    """Return None where the environment must be reset: it has no episode running, or they cannot be known."""
    if not _agents_at_play(env, runner):
        return None
    observations, position = _left_at.get(env, (None, None)) if isinstance(env, Hashable) else (None, None)
    if runner is None or position == runner.position:
        return observations
    if not _passes_observations(env, runner.env):
        return None
    current = runner.observations()
    if isinstance(env, VectorEnv):
        return current
    return dict(zip(runner.env.possible_agents, current[0], strict=True))


def _agents_at_play(env: Any, runner: Runner | None) -> Any:
    """Return no one unless an episode is going on. A wrapper may end one early, or list its agents beyond the end."""
    if runner is not None and not runner.is_running:
        return []
    if runner is not None and isinstance(env, VectorEnv):
        return range(runner.env.n_agents)
    return getattr(env, "agents", [])


def _passes_observations(env: Any, game: Any) -> bool:
    """Whether no wrapper has set a space of its own, as those that change observations do."""
    if env is game:
        return True
    if isinstance(env, VectorEnv):
        return env.single_observation_space is game.single_observation_space
    return env.observation_space(env.possible_agents[0]) is game.observation_space(game.possible_agents[0])
