"""Letting a policy play an episode in a copy of the environment, to see what it does."""

import copy
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from netgames_agents.core.controller import rehearsal_of
from netgames_agents.core.view import ArrayView, DictView, View
from netgames_env.engine.lanes import by_replica
from netgames_env.faces.common import NetworkGame


def joint_actions(
    env: Any, game: NetworkGame, policy: Any, rounds: int, seed: int
) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield each round's actions as (replicas, roles, agents), and whether the policy was seen to act at random.

    Under matching the policy is asked about both roles. After the last round, it is asked about that round again.
    """
    simulation = game._simulation
    constants = [simulation.rules, simulation.network, simulation.game, vars(game).get("graph")]
    env = copy.deepcopy(env, {id(part): part for part in constants})
    game, vector = env.unwrapped, isinstance(env, VectorEnv)
    simulation = game._simulation
    simulation.max_cycles, game.render_mode = rounds + 1, None
    view = (ArrayView if vector else DictView)(game.description, game.num_envs, True)
    act, follow = rehearsal_of(policy)
    observations, _ = env.reset(seed=seed)

    def ask(raw: np.ndarray, observations: Any) -> tuple[np.ndarray | None, Any]:
        return (
            _ask_both_roles(view, raw, observations, act) if game.description.has_roles else (None, act(observations))
        )

    for left in reversed(range(rounds)):
        raw, before = simulation.observations(), observations
        by_role, actions = ask(raw, before)
        observations, rewards, terminations, truncations, _ = env.step(actions)
        follow(before, actions, rewards, observations, terminations, truncations)
        if by_role is not None and not np.array_equal(simulation.world.actions, view.actions(actions)):
            raise ValueError("Under matching, evaluate needs actions as the policy gives them. Remove the wrapper.")
        # Without roles, take the actions that arrived, since a wrapper may have translated them.
        lanes = simulation.world.actions[None] if by_role is None else by_role
        yield by_replica(lanes, view.replicas).transpose(0, 2, 1), not left and _differ(ask(raw, before)[1], actions)


def _differ(first: Any, second: Any) -> bool:
    if isinstance(first, Mapping):
        return any(np.any(np.asarray(first[agent] != second[agent])) for agent in first)
    return not np.array_equal(first, second)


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
        asked[..., -2:] = 1, role
        answers.append(view.actions(act(asked if vector else dict(zip(view.names, asked[0], strict=True)))))
    drawn = np.where(raw[..., -1].T.ravel() > 0, answers[1], answers[0])
    return np.array(answers), view.export(drawn, np.ones(view.n_agents, bool))
