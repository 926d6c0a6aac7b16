"""`vector_env` as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from netgames_env import checks, netgames_v0
from netgames_env.adapters import needs_extra

with needs_extra("sb3", "stable_baselines3", "torch"):
    from stable_baselines3.common.vec_env import VecEnv

Indices = int | Iterable[int] | None


class SB3Env(VecEnv):
    """Every agent of every replica as one of Stable-Baselines3's environments, so that all share one policy.

    Takes the arguments of `vector_env`, which it keeps as `self.vector_env`. `self.num_envs` is replicas × agents,
    and agent i of replica r is number r × agents + i.
    """

    def __init__(self, num_envs: int = 1, **arguments: Any) -> None:
        self.vector_env = envs = netgames_v0.vector_env(num_envs, **arguments)
        seen = envs.single_observation_space
        super().__init__(
            envs.num_envs * envs.n_agents,
            Box(seen.low.min(axis=0), seen.high.max(axis=0), dtype=np.float32),
            Discrete(envs.description.n_actions),
        )
        self._seed: int | None = None
        self._actions: np.ndarray | None = None

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Seed the next reset, as `vector_env.reset(seed=)` does."""
        self._seed = super().seed(None if seed is None else checks.integer("seed", seed, 0))[0]
        return [self._seed] * self.num_envs

    def reset(self) -> np.ndarray:
        observations, _ = self.vector_env.reset(seed=self._seed)
        self._seed = self._actions = None
        return observations.reshape(self.num_envs, -1)

    def step_async(self, actions: np.ndarray) -> None:
        if np.shape(actions) not in ((self.num_envs,), (self.num_envs, 1)):
            raise ValueError(
                f"Actions must have shape (replicas × agents,) = ({self.num_envs},), not {np.shape(actions)}."
            )
        self._actions = np.reshape(actions, (self.vector_env.num_envs, -1))

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        actions, self._actions = self._actions, None
        if actions is None:
            raise RuntimeError("There are no actions to play. Call step_async() before step_wait().")
        observations, rewards, _, truncations, extras = self.vector_env.step(actions)
        infos: list[dict[str, Any]]
        if truncations[0]:  # the replicas run in step
            last = extras["final_obs"].reshape(self.num_envs, -1)
            infos = [{"TimeLimit.truncated": True, "terminal_observation": seen} for seen in last]
        else:
            infos = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        dones = np.full(self.num_envs, truncations[0])
        return observations.reshape(self.num_envs, -1), rewards.astype(np.float32).ravel(), dones, infos

    def close(self) -> None:
        self.vector_env.close()

    def get_images(self) -> list[Any]:
        """Return one frame for each replica."""
        return list(self.vector_env.render() or [None] * self.vector_env.num_envs)

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return [getattr(self.vector_env, attr_name)] * len(self._chosen(indices))

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        self._check_everyone(indices)
        setattr(self.vector_env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any) -> list[Any]:
        """Call a method of the vector env once, and return its result for every agent."""
        self._check_everyone(indices)
        return [getattr(self.vector_env, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        return [False] * len(self._chosen(indices))

    def _chosen(self, indices: Indices) -> list[int]:
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]

    def _check_everyone(self, indices: Indices) -> None:
        if len(set(self._chosen(indices))) != self.num_envs:
            raise ValueError("All the agents and replicas share one environment. Leave out 'indices'.")
