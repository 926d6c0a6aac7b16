"""The view of an environment that is not ours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from netgames_agents.core.turn import Control, control_of
from netgames_agents.core.view import DictView
from netgames_env import checks
from netgames_env.faces.actions import one_action
from netgames_env.games import MAX_ACTIONS

MAX_STATES = 2**24 - 1  # observations travel as float32


class ForeignView(DictView):
    """Anyone's ParallelEnv with Discrete spaces. In lanes, observation 0 stands for an agent that is not there."""

    def __init__(self, env: Any) -> None:
        self.names = list(env.possible_agents)
        self._action_spaces = [env.action_space(agent) for agent in self.names]
        self._observation_spaces = [env.observation_space(agent) for agent in self.names]
        for kind, spaces in (("action", self._action_spaces), ("observation", self._observation_spaces)):
            for agent, space in zip(self.names, spaces, strict=True):
                if not isinstance(space, Discrete):
                    raise TypeError(
                        f"The {kind} space of {agent} is {space}. Outside netgames' own environment, tabular "
                        "learners need Discrete actions and observations: wrap the environment to provide them."
                    )
        self.description, self.replicas, self.standard_observations = None, 1, True
        self.n_agents, self.depth, self.roles = len(self.names), 1, 1
        self.sizes = np.array([space.n for space in self._action_spaces])
        self.n_actions = checks.integer("The number of actions", self.sizes.max(), 1, MAX_ACTIONS)
        states = max(space.n for space in self._observation_spaces)
        self.n_states = checks.integer("The number of observations", states, 1, MAX_STATES)

    @property
    def form(self) -> dict[str, Any]:
        return super().form | {"actions by agent": self.sizes.tolist()}

    def observations(self, observations: Any, needed: bool) -> np.ndarray:
        return self._discrete(observations, self._observation_spaces, "observation").astype(np.float32)[None] + 1

    def actions(self, actions: Any) -> np.ndarray:
        return self._discrete(actions, self._action_spaces, "action").clip(0).astype(np.uint8)

    def present(self, observations: np.ndarray, control: Control, actions: Any = None, rewards: Any = None) -> Control:
        acted = True if actions is None else [agent in actions for agent in self.names]
        for agent in () if actions is None else actions.keys() - rewards.keys():
            raise ValueError(f"rewards has no entry for {agent}, who acted. Pass all that the environment gave.")
        return control_of(control.own & (observations[0] > 0) & acted)._replace(faulty=control.faulty)

    def export(self, actions: np.ndarray, own: np.ndarray) -> dict[Any, int]:
        chosen = super().export(actions, own)
        return {name: action + int(self._action_spaces[self._numbers[name]].start) for name, action in chosen.items()}

    def _stack(self, values: Any, what: str) -> Sequence[Any]:
        return [[values.get(agent, 0) for agent in self.names]]

    def _discrete(self, values: Any, spaces: list[Discrete], what: str) -> np.ndarray:
        self._check_kind(values, f"{what}s")
        for agent in values.keys() - self._numbers.keys():
            raise ValueError(f"Unknown agent {agent!r} in {what}s. {checks.suggestion(agent, map(str, self.names))}")
        return np.array(
            [
                one_action(agent, values[agent], int(space.n), int(space.start), what) if agent in values else -1
                for agent, space in zip(self.names, spaces, strict=True)
            ]
        )
