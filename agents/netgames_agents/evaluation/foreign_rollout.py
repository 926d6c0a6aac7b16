"""Letting a policy play episodes in a copy of an environment that is not ours."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from netgames_agents.core.controller import rehearsal_of
from netgames_agents.core.rehearsal import Stage
from netgames_agents.evaluation.rollout import Earnings
from netgames_agents.evaluation.watching import check_not_watching, layers_of
from netgames_env.runner import private_copy


class ForeignRollout:
    """A policy and a copy of any ParallelEnv, in which it plays episodes.

    Attributes:
        rounds: After which an episode is cut, if it has not ended.
    """

    is_compiled = False

    def __init__(self, env: Any, policy: Any, rounds: int) -> None:
        check_not_watching(policy, env)
        self.rounds = rounds
        self._policy = policy
        self._env = copy_of(env)
        self._copies = {id(own): twin for own, twin in zip(layers_of(env), layers_of(self._env), strict=False)}
        self._numbers = {agent: number for number, agent in enumerate(env.possible_agents)}

    def earnings(self, seed: int, env_seeds: Sequence[int]) -> Earnings:
        """Play an episode with a new copy of the policy. An agent counts in the rounds that it is there for."""
        env = self._env
        earned = np.zeros(len(self._numbers))
        rounds = np.zeros(len(self._numbers))
        observations, _ = env.reset(seed=env_seeds[0])
        player = rehearsal_of(self._policy, Stage(seed, copies=self._copies))
        present = list(env.agents)
        for _ in range(self.rounds):
            if not present:
                break
            before = {agent: observations[agent] for agent in present}
            actions = _checked_actions(player.act(before), present)
            observations, rewards, terminations, truncations, _ = env.step(actions)
            player.follow(before, actions, rewards, observations, terminations, truncations)
            earned[self._numbers_of(rewards)] += np.fromiter(rewards.values(), float)
            rounds[self._numbers_of(present)] += 1
            is_over = all(terminations.get(agent) or truncations.get(agent) for agent in env.agents)
            present = [] if is_over else list(env.agents)
        return Earnings(earned[None], rounds, was_cut=bool(present))

    def _numbers_of(self, agents: Any) -> list[int]:
        try:
            return [self._numbers[agent] for agent in agents]
        except KeyError as error:
            raise ValueError(f"The agent {error.args[0]!r} is not among the environment's possible_agents.") from None


def copy_of(env: Any) -> Any:
    """Return a deep copy that shows nothing, and whose play leaves the original as it is."""
    name = type(getattr(env, "unwrapped", env)).__name__
    remedy = "Give it a __deepcopy__ method that returns a new environment like it."
    try:
        twin = private_copy(env, {}, seed=0)
    except TypeError as error:
        raise TypeError(
            f"Policies are scored in a copy of the environment, but {name} cannot be copied: {error.__cause__}. "
            + remedy
        ) from error
    if layers_of(twin)[-1] is layers_of(env)[-1]:
        raise TypeError(f"Policies are scored in a copy of the environment, but that of {name} is itself. {remedy}")
    for layer in layers_of(twin):
        if vars(layer).get("render_mode") == "human":
            layer.render_mode = None
    return twin


def _checked_actions(actions: Any, present: list[Any]) -> dict[Any, Any]:
    """Return the actions of the agents that are there. A fixed policy may also give some for those that have left."""
    if not isinstance(actions, Mapping):
        raise TypeError(f"The policy must return a dict of actions by agent, not {type(actions).__name__}.")
    missing = [agent for agent in present if agent not in actions]
    if missing:
        raise ValueError(f"The policy gave no action for {missing[0]}. Return one for each agent in the observations.")
    return {agent: actions[agent] for agent in present}
