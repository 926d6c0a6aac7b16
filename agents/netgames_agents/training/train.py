"""`train`: the standard loop, compiled where it can be."""

from collections.abc import Callable, Iterable
from typing import Any

from netgames_agents.training.history import History
from netgames_agents.training.training import Training
from netgames_env import checks
from netgames_env.kernels.randomness import Seed


@checks.known_arguments
def train(
    env: Any,
    learner: Any,
    steps: int,
    *,
    seed: Seed = None,
    update: str = "synchronous",
    threads: int | None = None,
    progress: Callable[[int], Any] | None = None,
    record: Iterable[str] | None = None,
    at: Iterable[int] | None = None,
    callback: Callable[[int, Any], Any] | None = None,
    until_consensus: float | None = None,
) -> History:
    """Let a learner act and learn, with a reset after each episode.

    The loop is compiled for a bare environment of ours with a compiled learner. Otherwise it runs in Python, and
    gives the same numbers.

    Args:
        env: A ParallelEnv, or our vector env.
        learner: Anything with `act` and `update`.
        steps: The rounds to play.
        seed: Resets the environment with this first. Without, training goes on from where the environment stands.
        update: "synchronous", or "sequential", where a step is a sweep of `n_agents` events. In each, one random
            agent revises its action, from the others' current ones.
        threads: All cores by default. The results do not depend on it.
        progress: Called now and then with the number of steps taken since the last call.
        record: What to keep of each agent: "actions", "rewards" or both.
        at: The steps to record and to call back at, increasing, and counted from 1 in this call. All by default.
        callback: Called as `callback(step, env.stats)` after each of those steps.
        until_consensus: Each run stops after the first round in which this share of its agents plays one action.
    """
    training = Training(
        env, learner, threads=threads, progress=progress, until_consensus=until_consensus, update=update
    )
    return training.take(steps, seed=seed, record=record, at=at, callback=callback)
