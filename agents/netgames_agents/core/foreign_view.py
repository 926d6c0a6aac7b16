"""The view of an environment that is not ours."""

import numbers
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

from netgames_agents.core.state_numbers import Countable, count_states, state_number
from netgames_agents.core.view import DictView
from netgames_env import checks
from netgames_env.description import unequal_counts
from netgames_env.games import MAX_ACTIONS
from netgames_env.runner import one_action


class ForeignView(DictView):
    """Anyone's ParallelEnv with Discrete actions, and Discrete or MultiDiscrete observations.

    In lanes an observation is one number from 1 on, and an agent that is not there has the state 0.
    """

    def __init__(self, env: Any) -> None:
        self.names = list(env.possible_agents)
        self._numbers = {name: agent for agent, name in enumerate(self.names)}
        self._action_spaces = [env.action_space(agent) for agent in self.names]
        self._observation_spaces = [env.observation_space(agent) for agent in self.names]
        self._check_spaces("action", self._action_spaces, Discrete)
        self._check_spaces("observation", self._observation_spaces, Countable)
        self.description = None
        self.replicas = 1
        self.standard_observations = True
        self.n_agents = len(self.names)
        self.depth = 1
        self.roles = 1
        self.sizes = np.array([space.n for space in self._action_spaces])
        self.n_actions = checks.integer("The number of actions", self.sizes.max(), 1, MAX_ACTIONS)
        self.action_counts = unequal_counts(self.sizes, self.n_actions)
        self.n_states = max(map(count_states, self.names, self._observation_spaces))

    @property
    def form(self) -> dict[str, Any]:
        form = super().form | {"actions by agent": self.sizes.tolist()}
        sizes = [space.nvec.tolist() for space in self._observation_spaces if isinstance(space, MultiDiscrete)]
        if sizes:  # with other sizes, the same number would stand for another observation
            form["the sizes of the MultiDiscrete observations"] = sizes
        return form

    def _index(self, agent: Any, what: str) -> int:
        if agent in self._numbers:
            return self._numbers[agent]
        if isinstance(agent, numbers.Integral):
            return checks.integer(f"An agent's number in {what}", agent, 0, self.n_agents - 1)
        raise self._unknown(agent, what)

    def _unknown(self, agent: Any, what: str) -> ValueError:
        return ValueError(f"Unknown agent {agent!r} in {what}. {checks.suggestion(agent, map(str, self.names))}")

    def observed(self, observations: Any, needed: bool) -> tuple[np.ndarray, Any, Any]:
        states = self._numbered(observations, self._observation_spaces, "observations", state_number)
        return states.astype(np.float32)[None] + 1, states >= 0, None

    def actions(self, actions: Any) -> np.ndarray:
        return self._numbered(actions, self._action_spaces, "actions", _action_number).clip(0).astype(np.uint8)

    def who_acted(self, playing: Any, actions: Any, rewards: Any) -> Any:
        if unpaid := actions.keys() - rewards.keys():
            raise ValueError(f"rewards has no entry for {unpaid.pop()}, who acted. Pass all that the environment gave.")
        return playing & [agent in actions for agent in self.names]

    def export(self, actions: np.ndarray, own: np.ndarray | None = None, playing: Any = None) -> dict[Any, int]:
        chosen = super().export(actions, playing if own is None else own & playing)
        return {name: action + int(self._action_spaces[self._numbers[name]].start) for name, action in chosen.items()}

    def _values(self, values: Any, what: str) -> list[Any]:
        return [values.get(agent, 0) for agent in self.names]

    def _check_spaces(self, kind: str, spaces: list[Any], allowed: Any) -> None:
        for agent, space in zip(self.names, spaces, strict=True):
            if not isinstance(space, allowed):
                raise TypeError(
                    f"The {kind} space of {agent} is {space}. Outside netgames' own environment, tabular learners need "
                    "Discrete actions, and Discrete or MultiDiscrete observations: wrap the environment to give them."
                )

    def _numbered(self, values: Any, spaces: list[Any], what: str, number: Callable[..., int]) -> np.ndarray:
        """Return the number of each agent's value in its space, or -1 where it has none."""
        self._check_kind(values, what)
        if unknown := values.keys() - self._numbers.keys():
            raise self._unknown(unknown.pop(), what)
        pairs = zip(self.names, spaces, strict=True)
        return np.array([number(agent, space, values[agent]) if agent in values else -1 for agent, space in pairs])


def _action_number(agent: Any, space: Discrete, action: Any) -> int:
    return one_action(agent, action, int(space.n), int(space.start))
