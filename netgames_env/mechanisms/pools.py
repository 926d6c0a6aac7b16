"""A group game: every agent hosts a pool with its neighbors, and collects from its own pool and from theirs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.state import PAYOFFS, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.games import Game, GroupGame, possible_cells
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.mechanisms.counting import Ends, count_opponents, ends_of, strengths_of
from netgames_env.mechanisms.mechanism import Kernels, Mechanism
from netgames_env.mechanisms.past_rounds import Opponents, no_opponents
from netgames_env.mechanisms.pool_expectation import PoolExpectation, PoolPayoffs, pool_payoffs
from netgames_env.networks.network import Network


class Constants(NamedTuple):
    ends: Ends
    payoffs: PoolPayoffs


class State(NamedTuple):
    opponents: Opponents
    strengths: np.ndarray
    pays: np.ndarray  # (2, lanes) what the pool that this agent hosts pays for each action
    own_tables: np.ndarray | None  # (2, cells, R) where each replica has a game of its own


@inline
def play(setup: Setup, world: World, clock: int, portion: Portion) -> None:
    ends, (table, first_cell) = setup.mechanism
    replicas, payoffs, pays = len(world.keys), world.paid[PAYOFFS], world.mechanism.pays
    for block in range(len(ends.start) - 1):
        count_opponents(setup, world, block)
    for host in span(0, setup.n_agents):
        for replica in span(0, replicas):
            lane = lane_of(host, replica, replicas)
            cooperators = np.int64(world.mechanism.opponents.counts[0, lane]) + (world.actions[lane] == 0)
            for action in range(2):
                pays[action, lane] = _entry(
                    table, world.mechanism.own_tables, action, first_cell[host] + cooperators, replica
                )
            payoffs[lane] = pays[world.actions[lane], lane]
    for end in span(0, len(ends.agent)):
        for replica in span(0, replicas):
            lane = lane_of(ends.agent[end], replica, replicas)
            payoffs[lane] += pays[world.actions[lane], lane_of(ends.neighbor[end], replica, replicas)]


@inline
def _entry(shared: np.ndarray, own_tables: np.ndarray | None, action: Any, cell: Any, replica: Any) -> float:
    if own_tables is None:
        return shared[action, cell]
    return own_tables[action, cell, replica]


class Pools(Mechanism):
    interaction = "all_neighbors"
    kernels = Kernels(play)
    draws_payoffs = draws_observations = False
    takes_own_games = True
    reach = 2

    def __init__(self, game: GroupGame, network: Network, own_games: Sequence[GroupGame] = ()) -> None:
        if network.weights is not None:
            raise ValueError(f"{game.name} is played in groups, where a link's weight has no meaning. Use weight=None.")
        sizes = np.unique(network.degrees + 1).tolist()
        super().__init__(game.tabulated(sizes), network, [own.tabulated(sizes) for own in own_games])
        self.pairwise = all(_is_linear(own.table(size)) for own in self.games for size in sizes)

    @staticmethod
    def takes(game: Game | GroupGame) -> bool:
        return isinstance(game, GroupGame)

    def arrays(self, replicas: int) -> tuple[Any, Any]:
        network, ends = self.network, ends_of(self.network)
        strengths = strengths_of(ends, network.n_agents, 1, replicas)
        own_tables = (
            np.stack([pool_payoffs(game, network).table for game in self.games], -1) if self.own_games else None
        )
        state = State(
            no_opponents(network, 2, replicas), strengths, np.zeros((2, network.n_agents * replicas)), own_tables
        )
        return Constants(ends, pool_payoffs(self.game, network)), state

    def most_games(self) -> np.ndarray:
        return self.network.degrees + 1.0

    def largest_payoffs(self) -> tuple[float, np.ndarray]:
        sizes, size_of_host = np.unique(self.network.degrees + 1, return_inverse=True)
        by_host = np.array([np.abs([own.table(size) for own in self.games]).max() for size in sizes.tolist()])[
            size_of_host
        ]
        agent, host = self.network.edge_index
        return by_host.max(), by_host + np.bincount(agent, by_host[host], len(by_host))

    def expectation(self) -> PoolExpectation:
        return PoolExpectation(self.game, self.network)


def _is_linear(table: np.ndarray) -> bool:
    """Whether each further cooperator changes an action's payoff by the same amount."""
    bends = np.diff(possible_cells(table), n=2)
    return bool(np.all(np.abs(bends) <= 1e-12 * np.abs(table).max()))
