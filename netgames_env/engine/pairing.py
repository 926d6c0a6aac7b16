"""Who meets whom in the coming round. Each kernel fills `world.challenged` and `world.stakes`."""

from typing import Any

from netgames_env.engine.compiler import inline
from netgames_env.engine.lanes import lane_of, span
from netgames_env.engine.randomness import below, draw, uniform
from netgames_env.engine.state import NO_OPPONENT, Rules, World


@inline
def pair_nobody(rules: Rules, world: World, clock: int) -> None:
    """Where every link is played, there is nothing to draw."""


@inline
def pair_by_matching(rules: Rules, world: World, clock: int) -> None:
    """Go through the links in random order, and take each one whose ends are both free."""
    links, order, taken, replicas = rules.links, world.scratch.order, world.scratch.taken, len(world.keys)
    world.challenged[:] = NO_OPPONENT
    for replica in range(replicas):
        key = draw(world.keys[replica], 2 * clock)
        _shuffle(order, key)
        taken[:] = False
        for link in order:
            row, column = links.row[link], links.column[link]
            if not (taken[row] | taken[column]):
                taken[row] = taken[column] = True
                if uniform(draw(key, link)) < 0.5:
                    row, column = column, row
                world.challenged[lane_of(row, replica, replicas)] = column
                world.stakes[lane_of(row, replica, replicas)] = links.weight[link]


@inline
def pair_anyone(rules: Rules, world: World, clock: int) -> None:
    """A matching on the complete network, which needs no links: neighbors in a shuffled line play each other."""
    order, replicas = world.scratch.order, len(world.keys)
    world.challenged[:] = NO_OPPONENT
    for replica in range(replicas):
        _shuffle(order, draw(world.keys[replica], 2 * clock))
        for place in range(1, len(order), 2):
            world.challenged[lane_of(order[place - 1], replica, replicas)] = order[place]


@inline
def challenge_a_neighbor(rules: Rules, world: World, clock: int) -> None:
    seats, replicas = rules.seats, len(world.keys)
    for replica in range(replicas):
        key = draw(world.keys[replica], 2 * clock)
        for agent in range(rules.n_agents):
            lane, degree = lane_of(agent, replica, replicas), seats.start[agent + 1] - seats.start[agent]
            if degree:
                seat = seats.start[agent] + below(draw(key, agent), degree)
                world.challenged[lane] = seats.neighbor[seat]
                world.stakes[lane] = seats.weight[seat]


@inline
def challenge_anyone(rules: Rules, world: World, clock: int) -> None:
    """The same on the complete network."""
    replicas = len(world.keys)
    for replica in range(replicas):
        key = draw(world.keys[replica], 2 * clock)
        for agent in range(rules.n_agents):
            other = below(draw(key, agent), rules.n_agents - 1)
            world.challenged[lane_of(agent, replica, replicas)] = other + (other >= agent)


@inline
def _shuffle(order: Any, key: Any) -> None:
    """Fill `order` with a random permutation, by the inside-out form of Fisher and Yates's method."""
    for place in span(0, len(order)):
        other = below(draw(key, place), place + 1)
        order[place] = order[other]
        order[other] = place
