"""`vector_env` as a Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from netgames_env import checks, netgames_v0
from netgames_env.adapters import needs_extra
from netgames_env.adapters.limits import check_autoreset, check_rewards_fit

with needs_extra("sb3", "stable_baselines3", "torch"):
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import VecEnv

Indices = int | Iterable[int] | None


class _LastInfo(dict[str, Any]):
    """The info of an episode's last step. `VecMonitor` would replace its return with that of a single agent."""

    def copy(self) -> "_LastInfo":
        return _LastInfo(self)

    def __setitem__(self, key: str, value: Any) -> None:
        if key == "episode" and key in self:
            value = {**value, "r": self[key]["r"]}
        super().__setitem__(key, value)


class SB3Env(VecEnv):
    """Every agent of every replica as one of Stable-Baselines3's environments, so that all share one policy.

    Takes the arguments of `vector_env`, which it keeps as `self.vector_env`. `self.num_envs` is replicas × agents,
    and agent i of replica r is number r × agents + i.

    Stable-Baselines3 scores a policy by only some of its environments. So each one reports, in `info["episode"]`, the
    mean return of all the agents in all the replicas.
    """

    def __init__(self, num_envs: int = 1, **arguments: Any) -> None:
        self.vector_env = envs = netgames_v0.vector_env(num_envs, **arguments)
        check_autoreset(envs)
        check_rewards_fit(envs)
        seen = envs.single_observation_space
        super().__init__(
            envs.num_envs * envs.n_agents,
            Box(seen.low.min(axis=0), seen.high.max(axis=0), dtype=np.float32),
            Discrete(envs.description.n_actions),
        )
        self._seed: int | None = None
        self._actions: np.ndarray | None = None
        self._made_at = time.time()
        self._begin_episode()

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Seed the next reset, as `vector_env.reset(seed=)` does."""
        self._seed = super().seed(None if seed is None else checks.integer("seed", seed, 0))[0]
        return [self._seed] * self.num_envs

    def reset(self) -> np.ndarray:
        observations, _ = self.vector_env.reset(seed=self._seed)
        self._seed = self._actions = None
        self._begin_episode()
        return observations.reshape(self.num_envs, -1)

    def step_async(self, actions: np.ndarray) -> None:
        actions = np.asarray(actions)
        if actions.shape not in ((self.num_envs,), (self.num_envs, 1)):
            raise ValueError(f"Actions must have shape (replicas × agents,) = ({self.num_envs},), not {actions.shape}.")
        self._actions = actions.reshape(self.vector_env.num_envs, -1)

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        actions, self._actions = self._actions, None
        if actions is None:
            raise RuntimeError("There are no actions to play. Call step_async() before step_wait().")
        observations, rewards, _, truncations, extras = self.vector_env.step(actions)
        self._returns += rewards
        self._rounds += 1
        if truncations[0]:  # the replicas run in step
            infos = self._last_infos(extras["final_obs"].reshape(self.num_envs, -1))
            dones = np.ones(self.num_envs, bool)
            self._begin_episode()
        else:
            infos = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
            dones = np.zeros(self.num_envs, bool)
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
        result = getattr(self.vector_env, method_name)(*args, **kwargs)
        if method_name == "reset":
            self._begin_episode()
        return [result] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        """Claim a `Monitor`, so that `evaluate_policy` takes returns from `info["episode"]`."""
        monitored = wrapper_class is Monitor
        if monitored and self.vector_env.max_cycles is None:  # `evaluate_policy` would wait forever
            raise ValueError(
                "With max_cycles=None no episode ends, so there is no return to evaluate or monitor. "
                "Use another SB3Env that has max_cycles, or netgames_agents.evaluate."
            )
        return [monitored] * len(self._chosen(indices))

    def _begin_episode(self) -> None:
        self._returns = np.zeros((self.vector_env.num_envs, self.vector_env.n_agents))
        self._rounds = 0

    def _last_infos(self, observations: np.ndarray) -> list[dict[str, Any]]:
        episode = {"r": float(self._returns.mean()), "l": self._rounds, "t": time.time() - self._made_at}
        return [
            _LastInfo({"TimeLimit.truncated": True, "terminal_observation": seen, "episode": episode.copy()})
            for seen in observations
        ]

    def _chosen(self, indices: Indices) -> list[int]:
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]

    def _check_everyone(self, indices: Indices) -> None:
        if len(set(self._chosen(indices))) != self.num_envs:
            raise ValueError("All the agents and replicas share one environment. Leave out 'indices'.")
