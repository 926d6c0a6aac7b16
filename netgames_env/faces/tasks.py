"""The three interfaces of a task. They differ from a game's in their arguments, observations and state."""

import inspect
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NoReturn, cast

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space
from gymnasium.vector import AutoresetMode

from netgames_env import checks
from netgames_env.faces.aec import AECNetworkGame
from netgames_env.faces.common import ARGUMENTS, RENDER_MODES, NetworkGame
from netgames_env.faces.parallel import ParallelNetworkGame
from netgames_env.faces.vector import VectorNetworkGame
from netgames_env.kernels.fingerprint import is_ours
from netgames_env.mechanisms.task import Task
from netgames_env.mechanisms.task_checks import check_layout, check_task
from netgames_env.networks.generators import GENERATORS
from netgames_env.networks.network import Network, check_size
from netgames_env.networks.recipe import Recipe
from netgames_env.simulation import Simulation, check_observed


class NetworkTask(NetworkGame):
    """Every task also takes these.

    Args:
        network: A name, a file's path, a networkx graph or a SciPy sparse adjacency matrix. It has no weights.
        n_agents: Of a generated network.
        mean_degree: Of a network that is drawn at random, or of a lattice (3, 4, 6 or 8). None means 4.
        network_seed: Fixes a generated network. `reset(options={"network_seed": ...})` changes it.
        reward: "sum" pays each agent what it earns, and "team" the mean of that over all the agents.
        max_cycles: The rounds after which every agent is truncated. With None, play never ends.
        render_mode: None, "human", "rgb_array" or "ansi".
    """

    metadata: Any

    def _set_up(
        self,
        kind: type[Task],
        /,
        *,
        network: Any = None,
        n_agents: int | None = None,
        mean_degree: float | None = None,
        network_seed: int = 0,
        reward: str = "sum",
        max_cycles: int | None = 100,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.render_mode = None if render_mode is None else checks.one_of("render_mode", render_mode, RENDER_MODES)
        self._weight = None
        self._own_arguments = tuple(_keywords(kind))
        checks.one_of("reward", reward, ["sum", "team"])
        network = kind.default_network if network is None else network
        if n_agents is None and isinstance(network, str) and network in GENERATORS:
            n_agents = kind.default_agents
        if n_agents is not None:  # refuse what cannot fit before its network is made
            check_size(checks.integer("n_agents", n_agents, 2), 0)
            check_observed(self.num_envs, n_agents, 1)
        simulation_on = partial(
            _simulation_of, kind, options, reward=reward, max_cycles=max_cycles, replicas=self.num_envs
        )
        self._build(Recipe(network, n_agents, mean_degree, None), network_seed, simulation_on)
        self.metadata = {**self.metadata, "name": f"{kind.interaction}_v{kind.version}"}

    @property
    def _task(self) -> Task:
        return self._simulation.mechanism  # type: ignore[return-value]

    @property
    def game(self) -> NoReturn:
        raise AttributeError(f"The {self._task.interaction} task has no game. Its actions are in env.description.")

    games = game

    def _check_same_spaces(self, simulation: Simulation) -> None:
        old, new = self._task, cast(Task, simulation.mechanism)
        same_actions = np.array_equal(self.description.action_mask, simulation.description.action_mask)
        same_states = np.array_equal(old.state_limits(), new.state_limits())
        if not (same_actions and same_states and old.n_observations == new.n_observations):
            raise ValueError(
                f"On that network the {old.interaction} task would have other actions, observations or states, and an "
                "environment's spaces cannot change. Make a new environment."
            )

    def _states(self) -> np.ndarray:
        self._simulation.check_started("state")
        return self._task.global_state(self._simulation.world.mechanism, self.num_envs).astype(np.float32)

    def _box_of_states(self, *replicas: int) -> Box:
        limits = self._task.state_limits()
        return self._box(*replicas, len(limits), high=limits)


class ParallelTask(NetworkTask, ParallelNetworkGame):
    """A task as a PettingZoo ParallelEnv."""

    def __init__(self, kind: type[Task], /, **arguments: Any) -> None:
        _check_arguments(kind, arguments, _signature(kind))
        self._set_up(kind, **arguments)

    def _new_observation_space(self) -> Space:
        return Discrete(self.description.n_observations)

    @cached_property
    def state_space(self) -> Box:
        return self._box_of_states()

    def state(self) -> np.ndarray:
        """Return all that the future depends on, which is more than the agents may see."""
        return self._states()[0]


class VectorTask(NetworkTask, VectorNetworkGame):
    """Replicas of a task as a Gymnasium VectorEnv. Observations, actions and rewards are (envs, agents)."""

    def __init__(
        self,
        kind: type[Task],
        /,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **arguments: Any,
    ) -> None:
        _check_arguments(kind, arguments, _signature(kind, VectorTask))
        self._set_replicas(num_envs, autoreset_mode)
        self._set_up(kind, **arguments)

    @cached_property
    def single_observation_space(self) -> MultiDiscrete:  # type: ignore[override]
        return self._multi_discrete(self.n_agents, count=self.description.n_observations)

    @cached_property
    def observation_space(self) -> MultiDiscrete:  # type: ignore[override]
        return self._multi_discrete(self.num_envs, self.n_agents, count=self.description.n_observations)

    @cached_property
    def single_state_space(self) -> Box:
        return self._box_of_states()

    @cached_property
    def state_space(self) -> Box:
        return self._box_of_states(self.num_envs)

    def state(self) -> np.ndarray:
        """Return each replica's state, as (envs, k)."""
        return self._states()


def interfaces_of(
    kind: type[Task],
) -> tuple[Callable[..., AECNetworkGame], Callable[..., ParallelTask], Callable[..., VectorTask]]:
    """Return a task's `env`, `parallel_env` and `vector_env`."""
    if not (isinstance(kind, type) and issubclass(kind, Task)):
        raise TypeError(f"interfaces_of takes a subclass of Task, not {kind!r}.")
    _check_options_of(kind)
    env = partial(_aec_task, kind)
    parallel_env = partial(ParallelTask, kind)
    vector_env = partial(VectorTask, kind)
    manual = f"{inspect.getdoc(kind)}\n\n{inspect.getdoc(NetworkTask)}"
    vars(env).update(__doc__=manual, __signature__=_signature(kind))
    vars(parallel_env).update(__name__=kind.interaction, __doc__=manual, __signature__=_signature(kind))
    vars(vector_env).update(__doc__=manual, __signature__=_signature(kind, VectorTask))
    return env, parallel_env, vector_env


def _check_options_of(kind: type[Task]) -> None:
    """Refuse an option that no argument of the environment could reach."""
    _, *options = inspect.signature(kind).parameters.values()  # after the network
    taken = _keywords(NetworkTask._set_up).keys() | inspect.signature(VectorTask).parameters.keys() - {"kind"}
    for option in options:
        if option.kind is option.POSITIONAL_OR_KEYWORD:
            raise TypeError(
                f"The options of {kind.__name__} must be keyword-only. Write __init__(self, network, *, {option}, ...)."
            )
        if option.kind is option.KEYWORD_ONLY and option.name in taken:
            raise TypeError(
                f"{option.name} is an argument of every task, and would never reach {kind.__name__}.__init__. "
                "Give that option another name."
            )


def _simulation_of(kind: type[Task], options: dict[str, Any], network: Network, **settings: Any) -> Simulation:
    if len(network.parts) > 1:
        raise ValueError(
            f"All replicas of the {kind.interaction} task share one network. Make an environment for each network."
        )
    task = kind(network, **options)
    check_task(task)
    if not is_ours(kind):
        check_layout(task)
    return Simulation(task, **settings)


def _aec_task(kind: type[Task], /, **arguments: Any) -> AECNetworkGame:
    return AECNetworkGame(ParallelTask(kind, **arguments))


def _keywords(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Return the keyword-only parameters of a function or a class, by name."""
    parameters = inspect.signature(function).parameters
    return {name: parameter for name, parameter in parameters.items() if parameter.kind is parameter.KEYWORD_ONLY}


def _signature(kind: type[Task], face: type = ParallelTask) -> inspect.Signature:
    """Return the arguments of the interface, then those of every task, then the task's own."""
    parameters = _keywords(face) | _keywords(NetworkTask._set_up) | _keywords(kind)
    parameters["network"] = parameters["network"].replace(default=kind.default_network)
    first = [inspect.signature(face).parameters["num_envs"]] if face is VectorTask else []
    return inspect.Signature([*first, *parameters.values()])


def _check_arguments(kind: type[Task], arguments: dict[str, Any], signature: inspect.Signature) -> None:
    for name in arguments:
        if name in ARGUMENTS and name not in signature.parameters:
            raise TypeError(
                f"{name} is an argument of netgames_v0, and means nothing in the {kind.interaction} task. Leave it "
                f"out. The task takes: {', '.join(signature.parameters)}."
            )
    checks.no_unknown(arguments, signature.parameters)
