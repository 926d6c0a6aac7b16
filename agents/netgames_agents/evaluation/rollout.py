"""Letting a policy play an episode in a copy of the environment, to see what it does."""

import copy
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from netgames_agents.core.controller import Controller, rehearsal_of
from netgames_agents.core.environments import is_bare
from netgames_agents.core.view import ArrayView, DictView, View
from netgames_env.faces.common import NetworkGame
from netgames_env.faces.vector import VectorNetworkGame


def episodes_of(env: Any, game: NetworkGame, policy: Any, rounds: int, seed: int) -> Iterator[Iterator[np.ndarray]]:
    """Yield episodes without end, each as its rounds' actions (replicas, roles, agents)."""
    simulation = game._simulation
    constants = {
        id(part): part for part in (simulation.rules, simulation.network, simulation.game, vars(game).get("graph"))
    }
    compiled = is_bare(env) and isinstance(policy, Controller) and policy._is_compiled
    # Our own learners do the same on arrays as on dicts, which take far longer.
    env = VectorNetworkGame._around(copy.deepcopy(simulation, constants)) if compiled else copy.deepcopy(env, constants)
    game, vector = env.unwrapped, isinstance(env, VectorEnv)
    simulation = game._simulation
    simulation.max_cycles, game.render_mode = rounds + 1, None
    view = (ArrayView if vector else DictView)(game.description, game.num_envs, True)
    act, follow = rehearsal_of(policy, seed % 2**20 << 32, view if compiled else None)

    def episode(seed: int) -> Iterator[np.ndarray]:
        observations, _ = env.reset(seed=[seed] * view.replicas if vector else seed)
        for _ in range(rounds):
            before = observations
            if game.description.has_roles:
                by_role, actions = _ask_both_roles(view, simulation.observations(), before, act)
            else:
                by_role, actions = None, act(before)
            observations, rewards, terminations, truncations, _ = env.step(actions)
            follow(before, actions, rewards, observations, terminations, truncations)
            if by_role is not None and not np.array_equal(simulation.world.actions, view.actions(actions)):
                raise ValueError("Under matching, evaluate needs actions as the policy gives them. Remove the wrapper.")
            # Without roles, take the actions that arrived, since a wrapper may have translated them.
            lanes = simulation.world.actions[None] if by_role is None else by_role
            yield lanes.reshape(len(lanes), -1, view.replicas).transpose(2, 0, 1).copy()

    return map(episode, itertools.count(seed))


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
