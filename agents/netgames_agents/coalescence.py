"""The ratio of benefit to cost above which death-birth updating favors cooperation (Allen et al. 2017).

It is (Σ πᵢ τᵢ − 2) / (Σ πᵢ τᵢ pᵢ − 2). Here πᵢ is agent i's share of the links' weight, pᵢ the chance that a random
walk from i is back after two steps, and τᵢ the time that two walks from i take to meet again.
"""

import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from netgames_agents.measures import description_of
from netgames_env.description import Description

MAX_AGENTS = 10_000
_ROUNDING = 1e-9


def critical_ratio(env: Any) -> float:
    """Return (b/c)* of the environment's network, for the donation game under `reward="mean"` and weak selection.

    One cooperator fixes more often than a neutral mutant where b/c is above a positive ratio. A negative one means
    that spite is favored instead, and inf that neither ever is. It is exact to rounding, with weights too.
    """
    from scipy import linalg

    description = description_of(env)
    weights = _weights(description)
    strengths = weights.sum(axis=1)
    returns = (weights**2 @ (1 / strengths)) / strengths
    share = strengths / strengths.sum()

    # The walk is similar to a symmetric matrix, whose last eigenvector is √π.
    weights /= np.sqrt(strengths)
    weights /= np.sqrt(strengths)[:, None]
    eigenvalues, vectors = linalg.eigh(weights, overwrite_a=True, driver="evd")
    decays = (1 - eigenvalues[:-1]) / 2
    modes = vectors[:, :-1]
    if decays[-1] < _ROUNDING:
        raise ValueError(
            "The network is not connected, or only by links too weak to compute with. Use its largest component."
        )

    # Two walks at the same agent have met. That gives a linear system for πᵢ τᵢ, whose sum with the weights π is 1.
    system = 2 * np.sqrt(np.outer(share, share)) * ((modes / decays) @ modes.T)
    for factor in _factors_of_inverse_sums(decays):
        system += ((modes * factor) @ modes.T) ** 2
    scale = 1 / np.sqrt(system.diagonal())
    system *= np.outer(scale, scale)
    times = scale * linalg.cho_solve(linalg.cho_factor(system, overwrite_a=True), scale * share)
    times /= times @ share
    denominator = times @ returns - 2
    return float((times.sum() - 2) / denominator) if abs(denominator) > _ROUNDING else math.inf


def _weights(description: Description) -> np.ndarray:
    """Return (agents, agents), with the largest weight as 1."""
    network = description.network
    if description.is_task:
        raise ValueError("The critical ratio is for the donation game, and not for a task. Use netgames_v0.")
    if network.n_agents > MAX_AGENTS:
        raise ValueError(
            f"critical_ratio takes up to {MAX_AGENTS:,} agents, not {network.n_agents:,}: its time is cubic. "
            "On a regular network of degree k it is (N − 2) / (N / k − 2)."
        )
    if not network.degrees.all():
        raise ValueError("The network is not connected: an agent has no neighbor. Use its largest component.")
    if description.reward == "sum" and np.ptp(network.strengths) > _ROUNDING * network.strengths.max():
        warnings.warn(
            "The critical ratio holds under reward='mean', and this environment sums its payoffs, which favors hubs.",
            stacklevel=3,
        )
    if description.self_play or description.reward == "team" or description.interaction != "all_neighbors":
        raise ValueError(
            "The critical ratio is for agents who earn the mean of a game with each neighbor. Make the environment "
            "with reward='mean' and interaction='all_neighbors', and without self_play."
        )
    if description.prosocial:
        raise ValueError("The critical ratio is for agents' own payoffs. Make the environment without prosocial.")
    if description.action_noise:
        raise ValueError(
            "The critical ratio is for actions played as chosen. Make the environment without action_noise."
        )
    weights = np.zeros((network.n_agents, network.n_agents))
    row, column = network.links
    weights[row, column] = weights[column, row] = network.link_weights / network.link_weights.max()
    return weights


def _factors_of_inverse_sums(values: np.ndarray) -> Iterator[np.ndarray]:
    """Yield a few vectors f for which Σ fₖ fₗ is 1 / (valuesₖ + valuesₗ), to 14 digits.

    This is Cholesky's method with pivots. What is left of such a matrix is always gₖ gₗ / (valuesₖ + valuesₗ).
    """
    left = np.ones(len(values))
    while np.abs(left).max() > 1e-7:
        pivot = values[np.abs(left).argmax()]
        yield left * np.sqrt(2 * pivot) / (values + pivot)
        left = left * (values - pivot) / (values + pivot)
