"""Who meets whom in the coming round. Each kernel fills `world.drawn`, `world.pairs` and `world.stakes`."""

from typing import Any

import numpy as np

from netgames_env.engine.state import Rules, World
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.kernels.randomness import below, draw


@inline
def pair_nobody(rules: Rules, world: World, clock: int) -> None:
    """Where every link is played, there is nothing to draw."""


@inline
def pair_by_matching(rules: Rules, world: World, clock: int) -> None:
    """Go through the links in random order, and take each one whose ends are both free."""
    links, order, taken = rules.links, world.scratch.order, world.scratch.taken
    for replica in range(len(world.keys)):
        key, games = draw(world.keys[replica], 2 * clock), np.uint64(0)
        _shuffle(order, key)
        taken[:] = False
        for link in order:  # whether a link is free is too random to branch on, so the free ones move to the front
            row, column = links.row[link], links.column[link]
            free = not (taken[row] | taken[column])
            taken[row] |= free
            taken[column] |= free
            order[games] = link
            games += np.uint64(free)
        for game in span(0, games):
            link = order[game]
            ends, swap = (links.row[link], links.column[link]), draw(key, link) & np.uint64(1)
            _add_game(world, replica, game, ends[swap], ends[np.uint64(1) - swap], links.weight[link])
        world.drawn[replica] = games


@inline
def pair_anyone(rules: Rules, world: World, clock: int) -> None:
    """A matching on the complete network, which needs no links: neighbors in a shuffled line play each other."""
    order = world.scratch.order
    for replica in range(len(world.keys)):
        _shuffle(order, draw(world.keys[replica], 2 * clock))
        world.drawn[replica] = len(order) // 2
        for game in range(len(order) // 2):
            _add_game(world, replica, game, order[2 * game], order[2 * game + 1], 1)


@inline
def challenge_a_neighbor(rules: Rules, world: World, clock: int) -> None:
    seats = rules.seats
    for replica in range(len(world.keys)):
        key, games = draw(world.keys[replica], 2 * clock), 0
        for agent in range(rules.n_agents):
            degree = seats.start[agent + 1] - seats.start[agent]
            if degree > 0:
                seat = np.uint64(seats.start[agent] + below(draw(key, agent), degree))
                _add_game(world, replica, games, agent, seats.neighbor[seat], seats.weight[seat])
                games += 1
        world.drawn[replica] = games


@inline
def challenge_anyone(rules: Rules, world: World, clock: int) -> None:
    """The same on the complete network."""
    for replica in range(len(world.keys)):
        key, world.drawn[replica] = draw(world.keys[replica], 2 * clock), rules.n_agents
        for agent in range(rules.n_agents):
            other = below(draw(key, agent), rules.n_agents - 1)
            _add_game(world, replica, agent, agent, other + (other >= agent), 1)


@inline
def _add_game(world: World, replica: int, game: Any, row: Any, column: Any, stake: float) -> None:
    place = lane_of(game, replica, len(world.keys))
    world.pairs[0, place], world.pairs[1, place], world.stakes[place] = row, column, stake


@inline
def players(world: World, replica: Any, game: Any) -> tuple[Any, Any]:
    """Return the lanes of a drawn game's row and column player."""
    replicas = len(world.keys)
    place = lane_of(game, replica, replicas)
    return lane_of(world.pairs[0, place], replica, replicas), lane_of(world.pairs[1, place], replica, replicas)


@inline
def _shuffle(order: Any, key: Any) -> None:
    """Fill `order` with a random permutation, by the inside-out form of Fisher and Yates's method."""
    for place in span(0, len(order)):
        other = np.uint64(below(draw(key, place), place + 1))
        order[place] = order[other]
        order[other] = place
