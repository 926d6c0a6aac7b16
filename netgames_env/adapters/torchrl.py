"""An environment as a batched TorchRL environment."""

from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.adapters import needs_extra
from netgames_env.adapters.sources import Source, batch_of

with needs_extra("torchrl", "torchrl", "tensordict", "torch"):
    import torch
    from tensordict import TensorDict
    from torchrl.data import Bounded, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase

GROUP = "agent"  # what TorchRL's PettingZoo wrapper calls our agents
MASK = "action_mask"
_FLAGS = ("done", "terminated", "truncated")


class TorchRLEnv(EnvBase):
    """Replicas as a TorchRL environment of batch size (num_envs,), with the keys of TorchRL's PettingZoo wrapper.

    Under "agent" are "observation" (envs, agents, d), "action" (envs, agents), and "reward" and the done flags
    (envs, agents, 1). The flags are also at the root, as (envs, 1). Where the agents differ in their numbers of
    actions, "action_mask" (envs, agents, A) is under "agent" too.

    Args:
        env: One of our vector envs, a ParallelEnv, or a list with one for each replica, wrapped or not. Or else the
            other arguments are those of `netgames_v0.vector_env`. A vector env is kept as `self.vector_env`.
        seed: For the first reset.
        device: Where the tensors are put. The game itself runs on the CPU.
    """

    def __init__(self, env: Source = None, *, seed: int | None = None, device: Any = "cpu", **arguments: Any) -> None:
        batch = batch_of(env, arguments)
        super().__init__(device=device, batch_size=(batch.replicas,))
        self._batch = batch
        self.vector_env = batch.vector_env
        self.group_map = {GROUP: list(batch.agents)}
        shape = batch.shape
        self._shape = shape
        self._opening: np.ndarray | None = None  # of an episode that the vector env has begun, and TorchRL has not
        self._set_seed(seed)

        observed = {"observation": self._observation_spec()}
        actions = Categorical(batch.n_actions, shape, device=self.device)
        if batch.needs_mask:
            observed[MASK] = Categorical(2, (*shape, batch.n_actions), dtype=torch.bool)
            actions.update_mask(self._mask().to(self.device))  # for `rand_action`
        self.observation_spec = self._spec(**observed)
        self.action_spec = self._spec(action=actions)
        self.reward_spec = self._spec(reward=Unbounded((*shape, 1), dtype=torch.float32))
        done_spec = self._spec(**{flag: Categorical(2, (*shape, 1), dtype=torch.bool) for flag in _FLAGS})
        self.done_spec = done_spec.update({flag: Categorical(2, (shape[0], 1), dtype=torch.bool) for flag in _FLAGS})

    @property
    def structure(self) -> list[Any]:
        """What a study notes of this adapter, where a policy refers to it."""
        return self._batch.structure

    def encode(self, observations: Any) -> torch.Tensor:
        """Return observations of (replicas, agents, ...) as the policy takes them: (replicas, agents, d) float32."""
        return torch.tensor(self._batch.encode(observations), device=self.device)

    def render(self) -> Any:
        """Return the first replica's frame."""
        return self._batch.first_frame()

    def close(self, **options: Any) -> None:
        self._batch.close()
        super().close(**options)

    def _set_seed(self, seed: int | None) -> None:
        self._seed = None if seed is None else checks.integer("seed", seed, 0)

    def _reset(self, tensordict: TensorDict | None = None) -> TensorDict:
        if tensordict is not None:
            masks = [tensordict.get(key, None) for key in self.reset_keys]
            if any(mask is not None and not mask.all() for mask in masks):
                raise ValueError(
                    "The replicas run in step, so they can only be reset together. Use max_cycles to end episodes."
                )
        observations = self._opening
        if observations is None or self._seed is not None:
            observations = self._batch.reset(self._seed)
        self._opening = None
        self._seed = None
        return self._output({"observation": observations})

    def _step(self, tensordict: TensorDict) -> TensorDict:
        actions = tensordict.get((GROUP, "action"), None)
        if actions is None:
            raise KeyError(f"The actions are missing. Put them under {(GROUP, 'action')}, with shape {self._shape}.")
        step = self._batch.step(actions.numpy(force=True), f"Let the policy heed {(GROUP, MASK)}.")
        self._opening = step.opening
        arrays = {"observation": step.observations, "reward": step.rewards[..., None]}
        return self._output(arrays, step.terminated, step.truncated)

    def _observation_spec(self) -> Bounded | Unbounded:
        low = torch.tensor(self._batch.low).repeat(self._shape[0], 1, 1)
        high = torch.tensor(self._batch.high).repeat(self._shape[0], 1, 1)
        if low.isfinite().all() and high.isfinite().all():
            return Bounded(low, high, low.shape, dtype=torch.float32)
        return Unbounded(low.shape, dtype=torch.float32)

    def _mask(self) -> torch.Tensor:
        return torch.tensor(self._batch.action_mask).repeat(self._shape[0], 1, 1)

    def _spec(self, **specs: Any) -> Composite:
        return Composite({GROUP: Composite(specs, shape=self._shape)}, shape=self.batch_size)

    def _output(self, arrays: dict[str, np.ndarray], terminated: bool = False, truncated: bool = False) -> TensorDict:
        def flags(*shape: int) -> dict[str, torch.Tensor]:
            values = {"done": terminated or truncated, "terminated": terminated, "truncated": truncated}
            return {flag: torch.full((*shape, 1), value) for flag, value in values.items()}

        tensors = {name: torch.from_numpy(array).float() for name, array in arrays.items()}
        if self._batch.needs_mask:
            tensors[MASK] = self._mask()
        group = TensorDict(tensors | flags(*self._shape), self._shape, device=self.device)
        return TensorDict({GROUP: group} | flags(*self.batch_size), self.batch_size, device=self.device)
