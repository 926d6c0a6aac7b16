"""The total payoff of a two-player game, from how many links join each pair of actions.

After a sweep of events, counting those in integers takes a fraction of the time of paying every agent.
"""

from typing import Any

import numpy as np

from netgames_env.engine.state import ACTIONS, PAYOFF, Setup, World
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span

payoff_between: Any = None  # the template's callee, which `bind` supplies


def tally_links(setup: Setup, world: World, topology: Any, clock: int, portion: Any, sums: np.ndarray) -> None:
    """Fill `world.totals`. `sums` (rows, a multiple of R) is working space, which `_count` fills."""
    n_actions = len(setup.actions)
    replicas = len(world.keys)
    planes = len(world.mechanism.opponents.sides)
    _count(setup, world, sums)
    for row in range(n_actions * (1 + planes * n_actions)):
        for first in range(replicas, sums.shape[1], replicas):
            for replica in span(0, replicas):
                sums[row, replica] += sums[row, np.uint64(first) + replica]
    for replica in span(0, replicas):
        total = 0.0
        for own in range(n_actions):
            world.totals[ACTIONS + own, replica] = sums[own, replica]
            for other in range(n_actions):
                as_row = sums[n_actions * (1 + other) + own, replica]
                as_column = sums[n_actions * (1 + n_actions + other) + own, replica] if planes > 1 else 0
                total += payoff_between(setup, world, own, other, replica, sums[own, replica], as_row, as_column)
        world.totals[PAYOFF, replica] = total


@inline
def _count(setup: Setup, world: World, sums: np.ndarray) -> None:
    """Row a gets the agents on action a, and row A (1 + plane) + a their opponents in that plane of the counts."""
    n_actions = len(setup.actions)
    lanes = len(world.actions)
    width = sums.shape[1]
    sides, counts = world.mechanism.opponents
    sums[:] = 0
    for first in range(0, lanes, width):
        for place in span(0, min(width, lanes - first)):
            lane = np.uint64(first) + place
            action = world.actions[lane]
            for own in range(n_actions):
                sums[own, place] += action == np.uint8(own)
            for plane in range(len(sides) * n_actions):
                met = np.int32(counts[plane, lane])
                for own in range(n_actions):
                    sums[n_actions * (1 + plane) + own, place] += met if action == np.uint8(own) else 0
