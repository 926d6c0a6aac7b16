"""Independent Q-learning on a network, hand-tuned in JAX: the fastest rival we know.

It handles only two-action symmetric games and a stateless learner, and breaks ties towards action 0.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np

ALPHA, GAMMA, EPSILON = 0.1, 0.9, 0.1
REWARD, SUCKER, TEMPTATION, PUNISHMENT = 3.0, 0.0, 5.0, 1.0
CASES = [(10, 64, 20_000), (1_000, 16, 1_000), (100_000, 1, 200)]  # agents, replicas, steps


def _mix(x: jax.Array) -> jax.Array:
    """A counter hash, several times cheaper than JAX's own generator."""
    x = (x ^ (x >> 16)) * jnp.uint32(0x7FEB352D)
    x = (x ^ (x >> 15)) * jnp.uint32(0x846CA68B)
    return x ^ (x >> 16)


def compile_run(graph: nx.Graph, replicas: int, steps: int) -> Callable[[], jax.Array]:
    """Return a compiled function that trains and gives the payoff per game, shaped (steps, replicas)."""
    n = len(graph)
    adjacency = nx.to_scipy_sparse_array(graph, weight=None, dtype=np.float32, format="csr")
    degree = jnp.asarray(adjacency.sum(axis=1))[:, None]
    heads, tails = map(jnp.asarray, adjacency.nonzero())
    dense = jnp.asarray(adjacency.toarray()) if n <= 100 else None

    def neighbor_sum(x: jax.Array) -> jax.Array:
        if dense is not None:
            return dense @ x
        return jax.ops.segment_sum(x[tails], heads, n, indices_are_sorted=True)

    def run(keys: jax.Array) -> jax.Array:
        lanes = _mix(jnp.arange(n * replicas, dtype=jnp.uint32)).reshape(n, replicas)

        def step(q: tuple[jax.Array, jax.Array], key: jax.Array) -> tuple[tuple[jax.Array, jax.Array], jax.Array]:
            q_cooperate, q_defect = q
            draw = (_mix(lanes ^ key) >> 8).astype(jnp.float32) * 2.0**-24
            defects = jnp.where(draw < EPSILON, draw < EPSILON / 2, q_defect > q_cooperate)
            defectors = neighbor_sum(defects.astype(jnp.float32))
            reward = jnp.where(
                defects,
                TEMPTATION * degree + (PUNISHMENT - TEMPTATION) * defectors,
                REWARD * degree + (SUCKER - REWARD) * defectors,
            )
            target = reward + GAMMA * jnp.maximum(q_cooperate, q_defect)
            q_cooperate = jnp.where(defects, q_cooperate, q_cooperate + ALPHA * (target - q_cooperate))
            q_defect = jnp.where(defects, q_defect + ALPHA * (target - q_defect), q_defect)
            return (q_cooperate, q_defect), reward.sum(axis=0) / adjacency.nnz

        zeros = jnp.zeros((n, replicas))
        return jax.lax.scan(step, (zeros, zeros), keys)[1]

    keys = jax.random.bits(jax.random.key(0), (steps,))
    compiled = jax.jit(run).lower(keys).compile()
    return lambda: compiled(keys).block_until_ready()
