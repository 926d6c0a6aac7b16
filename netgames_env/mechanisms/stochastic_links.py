"""A stochastic game on every link, whose outcome is drawn once for both players."""

from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.events import EventKernels
from netgames_env.engine.state import PAYOFFS, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.games import AnyGame, Game
from netgames_env.kernels.compiler import constant, inline
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.kernels.randomness import draw
from netgames_env.mechanisms.counting import switch_action
from netgames_env.mechanisms.mechanism import Kernels, Mechanism
from netgames_env.mechanisms.pair_expectation import PairExpectation
from netgames_env.mechanisms.past_rounds import Opponents, forget_rounds, no_opponents
from netgames_env.mechanisms.single_games import (
    Links,
    Outcomes,
    OwnOutcomes,
    clear_round,
    links_of,
    outcome_of,
    outcomes_in,
    outcomes_of,
    own_outcomes_of,
    play_game,
)
from netgames_env.networks.topology import Topology


class Constants(NamedTuple):
    links: Links
    outcomes: Outcomes
    self_play: tuple[int, ...]  # a compile-time constant, 1 or 0


class State(NamedTuple):
    opponents: Opponents
    event_keys: np.ndarray  # (R,) under sequential updating, for the draws of the event at hand
    own_outcomes: OwnOutcomes | None


@inline
def play(setup: Setup, world: World, clock: int, portion: Portion) -> None:
    links = setup.mechanism.links
    replicas = len(world.keys)
    clear_round(world)
    for replica in range(replicas):
        key = draw(world.keys[replica], 2 * clock + 1)
        outcomes = outcomes_in(setup, world.mechanism.own_outcomes, replica)
        for link in span(0, len(links.row)):
            row = lane_of(links.row[link], replica, replicas)
            column = lane_of(links.column[link], replica, replicas)
            play_game(outcomes, world, row, column, links.weight[link], draw(key, link))
        if len(setup.mechanism.self_play):
            for agent in span(0, setup.n_agents):
                lane = lane_of(agent, replica, replicas)
                bits = draw(key, np.uint64(len(links.row)) + agent)
                world.paid[PAYOFFS, lane] += _against_itself(outcomes, world.actions[lane], bits)


@inline
def _against_itself(outcomes: Outcomes, action: Any, bits: Any) -> float:
    return outcomes.payoffs[action, action, outcome_of(outcomes, action, action, bits), 0]


@inline
def begin(setup: Setup, world: World, clock: int) -> None:
    forget_rounds(setup, world, clock)
    for replica in span(0, len(world.keys)):
        world.mechanism.event_keys[replica] = draw(world.keys[replica], 2 * clock)


@inline
def payoff_now(setup: Setup, world: World, topology: Topology, lane: Any, replica: Any) -> float:
    """Play the agent's games. Within one event, both ends of a link get the same outcome."""
    outcomes = outcomes_in(setup, world.mechanism.own_outcomes, replica)
    replicas = len(world.keys)
    total = 0.0
    agent = lane // np.uint64(replicas)
    for end in span(topology.start[agent], topology.start[agent + np.uint64(1)]):
        other = np.uint64(topology.neighbor[end])
        side = topology.side[end]
        row, column = (other, agent) if side else (agent, other)
        a = world.actions[lane_of(row, replica, replicas)]
        b = world.actions[lane_of(column, replica, replicas)]
        bits = draw(world.mechanism.event_keys[replica], (row << np.uint64(32)) + column)
        total += topology.weight[end] * outcomes.payoffs[a, b, outcome_of(outcomes, a, b, bits), side]
    if len(setup.mechanism.self_play):
        bits = draw(world.mechanism.event_keys[replica], (agent << np.uint64(32)) + agent)
        total += _against_itself(outcomes, world.actions[lane], bits)
    return total


@inline
def switch(setup: Setup, world: World, topology: Topology, agent: Any, first: Any, width: int, chosen: Any) -> None:
    switch_action(setup, world, topology, agent, first, width, chosen)
    for replica in span(first, first + np.uint64(width)):
        world.mechanism.event_keys[replica] = draw(world.mechanism.event_keys[replica], 0)


class StochasticLinks(Mechanism):
    interaction = "all_neighbors"
    kernels = Kernels(play, begin=begin)
    events = EventKernels(payoff_now, switch, None)
    takes_own_games = True
    takes_self_play = True
    draws_observations = False

    @staticmethod
    def takes(game: AnyGame) -> bool:
        return isinstance(game, Game) and game.is_stochastic

    def arrays(self, replicas: int) -> tuple[Any, Any]:
        constants = Constants(links_of(self.network), outcomes_of(self.game), constant(self.self_play))
        opponents = no_opponents(self.network, self.game.n_actions, replicas)
        return constants, State(opponents, np.zeros(replicas, np.uint64), own_outcomes_of(self.own_games))

    def expectation(self) -> PairExpectation:
        return PairExpectation.of_every_link(self.game, self.network, self.self_play)
