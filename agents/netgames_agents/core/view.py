"""What a learner knows of its environment, and the conversion of the API's dicts and arrays to lanes and back."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import VectorEnv

from netgames_agents.core.turn import Control, control_of
from netgames_env import checks
from netgames_env.description import Description
from netgames_env.engine.lanes import from_lanes, to_lanes
from netgames_env.faces.actions import actions_from_array, actions_from_dict, one_action
from netgames_env.faces.common import NetworkGame
from netgames_env.games import MAX_ACTIONS

MAX_STATES = 2**24 - 1  # observations travel as float32
MAX_REWARD = 1e250


def game_in(env: Any) -> NetworkGame | None:
    """Return our environment inside any wrappers, or None for another."""
    inner = getattr(env, "unwrapped", None)
    return inner if isinstance(inner, NetworkGame) else None


def view_of(env: Any) -> "View":
    game = game_in(env)
    if game is not None and isinstance(env, VectorEnv):
        if env is game or env.single_action_space == getattr(game, "single_action_space", None):
            shown = env is game or env.single_observation_space == game.single_observation_space  # type: ignore[attr-defined]
            return ArrayView(game.description, game.num_envs, shown)
    elif hasattr(env, "possible_agents") and hasattr(env, "action_space"):
        if game is None:
            return ForeignView(env)
        if env is game:
            return DictView(game.description, 1, True)
        first = env.possible_agents[0]
        same_agents = list(env.possible_agents) == game.possible_agents
        if same_agents and env.action_space(first) == Discrete(game.description.n_actions):
            space = env.observation_space(first)
            if not isinstance(space, Discrete):
                return DictView(game.description, 1, space == game.observation_space(first))  # type: ignore[attr-defined]
        return ForeignView(env)
    raise TypeError(f"env must be a PettingZoo ParallelEnv or a netgames vector_env, not {type(env).__name__}.")


class View:
    """Attributes:
    description: None for another environment than ours.
    standard_observations: False where a wrapper has changed their layout.
    """

    description: Description | None
    n_states = 0

    def __init__(self, description: Description, replicas: int, standard_observations: bool) -> None:
        self.description, self.replicas, self.standard_observations = description, replicas, standard_observations
        self.n_agents, self.n_actions = description.network.n_agents, description.n_actions
        self.depth, self.roles = description.observation_size, 1 + description.has_roles

    @property
    def lanes(self) -> int:
        return self.n_agents * self.replicas

    @cached_property
    def names(self) -> list[Any]:
        return [f"agent_{agent}" for agent in range(self.n_agents)]

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each agent's number of actions."""
        return np.full(self.n_agents, self.n_actions)

    @property
    def form(self) -> dict[str, Any]:
        """What must be the same in another environment for a learner to run there."""
        form = {"agents": self.n_agents, "actions": self.n_actions, "num_envs": self.replicas}
        return form | {"numbers per observation": self.depth, "roles": self.roles, "states": self.n_states}

    def check_same_form(self, other: "View") -> None:
        for what, value in other.form.items():
            if self.form.get(what) != value:
                raise ValueError(
                    f"The learner was made for another environment: {what} is {value} here, and was "
                    f"{self.form.get(what)} there. Make a learner for this one."
                )

    @property
    def structure(self) -> dict[str, Any]:
        """What a learner that looks at the network has built on."""
        if self.description is None:
            return {}
        description = self.description
        facts = {"network": description.network.fingerprint, "interaction": description.interaction}
        return facts | {"reward": description.reward, "kind of game": [description.reach, description.pairwise]}

    @property
    def identity(self) -> dict[str, Any]:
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
        named_by_number = self.description is None and agent in self._numbers
        if isinstance(agent, numbers.Integral) and not named_by_number:
            return checks.integer(f"An agent's number in {what}", agent, 0, self.n_agents - 1)
        if agent not in self._numbers:
            raise ValueError(f"Unknown agent {agent!r} in {what}. {checks.suggestion(agent, map(str, self.names))}")
        return self._numbers[agent]

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return {name: agent for agent, name in enumerate(self.names)}

    def observations(self, observations: Any, needed: bool) -> np.ndarray:
        """Return (d, lanes), or (0, lanes) after a quick check where they are not needed."""
        if not needed:
            self._check_kind(observations, "observations")
            return np.zeros((0, self.lanes), np.float32)
        return self._lanes(observations, "observations", np.float32, self.depth)

    def rewards(self, rewards: Any) -> np.ndarray:
        return _finite(self._lanes(rewards, "rewards", np.float64)[0])

    def terminated(self, terminations: Any) -> np.ndarray:
        raise NotImplementedError

    def actions(self, actions: Any) -> np.ndarray:
        raise NotImplementedError

    def present(self, observations: np.ndarray, control: Control, actions: Any = None, rewards: Any = None) -> Control:
        """Return those of a learner's agents that take part in a step."""
        return control

    def export(self, actions: np.ndarray, own: np.ndarray) -> Any:
        """Return the flagged agents' actions as the environment takes them."""
        raise NotImplementedError

    def _check_kind(self, values: Any, what: str) -> None:
        raise NotImplementedError

    def _stack(self, values: Any, what: str) -> Any:
        raise NotImplementedError

    def _lanes(self, values: Any, what: str, dtype: type, *depth: int) -> np.ndarray:
        self._check_kind(values, what)
        array = np.require(self._stack(values, what), dtype, ["C", "W", "A"])
        if array.shape[2:] != depth:
            raise ValueError(f"Each agent's entry in {what} must have shape {depth}, not {array.shape[2:]}.")
        planes: np.ndarray = np.empty((depth[0] if depth else 1, self.lanes), dtype)
        to_lanes(array.reshape(self.replicas, self.n_agents, -1), planes)
        return planes


class ArrayView(View):
    def terminated(self, terminations: Any) -> np.ndarray:
        if np.shape(terminations) != (self.replicas,):
            raise ValueError(f"terminations must have shape {(self.replicas,)}, not {np.shape(terminations)}.")
        return np.tile(np.asarray(terminations, bool), self.n_agents)

    def actions(self, actions: Any) -> np.ndarray:
        return actions_from_array(actions, self.replicas, self.n_agents, self.n_actions)

    def export(self, actions: np.ndarray, own: np.ndarray) -> np.ndarray:
        outer = np.empty((self.replicas, self.n_agents, 1), np.int64)
        from_lanes(actions[None], outer)
        return outer[..., 0] if own.all() else outer[:, own, 0]

    def _check_kind(self, values: Any, what: str) -> None:
        if np.shape(values)[:2] != (self.replicas, self.n_agents):
            raise ValueError(
                f"This learner was made for a vector env, so {what} must be an array that starts with (num_envs, "
                f"agents) = {(self.replicas, self.n_agents)}, not {type(values).__name__} of shape {np.shape(values)}."
            )

    def _stack(self, values: Any, what: str) -> Any:
        return values


class DictView(View):
    def terminated(self, terminations: Any) -> np.ndarray:
        self._check_kind(terminations, "terminations")
        return np.array(self._stack(terminations, "terminations")[0], bool)

    def actions(self, actions: Any) -> np.ndarray:
        return actions_from_dict(actions, self.names, self.n_actions)

    def export(self, actions: np.ndarray, own: np.ndarray) -> dict[Any, int]:
        if own.all():
            return dict(zip(self.names, actions.tolist(), strict=True))
        return {self.names[agent]: int(actions[agent]) for agent in np.flatnonzero(own).tolist()}

    def _check_kind(self, values: Any, what: str) -> None:
        if not isinstance(values, Mapping):
            hint = " reset() returns (observations, infos): pass the first." if isinstance(values, tuple) else ""
            raise TypeError(f"{what} must be a dict by agents' names, not {type(values).__name__}.{hint}")

    def _stack(self, values: Any, what: str) -> Sequence[Any]:
        try:
            return [list(map(values.__getitem__, self.names))]
        except KeyError as error:
            raise ValueError(f"{what} has no entry for {error.args[0]}. Pass all that the environment gave.") from None


class ForeignView(DictView):
    """Anyone's ParallelEnv with Discrete spaces. In lanes, observation 0 stands for an agent that is not there."""

    def __init__(self, env: Any) -> None:
        self.names = list(env.possible_agents)
        self._action_spaces = [env.action_space(agent) for agent in self.names]
        self._observation_spaces = [env.observation_space(agent) for agent in self.names]
        for kind, spaces in (("action", self._action_spaces), ("observation", self._observation_spaces)):
            for agent, space in zip(self.names, spaces, strict=True):
                if not isinstance(space, Discrete):
                    raise TypeError(
                        f"The {kind} space of {agent} is {space}. Outside netgames' own environment, tabular "
                        "learners need Discrete actions and observations: wrap the environment to provide them."
                    )
        self.description, self.replicas, self.standard_observations = None, 1, True
        self.n_agents, self.depth, self.roles = len(self.names), 1, 1
        self.sizes = np.array([space.n for space in self._action_spaces])
        self.n_actions = checks.integer("The number of actions", self.sizes.max(), 1, MAX_ACTIONS)
        states = max(space.n for space in self._observation_spaces)
        self.n_states = checks.integer("The number of observations", states, 1, MAX_STATES)

    @property
    def form(self) -> dict[str, Any]:
        return super().form | {"actions by agent": self.sizes.tolist()}

    def observations(self, observations: Any, needed: bool) -> np.ndarray:
        return self._discrete(observations, self._observation_spaces, "observation").astype(np.float32)[None] + 1

    def actions(self, actions: Any) -> np.ndarray:
        return self._discrete(actions, self._action_spaces, "action").clip(0).astype(np.uint8)

    def present(self, observations: np.ndarray, control: Control, actions: Any = None, rewards: Any = None) -> Control:
        acted = True if actions is None else [agent in actions for agent in self.names]
        for agent in () if actions is None else actions.keys() - rewards.keys():
            raise ValueError(f"rewards has no entry for {agent}, who acted. Pass all that the environment gave.")
        return control_of(control.own & (observations[0] > 0) & acted)

    def export(self, actions: np.ndarray, own: np.ndarray) -> dict[Any, int]:
        chosen = super().export(actions, own)
        return {name: action + int(self._action_spaces[self._numbers[name]].start) for name, action in chosen.items()}

    def _stack(self, values: Any, what: str) -> Sequence[Any]:
        return [[values.get(agent, 0) for agent in self.names]]

    def _discrete(self, values: Any, spaces: list[Discrete], what: str) -> np.ndarray:
        self._check_kind(values, f"{what}s")
        for agent in values.keys() - self._numbers.keys():
            raise ValueError(f"Unknown agent {agent!r} in {what}s. {checks.suggestion(agent, map(str, self.names))}")
        return np.array(
            [
                one_action(agent, values[agent], int(space.n), int(space.start), what) if agent in values else -1
                for agent, space in zip(self.names, spaces, strict=True)
            ]
        )


def _finite(rewards: np.ndarray) -> np.ndarray:
    if not np.abs(rewards).max() <= MAX_REWARD:
        raise ValueError(f"Rewards must be finite, but one is {rewards[~(np.abs(rewards) <= MAX_REWARD)][0]}.")
    return rewards
