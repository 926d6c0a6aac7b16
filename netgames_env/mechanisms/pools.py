"""A group game: every agent hosts a pool with its neighbors, and collects from its own pool and from theirs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.events import EventKernels
from netgames_env.engine.state import PAYOFFS, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.games import AnyGame, GroupGame
from netgames_env.group_tables import check_entries, is_linear
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.mechanisms.counting import (
    Ends,
    changes_any,
    count_opponents,
    ends_of,
    strengths_of,
    switch_action,
    topology_for_events,
)
from netgames_env.mechanisms.mechanism import Kernels, Mechanism
from netgames_env.mechanisms.noisy_pools import check_noisy_pools
from netgames_env.mechanisms.past_rounds import Opponents, no_opponents
from netgames_env.mechanisms.pool_expectation import PoolExpectation
from netgames_env.mechanisms.pool_payoffs import PoolCells, PoolPayoffs, pool_cells, pool_payoffs, pool_sizes
from netgames_env.networks.network import Network
from netgames_env.networks.topology import Topology


class Constants(NamedTuple):
    ends: Ends
    cells: PoolCells
    payoffs: PoolPayoffs


class State(NamedTuple):
    opponents: Opponents
    strengths: np.ndarray  # see `counting.strengths_of`
    cell: np.ndarray  # (lanes,) of the pool that this agent hosts
    own_payoffs: PoolPayoffs | None  # where each replica has a game of its own


@inline
def play(setup: Setup, world: World, clock: int, portion: Portion) -> None:
    if len(world.keys) == 1:
        _play(setup, world, 1)  # as a constant, the loops over replicas compile away
    else:
        _play(setup, world, len(world.keys))


@inline
def _play(setup: Setup, world: World, replicas: int) -> None:
    ends = setup.mechanism.ends
    payoffs = world.paid[PAYOFFS]
    for block in range(len(ends.start) - 1):
        count_opponents(setup, world, block)
    for host in span(0, setup.n_agents):
        _find_cells(setup, world, host, replicas, np.uint64(0), replicas)
        for replica in span(0, replicas):
            lane = lane_of(host, replica, replicas)
            payoffs[lane] = _from_pool(setup, world, lane, lane, replica)
    for end in span(0, len(ends.agent)):
        for replica in span(0, replicas):
            lane = lane_of(ends.agent[end], replica, replicas)
            payoffs[lane] += _from_pool(setup, world, lane, lane_of(ends.neighbor[end], replica, replicas), replica)


@inline
def _find_cells(setup: Setup, world: World, host: Any, replicas: int, first: Any, width: int) -> None:
    """Note the cell of the host's pool in `width` replicas, from the counts of its neighbors and its own action."""
    cells = setup.mechanism.cells
    counts = world.mechanism.opponents.counts
    first_cell = cells.first[host]
    for replica in span(first, first + np.uint64(width)):
        lane = lane_of(host, replica, replicas)
        cell = np.uint64(first_cell)
        players = np.uint64(0)
        for action in range(len(setup.actions) - 1):
            players += np.uint64(counts[action, lane]) + np.uint64(world.actions[lane] == action)
            cell += cells.terms[action, players] if action else players
        world.mechanism.cell[lane] = cell


@inline
def _from_pool(setup: Setup, world: World, lane: Any, host_lane: Any, replica: Any) -> float:
    """Return what the agent in `lane` gets from the pool of the one in `host_lane`."""
    state = world.mechanism
    return _entry(setup.mechanism.payoffs, state.own_payoffs, world.actions[lane], state.cell[host_lane], replica)


@inline
def _entry(shared: PoolPayoffs, own: PoolPayoffs | None, action: Any, cell: Any, replica: Any) -> float:
    if own is None:
        return shared.table[action, cell]
    return own.table[action, cell, replica]


@inline
def payoff_now(setup: Setup, world: World, topology: Topology, lane: Any, replica: Any) -> float:
    """Return what the agent gets from all its pools, as the actions stand."""
    replicas = len(world.keys)
    agent = lane if replicas == 1 else np.uint64(np.uint32(lane) // np.uint32(replicas))
    total = _from_pool(setup, world, lane, lane, replica)
    for end in span(topology.start[agent], topology.start[agent + np.uint64(1)]):
        total += _from_pool(setup, world, lane, lane_of(topology.neighbor[end], replica, replicas), replica)
    return total


@inline
def hosted_total(setup: Setup, world: World, topology: Topology, lane: Any, replica: Any) -> float:
    """Return what the agent's own pool pays to all its players."""
    return _total(setup.mechanism.payoffs, world.mechanism.own_payoffs, world.mechanism.cell[lane], replica)


@inline
def _total(shared: PoolPayoffs, own: PoolPayoffs | None, cell: Any, replica: Any) -> float:
    if own is None:
        return shared.totals[cell]
    return own.totals[cell, replica]


@inline
def switch(setup: Setup, world: World, topology: Topology, agent: Any, first: Any, width: int, chosen: Any) -> None:
    """Change an agent's action in `width` replicas, and bring up to date the cells of the pools that it is in."""
    replicas = len(world.keys)
    if changes_any(world, agent, first, width, chosen):
        switch_action(setup, world, topology, agent, first, width, chosen)
        _find_cells(setup, world, agent, replicas, first, width)
        for end in span(topology.start[agent], topology.start[agent + np.uint64(1)]):
            _find_cells(setup, world, topology.neighbor[end], replicas, first, width)


class Pools(Mechanism):
    interaction = "all_neighbors"
    kernels = Kernels(play)
    events = EventKernels(payoff_now, switch, hosted_total)
    draws_payoffs = False
    draws_observations = False
    takes_own_games = True
    reach = 2

    def __init__(self, game: GroupGame, network: Network, own_games: Sequence[GroupGame] = ()) -> None:
        if network.weights is not None:
            raise ValueError(f"{game.name} is played in groups, where a link's weight has no meaning. Use weight=None.")
        sizes = pool_sizes(network)
        self._sizes = sizes
        check_entries(sizes, game.n_actions, len(own_games) or 1)
        tabulated = {given: given.tabulated(sizes) for given in {game, *own_games}}
        super().__init__(tabulated[game], network, [tabulated[given] for given in own_games])
        self.pairwise = all(is_linear(each.table(size), size) for each in tabulated.values() for size in sizes)

    @staticmethod
    def takes(game: AnyGame) -> bool:
        return isinstance(game, GroupGame)

    def check_takes_noise(self) -> None:
        check_noisy_pools(self._sizes[-1], self.game.n_actions)

    def arrays(self, replicas: int) -> tuple[Any, Any]:
        network = self.network
        ends = ends_of(self.network)
        payoffs = [pool_payoffs(game, self._sizes) for game in self.games]
        own = None
        if self.own_games:
            tables, totals = zip(*payoffs, strict=True)
            own = PoolPayoffs(np.stack(tables, axis=-1), np.stack(totals, axis=-1))
        opponents = no_opponents(network, self.game.n_actions, replicas)
        strengths = strengths_of(ends, network.n_agents, 1, replicas)
        cell = np.zeros(network.n_agents * replicas, np.uint16 if len(payoffs[0].totals) <= 2**16 else np.uint32)
        constants = Constants(ends, pool_cells(self.game, network), payoffs[0])
        return constants, State(opponents, strengths, cell, own)

    @cached_property
    def topology_for_events(self) -> Topology:
        """The neighbors in the order in which `play` adds their pools, so that both round alike."""
        return topology_for_events(self.network, by_number=False)

    def most_games(self) -> np.ndarray:
        return self.network.degrees + 1.0

    def largest_payoffs(self) -> tuple[float, np.ndarray]:
        by_size = np.array([max(np.abs(game.table(size)).max() for game in self.games) for size in self._sizes])
        by_host = by_size[np.searchsorted(self._sizes, self.network.degrees + 1)]
        agent, host = self.network.edge_index
        return by_host.max(), by_host + np.bincount(agent, by_host[host], len(by_host))

    def expectation(self) -> PoolExpectation:
        return PoolExpectation(self.game, self.network)
