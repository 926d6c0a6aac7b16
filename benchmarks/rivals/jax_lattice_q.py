"""Q-learning on a square lattice, with the neighbors' count as the state, hand-tuned in JAX.

It handles only that lattice and two-action symmetric games, works in float32, and breaks ties towards action 0.
One flat table with unchecked gathers is two to five times as fast as selecting among a plane for each state.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from rivals.jax_q import ALPHA, EPSILON, GAMMA, _mix

REWARD, SUCKER, TEMPTATION, PUNISHMENT = 1.0, 0.0, 1.05, 0.0
CASES = [(100, 1, 2_000), (100, 16, 200)]  # the lattice's side, replicas, steps
STATES = 5

Carry = tuple[jax.Array, jax.Array]


def _neighbor_sum(x: jax.Array) -> jax.Array:
    padded = jnp.pad(x, ((0, 0), (1, 1), (1, 1)), mode="wrap")
    return padded[:, :-2, 1:-1] + padded[:, 2:, 1:-1] + padded[:, 1:-1, :-2] + padded[:, 1:-1, 2:]


def compile_run(side: int, replicas: int, steps: int) -> Callable[[], jax.Array]:
    """Return a compiled function that trains and gives the payoff per game, shaped (steps, replicas)."""
    size = replicas * side * side

    def run(keys: jax.Array) -> jax.Array:
        lanes = jnp.arange(size, dtype=jnp.uint32).reshape(replicas, side, side)
        streams = _mix(lanes)

        def row_of(state: jax.Array) -> jax.Array:
            return 2 * (STATES * lanes + state)

        def values(q: jax.Array, row: jax.Array) -> tuple[jax.Array, jax.Array]:
            return q.at[row].get(mode="promise_in_bounds"), q.at[row + 1].get(mode="promise_in_bounds")

        def step(carry: Carry, key: jax.Array) -> tuple[Carry, jax.Array]:
            q, state = carry
            q_cooperate, q_defect = values(q, row_of(state))
            draw = (_mix(streams ^ key) >> 8).astype(jnp.float32) * 2.0**-24
            defects = jnp.where(draw < EPSILON, draw < EPSILON / 2, q_defect > q_cooperate)
            defectors = _neighbor_sum(defects.astype(jnp.uint32))
            reward = jnp.where(
                defects,
                4 * TEMPTATION + (PUNISHMENT - TEMPTATION) * defectors,
                4 * REWARD + (SUCKER - REWARD) * defectors,
            )
            old = jnp.where(defects, q_defect, q_cooperate)
            new = old + ALPHA * (reward + GAMMA * jnp.maximum(*values(q, row_of(defectors))) - old)
            q = q.at[row_of(state) + defects].set(new, mode="promise_in_bounds", unique_indices=True)
            return (q, defectors), reward.mean(axis=(1, 2)) / 4

        return jax.lax.scan(step, (jnp.zeros(2 * STATES * size), jnp.zeros_like(lanes)), keys)[1]

    keys = jax.random.bits(jax.random.key(0), (steps,))
    compiled = jax.jit(run).lower(keys).compile()
    return lambda: compiled(keys).block_until_ready()
