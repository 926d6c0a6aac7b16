"""Playing a round's games. Each kernel turns `world.actions` into `world.payoffs` and `world.opponents`.

They take a range of blocks of agents. Only `play_neighbors` can be given less than all of them.
"""

from typing import Any

import numpy as np

from netgames_env.engine.counting import count_opponents
from netgames_env.engine.pairing import players
from netgames_env.engine.state import GAMES, Rules, World
from netgames_env.engine.totals import add_up
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.kernels.randomness import draw, uniform


@inline
def play_neighbors(rules: Rules, world: World, clock: int, first_block: int, last_block: int) -> None:
    """A deterministic game on every link: count the opponents on each action, and pay by the counts."""
    n_actions, by_side = len(rules.actions), rules.payoffs.by_side
    for block in range(first_block, last_block):
        first, last = count_opponents(rules, world, block)
        for lane in span(first, last):
            payoff = 0.0
            for side in range(len(rules.sides)):
                for other in range(n_actions):
                    payoff += (
                        _row_of(by_side, side, world.actions[lane], other, rules)
                        * (world.opponents[side * n_actions + other, lane])
                    )
            world.payoffs[lane] = payoff


@inline
def play_links(rules: Rules, world: World, clock: int, first_block: int, last_block: int) -> None:
    """A stochastic game on every link."""
    links, replicas = rules.links, len(world.keys)
    _clear(world)
    for replica in range(replicas):
        key = draw(world.keys[replica], 2 * clock + 1)
        for link in span(0, len(links.row)):
            row, column = lane_of(links.row[link], replica, replicas), lane_of(links.column[link], replica, replicas)
            _play_game(rules, world, row, column, links.weight[link], draw(key, link))


@inline
def play_challenges(rules: Rules, world: World, clock: int, first_block: int, last_block: int) -> None:
    """The games that were drawn for this round."""
    replicas = len(world.keys)
    _clear(world)
    world.games[:] = 0
    for replica in range(replicas):
        key = draw(world.keys[replica], 2 * clock + 1)
        for game in span(0, world.drawn[replica]):
            (row, column), stake = players(world, replica, game), world.stakes[lane_of(game, replica, replicas)]
            _play_game(rules, world, row, column, stake, draw(key, game))
            world.games[row] += stake
            world.games[column] += stake
    add_up(world.games, world.partial_sums, world.totals[GAMES])


@inline
def play_pools(rules: Rules, world: World, clock: int, first_block: int, last_block: int) -> None:
    """A group game: work out what each pool pays, then collect from one's own and from the neighbors'."""
    seats, payoffs, replicas = rules.seats, rules.payoffs, len(world.keys)
    for block in range(first_block, last_block):
        count_opponents(rules, world, block)
    for host in span(0, rules.n_agents):
        for lane in span(lane_of(host, 0, replicas), lane_of(host, replicas, replicas)):
            cooperators = np.int64(world.opponents[0, lane]) + (world.actions[lane] == 0)
            for action in range(2):
                world.pools[action, lane] = payoffs.in_pool[action, payoffs.pool_start[host] + cooperators]
            world.payoffs[lane] = world.pools[world.actions[lane], lane]
    for seat in span(0, len(seats.agent)):
        for replica in span(0, replicas):
            lane = lane_of(seats.agent[seat], replica, replicas)
            world.payoffs[lane] += world.pools[world.actions[lane], lane_of(seats.neighbor[seat], replica, replicas)]


@inline
def _row_of(by_side: np.ndarray, side: int, own: Any, other: int, rules: Rules) -> float:
    """`by_side[side, own, other]`. With few actions, selecting among constants vectorises where indexing does not."""
    if len(rules.actions) > 4:
        return by_side[side, own, other]
    payoff = by_side[side, 0, other]
    for action in range(1, len(rules.actions)):
        candidate = by_side[side, action, other]
        payoff = candidate if own == action else payoff
    return payoff


@inline
def _clear(world: World) -> None:
    world.payoffs[:] = 0
    for plane in range(len(world.opponents)):
        for lane in span(0, len(world.actions)):
            world.opponents[plane, lane] = 0


@inline
def _play_game(rules: Rules, world: World, row: Any, column: Any, weight: float, bits: Any) -> None:
    """Draw one game's outcome, and pay both lanes."""
    a, b, payoffs = world.actions[row], world.actions[column], rules.payoffs
    outcome = 0
    for passed in range(payoffs.cumulative.shape[2] - 1):
        outcome += uniform(bits) >= payoffs.cumulative[a, b, passed]
    world.payoffs[row] += weight * payoffs.outcomes[a, b, outcome, 0]
    world.payoffs[column] += weight * payoffs.outcomes[a, b, outcome, 1]
    world.opponents[b, row] += weight
    world.opponents[a, column] += weight
