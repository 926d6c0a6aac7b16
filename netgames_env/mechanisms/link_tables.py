"""A polymatrix game: each link pays its two ends from a table of its own."""

import math
from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.state import PAYOFFS, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.games import AnyGame
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import hot_span, lane_of, span
from netgames_env.kernels.randomness import draw, happens
from netgames_env.mechanisms.counting import Ends, count_opponents, ends_of, strengths_of
from netgames_env.mechanisms.link_expectation import LinkExpectation
from netgames_env.mechanisms.mechanism import Kernels, Mechanism
from netgames_env.mechanisms.past_rounds import Opponents, no_opponents, observe_round
from netgames_env.networks.network import Network
from netgames_env.polymatrix import Polymatrix


class Constants(NamedTuple):
    ends: Ends
    links: np.ndarray  # (2, links) the row and the column players
    tables: np.ndarray  # (links, A × A, 2) payoffs times the link's weight, or in a Bernoulli game the chances
    prizes: np.ndarray | None  # (links,) what a draw of 1 pays in a Bernoulli game


class State(NamedTuple):
    opponents: Opponents
    strengths: np.ndarray  # see `counting.strengths_of`


@inline
def play(setup: Setup, world: World, clock: int, portion: Portion) -> None:
    world.paid[PAYOFFS, :] = 0
    if len(world.keys) == 1:  # as a constant, the loop over replicas compiles away
        _play_links(setup, world, clock, 1)
    else:
        _play_links(setup, world, clock, len(world.keys))


@inline
def _play_links(setup: Setup, world: World, clock: int, replicas: int) -> None:
    links = setup.mechanism.links
    payoffs = world.paid[PAYOFFS]
    for link in hot_span(0, links.shape[1]):
        row = lane_of(links[0, link], 0, replicas)
        column = lane_of(links[1, link], 0, replicas)
        for replica in span(0, replicas):
            cell = world.actions[row + replica] * np.uint64(len(setup.actions)) + world.actions[column + replica]
            to_row, to_column = _outcome(setup.mechanism.prizes, setup, world.keys[replica], clock, link, cell)
            payoffs[row + replica] += to_row
            payoffs[column + replica] += to_column


@inline
def _outcome(prizes: np.ndarray | None, setup: Setup, key: Any, clock: int, link: Any, cell: Any) -> tuple[Any, Any]:
    """Return what a link pays its row and its column player, whose actions are the `cell` of its table."""
    tables = setup.mechanism.tables
    if prizes is None:
        return tables[link, cell, 0], tables[link, cell, 1]
    bits = draw(key, np.uint64(clock) * np.uint64(len(prizes)) + link)
    prize = prizes[link] * happens(bits, tables[link, cell, 0])
    return prize, prize


@inline
def observe(setup: Setup, world: World, clock: int, first: int, last: int) -> None:
    """Payoffs need no counts of the opponents, so those wait until they are observed."""
    for block in range(len(setup.mechanism.ends.start) - 1):
        count_opponents(setup, world, block)
    observe_round(setup, world, clock, first, last)


def _spread_out(n_links: int) -> np.ndarray:
    """Return an order that takes links from each quarter in turn. Adding to one agent twice in a row is slow."""
    quarter = math.ceil(n_links / 4)
    return np.argsort(np.arange(n_links) % quarter, kind="stable")


class LinkTables(Mechanism):
    interaction = "all_neighbors"
    kernels = Kernels(play, observe=observe)
    draws_observations = False

    def __init__(self, game: Polymatrix, network: Network) -> None:
        super().__init__(game, network)
        self.draws_payoffs = game.is_bernoulli
        self._payoffs = np.nan_to_num(game.payoffs_on(network), copy=False)  # 0 in the cells that cannot be played
        self.action_counts: np.ndarray = game.action_counts_on(network)

    @property
    def events(self) -> None:  # type: ignore[override]
        raise ValueError("A polymatrix game is played only in whole rounds. Train with update='synchronous'.")

    @staticmethod
    def takes(game: AnyGame) -> bool:
        return isinstance(game, Polymatrix)

    def arrays(self, replicas: int) -> tuple[Any, Any]:
        network = self.network
        ends = ends_of(self.network)
        order = _spread_out(network.n_links)
        tables = np.ascontiguousarray(self._payoffs[order]).reshape(network.n_links, -1, 2)
        prizes = network.link_weights[order] if self.game.is_bernoulli else None
        if prizes is None and network.weights is not None:
            tables = tables * network.weights[order, None, None]
        opponents = no_opponents(network, self.game.n_actions, replicas)
        state = State(opponents, strengths_of(ends, network.n_agents, 1, replicas))
        return Constants(ends, network.links[:, order].copy(), tables, prizes), state

    def largest_payoffs(self) -> tuple[float, np.ndarray]:
        per_game = np.abs(self.game.limits).max()
        return per_game, per_game * self.most_games()

    def expectation(self) -> LinkExpectation:
        return LinkExpectation(self._payoffs, self.network, self.action_counts)
