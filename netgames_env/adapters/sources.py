"""What an adapter can be given: the arguments of a game, a vector env, or ParallelEnvs."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from gymnasium.vector import AutoresetMode, VectorEnv
from pettingzoo import ParallelEnv

from netgames_env import netgames_v0
from netgames_env.adapters.batch import Batch
from netgames_env.adapters.limits import check_autoreset, check_rewards_fit
from netgames_env.faces.common import NetworkGame, check_no_arguments

Source: TypeAlias = int | VectorEnv | ParallelEnv | Sequence[ParallelEnv] | None


def batch_of(source: Source, arguments: Mapping[str, Any]) -> Batch:
    """Return the replicas of an environment, or of a new `netgames_v0.vector_env` if `source` is a number or None."""
    if source is None or isinstance(source, numbers.Number):
        num_envs: list[Any] = [] if source is None else [source]
        envs = netgames_v0.vector_env(*num_envs, **arguments)
        check_autoreset(envs)
        return VectorBatch(envs)
    members = list(source) if isinstance(source, list | tuple) else [source]
    is_ours = isinstance(source, VectorEnv) and isinstance(source.unwrapped, NetworkGame)
    if not (is_ours or (members and all(isinstance(env, ParallelEnv) for env in members))):
        raise TypeError(
            "An adapter takes a number of replicas, a netgames vector_env, a ParallelEnv or a list of ParallelEnvs, "
            f"not {source!r:.80}."
        )
    check_no_arguments(arguments)
    return VectorBatch(source) if is_ours else ParallelBatch(members)


class VectorBatch(Batch):
    """One of our vector envs, in any of Gymnasium's vector wrappers."""

    def __init__(self, env: Any) -> None:
        self.vector_env = env
        self._inner = env.unwrapped
        self.is_bare = env is self._inner and type(env).__module__.startswith("netgames_env.")
        n_agents = self._inner.n_agents
        seen = env.single_observation_space
        actions = env.single_action_space
        if not _is_one_number_each(actions, n_agents):
            raise TypeError(f"An adapter needs a Discrete action from 0 for each of {n_agents} agents, not {actions}.")
        super().__init__([env], env.num_envs, self._inner.possible_agents, actions.nvec)
        if _is_one_number_each(seen, n_agents):
            self._set_discrete(int(seen.nvec.max()))
        elif isinstance(seen, Box) and seen.shape[:1] == (n_agents,):
            self._set_box(seen.low, seen.high)
        else:
            raise TypeError(
                f"An adapter needs a Box or Discrete observation for each of {n_agents} agents, not {seen}."
            )
        if self.is_bare:
            check_rewards_fit(env)

    def frames(self) -> list[Any]:
        return list(self.vector_env.render() or [None] * self.replicas)

    def first_frame(self) -> Any:
        return self._inner._frame(0) if self.is_bare else self.frames()[0]

    def _reset(self, seed: int | None) -> Any:
        return self.vector_env.reset(seed=seed)[0]

    def _step(self, actions: np.ndarray) -> tuple[Any, np.ndarray, Any, Any, Any]:
        observations, rewards, terminations, truncations, infos = self.vector_env.step(actions)
        if not self.is_bare:
            self._check_wrappers(observations, rewards, np.any(terminations) or np.any(truncations), infos)
        if "final_obs" in infos:
            return infos["final_obs"], rewards, terminations, truncations, observations
        return observations, rewards, terminations, truncations, None

    def _check_wrappers(self, observations: Any, rewards: Any, is_over: Any, infos: Any) -> None:
        if np.shape(rewards) != self.shape:
            raise ValueError(f"A wrapper must keep the rewards' shape {self.shape}, but it is {np.shape(rewards)}.")
        if self._inner.autoreset_mode is not AutoresetMode.SAME_STEP:
            return
        simulation = self._inner._simulation
        hides_reset = simulation.round == 0 and not (is_over and "final_obs" in infos)
        if hides_reset or not np.array_equal(observations, simulation.observations()):
            raise ValueError(
                "A wrapper changes the observations or an episode's end, but under the default autoreset_mode the "
                "last observations go past it, in infos['final_obs']. Make the env with autoreset_mode='Disabled'."
            )


def _is_one_number_each(space: Any, n_agents: int) -> bool:
    return isinstance(space, MultiDiscrete) and space.shape == (n_agents,) and not space.start.any()


class ParallelBatch(Batch):
    """A ParallelEnv for each replica. With a seed s, replica r is reset with s + r."""

    def __init__(self, envs: Sequence[Any]) -> None:
        if len({id(env.unwrapped) for env in envs}) < len(envs):
            raise ValueError("The list holds one environment twice. Make a new one for each replica.")
        spaces = _spaces_of(envs[0])
        agents, seen, actions = spaces
        for replica, env in enumerate(envs):
            if _spaces_of(env) != spaces:
                raise ValueError(f"Replicas 0 and {replica} differ in their agents or spaces. Give environments alike.")
        if not all(map(_counts_from_zero, actions)):
            raise TypeError(f"An adapter needs Discrete actions from 0, but the agents have {actions!s:.80}.")
        super().__init__(envs, len(envs), agents, np.array([space.n for space in actions]))
        if all(map(_counts_from_zero, seen)):
            self._set_discrete(max(int(space.n) for space in seen))
        elif all(isinstance(space, Box) and space.shape == seen[0].shape for space in seen):
            self._set_box(np.array([space.low for space in seen]), np.array([space.high for space in seen]))
        else:
            raise TypeError(
                f"An adapter needs Discrete observations, or Boxes of one shape, but the agents have {seen!s:.80}."
            )

    def _reset(self, seed: int | None) -> Any:
        seeds = [None if seed is None else seed + replica for replica in range(self.replicas)]
        openings = [env.reset(seed=own) for env, own in zip(self.envs, seeds, strict=True)]
        observations, infos = zip(*openings, strict=True)
        if any("action_mask" in info for by_agent in infos for info in by_agent.values()):
            raise ValueError("An adapter reads no action_mask in infos. Use the trainer's own PettingZoo wrapper.")
        return self._stacked(observations)

    def _step(self, actions: np.ndarray) -> tuple[Any, np.ndarray, Any, Any, Any]:
        by_agent = [dict(zip(self.agents, row, strict=True)) for row in actions.tolist()]
        steps = [env.step(own)[:4] for env, own in zip(self.envs, by_agent, strict=True)]
        observations, rewards, terminations, truncations = map(self._stacked, zip(*steps, strict=True))
        return observations, rewards, terminations, truncations, None

    def _stacked(self, dicts: Sequence[Mapping[Any, Any]]) -> np.ndarray:
        try:
            return np.array([[values[agent] for agent in self.agents] for values in dicts])
        except KeyError as error:
            raise ValueError(
                f"{error.args[0]} is missing from a round, but an adapter needs every agent in each. "
                "Use the trainer's own PettingZoo wrapper."
            ) from None


def _spaces_of(env: Any) -> tuple[list[Any], list[Any], list[Any]]:
    """Return the agents, their observation spaces and their action spaces."""
    agents = list(env.possible_agents)
    return agents, list(map(env.observation_space, agents)), list(map(env.action_space, agents))


def _counts_from_zero(space: Any) -> bool:
    return isinstance(space, Discrete) and space.start == 0
