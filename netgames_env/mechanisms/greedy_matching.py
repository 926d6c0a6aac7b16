"""Drawing a matching: go through the links in random order, and take each one whose ends are both free."""

from typing import Any, NamedTuple

import numpy as np

from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SCRATCH, laid_out, span
from netgames_env.kernels.randomness import below, draw
from netgames_env.mechanisms.single_games import Links


@laid_out(SCRATCH)
class Scratch(NamedTuple):
    order: np.ndarray  # the links, or on a complete network the agents, shuffled
    taken: np.ndarray  # (agents,) who has been matched


@inline
def match_links(links: Links, scratch: Scratch, key: Any) -> Any:
    """Put the links that are taken at the front of `scratch.order`, and return how many they are."""
    order, taken = scratch
    games = np.uint64(0)
    shuffle(order, key)
    taken[:] = False
    for link in order:  # whether a link is free is too random to branch on
        row, column = links.row[link], links.column[link]
        free = not (taken[row] | taken[column])
        taken[row] |= free
        taken[column] |= free
        order[games] = link
        games += np.uint64(free)
    return games


@inline
def shuffle(order: Any, key: Any) -> None:
    """Fill `order` with a random permutation, by the inside-out form of Fisher and Yates's method."""
    for place in span(0, len(order)):
        other = np.uint64(below(draw(key, place), place + 1))
        order[place] = order[other]
        order[other] = place
