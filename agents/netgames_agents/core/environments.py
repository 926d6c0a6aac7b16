"""Telling what kind of environment a learner has been given."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.wrappers.vector import NormalizeReward, RecordEpisodeStatistics
from pettingzoo import AECEnv

from netgames_agents.core.foreign_view import ForeignView
from netgames_agents.core.state_numbers import Countable
from netgames_agents.core.view import ArrayView, DictView, View
from netgames_env.runner import NetworkGame, Runner

_REMEDIES = {  # for the wrappers that cannot take a reward for each agent
    RecordEpisodeStatistics: "train returns every round's payoffs, and each agent's rewards with record='rewards'.",
    NormalizeReward: "To scale the rewards, use TransformReward, or reward='mean'.",
}


def game_in(env: Any) -> NetworkGame | None:
    """Return our environment inside any wrappers, or None for another."""
    inner = getattr(env, "unwrapped", None)
    return inner if isinstance(inner, NetworkGame) else None


def check_parallel(env: Any) -> None:
    """Refuse an environment that `train` and `evaluate` cannot step."""
    is_vector = isinstance(env, VectorEnv) and game_in(env) is not None
    if isinstance(env, AECEnv) or not (is_vector or hasattr(env, "possible_agents")):
        hint = " Pass its vector_env." if hasattr(env, "vector_env") else ""
        raise TypeError(f"env must be a ParallelEnv or a netgames vector_env, not {type(env).__name__}.{hint}")
    _check_wrappers(env)


def _check_wrappers(env: Any) -> None:
    """Refuse those of Gymnasium's wrappers that would fail in their first step, with a message about shapes."""
    while isinstance(env, VectorWrapper):
        if type(env) in _REMEDIES:
            raise TypeError(
                f"Gymnasium's {type(env).__name__} needs one reward for each replica, and this environment pays one "
                f"to each agent. Remove that wrapper. {_REMEDIES[type(env)]}"
            )
        env = env.env


def view_of(env: Any) -> View:
    game = game_in(env)
    if game is not None and isinstance(env, VectorEnv):
        if env is game:  # its spaces are made on demand, which takes long
            return ArrayView(game.description, game.num_envs, True)
        if env.single_action_space == getattr(game, "single_action_space", None):
            is_standard = env.single_observation_space == game.single_observation_space  # type: ignore[attr-defined]
            return ArrayView(game.description, game.num_envs, is_standard)
    elif hasattr(env, "possible_agents") and hasattr(env, "action_space"):
        return ForeignView(env) if game is None else _view_of_dicts(env, game)
    raise TypeError(f"env must be a PettingZoo ParallelEnv or a netgames vector_env, not {type(env).__name__}.")


def _view_of_dicts(env: Any, game: Any) -> View:
    """Under wrappers that change its agents, its actions or its states, ours counts as another environment."""
    description = game.description
    rows = Runner(game).rows
    if env is game:
        return DictView(description, True, rows)
    first = env.possible_agents[0]
    has_same_agents = list(env.possible_agents) == game.possible_agents
    if not (has_same_agents and env.action_space(first) == Discrete(description.n_actions_of(0))):
        return ForeignView(env)
    space = env.observation_space(first)
    is_standard = space == game.observation_space(first)
    if not is_standard and (isinstance(space, Countable) or description.is_task):
        return ForeignView(env)
    return DictView(description, is_standard, rows)


def observations_after(observations: Any, infos: Any) -> Any:
    """Return what a vector env's round led to. Where the step also reset, its observations are the next episode's."""
    if isinstance(infos, list):  # as from Gymnasium's DictInfoToList
        return np.stack([info["final_obs"] for info in infos]) if "final_obs" in infos[0] else observations
    return infos.get("final_obs", observations)
