"""`vector_env` as a batched TorchRL environment."""

from typing import Any

import numpy as np

from netgames_env import checks, netgames_v0
from netgames_env.adapters import needs_extra
from netgames_env.adapters.limits import check_autoreset, check_rewards_fit

with needs_extra("torchrl", "torchrl", "tensordict", "torch"):
    import torch
    from tensordict import TensorDict
    from torchrl.data import Bounded, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase

GROUP = "agent"  # what TorchRL's PettingZoo wrapper calls our agents
_FLAGS = ("done", "terminated", "truncated")


class TorchRLEnv(EnvBase):
    """Replicas as a TorchRL environment of batch size (num_envs,), with the keys of TorchRL's PettingZoo wrapper.

    Takes the arguments of `vector_env`, which it keeps as `self.vector_env`. Under "agent" are "observation"
    (envs, agents, d), "action" (envs, agents), and "reward" and the done flags (envs, agents, 1). The flags are also
    at the root, as (envs, 1).

    Args:
        seed: For the first reset.
        device: Where the tensors are put. The game itself runs on the CPU.
    """

    def __init__(self, num_envs: int = 1, *, seed: int | None = None, device: Any = "cpu", **arguments: Any) -> None:
        envs = netgames_v0.vector_env(num_envs, **arguments)
        check_autoreset(envs)
        check_rewards_fit(envs)
        super().__init__(device=device, batch_size=(envs.num_envs,))
        self.vector_env = envs
        self.group_map = {GROUP: list(envs.possible_agents)}
        self._shape = shape = (envs.num_envs, envs.n_agents)
        self._opening: np.ndarray | None = None  # of an episode that the vector env has begun, and TorchRL has not
        self._set_seed(seed)

        seen = envs.observation_space
        bounds = torch.tensor(seen.low), torch.tensor(seen.high)
        self.observation_spec = self._spec(observation=Bounded(*bounds, seen.shape, dtype=torch.float32))
        self.action_spec = self._spec(action=Categorical(envs.description.n_actions, shape))
        self.reward_spec = self._spec(reward=Unbounded((*shape, 1), dtype=torch.float32))
        done_spec = self._spec(**{flag: Categorical(2, (*shape, 1), dtype=torch.bool) for flag in _FLAGS})
        self.done_spec = done_spec.update({flag: Categorical(2, (shape[0], 1), dtype=torch.bool) for flag in _FLAGS})

    def render(self) -> Any:
        """Return the first replica's frame."""
        return self.vector_env._frame(0)

    def close(self, **options: Any) -> None:
        self.vector_env.close()
        super().close(**options)

    def _set_seed(self, seed: int | None) -> None:
        self._seed = None if seed is None else checks.integer("seed", seed, 0)

    def _reset(self, tensordict: TensorDict | None = None) -> TensorDict:
        for key in self.reset_keys if tensordict is not None else ():
            mask = tensordict.get(key, None)  # type: ignore[union-attr]
            if mask is not None and not mask.all():
                raise ValueError(
                    "The replicas run in step, so they can only be reset together. Use max_cycles to end episodes."
                )
        observations = self._opening
        if observations is None or self._seed is not None:
            observations, _ = self.vector_env.reset(seed=self._seed)
        self._opening = self._seed = None
        return self._output(False, observation=observations)

    def _step(self, tensordict: TensorDict) -> TensorDict:
        actions = tensordict.get((GROUP, "action"), None)
        if actions is None:
            raise KeyError(f"The actions are missing. Put them under {(GROUP, 'action')}, with shape {self._shape}.")
        observations, rewards, _, truncations, infos = self.vector_env.step(actions.numpy(force=True))
        truncated = bool(truncations[0])  # the replicas run in step
        self._opening = observations if truncated else None
        return self._output(truncated, observation=infos.get("final_obs", observations), reward=rewards[..., None])

    def _spec(self, **specs: Any) -> Composite:
        return Composite({GROUP: Composite(specs, shape=self._shape)}, shape=self.batch_size)

    def _output(self, truncated: bool, **arrays: np.ndarray) -> TensorDict:
        def flags(*shape: int) -> dict[str, torch.Tensor]:
            return {flag: torch.full((*shape, 1), truncated and flag != "terminated") for flag in _FLAGS}

        tensors = {name: torch.from_numpy(array).float() for name, array in arrays.items()}
        group = TensorDict(tensors | flags(*self._shape), self._shape, device=self.device)
        return TensorDict({GROUP: group} | flags(*self.batch_size), self.batch_size, device=self.device)
