"""What the environment allows and trainers cannot take."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from netgames_env.faces.common import NetworkGame
from netgames_env.games import GroupGame
from netgames_env.networks.network import Network

_FLOAT32_MAX = float(np.finfo(np.float32).max)


def check_autoreset(envs: Any) -> None:
    if envs.autoreset_mode is not AutoresetMode.SAME_STEP:
        raise ValueError("An adapter resets episodes in the way that its trainer expects. Leave out autoreset_mode.")


def check_rewards_fit(env: NetworkGame) -> None:
    """Refuse a game in which a reward could become infinite as a float32."""
    bound = reward_bound(env)
    if bound > _FLOAT32_MAX:
        raise ValueError(
            f"A reward could be as large as ±{bound:.3g}, but trainers keep rewards as float32, which ends at "
            f"{_FLOAT32_MAX:.3g}. Scale down the payoffs or the links' weights."
        )


def reward_bound(env: NetworkGame) -> float:
    """Return the size of the reward if the most games that can be played each gave the largest payoff."""
    game, description = env.game, env.description
    if isinstance(game, GroupGame):
        by_host = _largest_pool_payoffs(game, description.network)
        per_game = by_host.max()
        sums = _sum_over_own_pools(by_host, description.network)
    else:
        per_game = np.abs(game.outcomes).max()
        sums = per_game * _most_games(description.network, description.interaction)
    return float({"mean": per_game, "sum": sums.max(), "team": sums.mean()}[description.reward])


def _largest_pool_payoffs(game: GroupGame, network: Network) -> np.ndarray:
    sizes, size_of_host = np.unique(network.degrees + 1, return_inverse=True)
    return np.array([np.abs(game.table(size)).max() for size in sizes.tolist()])[size_of_host]


def _sum_over_own_pools(by_host: np.ndarray, network: Network) -> np.ndarray:
    agent, host = network.edge_index
    return by_host + np.bincount(agent, by_host[host], network.n_agents)


def _most_games(network: Network, interaction: str) -> np.ndarray:
    """Return the most that each agent can play in a round. A link of weight w counts as w games."""
    if interaction == "all_neighbors":
        return network.strengths
    if network.weights is None:
        heaviest = np.minimum(network.degrees, 1.0)
    else:
        heaviest = np.zeros(network.n_agents)
        np.maximum.at(heaviest, network.links.ravel(), np.tile(network.weights, 2))
    if interaction == "matching":
        return heaviest
    return network.strengths + heaviest  # all its neighbors challenge it, and it challenges one
