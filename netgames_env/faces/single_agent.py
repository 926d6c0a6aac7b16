"""Two Gymnasium environments, for trainers that know only one agent."""

import copy
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete
from pettingzoo import ParallelEnv

from netgames_env import checks
from netgames_env.description import Description
from netgames_env.faces.actions import one_action
from netgames_env.faces.common import ARGUMENTS, RENDERING, NetworkGame, check_assignable, check_no_arguments, forwarded
from netgames_env.faces.parallel import ParallelNetworkGame
from netgames_env.fixed import Fixed
from netgames_env.policies import admit_policy, playing_copy

Step = tuple[Any, float, bool, bool, dict[str, Any]]


class _OneAgent(gymnasium.Env):
    """`parallel_env` is the game underneath, for its `graph` and `stats`, and for `evaluate`.

    It is the argument `env`, which may be a task or wrapped, or else a new `netgames_v0.parallel_env`.
    """

    metadata = RENDERING
    max_cycles = forwarded("max_cycles", "_inner")
    render_mode = forwarded("render_mode", "_inner")

    def __init__(self, env: Any, render_mode: str | None, arguments: dict[str, Any]) -> None:
        if env is None:
            env = ParallelNetworkGame(render_mode=render_mode, **arguments)
        elif isinstance(env, ParallelEnv) and isinstance(env.unwrapped, NetworkGame):
            check_no_arguments(arguments if render_mode is None else {"render_mode": render_mode})
        else:
            raise TypeError(f"env must be a parallel_env of ours, wrapped or not, and not {env!r:.60}.")
        self.parallel_env = env
        self._inner = env.unwrapped
        self._action_counts = _action_counts(env)

    def __setattr__(self, name: str, value: Any) -> None:
        check_assignable(name)
        super().__setattr__(name, value)

    def _begin(self, seed: int | None, options: Any) -> dict[str, Any]:
        observations, _ = self.parallel_env.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        return observations

    def render(self) -> Any:
        return self.parallel_env.render()

    def close(self) -> None:
        self.parallel_env.close()


class TeamEnv(_OneAgent):
    """`netgames/Team-v0`: one policy sees the state, chooses everyone's action, and gets their mean reward."""

    def __init__(self, *, env: Any = None, render_mode: str | None = None, **arguments: Any) -> None:
        super().__init__(env, render_mode, arguments)
        self.observation_space = self.parallel_env.state_space
        self.action_space = MultiDiscrete(self._action_counts)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        self._begin(seed, options)
        return self.parallel_env.state(), {}

    def step(self, action: Any) -> Step:
        game = self.parallel_env
        agents = game.possible_agents
        if np.shape(action) != (len(agents),):
            raise ValueError(f"Give one action for each of the {len(agents)} agents, not shape {np.shape(action)}.")
        actions = dict(zip(agents, np.asarray(action).tolist(), strict=True))
        _, rewards, terminations, truncations, _ = game.step(actions)
        reward = sum(rewards.values()) / len(rewards)
        return game.state(), reward, all(terminations.values()), all(truncations.values()), {}


class FocalEnv(Fixed, _OneAgent):
    """`netgames/Focal-v0`: one agent, among others that follow a policy.

    Args:
        focal: The agent, by name, by number, or by its node's label as text.
        policy: A function from all the agents' observations to their actions, or a learner, of which a new copy
            plays each episode greedily. The focal agent's action is ignored. By default the others play at random.
    """

    _fixed = ("focal",)

    def __init__(
        self,
        *,
        focal: int | str = "agent_0",
        policy: Any = None,
        env: Any = None,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        checks.no_unknown(arguments, ["focal", "policy", "env", *ARGUMENTS])
        if policy is not None and (isinstance(policy, type) or not (callable(policy) or hasattr(policy, "act"))):
            raise TypeError(f"policy must be a learner or a function from observations to actions, not {policy!r}.")
        super().__init__(env, render_mode, arguments)
        self.focal = self.parallel_env.possible_agents[self._inner.description.number_of(focal, "focal")]
        self.observation_space = self.parallel_env.observation_space(self.focal)
        self.action_space = self.parallel_env.action_space(self.focal)
        self._policy: Any = policy
        self._checked_for: Description | None = None
        self._admit_policy()

    def _admit_policy(self) -> None:
        """A reset may bring a new network, on which a learner that is tied to its own cannot play."""
        if self._inner.description is not self._checked_for:
            admit_policy(self._policy, self.parallel_env)
            self._checked_for = self._inner.description

    @property
    def policy(self) -> Any:
        return self._policy

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        player = None
        if hasattr(self._policy, "act"):  # first, so that a learner that cannot be copied changes nothing
            own_seed = int(self.np_random.integers(2**40)) if seed is None else checks.integer("seed", seed, 0)
            kept = {id(env): env for env in (self, self.parallel_env, self._inner)}
            player = playing_copy(self._policy, kept, own_seed)
        self._observations = self._begin(seed, options)
        self._player = player
        self._admit_policy()
        self.np_random.integers(2**40)  # a seed's results under the name Focal-v0 include this draw
        return copy.copy(self._observations[self.focal]), {}

    def step(self, action: Any) -> Step:
        game = self.parallel_env
        focal = self.focal
        self._inner._simulation.check_running()
        self._admit_policy()
        action = one_action(focal, action, int(game.action_space(focal).n))
        before = self._observations
        actions = {**self._others_actions(), focal: action}
        self._observations, rewards, terminations, truncations, _ = game.step(actions)
        if self._player:
            _, follow = self._player
            follow(before, actions, rewards, self._observations, terminations, truncations)
        return copy.copy(self._observations[focal]), rewards[focal], terminations[focal], truncations[focal], {}

    def _others_actions(self) -> Any:
        game = self.parallel_env
        if self._policy is None:
            drawn = self.np_random.integers(self._action_counts)
            return dict(zip(game.possible_agents, drawn.tolist(), strict=True))
        if self._player:
            act, _ = self._player
            return act(self._observations)
        return self._policy(self._observations)


def _action_counts(env: Any) -> np.ndarray:
    """Return (agents,) each one's number of actions, as any wrappers offer them."""
    if env is env.unwrapped:  # its spaces are made on demand, which takes long
        return env.action_mask.sum(axis=1)
    spaces = list(map(env.action_space, env.possible_agents))
    is_discrete = all(isinstance(space, Discrete) and space.start == 0 for space in spaces)
    if not is_discrete or list(env.possible_agents) != env.unwrapped.possible_agents:
        raise TypeError("The wrappers must keep the agents, and give each a Discrete action from 0. Remove the others.")
    return np.array([space.n for space in spaces])
