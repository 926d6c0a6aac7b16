"""An environment as a BenchMARL task."""

import copy
import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

from pettingzoo import ParallelEnv

from netgames_env import checks, netgames_v0
from netgames_env.adapters import needs_extra
from netgames_env.adapters.batch import Batch
from netgames_env.adapters.sources import batch_of
from netgames_env.faces.common import ARGUMENTS, NetworkGame, check_no_arguments

with needs_extra("benchmarl", "benchmarl", "torchrl", "tensordict", "torch"):
    from benchmarl.environments import TaskClass
    from torchrl.data import Composite

from netgames_env.adapters.torchrl import GROUP, MASK, TorchRLEnv


class BenchMARLTask(TaskClass):
    """A task whose replicas, seed and device the experiment chooses.

    Args:
        env: A ParallelEnv, of which each replica gets a copy. Or a function such as `sensors_v0.vector_env`, which
            takes the number of replicas and the other arguments, and returns what `TorchRLEnv` takes. By default the
            other arguments are those of `netgames_v0.parallel_env`.
        name: The task's name in logs and folders. By default the game's, or the environment's.
    """

    def __init__(self, env: Any = None, *, name: str | None = None, **arguments: Any) -> None:
        if name is not None and not isinstance(name, str):
            raise TypeError(f"name must be a string, not {name!r}.")
        self._make = _maker(env)
        batch = batch_of(self._make(1, **arguments), {})  # so that a wrong argument is refused here
        if batch.replicas != 1:
            raise ValueError(f"Asked for 1 replica, the function made {batch.replicas}. Let its first argument decide.")
        _max_cycles(batch)
        super().__init__(name or _name_of(batch.envs[0].unwrapped), arguments)

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: Any
    ) -> Callable[[], TorchRLEnv]:
        if continuous_actions:
            raise ValueError("The games have discrete actions only.")
        return partial(_adapted, partial(self._make, num_envs, **self.config), seed, device)

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def max_steps(self, env: TorchRLEnv) -> int:
        return _max_cycles(_batch_in(env))

    def has_render(self, env: TorchRLEnv) -> bool:
        return _batch_in(env).render_mode == "rgb_array"

    def group_map(self, env: TorchRLEnv) -> dict[str, list[str]]:
        return env.group_map

    def observation_spec(self, env: TorchRLEnv) -> Composite:
        return _spec_of(env, "observation")

    def action_spec(self, env: TorchRLEnv) -> Composite:
        return env.full_action_spec_unbatched.clone()

    def state_spec(self, env: TorchRLEnv) -> None:
        """None, so centralised critics take everyone's observations."""

    def info_spec(self, env: TorchRLEnv) -> None:
        """None, since infos are empty."""

    def action_mask_spec(self, env: TorchRLEnv) -> Composite | None:
        return _spec_of(env, MASK) if _batch_in(env).needs_mask else None

    @staticmethod
    def env_name() -> str:
        return "netgames"


def _maker(env: Any) -> Callable[..., Any]:
    """Return a function from the number of replicas, and the task's arguments, to what `TorchRLEnv` takes."""
    if env is None:
        return _game
    if not (isinstance(env, ParallelEnv) or callable(env)):
        raise TypeError(
            "BenchMARL chooses the number of replicas. So give a function from that number to a vector env, such as "
            f"sensors_v0.vector_env, or a ParallelEnv to copy, and not {env!r:.60}."
        )
    try:
        pickle.dumps(env)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise TypeError(
            f"BenchMARL pickles its task, and {env!r:.60} cannot be pickled: {error}. "
            "Give a function that is defined at the top level of a module."
        ) from None
    return partial(_copies, env) if isinstance(env, ParallelEnv) else env


def _game(num_envs: int, /, **arguments: Any) -> Any:
    checks.no_unknown(arguments, ARGUMENTS)
    return netgames_v0.vector_env(num_envs, **arguments)


def _copies(env: ParallelEnv, num_envs: int, /, **arguments: Any) -> list[ParallelEnv]:
    check_no_arguments(arguments)
    return [copy.deepcopy(env) for _ in range(num_envs)]


def _adapted(make: Callable[[], Any], seed: int | None, device: Any) -> TorchRLEnv:
    return TorchRLEnv(make(), seed=seed, device=device)


def _spec_of(env: Any, key: str) -> Composite:
    """Return the observation spec of one replica, with only this entry of the agents'."""
    spec = env.full_observation_spec_unbatched.clone()
    for other in set(spec[GROUP].keys()) - {key}:
        del spec[GROUP][other]
    return spec


def _batch_in(env: Any) -> Batch:
    """TorchRL's transforms pass on only public attributes."""
    return getattr(env, "base_env", env)._batch


def _max_cycles(batch: Batch) -> int:
    rounds = getattr(batch.holders_of("max_cycles")[0], "max_cycles", None)
    if rounds is None:
        raise ValueError("BenchMARL scores whole episodes, so they must end. Give max_cycles a number of rounds.")
    return rounds


def _name_of(env: Any) -> str:
    if isinstance(env, NetworkGame) and not env.description.is_task:
        return env.games[0].name
    return getattr(env, "metadata", {}).get("name", type(env).__name__)
