"""What a joint action pays on average over pairings and chance, and the most that any can."""

from typing import Protocol

import numpy as np

from netgames_agents.evaluation.matching_odds import matching_odds
from netgames_agents.evaluation.optimum import Optimum, best_split, bracket, improve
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
        """Return (roles, agents, A): each agent's payoff for each action, if the others keep theirs (roles, agents)."""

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
        self.games = chances * network.link_weights
        self.seats = 2 * self.games.sum()

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        as_row = self._opponents(actions[-1], self.games) @ self.payoffs[..., 0].T
        as_column = self._opponents(actions[0], self.games[::-1]) @ self.payoffs[..., 1]
        return np.array([as_row, as_column] if self.by_role else [as_row + as_column])

    def _opponents(self, actions: np.ndarray, games: np.ndarray) -> np.ndarray:
        """Return (agents, A): the weight of the games that each end has against each action."""
        n, n_actions = self.network.n_agents, len(self.payoffs)
        if self.anyone:
            return games[0, 0] * (np.bincount(actions, minlength=n_actions) - np.eye(n_actions)[actions])
        ends = self.network.links.astype(np.int64)
        cells = ends * n_actions + actions[ends[::-1]]
        return np.bincount(cells.ravel(), games.ravel(), n * n_actions).reshape(n, n_actions)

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
        self.host, self.member = np.concatenate([network.edge_index, [np.arange(network.n_agents)] * 2], axis=1)
        self.seats = float(len(self.host))
        pools = set(zip(self.start.tolist(), self.sizes.tolist(), strict=True))
        self.least = min(self._totals(start, size).min() / size for start, size in pools)

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        cooperates = actions[0, self.member] == 0
        others = (self.start + np.bincount(self.host, cooperates).astype(np.int64))[self.host] - cooperates
        by_action = [np.bincount(self.member, self.table[action, others + (action == 0)]) for action in range(2)]
        return np.stack(by_action, axis=1)[None]

    def optimum(self) -> Optimum:
        sizes, first, hosts = np.unique(self.sizes, return_index=True, return_counts=True)
        totals = {size: self._totals(self.start[host], size) for size, host in zip(sizes.tolist(), first, strict=True)}
        none, everyone, most = hosts @ np.array([(total[0], total[-1], total.max()) for total in totals.values()])
        scale = self.seats * np.abs(self.table).max()
        known = bracket(max(none, everyone), most, scale)
        if hosts @ 2.0 ** np.minimum(sizes, 64) > _SEARCH_CELLS:
            return known

        def problem() -> tuple[MaxSum, Tables]:
            tables = {size: total[_cooperators(size)] for size, total in totals.items()}
            pools = ragged.to_lists(ragged.from_owners(self.host, self.member, len(self.sizes)))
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
