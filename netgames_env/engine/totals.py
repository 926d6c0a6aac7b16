"""Sums across agents, in an order that depends on neither the replicas nor the threads."""

from typing import Any

import numpy as np

from netgames_env.engine.compiler import inline, routine
from netgames_env.engine.lanes import lane_of, span
from netgames_env.engine.state import ACTIONS, PAYOFF, Rules, World


@routine
def tally(rules: Rules, world: World) -> None:
    """Total the round's payoffs, and count the agents on each action."""
    totals, last = world.totals, ACTIONS + len(rules.actions) - 1
    add_up(world.payoffs, world.partial_sums, totals[PAYOFF])
    totals[last, :] = rules.n_agents
    for action in range(len(rules.actions) - 1):
        add_up(world.actions, world.partial_sums, totals[ACTIONS + action], action)
        for replica in span(0, len(world.keys)):
            totals[last, replica] -= totals[ACTIONS + action, replica]


@inline
def add_up(values: np.ndarray, partial: np.ndarray, sums: np.ndarray, equal_to: Any = None) -> None:
    """Sum (lanes,) into (replicas,), or count the values `equal_to` one. Folding into partial sums vectorises."""
    replicas = len(sums)
    partial[:] = 0
    for first in range(0, len(values), len(partial)):
        for place in span(0, min(len(partial), len(values) - first)):
            value = values[np.uint64(first) + place]
            partial[place] += value if equal_to is None else value == equal_to
    sums[:] = 0
    if replicas == 1:
        total = 0.0  # in a register, where a sum in memory would wait for each store
        for value in partial:
            total += value
        sums[0] = total
    else:
        for row in range(len(partial) // replicas):
            for replica in span(0, replicas):
                sums[replica] += partial[lane_of(row, replica, replicas)]
