"""Whatever an adapter is given, as replicas that run in step and show flat float32 observations."""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_env import checks
from netgames_env.adapters.limits import as_float32
from netgames_env.faces.common import NetworkGame


class Step(NamedTuple):
    """One round in all the replicas."""

    observations: np.ndarray  # (replicas, agents, d) that the round has led to
    rewards: np.ndarray  # (replicas, agents)
    terminated: bool
    truncated: bool
    opening: np.ndarray | None  # the observations of the next episode, if the environment has begun it


class Batch:
    """A subclass steps one kind of environment, and describes its spaces with `_set_box` or `_set_discrete`.

    Attributes:
        envs: The environments with their wrappers: one for all replicas, or one for each.
        agents: Their names.
        action_mask: (agents, A) whether the agent has the action.
        low: (agents, d) the lowest values in an observation, as the trainer sees it.
        high: Likewise, the highest.
    """

    vector_env: Any = None
    is_bare = False  # whether no code of the user's runs in a step
    _categories = 0  # of a Discrete observation

    def __init__(self, envs: Sequence[Any], replicas: int, agents: Sequence[Any], action_counts: np.ndarray) -> None:
        self.envs = list(envs)
        self.replicas = replicas
        self.agents = list(agents)
        self.action_mask = np.arange(action_counts.max()) < action_counts[:, None]
        self.needs_mask = not self.action_mask.all()
        self._action_counts = action_counts

    @property
    def shape(self) -> tuple[int, int]:
        return self.replicas, len(self.agents)

    @property
    def n_actions(self) -> int:
        return self.action_mask.shape[1]

    @property
    def structure(self) -> list[Any]:
        """The spaces and the networks. Unlike the state of play, they are the same each time that a script runs."""
        inner = [env.unwrapped for env in self.envs]
        networks = [env.description.network for env in inner if isinstance(env, NetworkGame)]
        return [self.low, self.high, self._categories, self.action_mask, networks]

    def reset(self, seed: int | None) -> np.ndarray:
        return self.encode(self._reset(seed))

    def step(self, actions: np.ndarray, remedy: str) -> Step:
        """Play actions (replicas, agents). `remedy` says how this trainer keeps to each agent's own actions."""
        if actions.shape != self.shape:
            raise ValueError(f"Actions must have shape (num_envs, agents) = {self.shape}, not {actions.shape}.")
        if self.needs_mask:
            self._check_agents_have(actions, remedy)
        observations, rewards, terminations, truncations, opening = self._step(actions)
        if not self.is_bare:
            as_float32(rewards, "A reward")
        opening = None if opening is None else self.encode(opening)
        return Step(self.encode(observations), rewards, _of_all(terminations), _of_all(truncations), opening)

    def _check_agents_have(self, actions: np.ndarray, remedy: str) -> None:
        """Refuse an action that only other agents have. The environment refuses one that nobody has."""
        lacking = (actions >= self._action_counts) & (actions < self.n_actions)
        if lacking.any():
            replica, agent = np.argwhere(lacking)[0]
            raise ValueError(
                f"{self.agents[agent]} in replica {replica} lacks the action {actions[replica, agent]}, since it has "
                f"only the first {self._action_counts[agent]}. {remedy}"
            )

    def encode(self, observations: Any) -> np.ndarray:
        """Return (replicas, agents, ...) as (replicas, agents, d) float32. A Discrete observation becomes one-hot."""
        observations = np.asarray(observations)
        if self._categories:
            return (observations[..., None] == np.arange(self._categories)).astype(np.float32)
        flat = observations.reshape(-1, *self.low.shape)
        return flat if self.is_bare else as_float32(flat, "An observation")  # a wrapper may reuse its array

    def holders_of(self, name: str) -> list[Any]:
        """Return, for each of `envs`, the outermost layer of its wrappers that has an attribute of its own."""
        return [_holder_of(env, name) for env in self.envs]

    @property
    def is_endless(self) -> bool:
        """Whether play is known never to end."""
        return any(getattr(holder, "max_cycles", 0) is None for holder in self.holders_of("max_cycles"))

    @property
    def render_mode(self) -> str | None:
        return getattr(self.envs[0], "render_mode", None)

    def frames(self) -> list[Any]:
        """Return one frame for each replica."""
        return [env.render() for env in self.envs]

    def first_frame(self) -> Any:
        return self.envs[0].render()

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def _reset(self, seed: int | None) -> Any:
        """Return the first observations as (replicas, agents, ...)."""
        raise NotImplementedError

    def _step(self, actions: np.ndarray) -> tuple[Any, np.ndarray, Any, Any, Any]:
        """Return the fields of a `Step`, with the environment's own observations and all its flags."""
        raise NotImplementedError

    def _set_box(self, low: np.ndarray, high: np.ndarray) -> None:
        """The bounds are (agents, ...)."""
        with np.errstate(over="ignore"):  # a bound past float32 becomes infinite
            self.low = low.reshape(len(self.agents), -1).astype(np.float32)
            self.high = high.reshape(len(self.agents), -1).astype(np.float32)

    def _set_discrete(self, categories: int) -> None:
        size = 12 * self.replicas * len(self.agents) * categories  # with their bounds
        checks.fits(f"One-hot observations of {categories:,} values", size, "Use fewer replicas, agents or states.")
        self._categories = categories
        self._set_box(np.zeros((len(self.agents), categories)), np.ones((len(self.agents), categories)))


def _of_all(flags: Any) -> bool:
    """Return the flag that all agents and replicas share."""
    if np.any(flags) and not np.all(flags):
        raise ValueError(
            "An episode has ended for only some agents or replicas, but an adapter runs them all in step. "
            "End it for all at once, or use the trainer's own PettingZoo wrapper."
        )
    return bool(np.any(flags))


def _holder_of(env: Any, name: str) -> Any:
    layer = env
    absent = object()
    while layer is not None:
        if inspect.getattr_static(layer, name, absent) is not absent:
            return layer
        layer = getattr(layer, "env", None)
    return env.unwrapped if hasattr(env.unwrapped, name) else env
