"""What a joint action pays on average over pairings and chance, and the most that any can."""

from typing import Protocol

import numpy as np

from netgames_agents.evaluation.matching_odds import matching_odds
from netgames_agents.evaluation.optimum import Optimum, best_split, bracket, improve
from netgames_agents.evaluation.tallies import add_games, add_pools
from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.solver import MaxSum, Tables
from netgames_env.engine.simulation import Simulation
from netgames_env.games import Game, GroupGame
from netgames_env.networks.network import Network

_SEARCH_CELLS = 2**25  # the most that the tables of a search for the optimum may have


class Expectation(Protocol):
    seats: float  # the weight of all the games in a round, counted once per player
    least: float  # no joint action pays less per game
    exact: bool

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        """Return (replicas, roles, agents, A): each action's payoff, if the others keep their `actions`."""

    def optimum(self) -> Optimum:
        """Return the best total payoff."""


def expectation_of(simulation: Simulation) -> Expectation:
    if isinstance(simulation.game, GroupGame):
        return Pools(simulation)
    return Pairs(simulation.game, simulation.network, simulation.description.interaction)


class Pairs:
    """A two-player game. `games` (2, links) is the expected weight of a link's games, with each end as row."""

    def __init__(self, game: Game, network: Network, interaction: str) -> None:
        self.payoffs, self.network, self.by_role, self.exact = game.payoffs, network, interaction == "matching", True
        n, self.least = network.n_agents, self.payoffs.mean(axis=2).min()
        self.against = np.array([self.payoffs[..., 0].T, self.payoffs[..., 1]], order="C")  # see `add_games`
        self.anyone = network.complete and interaction != "all_neighbors"  # every ordered pair meets equally often
        if self.anyone:
            self.seats = 2.0 * (n // 2 if self.by_role else n)
            self.games = np.full((2, 1), self.seats / (2 * n * (n - 1)))
            return
        if interaction == "all_neighbors":
            chances = np.array([[1.0], [0.0]])
        elif interaction == "random_neighbor":
            chances = 1 / network.degrees[network.links]
        else:
            odds, self.exact = matching_odds(network)
            chances = np.array([odds / 2, odds / 2])
        self.games = np.ascontiguousarray(chances * network.link_weights)
        self.seats = 2 * self.games.sum()

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        values = np.zeros((*actions.shape, len(self.payoffs)))
        if not self.anyone:
            add_games(self.network.links, self.games, self.against, actions, values)
            return values
        for role, (payoffs, others) in enumerate(zip(self.against, (actions[:, -1], actions[:, 0]), strict=True)):
            counts = np.array([np.bincount(replica, minlength=len(payoffs)) for replica in others])
            against_all = (counts[..., None] * payoffs).sum(axis=1, keepdims=True)
            values[:, role * self.by_role] += self.games[0, 0] * (against_all - payoffs[others])
        return values

    def optimum(self) -> Optimum:
        totals, n, games = self.payoffs.sum(axis=2), self.network.n_agents, self.seats / 2
        scale = games * np.abs(self.payoffs).max()
        if self.by_role:  # all row players can take the best cell's row, and all column players its column
            return Optimum(games * totals.max(), games * totals.max())
        if self.anyone:
            totals = (totals + totals.T) / 2
        known = bracket(games * totals.diagonal().max(), games * totals.max(), scale)
        if not known.proved and self.network.complete and np.array_equal(totals, totals.T):
            value = best_split(totals, n) * games / (n * (n - 1))
            known = bracket(value, value if len(totals) == 2 else known.bound, scale)
        if self.network.n_links * totals.size > _SEARCH_CELLS:
            return known

        def problem() -> tuple[MaxSum, Tables]:
            forwards, backwards = np.broadcast_to(self.games, self.network.links.shape)[..., None, None]
            return MaxSum(self.network.links.T, np.full(n, len(totals))), forwards * totals + backwards * totals.T

        return improve(known, scale, problem)


class Pools:
    """A group game."""

    exact = True

    def __init__(self, simulation: Simulation) -> None:
        network, payoffs = simulation.network, simulation.rules.payoffs
        self.table, self.start, self.sizes = payoffs.in_pool, payoffs.pool_start, network.degrees + 1
        host, member = np.concatenate([network.edge_index, [np.arange(network.n_agents)] * 2], axis=1)
        self.members = ragged.compact(ragged.from_owners(host, member, network.n_agents))
        self.seats = float(len(host))
        sizes, first, self.hosts = np.unique(self.sizes, return_index=True, return_counts=True)
        self.totals = {
            size: self._totals(self.start[host], size) for size, host in zip(sizes.tolist(), first, strict=True)
        }
        self.least = min(total.min() / size for size, total in self.totals.items())

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        values = np.zeros((*actions.shape, 2))
        add_pools(*self.members, self.start, self.table, actions, values)
        return values

    def optimum(self) -> Optimum:
        none, everyone, most = self.hosts @ np.array([(t[0], t[-1], t.max()) for t in self.totals.values()])
        scale = self.seats * np.abs(self.table).max()
        known = bracket(max(none, everyone), most, scale)
        if self.hosts @ 2.0 ** np.minimum(list(self.totals), 64) > _SEARCH_CELLS:
            return known

        def problem() -> tuple[MaxSum, Tables]:
            tables = {size: total[_cooperators(size)] for size, total in self.totals.items()}
            pools = ragged.to_lists(self.members)
            return MaxSum(pools, np.full(len(pools), 2)), [tables[size] for size in self.sizes.tolist()]

        return improve(known, scale, problem)

    def _totals(self, start: int, size: int) -> np.ndarray:
        """Return what a pool pays in all, by its number of cooperators."""
        cooperators = np.arange(size + 1)
        return (
            cooperators * self.table[0, start + cooperators] + (size - cooperators) * self.table[1, start + cooperators]
        )


def _cooperators(size: int) -> np.ndarray:
    """Return the number of cooperators in each joint action of a pool."""
    counts = np.zeros((), np.uint8)
    for _ in range(size):
        counts = np.stack([counts + 1, counts])
    return counts
