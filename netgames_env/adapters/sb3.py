"""An environment as a Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from netgames_env import checks
from netgames_env.adapters import needs_extra
from netgames_env.adapters.sources import Source, batch_of

with needs_extra("sb3", "stable_baselines3", "torch"):
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import VecEnv

Indices = int | Iterable[int] | None
_USE_MASKS = "Train with sb3-contrib's MaskablePPO, and give its predict action_masks=env.action_masks()."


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

    `self.num_envs` is replicas × agents, and agent i of replica r is number r × agents + i.

    Stable-Baselines3 scores a policy by only some of its environments. So each one reports, in `info["episode"]`, the
    mean return of all the agents in all the replicas.

    Args:
        env: One of our vector envs, a ParallelEnv, or a list with one for each replica, wrapped or not. Or else the
            arguments are those of `netgames_v0.vector_env`. A vector env is kept as `self.vector_env`.
        agent_ids: Append the agent's number to each observation, one-hot, so that the shared policy can give the
            agents different roles. `encode` does the same.
    """

    def __init__(self, env: Source = None, *, agent_ids: bool = False, **arguments: Any) -> None:
        agent_ids = checks.flag("agent_ids", agent_ids)
        batch = batch_of(env, arguments)
        self._batch = batch
        self.vector_env = batch.vector_env
        n_ids = len(batch.agents) if agent_ids else 0
        size = 12 * batch.replicas * n_ids**2
        checks.fits(f"One-hot ids of {n_ids:,} agents", size, "Use fewer replicas or agents, or no agent_ids.")
        self._ids = np.eye(len(batch.agents), n_ids, dtype=np.float32)
        low = np.pad(batch.low.min(axis=0), (0, n_ids), constant_values=0)
        high = np.pad(batch.high.max(axis=0), (0, n_ids), constant_values=1)
        seen = Box(low, high, dtype=np.float32)
        super().__init__(batch.replicas * len(batch.agents), seen, Discrete(batch.n_actions))
        self._seed: int | None = None
        self._actions: np.ndarray | None = None
        self._made_at = time.time()
        self._begin_episode()

    def action_masks(self) -> np.ndarray:
        """Return (replicas × agents, A): whether the agent has the action. sb3-contrib's `MaskablePPO` asks for it."""
        return np.tile(self._batch.action_mask, (self._batch.replicas, 1))

    @property
    def structure(self) -> list[Any]:
        """What a study notes of this adapter, where a policy refers to it."""
        return [*self._batch.structure, self._ids.shape]

    def encode(self, observations: Any) -> np.ndarray:
        """Return observations of (replicas, agents, ...) as the policy takes them: (replicas × agents, d) float32."""
        return self._flat(self._batch.encode(observations))

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Seed the next reset, as `vector_env.reset(seed=)` does."""
        self._seed = super().seed(None if seed is None else checks.integer("seed", seed, 0))[0]
        return [self._seed] * self.num_envs

    def reset(self) -> np.ndarray:
        observations = self._batch.reset(self._seed)
        self._seed = None
        self._actions = None
        self._begin_episode()
        return self._flat(observations)

    def step_async(self, actions: np.ndarray) -> None:
        actions = np.asarray(actions)
        if actions.shape not in ((self.num_envs,), (self.num_envs, 1)):
            raise ValueError(f"Actions must have shape (replicas × agents,) = ({self.num_envs},), not {actions.shape}.")
        self._actions = actions.reshape(self._batch.shape)

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        actions = self._actions
        self._actions = None
        if actions is None:
            raise RuntimeError("There are no actions to play. Call step_async() before step_wait().")
        step = self._batch.step(actions, _USE_MASKS)
        self._returns += step.rewards
        self._rounds += 1
        observations = step.observations
        is_over = step.terminated or step.truncated
        if is_over:
            infos = self._last_infos(self._flat(observations), truncated=not step.terminated)
            observations = self._batch.reset(None) if step.opening is None else step.opening
            self._begin_episode()
        else:
            infos = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        rewards = step.rewards.astype(np.float32).ravel()
        return self._flat(observations), rewards, np.full(self.num_envs, is_over), infos

    def close(self) -> None:
        self._batch.close()

    def get_images(self) -> list[Any]:
        """Return one frame for each replica."""
        return self._batch.frames()

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        if attr_name == "action_masks":
            return self._by_agent([self.action_masks], indices)
        if attr_name == "render_mode":  # which not every ParallelEnv has
            return self._by_agent([self._batch.render_mode], indices)
        return self._by_agent([getattr(holder, attr_name) for holder in self._batch.holders_of(attr_name)], indices)

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        self._check_everyone(indices)
        for holder in self._batch.holders_of(attr_name):
            setattr(holder, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any) -> list[Any]:
        """Call a method of each environment once, and return its result for each of its agents."""
        if method_name == "action_masks":
            return list(self.action_masks()[self._chosen(indices)])
        self._check_everyone(indices)
        results = [getattr(holder, method_name)(*args, **kwargs) for holder in self._batch.holders_of(method_name)]
        if method_name == "reset":
            self._begin_episode()
        return self._by_agent(results, indices)

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        """Claim a `Monitor`, so that `evaluate_policy` takes returns from `info["episode"]`."""
        monitored = wrapper_class is Monitor
        if monitored and self._batch.is_endless:  # `evaluate_policy` would wait forever
            raise ValueError(
                "With max_cycles=None no episode ends, so there is no return to evaluate or monitor. "
                "Use another SB3Env that has max_cycles, or netgames_agents.evaluate."
            )
        return [monitored] * len(self._chosen(indices))

    def _begin_episode(self) -> None:
        self._returns = np.zeros(self._batch.shape)
        self._rounds = 0

    def _last_infos(self, observations: np.ndarray, truncated: bool) -> list[dict[str, Any]]:
        episode = {"r": float(self._returns.mean()), "l": self._rounds, "t": time.time() - self._made_at}
        return [
            _LastInfo({"TimeLimit.truncated": truncated, "terminal_observation": seen, "episode": episode.copy()})
            for seen in observations
        ]

    def _flat(self, observations: np.ndarray) -> np.ndarray:
        rows = observations.reshape(-1, observations.shape[-1])
        if not self._ids.size:
            return rows
        return np.hstack([rows, np.tile(self._ids, (len(rows) // len(self._ids), 1))])

    def _by_agent(self, values: list[Any], indices: Indices) -> list[Any]:
        """Return each chosen agent's value, from one for all replicas or one for each."""
        return [values[index * len(values) // self.num_envs] for index in self._chosen(indices)]

    def _chosen(self, indices: Indices) -> list[int]:
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]

    def _check_everyone(self, indices: Indices) -> None:
        if len(set(self._chosen(indices))) != self.num_envs:
            raise ValueError("All the agents and replicas share one environment. Leave out 'indices'.")
