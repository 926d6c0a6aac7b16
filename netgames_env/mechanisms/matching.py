"""Each agent has at most one game in a round, in a role that is drawn too."""

from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.state import Setup, World
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import draw
from netgames_env.mechanisms.greedy_matching import Scratch, match_links, shuffle
from netgames_env.mechanisms.matching_odds import matching_odds
from netgames_env.mechanisms.mechanism import Kernels, Mechanism
from netgames_env.mechanisms.pair_expectation import PairExpectation
from netgames_env.mechanisms.past_rounds import Opponents, no_opponents
from netgames_env.mechanisms.single_games import (
    DrawnGames,
    Links,
    Outcomes,
    OwnOutcomes,
    add_game,
    heaviest_links,
    links_of,
    outcomes_of,
    own_outcomes_of,
    play_drawn_games,
    players_of,
    room_for_games,
)


class Constants(NamedTuple):
    links: Links | None  # a complete network needs none
    outcomes: Outcomes


class State(NamedTuple):
    opponents: Opponents
    drawn: DrawnGames
    scratch: Scratch
    own_outcomes: OwnOutcomes | None


@inline
def match(setup: Setup, world: World, clock: int) -> None:
    """Draw each replica's games for the round at `clock`, and note who plays in which role."""
    playing = world.playing[clock & 1]
    roles = world.roles[clock & 1]
    playing[:] = False
    roles[:] = 0
    for replica in range(len(world.keys)):
        games = _draw_games(setup.mechanism.links, world, replica, draw(world.keys[replica], 2 * clock))
        world.mechanism.drawn.games[replica] = games
        for game in span(0, games):
            row, column = players_of(world, replica, game)
            playing[row] = True
            playing[column] = True
            roles[column] = 1


@inline
def _draw_games(links: Links | None, world: World, replica: int, key: Any) -> Any:
    """Add one replica's games to `world.mechanism.drawn`, and return how many they are."""
    order = world.mechanism.scratch.order
    if links is None:  # neighbors in a shuffled line play each other
        shuffle(order, key)
        for game in range(len(order) // 2):
            add_game(world, replica, game, order[2 * game], order[2 * game + 1], 1)
        return np.uint64(len(order) // 2)
    games = match_links(links, world.mechanism.scratch, key)
    for place in span(0, games):
        link = order[place]
        ends = links.row[link], links.column[link]
        swap = draw(key, link) & np.uint64(1)
        add_game(world, replica, place, ends[swap], ends[np.uint64(1) - swap], links.weight[link])
    return games


class Matching(Mechanism):
    interaction = "matching"
    kernels = Kernels(play_drawn_games, draw=match)
    takes_own_games = True
    has_roles = True
    draws_games = True

    def arrays(self, replicas: int) -> tuple[Any, Any]:
        network = self.network
        n_agents = self.network.n_agents
        links = None if network.complete else links_of(network)
        order = np.zeros(n_agents if network.complete else network.n_links, np.uint32)
        scratch = Scratch(order, taken=np.zeros(n_agents, bool))
        opponents = no_opponents(network, self.game.n_actions, replicas)
        drawn = room_for_games(network, n_agents // 2, replicas)
        state = State(opponents, drawn, scratch, own_outcomes_of(self.own_games))
        return Constants(links, outcomes_of(self.game)), state

    def most_games(self) -> np.ndarray:
        return heaviest_links(self.network)

    def expectation(self) -> PairExpectation:
        network = self.network
        if network.complete:
            return PairExpectation(self.game, network, games_among_all=network.n_agents // 2, by_role=True)
        odds, exact = matching_odds(network)
        return PairExpectation(self.game, network, chances=np.array([odds / 2, odds / 2]), by_role=True, exact=exact)
