"""A trained policy that stands in a study, as a learner that learns nothing."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from netgames_agents.core.environments import game_in
from netgames_agents.evaluation.watching import watcher_in
from netgames_agents.studies.errors import text_of
from netgames_env import checks


class FixedPolicy:
    """Plays a function from a dict of observations to a dict of actions.

    With `vector`, the function takes (replicas, agents, d) and returns (replicas, agents). It sees every agent's
    observation, also in a mix that takes the actions of only its own `agents`.
    """

    def __init__(self, env: Any, *, policy: Callable[[Any], Any], vector: bool = False, agents: Any = None) -> None:
        self.agents = agents
        self._everyone = list(env.possible_agents)
        self._policy = policy
        self._is_vector = checks.flag("vector", vector)

    def act(self, observations: Mapping[str, np.ndarray], explore: bool = True) -> Any:
        if not self._is_vector:
            return self._ask(observations)
        if absent := [agent for agent in self._everyone if agent not in observations]:
            raise ValueError(f"With vector = true a policy gets a row for every agent, but {absent[0]} is not there.")
        actions = np.asarray(self._ask(np.stack([observations[agent] for agent in self._everyone])[None]))
        if actions.shape != (1, len(observations)):
            raise ValueError(f"The policy must return actions of shape {(1, len(observations))}, not {actions.shape}.")
        return dict(zip(self._everyone, actions[0].tolist(), strict=True))

    def update(self, *step: Any) -> None:
        """Learn nothing."""

    def _ask(self, observations: Any) -> Any:
        try:
            return self._policy(observations)
        except (TypeError, AttributeError, LookupError) as error:
            raise TypeError(
                f"The policy raised {type(error).__name__}: {text_of(error).rstrip('.')}. It gets a dict of "
                "observations, or if the study states vector = true an array of (replicas, agents, d), which in a "
                "task is (replicas, agents)."
            ) from error


def checked_policy(policy: Any) -> Any:
    if isinstance(policy, type) or not callable(policy):
        raise TypeError(
            f"policy must be a function from observations to actions, not {policy!r:.60}. "
            "For a learner that is already trained, give functools.partial(learner.act, explore=False)."
        )
    ours = watcher_in(policy, lambda value: game_in(value) is not None, is_ours=True)
    if name := ours or watcher_in(policy, _is_foreign, is_ours=False):
        raise ValueError(
            f"{name} reads the last round from an environment of yours, but a study makes its "
            "own. Use the observations, or write a learner, which is given the environment."
        )
    return policy


def _is_foreign(value: Any) -> bool:
    return isinstance(value, ParallelEnv) and game_in(value) is None
