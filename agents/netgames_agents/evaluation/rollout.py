"""Letting a policy play episodes in a copy of the environment, to see what it does."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from netgames_agents.core.controller import Controller, rehearsal_of
from netgames_agents.core.environments import game_in, observations_after
from netgames_agents.core.references import reads
from netgames_agents.core.rehearsal import Rehearsal, Stage
from netgames_agents.core.view import ArrayView, DictView, View
from netgames_env.runner import Runner


class Rollout:
    """Attributes:
    rounds: In an episode. One stands for all where a learner's actions cannot change.
    is_compiled: Whether only our own kernels run, so that every random draw is seen.
    by_chance: (replicas,) whether chance could enter any episode so far.
    """

    def __init__(self, runner: Runner, policy: Any, rounds: int) -> None:
        _check_not_watching(policy, runner.env)
        self._policy = policy
        self.is_compiled = runner.is_bare and isinstance(policy, Controller) and policy._is_compiled
        self.rounds = 1 if self.is_compiled and policy._is_steady else rounds
        self.by_chance = np.full(runner.replicas, not runner.is_bare)  # a wrapper may do anything

        self._copies: dict[int, Any] = {}
        # Our own learners do the same on arrays as on dicts, which take far longer.
        self._env = runner.copy(self._copies, as_vector=self.is_compiled)
        self._runner = Runner(self._env)
        if runner.env.max_cycles is not None:
            self._runner.env.max_cycles = max(runner.env.max_cycles, rounds)
        view = ArrayView if isinstance(self._env, VectorEnv) else DictView
        self._view = view(runner.description, runner.replicas, True)

        # A wrapper may change the actions, or play several rounds in one step. So note them where they arrive.
        # The watcher must not refer to `self`, or the copy would stay in memory until the next garbage collection.
        self._arrived = arrived = list[np.ndarray]()
        self._runner.watch(lambda actions: arrived.append(actions[None]))

    def episode(self, seed: int) -> Iterator[np.ndarray]:
        """Yield each round's actions as (replicas, roles, agents). A new copy of the policy plays each episode."""
        env, replicas = self._env, self._view.replicas
        vector = isinstance(env, VectorEnv)
        self._arrived.clear()
        observations, _ = env.reset(seed=[seed] * replicas if vector else seed)
        player = rehearsal_of(self._policy, Stage(seed, self._view if self.is_compiled else None, self._copies))
        left, is_over = self.rounds, False
        while left and not is_over:
            observations, is_over = self._step(player, observations)
            for lanes in self._arrived[:left]:
                yield lanes.reshape(len(lanes), -1, replicas).transpose(2, 0, 1).copy()
                left -= 1
            self._arrived.clear()
        if not self.by_chance.all():
            reacts_to_draws = self.rounds > 1 and self._runner.shows_chance(with_rewards=player.hears_rewards)
            self.by_chance |= reacts_to_draws or player.by_chance()

    def _step(self, player: Rehearsal, before: Any) -> tuple[Any, bool]:
        """Return the next observations, and whether the episode is over."""
        by_role = None
        if self._runner.description.has_roles:
            by_role, actions = _ask_both_roles(self._view, self._runner.observations(), before, player.act)
        else:
            actions = player.act(before)
        after, rewards, terminations, truncations, infos = self._env.step(actions)
        if by_role is not None:
            if not np.array_equal(self._arrived, [[self._view.actions(actions)]]):
                raise ValueError("Under matching, evaluate needs actions as the policy gives them. Remove the wrapper.")
            self._arrived[0] = by_role
        if isinstance(self._env, VectorEnv):
            after = observations_after(after, infos)
            is_over = bool(np.any(terminations | truncations))
        else:
            is_over = all(terminations[agent] or truncations[agent] for agent in terminations)
        player.follow(before, actions, rewards, after, terminations, truncations)
        return after, is_over


def _check_not_watching(policy: Any, game: Any) -> None:
    """Refuse a policy that follows the play in the original environment, where no round will be played."""
    if isinstance(policy, Controller):
        for member in getattr(policy, "learners", ()):
            _check_not_watching(member, game)
    methods = [getattr(policy, name, None) for name in ("__call__", "act", "update", "remember")]
    for method in (policy, *methods):
        function = getattr(method, "__func__", method)
        if inspect.isfunction(function) and reads(function, ("stats", "state"), lambda value: game_in(value) is game):
            raise ValueError(
                f"{function.__qualname__} reads the last round from the environment, but evaluate plays in a copy of "
                "that. Write a learner that keeps the environment in an attribute, where its copy gets the right one."
            )


def _ask_both_roles(
    view: View, raw: np.ndarray, observations: Any, act: Callable[[Any], Any]
) -> tuple[np.ndarray, Any]:
    """Return the actions (2, lanes) of everyone as a row and as a column player, and those for the roles drawn."""
    vector = isinstance(view, ArrayView)
    if not np.array_equal(raw, observations if vector else [[observations[agent] for agent in view.names]]):
        raise ValueError(
            "Under matching, evaluate sets the role flags in observations, and a wrapper has changed those. "
            "Pass the bare environment, and a policy that transforms the observations itself."
        )
    answers = []
    for role in range(2):
        asked = raw.copy()
        asked[..., view.role_flags] = 1, role
        answers.append(view.actions(act(asked if vector else dict(zip(view.names, asked[0], strict=True)))))
    drawn = np.where(raw[..., view.role_flags[1]].T.ravel() > 0, answers[1], answers[0])
    return np.array(answers), view.export(drawn, np.ones(view.n_agents, bool))
