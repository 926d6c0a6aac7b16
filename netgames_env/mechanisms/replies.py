"""What an action would pay one agent against its neighbors' actions, worked out from those actions alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_env.description import Description
from netgames_env.games import Game, GroupGame
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SHARED, laid_out, lane_of
from netgames_env.mechanisms.every_link import by_side
from netgames_env.mechanisms.pool_payoffs import PoolCells, pool_cells, pool_payoffs, pool_sizes
from netgames_env.networks.topology import Topology, degree_in, neighbor_in, side_in, weight_in
from netgames_env.polymatrix import Polymatrix


@laid_out(SHARED)
class Tables(NamedTuple):
    """The expected payoffs of the G different games."""

    pairs: np.ndarray | None  # (G, 2, A, A) by side, own action and the other's, or None for group games
    self_play: bool
    pools: np.ndarray | None  # (G, A, cells)
    cells: PoolCells | None


class Replies(NamedTuple):
    tables: Tables
    game: np.ndarray  # (R,) each replica's number among those games


class Place(NamedTuple):
    """An agent in one replica, among everyone's actions."""

    topology: Topology
    actions: np.ndarray  # (lanes,)
    action_set: tuple[int, ...]
    agent: Any
    replica: Any
    replicas: int


def replies_in(description: Description, games: Sequence[Any]) -> Replies:
    """`games` has one for each replica."""
    if isinstance(games[0], Polymatrix):
        raise ValueError("Best responses need one game for all links, and not a polymatrix game. Use another learner.")
    numbers = {game: number for number, game in enumerate(dict.fromkeys(games))}
    first: Game | GroupGame = games[0]
    if isinstance(first, Game):
        tables = Tables(np.array([by_side(game.payoffs) for game in numbers]), description.self_play, None, None)
    else:
        sizes = pool_sizes(description.network)
        pools = np.array([pool_payoffs(game, sizes).table for game in numbers])
        tables = Tables(None, False, pools, pool_cells(first, description.network))
    return Replies(tables, np.array([numbers[game] for game in games]))


@inline
def payoff_of_reply(replies: Replies, place: Place, action: int) -> float:
    """Return what the agent would earn with this action. Of the two terms, one is 0 at compile time."""
    tables = replies.tables
    game = np.uint64(replies.game[place.replica])
    in_pairs = _in_pairs(tables.pairs, tables.self_play, game, place, action)
    return in_pairs + _in_pools(tables.pools, tables.cells, game, place, action)


@inline
def _in_pairs(pairs: np.ndarray | None, self_play: bool, game: Any, place: Place, action: int) -> float:
    if pairs is None:
        return 0.0
    topology = place.topology
    agent = place.agent
    total = pairs[game, 0, action, action] if self_play else 0.0
    for link in range(degree_in(topology, agent)):
        theirs = _action_of(place, neighbor_in(topology, agent, link))
        total += weight_in(topology, agent, link) * pairs[game, side_in(topology, agent, link), action, theirs]
    return total


@inline
def _in_pools(pools: np.ndarray | None, cells: Any, game: Any, place: Place, action: int) -> float:
    if pools is None:
        return 0.0
    total = pools[game, action, _cell(cells, place, place.agent, action)]
    for link in range(degree_in(place.topology, place.agent)):
        total += pools[game, action, _cell(cells, place, neighbor_in(place.topology, place.agent, link), action)]
    return total


@inline
def _cell(cells: PoolCells, place: Place, host: Any, action: int) -> Any:
    """Return the cell of a pool that the agent is in, if it took this action."""
    cell = np.uint64(cells.first[host])
    standing = _action_of(place, place.agent)
    for last in range(len(place.action_set) - 1):
        players = np.int64(_action_of(place, host) <= last) + np.int64(action <= last) - np.int64(standing <= last)
        for link in range(degree_in(place.topology, host)):
            players += _action_of(place, neighbor_in(place.topology, host, link)) <= last
        cell += cells.terms[last, np.uint64(players)]
    return cell


@inline
def _action_of(place: Place, agent: Any) -> Any:
    return place.actions[lane_of(agent, place.replica, place.replicas)]
