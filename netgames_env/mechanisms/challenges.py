"""Every agent challenges one random neighbor, and is the row player in that game."""

from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.state import Setup, World
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.randomness import below, draw
from netgames_env.mechanisms.mechanism import Kernels, Mechanism
from netgames_env.mechanisms.pair_expectation import PairExpectation
from netgames_env.mechanisms.past_rounds import Opponents, no_opponents
from netgames_env.mechanisms.single_games import (
    DrawnGames,
    Outcomes,
    OwnOutcomes,
    add_game,
    heaviest_links,
    outcomes_of,
    own_outcomes_of,
    play_drawn_games,
    room_for_games,
)
from netgames_env.networks.topology import Topology, degree_in, neighbor_in, topology_of


class Constants(NamedTuple):
    topology: Topology
    outcomes: Outcomes


class State(NamedTuple):
    opponents: Opponents
    drawn: DrawnGames
    own_outcomes: OwnOutcomes | None


@inline
def challenge(setup: Setup, world: World, clock: int) -> None:
    topology = setup.mechanism.topology
    for replica in range(len(world.keys)):
        key = draw(world.keys[replica], 2 * clock)
        games = 0
        for agent in range(setup.n_agents):
            degree = degree_in(topology, np.uint64(agent))
            if degree > 0:
                place = below(draw(key, agent), degree)
                weight = topology.weight[np.uint64(topology.start[agent] + place)] if len(setup.weighted) else 1
                add_game(world, replica, games, agent, neighbor_in(topology, np.uint64(agent), place), weight)
                games += 1
        world.mechanism.drawn.games[replica] = games


class Challenges(Mechanism):
    interaction = "random_neighbor"
    kernels = Kernels(play_drawn_games, draw=challenge)
    takes_own_games = True
    draws_games = True

    def arrays(self, replicas: int) -> tuple[Any, Any]:
        network = self.network
        opponents = no_opponents(network, self.game.n_actions, replicas)
        drawn = room_for_games(network, network.n_agents, replicas)
        state = State(opponents, drawn, own_outcomes_of(self.own_games))
        return Constants(topology_of(network), outcomes_of(self.game)), state

    def most_games(self) -> np.ndarray:
        return self.network.strengths + heaviest_links(self.network)  # all challenge it, and it challenges one

    def expectation(self) -> PairExpectation:
        network = self.network
        if network.complete:
            return PairExpectation(self.game, network, games_among_all=network.n_agents)
        return PairExpectation(self.game, network, chances=1 / network.degrees[network.links])
