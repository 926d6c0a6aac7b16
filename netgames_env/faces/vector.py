"""The Gymnasium VectorEnv."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete
from gymnasium.vector import AutoresetMode, VectorEnv

from netgames_env import checks
from netgames_env.faces.actions import actions_from_array
from netgames_env.faces.common import ARGUMENTS, RENDERING, NetworkGame
from netgames_env.kernels.randomness import Seed
from netgames_env.simulation import Simulation


class VectorNetworkGame(NetworkGame, VectorEnv):
    """`num_envs` replicas that run in step. It takes the other arguments of `parallel_env`.

    Observations are (envs, agents, d), actions and rewards (envs, agents), and done flags (envs,).

    Args:
        num_envs: The number of replicas.
        autoreset_mode: What follows an episode's last step, as a `gymnasium.vector.AutoresetMode` or its value.
            Under "SameStep" that step also resets, and leaves the last observations in `infos["final_obs"]`.
            Under "NextStep" the next step only resets, and pays 0. Under "Disabled" you call `reset`.
    """

    metadata = {"name": "netgames_v0", "autoreset_mode": AutoresetMode.SAME_STEP, **RENDERING}  # noqa: RUF012
    _autoreset_mode = AutoresetMode.SAME_STEP

    def __init__(
        self, num_envs: int = 1, *, autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP, **arguments: Any
    ) -> None:
        checks.no_unknown(arguments, ["num_envs", "autoreset_mode", *ARGUMENTS])
        self._set_replicas(num_envs, autoreset_mode)
        super().__init__(**arguments)

    def _set_replicas(self, num_envs: int, autoreset_mode: AutoresetMode | str) -> None:
        vars(self)["num_envs"] = checks.integer("num_envs", num_envs, 1)
        if not isinstance(autoreset_mode, AutoresetMode):
            checks.one_of("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self._autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self._autoreset_mode}

    @classmethod
    def _around(cls, simulation: Simulation) -> Self:
        """Return a vector env that steps an existing simulation."""
        env = cls.__new__(cls)
        vars(env).update(num_envs=simulation.replicas, render_mode=None, _weight=None, _simulation=simulation)
        return env

    @property
    def autoreset_mode(self) -> AutoresetMode:
        return self._autoreset_mode

    # Spaces are made on demand, since a Box's bounds take more memory than the environment does.
    @cached_property
    def single_observation_space(self) -> Box:  # type: ignore[override]
        return self._box(self.n_agents, self.description.observation_size)

    @cached_property
    def observation_space(self) -> Box:  # type: ignore[override]
        return self._box(self.num_envs, self.n_agents, self.description.observation_size)

    @cached_property
    def single_action_space(self) -> MultiDiscrete:  # type: ignore[override]
        return self._multi_discrete(self.n_agents)

    @cached_property
    def action_space(self) -> MultiDiscrete:  # type: ignore[override]
        return self._multi_discrete(self.num_envs, self.n_agents)

    def reset(self, *, seed: Seed = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        """Start an episode in every replica. `seed` is one integer for all of them, or one each."""
        if isinstance(options, dict) and not np.all(options.get("reset_mask", True)):
            raise ValueError("The replicas run in step, so they can only be reset together. Leave out 'reset_mask'.")
        if not self._simulation.started:
            _keep_freed_memory(8 * self.num_envs * self.n_agents * (2 + self.description.observation_size))
        self._reset(seed, options)
        return self._simulation.observations(), {}

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Play a round in every replica, with actions of shape (envs, agents)."""
        simulation = self._simulation
        replicas = self.num_envs
        only_resets = simulation.finished and self._autoreset_mode is AutoresetMode.NEXT_STEP
        if not only_resets:
            simulation.check_running()
        description = self.description
        lanes = actions_from_array(actions, replicas, self.n_agents, description.n_actions, description.action_counts)
        if only_resets:
            observations, _ = self.reset()
            rewards = np.zeros((replicas, self.n_agents))
            return observations, rewards, np.zeros(replicas, bool), np.zeros(replicas, bool), {}
        simulation.step(lanes)
        self._show()
        observations = simulation.observations()
        rewards = simulation.rewards()
        truncations = np.full(replicas, simulation.finished)
        infos: dict[str, Any] = {}
        if simulation.finished and self._autoreset_mode is AutoresetMode.SAME_STEP:
            infos = {"final_obs": observations, "_final_obs": truncations.copy()}
            infos |= {"final_info": {}, "_final_info": truncations.copy()}
            observations, _ = self.reset()
            simulation.keep_last_round()
            self._show()
        return observations, rewards, np.zeros(replicas, bool), truncations, infos

    def render(self) -> Any:
        """Return one frame for each replica. A window shows the first."""
        if self.render_mode in (None, "human"):
            return self._frame(0)
        return self._frames(range(self.num_envs))


def _keep_freed_memory(size: int) -> None:
    """Spare each step the cost of fetching its arrays' pages from the system, which can be most of its time.

    glibc hands freed memory back unless it has seen a block of about that size freed, up to 32 MiB. So free one.
    """
    np.empty(min(size, 2**25 - 2**16), np.uint8)
