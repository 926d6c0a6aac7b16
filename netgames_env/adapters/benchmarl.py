"""`vector_env` as a BenchMARL task."""

from collections.abc import Callable
from functools import partial
from typing import Any

from netgames_env import netgames_v0
from netgames_env.adapters import needs_extra
from netgames_env.adapters.limits import check_rewards_fit

with needs_extra("benchmarl", "benchmarl", "torchrl", "tensordict", "torch"):
    from benchmarl.environments import TaskClass
    from torchrl.data import Composite

from netgames_env.adapters.torchrl import TorchRLEnv


class BenchMARLTask(TaskClass):
    """A task with the arguments of `parallel_env`. The experiment chooses the replicas, the seed and the device.

    Args:
        name: The task's name in logs and folders. By default the game's.
    """

    def __init__(self, *, name: str | None = None, **arguments: Any) -> None:
        env = netgames_v0.parallel_env(**arguments)  # so that a wrong argument is refused here
        check_rewards_fit(env)
        if env.max_cycles is None:
            raise ValueError("BenchMARL scores whole episodes, so they must end. Give max_cycles a number of rounds.")
        if name is not None and not isinstance(name, str):
            raise TypeError(f"name must be a string, not {name!r}.")
        super().__init__(name or env.game.name, arguments)

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: Any
    ) -> Callable[[], TorchRLEnv]:
        if continuous_actions:
            raise ValueError("The games have discrete actions only.")
        return partial(TorchRLEnv, num_envs, seed=seed, device=device, **self.config)

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def max_steps(self, env: TorchRLEnv) -> int:
        return env.vector_env.max_cycles

    def has_render(self, env: TorchRLEnv) -> bool:
        return env.vector_env.render_mode == "rgb_array"

    def group_map(self, env: TorchRLEnv) -> dict[str, list[str]]:
        return env.group_map

    def observation_spec(self, env: TorchRLEnv) -> Composite:
        return env.full_observation_spec_unbatched.clone()

    def action_spec(self, env: TorchRLEnv) -> Composite:
        return env.full_action_spec_unbatched.clone()

    def state_spec(self, env: TorchRLEnv) -> None:
        """None, since the state is everyone's observations, which is what centralised critics then take."""

    def info_spec(self, env: TorchRLEnv) -> None:
        """None, since infos are empty."""

    def action_mask_spec(self, env: TorchRLEnv) -> None:
        """None, since every action is always allowed."""

    @staticmethod
    def env_name() -> str:
        return "netgames"
