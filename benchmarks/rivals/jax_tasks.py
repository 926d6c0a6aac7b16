"""One step of the sensor and SysAdmin tasks, hand-tuned in JAX.

Like `vector_env.step`, each takes (replicas, agents) actions on any network, and returns observations and rewards of
that shape. Unlike it, they use 32 bits, check nothing and never reset, and the sensors have no battery.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from rivals.jax_q import _mix


def _draws(clock, *shape):
    return _mix(_mix(clock) + jnp.arange(np.prod(shape), dtype=jnp.uint32).reshape(shape) * jnp.uint32(0x9E3779B9))


def _padded(lists, filler):
    width = max(map(len, lists))
    return np.array([[*one, *[filler] * (width - len(one))] for one in lists], np.int32)


def sensors(graph, replicas, n_targets):
    """Return the first state and the step function."""
    n = len(graph)
    links = [tuple(sorted(link)) for link in graph.edges]
    number = {link: k for k, link in enumerate(links)}
    own = [[number[min(i, j), max(i, j)] for j in sorted(graph[i])] for i in range(n)]
    adjacent = [[other for end in link for other in own[end] if other != k] or [k] for k, link in enumerate(links)]
    n_adjacent = jnp.array([len(one) for one in adjacent], jnp.uint32)
    adjacent = jnp.asarray(_padded(adjacent, 0))
    # One word holds a link's end and the action that scans it, so that one gather finds both.
    ends = jnp.array(
        [[link[side] << 8 | 1 + own[link[side]].index(k) for k, link in enumerate(links)] for side in (0, 1)]
    )
    first_lane = n * jnp.arange(replicas)[:, None]
    fast = {"mode": "promise_in_bounds"}

    def lanes_and_scans(targets):
        words = ends.at[:, targets].get(**fast)
        return first_lane + (words >> 8), words & 255

    def step(state, actions):
        targets, clock = state
        lanes, scans = lanes_and_scans(targets)
        tracked = (actions.ravel().at[lanes].get(**fast) == scans).all(axis=0)
        bits = _draws(clock, replicas, n_targets)
        place = (bits >> 16) * n_adjacent.at[targets].get(**fast) >> 16
        targets = jnp.where((bits & 0xFFFF) < int(0.2 * 2**16), adjacent.at[targets, place].get(**fast), targets)
        costs = jnp.where(actions.ravel() > 0, -1.0, 0.0)
        rewards = costs.at[lanes].max(jnp.where(tracked, 4.0, -1.0)[None], **fast)
        lanes, scans = lanes_and_scans(targets)
        seen = jnp.full(replicas * n, 256, jnp.int32).at[lanes].min(scans, **fast) & 255
        return (targets, clock + 1), (seen.reshape(replicas, n), rewards.reshape(replicas, n))

    targets = np.random.default_rng(0).integers(len(links), size=(replicas, n_targets), dtype=np.int32)
    return (jnp.asarray(targets), jnp.uint32(0)), step


def sysadmin(graph, replicas):
    """Return the first state and the step function. With the replica last, a gather moves whole rows."""
    n = len(graph)
    neighbors = _padded([list(graph[i]) for i in range(n)], n)
    per_tenth = np.array([[0.1 * 2**16 / max(len(graph[i]), 1)] for i in range(n)], np.float32)

    def step(state, actions):
        status, load, clock = state
        tenths = jnp.pad(status + (status > 0), ((0, 1), (0, 0)))
        contagion = sum(tenths.at[column].get(mode="promise_in_bounds") for column in neighbors.T) * per_tenth
        bits = _draws(clock, n, replicas)
        worsens = (bits >> 16).astype(jnp.float32) < jnp.where(status == 0, 0.1 * 2**16, 0.3 * 2**16) + contagion
        advances = (bits & 0xFFFF) < jnp.where((load > 0) & (status == 0), int(0.9 * 2**16), int(0.6 * 2**16))
        reboots = actions.T == 1
        load = jnp.where(reboots | (status == 2) | (load == 2), 0, load + advances)
        status = jnp.where(reboots, 0, status + (worsens & (status < 2)))
        seen = (3 * status + load).T
        return (status, load, clock + 1), (seen.astype(jnp.int32), (load.T == 2).astype(jnp.float32))

    return (jnp.zeros((n, replicas), jnp.uint8), jnp.zeros((n, replicas), jnp.uint8), jnp.uint32(0)), step


def stepping(state, step, actions):
    """Return a function that plays (steps, replicas, agents) actions with one call for each step."""
    compiled = jax.jit(step)
    actions = [jnp.asarray(joint, jnp.int32) for joint in actions]

    def play():
        now = state
        for joint in actions:
            now, seen = compiled(now, joint)
            jax.block_until_ready(seen)

    return play


def scanning(state, step, actions):
    """Return a function that plays them in one compiled scan, and returns the observations and the rewards."""
    compiled = jax.jit(partial(jax.lax.scan, step))
    actions = jnp.asarray(actions, jnp.int32)
    return lambda: jax.block_until_ready(compiled(state, actions)[1])
