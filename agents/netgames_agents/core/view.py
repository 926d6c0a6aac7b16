"""What a learner knows of its environment, and the conversion of the API's dicts and arrays to lanes and back."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from netgames_env.description import Description, agent_names
from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.lanes import span
from netgames_env.kernels.transposing import from_lanes, to_lanes
from netgames_env.runner import (
    MAPPINGS,
    Rows,
    actions_from_array,
    actions_from_dict,
    out_of_range,
    values_for,
    with_values,
)

MAX_REWARD = 1e250
_UNREAD = np.zeros((0, 0), np.float32)


class View:
    """The part that dicts and arrays have in common.

    Attributes:
        description: None for another environment than ours.
        depth: The numbers in one observation.
        roles: 2 where an agent is a row or a column player, and otherwise 1.
        n_states: Above 0 where the observation is the state: in our tasks, and in other environments than ours.
        standard_observations: False where a wrapper has changed their layout.
    """

    description: Description | None
    action_counts: np.ndarray | None  # as in `Description`
    n_states: int

    def __init__(self, description: Description, replicas: int, standard_observations: bool) -> None:
        self.description = description
        self.replicas = replicas
        self.standard_observations = standard_observations
        self.n_agents = description.network.n_agents
        self.n_actions = description.n_actions
        self.action_counts = description.action_counts
        self.n_states = description.n_observations
        self.depth = description.observation_size
        self.roles = 2 if description.has_roles else 1

    @cached_property
    def lanes(self) -> int:
        return self.n_agents * self.replicas

    @cached_property
    def names(self) -> list[Any]:
        return agent_names(self.n_agents)

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each agent's number of actions."""
        return np.full(self.n_agents, self.n_actions) if self.action_counts is None else self.action_counts

    def mask_in_lanes(self) -> np.ndarray:
        """Return (actions, lanes): whether the agent has the action."""
        return np.arange(self.n_actions)[:, None] < np.repeat(self.sizes, self.replicas)

    @property
    def form(self) -> dict[str, Any]:
        """What must be the same in another environment for a learner to run there."""
        form = {"agents": self.n_agents, "actions": self.n_actions, "num_envs": self.replicas}
        if self.action_counts is not None:
            form["actions by agent"] = self.action_counts.tolist()
        return form | {"numbers per observation": self.depth, "roles": self.roles, "states": self.n_states}

    def check_same_form(self, other: "View") -> None:
        form, other_form = self.form, other.form
        for what in other_form | form:
            if form.get(what) != (value := other_form.get(what)):
                raise ValueError(
                    f"The learner was made for another environment: {what} is {value!s:.60} here, and was "
                    f"{form.get(what)!s:.60} there. Make a learner for this one."
                )

    def has_network_of(self, other: "View") -> bool:
        if self.description is other.description:
            return True
        return self.structure.get("network") == other.structure.get("network")

    @property
    def structure(self) -> dict[str, Any]:
        """What a learner that looks at the network has built on."""
        if self.description is None:
            return {}
        description = self.description
        facts = {"network": description.network.fingerprint, "interaction": description.interaction}
        kind: list[Any] = [description.reach, description.pairwise]
        if description.self_play:
            kind.append("self_play")
        reward = f"prosocial {description.reward}" if description.prosocial else description.reward
        return facts | {"reward": reward, "kind of game": kind}

    @property
    def identity(self) -> dict[str, Any]:
        """What a saved learner notes of its environment."""
        return self.form | self.structure

    def indices(self, agents: Iterable[Any], what: str) -> list[int]:
        """Return the numbers of agents that are given by name or by number."""
        if isinstance(agents, str) or not isinstance(agents, Iterable):
            raise TypeError(f"{what} must be a list of agents' names or numbers, not {agents!r}.")
        found = [self._index(agent, what) for agent in agents]
        if not found or len(set(found)) < len(found):
            raise ValueError(f"{what} must list at least one agent, and each only once.")
        return found

    def _index(self, agent: Any, what: str) -> int:
        assert self.description is not None
        return self.description.number_of(agent, what)

    def observed(self, observations: Any, needed: bool) -> tuple[np.ndarray, Any, Any]:
        """Return the observations as (d, lanes), who plays, and the roles. Those that are not needed have d = 0."""
        if self.n_states:
            return self._states(observations), None, None
        if not needed:
            self._check_kind(observations, "observations")
            return _UNREAD, None, None
        planes = self._lanes(observations, "observations", np.float32, self.depth)
        if self.roles == 1:
            return planes, None, None
        playing, is_column = planes[self.role_flags] > 0
        return planes, playing, is_column.view(np.uint8)

    def _states(self, observations: Any) -> np.ndarray:
        """Return a task's observations as (1, lanes). Kernels will index tables by them."""
        states = self._lanes(observations, "observations", np.float32)
        if not (states.min() >= 0 and states.max() < self.n_states and (states == np.floor(states)).all()):
            lane = int(np.argmin(np.isin(states[0], np.arange(self.n_states))))
            agent = self.names[lane // self.replicas]
            raise out_of_range(agent, states[0, lane].item(), self.n_states, what="observation")
        return states

    @cached_property
    def role_flags(self) -> list[int]:
        """Where an observation says that the agent plays, and that it is the column player."""
        assert self.description is not None
        return [self.description.place_of("plays"), self.description.place_of("is_column")]

    def rewards(self, rewards: Any) -> np.ndarray:
        return _finite(self._lanes(rewards, "rewards", np.float64)[0])

    def terminated(self, terminations: Any) -> np.ndarray:
        raise NotImplementedError

    def actions(self, actions: Any) -> np.ndarray:
        raise NotImplementedError

    def who_acted(self, playing: Any, actions: Any, rewards: Any) -> Any:
        """Return who took part in a step, given who was there before it."""
        return playing

    def export(self, actions: np.ndarray, own: np.ndarray | None = None, playing: Any = None) -> Any:
        """Return the actions of the agents flagged in `own`, or of all, as the environment takes them."""
        raise NotImplementedError

    def _check_kind(self, values: Any, what: str) -> None:
        raise NotImplementedError

    def _stack(self, values: Any, what: str, dtype: type) -> np.ndarray:
        """Return a contiguous array of (replicas, agents, ...)."""
        raise NotImplementedError

    def _lanes(self, values: Any, what: str, dtype: type, *depth: int) -> np.ndarray:
        """Return a new array of (depth, lanes). Without `depth`, each agent has one number, and that is (1, lanes)."""
        self._check_kind(values, what)
        array = self._stack(values, what, dtype)
        if array.shape[2:] != depth:
            raise ValueError(f"Each agent's entry in {what} must have shape {depth}, not {array.shape[2:]}.")
        planes: np.ndarray = np.empty((depth[0] if depth else 1, self.lanes), dtype)
        to_lanes(array.reshape(self.replicas, self.n_agents, -1), planes)
        return planes


class ArrayView(View):
    """The view of a vector env."""

    def terminated(self, terminations: Any) -> np.ndarray:
        if np.shape(terminations) != (self.replicas,):
            raise ValueError(f"terminations must have shape {(self.replicas,)}, not {np.shape(terminations)}.")
        if not np.count_nonzero(terminations):
            return np.zeros(self.lanes, bool)
        return np.tile(np.asarray(terminations, bool), self.n_agents)

    def actions(self, actions: Any) -> np.ndarray:
        return actions_from_array(actions, self.replicas, self.n_agents, self.n_actions, self.action_counts)

    def export(self, actions: np.ndarray, own: np.ndarray | None = None, playing: Any = None) -> np.ndarray:
        outer = from_lanes(actions[None], self.replicas)[..., 0]
        return (outer if own is None else outer[:, own]).astype(np.int64)

    def _check_kind(self, values: Any, what: str) -> None:
        if np.shape(values)[:2] != (self.replicas, self.n_agents):
            raise ValueError(
                f"This learner was made for a vector env, so {what} must be an array that starts with (num_envs, "
                f"agents) = {(self.replicas, self.n_agents)}, not {type(values).__name__} of shape {np.shape(values)}."
            )

    def _stack(self, values: Any, what: str, dtype: type) -> np.ndarray:
        return np.ascontiguousarray(values, dtype)


class DictView(View):
    """The view of a ParallelEnv."""

    def __init__(self, description: Description, standard_observations: bool, rows: Rows) -> None:
        super().__init__(description, 1, standard_observations)
        self._rows = rows

    def rewards(self, rewards: Any) -> np.ndarray:
        self._check_kind(rewards, "rewards")
        return _finite(np.fromiter(self._values(rewards, "rewards"), float, self.n_agents))

    def terminated(self, terminations: Any) -> np.ndarray:
        self._check_kind(terminations, "terminations")
        if len(terminations) == self.n_agents and not any(terminations.values()):
            return np.zeros(self.n_agents, bool)
        return np.array(list(self._values(terminations, "terminations")), bool)

    def actions(self, actions: Any) -> np.ndarray:
        return actions_from_dict(actions, self.names, self.n_actions, self.action_counts)

    def export(self, actions: np.ndarray, own: np.ndarray | None = None, playing: Any = None) -> dict[Any, int]:
        if own is None:
            return with_values(self._by_name, actions.astype(np.uint8, copy=False).tobytes())  # whose items are ints
        return {self.names[agent]: int(actions[agent]) for agent in np.flatnonzero(own).tolist()}

    def _check_kind(self, values: Any, what: str) -> None:
        if not isinstance(values, MAPPINGS):
            hint = " reset() returns (observations, infos): pass the first." if isinstance(values, tuple) else ""
            raise TypeError(f"{what} must be a dict by agents' names, not {type(values).__name__}.{hint}")

    @cached_property
    def _by_name(self) -> dict[Any, None]:
        return dict.fromkeys(self.names)

    def _stack(self, values: Any, what: str, dtype: type) -> np.ndarray:
        return self._rows.stack(list(self._values(values, what)), dtype)[None]

    def _values(self, values: Any, what: str) -> Collection[Any]:
        try:
            return values_for(self.names, values)
        except KeyError as error:
            raise ValueError(f"{what} has no entry for {error.args[0]}. Pass all that the environment gave.") from None


def _finite(rewards: np.ndarray) -> np.ndarray:
    if not _are_finite(rewards):
        raise ValueError(f"Rewards must be finite, but one is {rewards[~(np.abs(rewards) <= MAX_REWARD)][0]}.")
    return rewards


@kernel
def _are_finite(rewards: np.ndarray) -> bool:
    are_finite = True
    for lane in span(0, len(rewards)):
        are_finite &= abs(rewards[lane]) <= MAX_REWARD
    return are_finite
