"""Sums across agents, in an order that depends on neither the replicas nor the threads."""

from typing import Any

import numpy as np

from netgames_env.engine.state import ACTIONS, GAMES, PAYOFF, PAYOFFS, Record, Setup, World
from netgames_env.engine.threads import Portion, barrier
from netgames_env.kernels.compiler import constant, inline
from netgames_env.kernels.fetching import prefetch
from netgames_env.kernels.lanes import span

# Rows that one pass adds. With short rows, starting a pass takes as long as the pass.
_SEVERAL = constant(5)
_ONE = constant(1)
_STEPS_AHEAD = 4


def take_stock(setup: Setup, world: World, portion: Portion, record: Record, step: int) -> None:
    """Write the figures of a round that has not been tallied."""
    tally(setup, world, portion)
    summarise(setup, world, record, step, 0)


@inline
def tally(setup: Setup, world: World, portion: Portion) -> None:
    """Total the round's payoffs, as `add_up` would, and count the agents on each action. All threads must call it.

    They add their own lanes in turn. One thread that read them all would take them out of the others' caches.
    """
    payoffs = world.paid[PAYOFFS]
    is_short = len(payoffs) == len(world.partial_sums)
    sums = world.totals[PAYOFF] if is_short else world.partial_sums
    threads = len(portion.locks) + 1
    for rank in range(threads):
        if rank == portion.rank:
            first = portion.first_lane - portion.first_lane % len(sums) if rank > 0 else 0  # whole rows
            last = portion.last_lane - portion.last_lane % len(sums) if rank + 1 < threads else len(payoffs)
            add_rows(payoffs[first:last], sums, None, rank == 0)
        barrier(portion)
    if portion.rank == 0:
        if not is_short:
            add_rows(sums, world.totals[PAYOFF], None, True)
        count_actions(setup, world)


@inline
def count_actions(setup: Setup, world: World) -> None:
    """Count the agents on each action. Those on the last are the rest."""
    totals = world.totals
    last = ACTIONS + len(setup.actions) - 1
    totals[last, :] = setup.n_agents
    for action in range(len(setup.actions) - 1):
        add_up(world.actions, world.partial_sums, totals[ACTIONS + action], action)
        for replica in span(0, len(world.keys)):
            totals[last, replica] -= totals[ACTIONS + action, replica]


@inline
def summarise(setup: Setup, world: World, record: Record, step: int, first_run: int) -> None:
    """Write the last round's figures, with the replicas as the runs from `first_run` on."""
    totals = world.totals
    row = np.uint64(step)
    first = np.uint64(first_run)
    for replica in span(0, len(world.keys)):
        record.payoff[row, first + replica] = totals[PAYOFF, replica] / totals[GAMES, replica]
    if step < len(record.games):
        for replica in span(0, len(world.keys)):
            record.games[row, first + replica] = totals[GAMES, replica]
    for action in range(len(setup.actions)):
        for replica in span(0, len(world.keys)):
            record.shares[row, action, first + replica] = totals[ACTIONS + action, replica] / setup.n_agents
    coming = row + np.uint64(_STEPS_AHEAD)
    if coming < np.uint64(len(record.payoff)):  # a long record is not in the cache, and writing would wait for it
        prefetch(record.payoff[coming], first, len(world.keys))
        for action in range(len(setup.actions)):
            prefetch(record.shares[coming, action], first, len(world.keys))


@inline
def largest_share(setup: Setup, world: World, replica: Any) -> float:
    """Return the share of the agents on the commonest action, in a round that has been tallied."""
    most = 0.0
    for action in range(len(setup.actions)):
        most = max(most, world.totals[ACTIONS + action, replica])
    return most / setup.n_agents


@inline
def add_up(values: np.ndarray, partial: np.ndarray, sums: np.ndarray, equal_to: Any = None) -> None:
    """Sum `values` (lanes,) into `sums` (R,), or count those that are `equal_to` a number.

    They are first folded into `partial` (PARTIAL_SUMS × R,), since that vectorises.
    """
    is_short = len(values) == len(partial)
    add_rows(values, sums if is_short else partial, equal_to, True)
    if not is_short:
        add_rows(partial, sums, None, True)


@inline
def add_rows(values: np.ndarray, sums: np.ndarray, equal_to: Any, from_zero: bool) -> None:
    """Cut `values` into rows as long as `sums`, and add them to it in order. The last row may be shorter."""
    width = np.uint64(len(sums))
    first = np.uint64(0)
    if width == 1:
        total = 0.0 if from_zero else sums[0]  # in a register, where a sum in memory would wait for each store
        for value in values:
            total += _term(value, equal_to)
        sums[0] = total
        return
    if from_zero:
        for place in span(0, width):
            sums[place] = 0
    several = np.uint64(len(_SEVERAL)) * width
    while first < len(values):
        left = np.uint64(len(values)) - first
        if left >= several:
            _add_some_rows(values, sums, first, width, _SEVERAL, equal_to)
            first += several
        else:
            _add_some_rows(values, sums, first, min(width, left), _ONE, equal_to)
            first += width


@inline
def _add_some_rows(values: np.ndarray, sums: np.ndarray, first: Any, width: Any, rows: Any, equal_to: Any) -> None:
    """Add rows of this `width` to `sums`, from `values[first]` on. Their number `rows` is a compile-time constant."""
    for place in span(0, width):
        total = sums[place]
        equal = np.uint8(0)  # counting in bytes is faster
        for row in span(0, len(rows)):
            value = values[first + row * width + place]
            if equal_to is None:
                total += value
            else:
                equal = np.uint8(equal + (value == np.uint8(equal_to)))
        sums[place] = total if equal_to is None else total + equal


@inline
def _term(value: Any, equal_to: Any) -> float:
    if equal_to is None:
        return value
    return 1.0 if value == np.uint8(equal_to) else 0.0
