"""What a two-player game pays on average over the pairings."""

import copy
from typing import Any, Self

import numpy as np

from netgames_env.games import Game
from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.lanes import span
from netgames_env.mechanisms.mechanism import Expectation
from netgames_env.networks.network import Network


class PairExpectation(Expectation):
    """Takes either `chances` or `games_among_all`.

    Args:
        chances: (2, links) that a link is played in a round, with each of its ends as the row player.
        games_among_all: The games in a round, where every ordered pair of agents is as likely to play each.
        by_role: Whether an agent may choose an action for each role.
        self_play: Whether each agent also has one seat, in a game against its own action.
    """

    _noise: np.ndarray | None = None

    def __init__(
        self,
        game: Game,
        network: Network,
        *,
        chances: np.ndarray | None = None,
        games_among_all: int = 0,
        by_role: bool = False,
        self_play: bool = False,
        exact: bool = True,
    ) -> None:
        self._network = network
        self._by_role = by_role
        self._among_all = chances is None
        self._self_play = self_play
        self.exact = exact
        if chances is None:
            self._in_pairs = float(games_among_all)
            self._games = np.full((2, 1), self._in_pairs / (network.n_agents * (network.n_agents - 1)))
        else:
            self._games = np.ascontiguousarray(chances * network.link_weights)
            self._in_pairs = self._games.sum()  # the weight of the games between two agents
        self.seats = 2 * self._in_pairs + self_play * network.n_agents
        self._set_payoffs(game.payoffs)

    def _set_payoffs(self, payoffs: np.ndarray) -> None:
        self.least = payoffs.mean(axis=2).min()
        self.scale = self.seats / 2 * np.abs(payoffs).max()
        self._alone = payoffs[..., 0].diagonal()  # against oneself
        if self._noise is not None:
            self._alone = self._noise @ self._alone  # both sides play the same action, so it is drawn only once
            payoffs = np.einsum("ac,bd,cdp->abp", self._noise, self._noise, payoffs, optimize=True)
        self._against = np.array([payoffs[..., 0].T, payoffs[..., 1]], order="C")  # see `_add_games`
        self._totals = payoffs.sum(axis=2)
        if self._among_all and not self._by_role:
            self._totals = (self._totals + self._totals.T) / 2
        self.totals_key = self._totals.tobytes() + (self._alone.tobytes() if self._self_play else b"")

    def of_game(self, game: Game) -> Self:
        other = copy.copy(self)
        other._set_payoffs(game.payoffs)
        return other

    def with_noise(self, game: Game, noise: np.ndarray) -> Self:
        other = copy.copy(self)
        other._noise = noise
        return other.of_game(game)

    @classmethod
    def of_every_link(cls, game: Game, network: Network, self_play: bool = False) -> Self:
        return cls(game, network, chances=np.array([[1.0], [0.0]]), self_play=self_play)

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        values = np.zeros((*actions.shape, len(self._totals)))
        if not self._among_all:
            _add_games(self._network.links, self._games, self._against, actions, values)
            return values + self._alone if self._self_play else values
        # A row player meets the column players' actions, and a column player the row players'.
        for role, others in enumerate((actions[:, -1], actions[:, 0])):
            payoffs = self._against[role]
            counts = np.array([np.bincount(replica, minlength=len(payoffs)) for replica in others])
            against_all = (counts[..., None] * payoffs).sum(axis=1, keepdims=True)
            values[:, role if self._by_role else 0] += self._games[0, 0] * (against_all - payoffs[others])
        return values

    def bracket(self) -> tuple[float, float]:
        totals = self._totals
        n = self._network.n_agents
        games = self._in_pairs
        alone = self._self_play * self._alone
        alike = (games * totals.diagonal() + n * alone).max()
        most = games * totals.max() + n * alone.max()
        if self._by_role:  # all row players can take the best cell's row, and all column players its column
            return most, most
        if alike < most and self._network.complete and _is_symmetric(totals):
            split = _best_split(totals, n, 2 * alone) * games / (n * (n - 1))
            return split, split if len(totals) == 2 else most
        return alike, most

    def factors(self, most_cells: int) -> tuple[Any, np.ndarray, Any] | None:
        network = self._network
        totals = self._totals
        if network.n_links * totals.size > most_cells:
            return None
        forwards, backwards = np.broadcast_to(self._games, network.links.shape)[..., None, None]
        sizes = np.full(network.n_agents, len(totals))
        tables = forwards * totals + backwards * totals.T
        if not self._self_play:
            return network.links.T, sizes, tables
        scopes = network.links.T.tolist() + [[agent] for agent in range(network.n_agents)]
        return scopes, sizes, list(tables) + [self._alone] * network.n_agents


def _is_symmetric(totals: np.ndarray) -> bool:
    """Whether it is symmetric, to within the rounding of an expectation over noise."""
    return bool(np.abs(totals - totals.T).max() <= 1e-14 * np.abs(totals).max())


def _best_split(totals: np.ndarray, n: int, itself: np.ndarray) -> float:
    """Return the best sum of `totals[a, b]` over all ordered pairs of n agents, if they use two actions.

    An agent's pair with itself counts `itself[a]`.
    """
    first = np.arange(n + 1.0)
    second = n - first
    return max(
        np.max(
            first * (first - 1) * totals[a, a]
            + second * (second - 1) * totals[b, b]
            + first * second * (totals[a, b] + totals[b, a])
            + first * itself[a]
            + second * itself[b]
        )
        for a in range(len(totals))
        for b in range(a + 1)
    )


@kernel
def _add_games(
    ends: np.ndarray, games: np.ndarray, payoffs: np.ndarray, actions: np.ndarray, values: np.ndarray
) -> None:
    """Add to `values` what each action would earn in each role, against `actions` (replicas, roles, agents).

    `ends` and `games` are (2, links), the latter the weight of the games with each end as the row player. `payoffs` is
    (2, A, A) by role, the other's action and one's own. `values` is (replicas, roles, agents, A).
    """
    last = actions.shape[1] - 1
    for replica in span(0, len(actions)):
        for end in range(2):
            for link in span(0, ends.shape[1]):
                row = ends[end, link]
                column = ends[1 - end, link]
                weight = games[end, link]
                a, b = actions[replica, 0, row], actions[replica, last, column]
                if weight:
                    for action in span(0, values.shape[3]):
                        values[replica, 0, row, action] += weight * payoffs[0, b, action]
                        values[replica, last, column, action] += weight * payoffs[1, a, action]
