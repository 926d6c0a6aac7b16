"""Measures of a population's state, for `env.stats` and for what `train` records."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netgames_env import checks
from netgames_env.description import Description
from netgames_env.runner import Network

__all__ = ["cluster_sizes", "gini", "link_shares"]


def link_shares(env: Any, actions: ArrayLike) -> np.ndarray:
    """Return the share of the links between each pair of actions, as (..., A, A) for `actions` of (..., agents).

    It is symmetric and sums to 1, so the links between two different actions have the share `[a, b] + [b, a]`.
    A link counts by its weight. Where each replica has a network of its own, the first axis runs over the replicas.
    """
    description = description_of(env)
    networks = description.network.parts
    played = _checked_actions(actions, description)
    if len(networks) == 1:
        return _link_shares(networks[0], played, description.n_actions)
    if played.ndim < 2 or len(played) != len(networks):
        raise ValueError(
            f"Each of the {len(networks)} replicas has a network of its own, so actions must have a first axis over "
            f"the replicas, and not shape {played.shape}."
        )
    by_replica = zip(networks, played, strict=True)
    return np.array([_link_shares(network, own, description.n_actions) for network, own in by_replica])


def _link_shares(network: Network, played: np.ndarray, n_actions: int) -> np.ndarray:
    totals = np.empty((*played.shape[:-1], n_actions, n_actions))
    for place in np.ndindex(played.shape[:-1]):
        if network.complete:
            counts = np.bincount(played[place], minlength=n_actions).astype(float)
            totals[place] = np.outer(counts, counts) - np.diag(counts)
        else:
            row, column = played[place][network.links].astype(np.int64)
            one_way = np.bincount(row * n_actions + column, network.weights, n_actions**2).reshape(n_actions, -1)
            totals[place] = one_way + one_way.T
    return totals / totals.sum(axis=(-2, -1), keepdims=True)


def cluster_sizes(env: Any, actions: ArrayLike, action: int | str | None = None) -> np.ndarray:
    """Return the sizes of the connected sets of agents that play alike, the largest first.

    Args:
        env: One of ours.
        actions: (agents,) one round of one run.
        action: Only the clusters on this action, by number or by name. By default, those on every action.
    """
    from scipy.sparse import csgraph, csr_array

    description = description_of(env)
    network = description.network
    played = _checked_actions(actions, description)
    if played.ndim > 1:
        raise ValueError(f"Give one round's actions, such as records['actions'][0, -1], not shape {played.shape}.")
    if network.complete:
        cluster = played
    else:
        row, column = network.links
        alike = network.links[:, played[row] == played[column]].astype(np.int32)
        adjacency = csr_array((np.ones(alike.shape[1]), alike), (network.n_agents, network.n_agents))
        cluster = csgraph.connected_components(adjacency, directed=False)[1]
    if action is not None:
        cluster = cluster[played == description.action_number(action)]
    sizes = np.bincount(cluster)
    return -np.sort(-sizes[sizes > 0])


def gini(values: ArrayLike) -> Any:
    """Return the Gini coefficient along the last axis: 0 where all are equal, and 1 − 1 / n where one of n has all."""
    ordered = np.sort(np.atleast_1d(np.asarray(values, float)))
    n = ordered.shape[-1]
    if not n or not np.isfinite(ordered).all() or (ordered < 0).any():
        raise ValueError(
            "The Gini coefficient needs finite values, none of them negative. Shift them, if that has a meaning."
        )
    total = ordered.sum(axis=-1)
    above_the_least = ordered - ordered[..., :1]  # so that equal values give exactly 0
    differences = above_the_least @ (2 * np.arange(n) + 1 - n)  # summed over all pairs
    return differences / (n * np.where(total > 0, total, 1))


def description_of(env: Any) -> Description:
    description = getattr(getattr(env, "unwrapped", None), "description", None)
    if not isinstance(description, Description):
        raise TypeError(f"Give the netgames environment first, and then the actions, not {type(env).__name__}.")
    return description


def _checked_actions(actions: ArrayLike, description: Description) -> np.ndarray:
    played = np.asarray(actions)
    n_agents = description.network.n_agents
    if played.dtype.kind not in "biu" or played.shape[-1:] != (n_agents,):
        raise ValueError(
            f"actions must be an array of integers with the {n_agents:,} agents on its last axis, such as "
            f"env.stats.actions, not {played.dtype} of shape {played.shape}."
        )
    for extreme in (played.min(initial=0), played.max(initial=0)):
        checks.integer("An action", int(extreme), 0, description.n_actions - 1)
    return played.astype(np.uint8)
