"""The PettingZoo ParallelEnv."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from pettingzoo import ParallelEnv

from netgames_env import checks
from netgames_env.description import agent_names
from netgames_env.engine.stats import RoundStats
from netgames_env.faces.actions import actions_from_dict
from netgames_env.faces.common import RENDERING, NetworkGame
from netgames_env.faces.dicts import Rows, with_empty_dicts, with_values

Observations = dict[str, np.ndarray]
Infos = dict[str, dict[str, Any]]


class ParallelNetworkGame(NetworkGame, ParallelEnv):
    __doc__ = NetworkGame.__doc__

    metadata: ClassVar = {"name": "netgames_v0", "is_parallelizable": True, **RENDERING}

    @property
    def agents(self) -> list[str]:
        """Everyone during an episode, and no one outside it."""
        return self._everyone if self._simulation.started and not self._simulation.finished else []

    @property
    def stats(self) -> RoundStats | None:
        """The last round played, or None before the first."""
        return self._simulation.stats(by_replica=False)

    def observation_space(self, agent: str) -> Space:
        if agent not in self._observation_spaces:
            self._observation_spaces[self._known(agent)] = self._new_observation_space()
        return self._observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        if agent not in self._action_spaces:
            number = self.description.number_of(self._known(agent), "action_space")
            self._action_spaces[agent] = Discrete(self.description.n_actions_of(number))
        return self._action_spaces[agent]

    @property
    def observation_spaces(self) -> dict[str, Space]:
        self._check_spaces_fit(900 + 10 * self.description.observation_size)
        return {agent: self.observation_space(agent) for agent in self.possible_agents}

    @property
    def action_spaces(self) -> dict[str, Space]:
        self._check_spaces_fit(220)
        return {agent: self.action_space(agent) for agent in self.possible_agents}

    @cached_property
    def state_space(self) -> Box:
        return self._box(self.n_agents * self.description.observation_size)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Observations, Infos]:
        """Start an episode. Without a seed, the random stream goes on."""
        self._reset(seed, options)
        self._everyone = list(self._falses)
        return self._observations(), with_empty_dicts(self._falses)

    def step(self, actions: Any) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play a round, with an action for every agent."""
        simulation = self._simulation
        falses = self._falses
        simulation.check_running()
        counts = simulation.description.action_counts
        simulation.step(actions_from_dict(actions, self._names, len(simulation.setup.actions), counts))
        self._show()
        rewards = with_values(falses, simulation.lane_rewards.tolist())
        truncations = dict.fromkeys(falses, True) if simulation.finished else falses.copy()
        return self._observations(), rewards, falses.copy(), truncations, with_empty_dicts(falses)

    def state(self) -> np.ndarray:
        """Return all the agents' observations, end to end."""
        self._simulation.check_started("state")
        return self._simulation.observations().ravel()

    def render(self, *ignored: Any) -> Any:
        """Return the current frame. RLlib passes a mode, which `render_mode` overrides."""
        return self._frame(0)

    def _new_observation_space(self) -> Space:
        return self._box(self.description.observation_size)

    def _observations(self) -> Observations:
        return with_values(self._falses, self._rows.split(self._simulation.observations()[0]))

    def _check_spaces_fit(self, bytes_each: int) -> None:
        remedy = "Ask for one agent's space at a time."
        checks.fits(f"The spaces of {self.n_agents:,} agents", bytes_each * self.n_agents, remedy)

    def _known(self, agent: str) -> str:
        if agent not in self._falses:
            raise ValueError(f"Unknown agent {agent!r}. The agents are agent_0 to agent_{self.n_agents - 1}.")
        return agent

    @cached_property
    def _names(self) -> list[str]:
        return agent_names(self.n_agents)

    @cached_property
    def _falses(self) -> dict[str, bool]:
        """False for every agent. The dicts that a step returns begin as copies of it."""
        return dict.fromkeys(self._names, False)

    @cached_property
    def _rows(self) -> Rows:
        return Rows()

    # Spaces are made on demand, since one takes longer than a thousand agent-steps do.
    @cached_property
    def _observation_spaces(self) -> dict[str, Space]:
        return {}

    @cached_property
    def _action_spaces(self) -> dict[str, Space]:
        return {}
