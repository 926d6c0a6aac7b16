"""Random numbers as a hash of a key and a counter, so that no draw depends on the order of the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.kernels.compiler import inline

Seed = int | Sequence[int] | np.ndarray | None

ENVIRONMENT, LEARNER, SOLVER = range(3)  # one seed gives each of them a stream of its own


@inline
def scramble(word: Any) -> Any:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014), a bijection on uint64."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def draw(key: Any, counter: Any) -> Any:
    """Return 64 random bits, which can also serve as the key of further draws."""
    return scramble(key + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15))


@inline
def uniform(bits: Any) -> Any:
    """Turn a draw's lower half into a float in [0, 1), independent of what `below` makes of the upper half."""
    return np.int32(bits & np.uint64(0x7FFFFFFF)) * 2.0**-31


@inline
def logistic(bits: Any) -> float:
    """Return a logistic variate, log((1 − u) / u). Here u is `uniform(bits)` plus half a step, so that it is not 0."""
    u = uniform(bits) + 2.0**-32
    return _log((1 - u) / u)


@inline
def _log(x: float) -> float:
    """The logarithm of a normal float, to 1e-13. Unlike the library's, it vectorises and is the same everywhere."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # x = m × 2^exponent, with m from √½ to √2
    m = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    z = s * s
    square = z * z
    first_terms = (1 + z * (1 / 3)) + square * (1 / 5 + z * (1 / 7))
    later_terms = (1 / 9 + z * (1 / 11)) + square * (1 / 13 + z * (1 / 15))
    series = first_terms + square * square * later_terms
    return 2 * s * series + np.int32(exponent) * 0.6931471805599453


@inline
def happens(bits: Any, probability: float) -> Any:
    """`uniform(bits) < probability`, in integers."""
    return np.int64(bits & np.uint64(0x7FFFFFFF)) < np.int64(probability * 2.0**31)


@inline
def below(bits: Any, count: Any) -> Any:
    """Turn a draw's upper half into an integer in [0, count)."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(np.uint32(count))) >> np.uint64(32))


def replica_keys(seed: Seed, replicas: int, stream: int) -> np.ndarray:
    """Return one key per replica, from fresh entropy, from one seed for all, or from one seed each."""
    if isinstance(seed, Sequence | np.ndarray) and not isinstance(seed, str) and np.ndim(seed):
        if len(seed) != replicas:
            raise ValueError(f"Give one seed, or one for each of the {replicas} replicas, not {len(seed)}.")
        seeds = [checks.integer("seed", one, 0) for one in seed]
        keys = {one: replica_keys(one, 1, stream) for one in set(seeds)}
        return np.concatenate([keys[one] for one in seeds])
    entropy = None if seed is None else checks.integer("seed", seed, 0)
    return np.random.SeedSequence(entropy, spawn_key=(stream,)).generate_state(replicas, np.uint64)


def lane_keys(keys: np.ndarray, n_agents: int) -> np.ndarray:
    """Return a key for each lane, from the replicas' keys."""
    return draw(keys, np.arange(n_agents, dtype=np.uint64)[:, None]).ravel()
