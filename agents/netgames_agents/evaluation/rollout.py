"""Letting a policy play episodes in a copy of the environment, to see what it does."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from netgames_agents.core.controller import Controller, rehearsal_of
from netgames_agents.core.environments import observations_after, view_of
from netgames_agents.core.rehearsal import Rehearsal, Stage
from netgames_agents.core.view import ArrayView, View
from netgames_agents.evaluation.watching import check_not_watching
from netgames_env.runner import Network, Runner

MOST_ROUNDS = 1_000
_ROUNDS_IF_UNBROKEN = 100


def usual_rounds(max_cycles: int | None) -> int:
    """Return the rounds of an episode that a policy is scored over, unless the user says."""
    return _ROUNDS_IF_UNBROKEN if max_cycles is None else min(max_cycles, MOST_ROUNDS)


class Earnings(NamedTuple):
    """What the agents earned in one episode."""

    rewards: np.ndarray  # (replicas, agents) summed over the rounds
    rounds: np.ndarray  # (agents,) that each was there for
    was_cut: bool  # whether the episode would have gone on


class _Played(NamedTuple):
    """One round."""

    actions: np.ndarray  # (roles, lanes)
    payoffs: np.ndarray  # (lanes,)


class Rollout:
    """A policy and a copy of one of our environments, in which it plays episodes.

    Attributes:
        rounds: In an episode. One stands for all where a learner's actions in a game cannot change.
        is_compiled: Whether only our own kernels run, so that every random draw is seen.
        by_chance: (replicas,) whether chance could enter any episode so far.
    """

    def __init__(self, runner: Runner, policy: Any, rounds: int) -> None:
        check_not_watching(policy, runner.env)
        self._policy = policy
        self.is_compiled = runner.is_bare and isinstance(policy, Controller) and policy._is_compiled
        repeats = self.is_compiled and policy._is_steady and not runner.description.is_task
        self.rounds = 1 if repeats else rounds
        self._is_wrapped = not runner.is_bare

        self._copies: dict[int, Any] = {}
        # Our own learners do the same on arrays as on dicts, which take far longer.
        self._env = runner.copy(self._copies, as_vector=self.is_compiled)
        self._runner = Runner(self._env)
        self._network = runner.description.network
        if runner.env.max_cycles is not None:
            self._runner.env.max_cycles = max(runner.env.max_cycles, rounds)
        self._view = view_of(self._env.unwrapped)

        # A wrapper may change the actions, or play several rounds in one step. So note them where they arrive.
        # The watcher must not refer to `self`, or the copy would stay in memory until the next garbage collection.
        arrived: list[_Played] = []
        self._arrived = arrived
        self._runner.watch(lambda actions, payoffs: arrived.append(_Played(actions[None].copy(), payoffs.copy())))
        self.forget_chance()

        # Where nothing that is drawn can change the actions, no round need be played to see them.
        self._opening = None
        if repeats and not runner.description.has_roles:
            self._opening, _ = self._env.reset(seed=0)

    def forget_chance(self) -> None:
        """Clear `by_chance`, before the policy is scored again."""
        self.by_chance = np.full(self._view.replicas, self._is_wrapped)  # a wrapper may do anything

    def episode(self, seed: int) -> Iterator[np.ndarray]:
        """Yield each round's actions as (replicas, roles, agents)."""
        if self._opening is not None:
            player = rehearsal_of(self._policy, Stage(seed, self._view, self._copies))
            yield player.act(self._opening).astype(np.uint8, order="C")[:, None]
            self.by_chance |= player.by_chance()
            return
        for actions, _ in self._play(seed, [seed]):
            yield actions.reshape(len(actions), -1, self._view.replicas).transpose(2, 0, 1).copy()

    def earnings(self, seed: int, env_seeds: Sequence[int]) -> Earnings:
        """Play an episode, and add up the payoffs as they were drawn."""
        earned = np.zeros(self._view.lanes)
        rounds = 0
        for _, payoffs in self._play(seed, env_seeds):
            earned += payoffs
            rounds += 1
        by_replica = earned.reshape(-1, self._view.replicas).T.copy()
        was_cut = rounds == self.rounds and rounds != self._runner.env.max_cycles
        return Earnings(by_replica, np.full(self._view.n_agents, rounds), was_cut)

    def _play(self, seed: int, env_seeds: Sequence[int]) -> Iterator[_Played]:
        """A new copy of the policy plays each episode. `env_seeds` has one for all the replicas, or one for each."""
        env = self._env
        by_replica = list(env_seeds) * (self._view.replicas // len(env_seeds))
        self._arrived.clear()
        observations, _ = env.reset(seed=by_replica if isinstance(env, VectorEnv) else by_replica[0])
        _check_same_network(self._runner.description.network, self._network)
        player = rehearsal_of(self._policy, Stage(seed, self._view if self.is_compiled else None, self._copies))
        left = self.rounds
        is_over = False
        while left and not is_over:
            observations, is_over = self._step(player, observations)
            for played in self._arrived[:left]:
                yield played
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
            arrived = [played.actions for played in self._arrived]
            if not np.array_equal(arrived, [[self._view.actions(actions)]]):
                raise ValueError("Under matching, evaluate needs actions as the policy gives them. Remove the wrapper.")
            self._arrived[0] = self._arrived[0]._replace(actions=by_role)
        if isinstance(self._env, VectorEnv):
            after = observations_after(after, infos)
            is_over = bool(np.any(terminations | truncations))
        else:
            is_over = all(terminations[agent] or truncations[agent] for agent in terminations)
        player.follow(before, actions, rewards, after, terminations, truncations)
        return after, is_over


def _check_same_network(played: Network, scored: Network) -> None:
    if played is not scored and played.fingerprint != scored.fingerprint:
        raise ValueError(
            "evaluate scores the network that the environment has now, and a wrapper draws another at each reset. "
            "Remove that wrapper, and score a vector env with a list as network_seed."
        )


def _ask_both_roles(
    view: View, raw: np.ndarray, observations: Any, act: Callable[[Any], Any]
) -> tuple[np.ndarray, Any]:
    """Return the actions (2, lanes) of everyone as a row and as a column player, and those for the roles drawn.

    `raw` (replicas, agents, d) is what the bare environment shows, and `observations` what the policy was to get.
    """
    is_vector = isinstance(view, ArrayView)
    shown = observations if is_vector else [[observations[agent] for agent in view.names]]
    if not np.array_equal(raw, shown):
        raise ValueError(
            "Under matching, evaluate sets the role flags in observations, and a wrapper has changed those. "
            "Pass the bare environment, and a policy that transforms the observations itself."
        )
    answers = []
    for role in range(2):
        asked = raw.copy()
        asked[..., view.role_flags] = 1, role
        actions = act(asked if is_vector else dict(zip(view.names, asked[0], strict=True)))
        answers.append(view.actions(actions))
    is_column = raw[..., view.role_flags[1]].T.ravel() > 0
    drawn = np.where(is_column, answers[1], answers[0])
    return np.array(answers), view.export(drawn)
