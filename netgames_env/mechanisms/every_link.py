"""A game without chance on every link: count the opponents on each action, and pay by the counts."""

from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.events import EventKernels
from netgames_env.engine.state import PAYOFFS, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.mechanisms.counting import Ends, count_opponents, ends_of, strengths_of, switch_action
from netgames_env.mechanisms.mechanism import Kernels, Mechanism
from netgames_env.mechanisms.pair_expectation import PairExpectation
from netgames_env.mechanisms.past_rounds import Opponents, no_opponents


class Constants(NamedTuple):
    ends: Ends
    payoffs: np.ndarray  # (2, A, A) by side, own action and the other's action


class State(NamedTuple):
    opponents: Opponents  # by side, unless the game is symmetric
    strengths: np.ndarray
    payoffs: np.ndarray | None  # (2, A, A, R) where each replica has a game of its own


@inline
def play(setup: Setup, world: World, clock: int, portion: Portion) -> None:
    for block in range(portion.first_block, portion.last_block):
        first, last = count_opponents(setup, world, block)
        _pay(world.mechanism.payoffs, setup, world, first, last)


@inline
def _pay(by_replica: np.ndarray | None, setup: Setup, world: World, first: int, last: int) -> None:
    payoffs, replicas = world.paid[PAYOFFS], len(world.keys)
    if by_replica is None:
        for lane in span(first, last):
            payoffs[lane] = payoff_of(setup, world, None, lane, 0) + 0.0
    else:
        for agent in span(first // replicas, last // replicas):
            for replica in span(0, replicas):
                lane = lane_of(agent, replica, replicas)
                payoffs[lane] = payoff_of(setup, world, None, lane, replica) + 0.0


@inline
def payoff_of(setup: Setup, world: World, topology: Any, lane: Any, replica: Any) -> float:
    """Return what the lane's action earns against the opponents that have been counted."""
    n_actions, own = len(setup.actions), world.actions[lane]
    sides, counts = world.mechanism.opponents
    total = -0.0  # which, unlike 0.0, costs nothing to add
    for side in range(len(sides)):
        for other in range(n_actions):
            total += _payoff(setup, world, side, own, other, replica) * counts[side * n_actions + other, lane]
    return total


@inline
def _payoff(setup: Setup, world: World, side: int, own: Any, other: int, replica: Any) -> float:
    """One game's payoff. With few actions, selecting among all of them vectorises where indexing does not."""
    shared, by_replica = setup.mechanism.payoffs, world.mechanism.payoffs
    if len(setup.actions) > 4:
        return _entry(shared, by_replica, side, own, other, replica)
    payoff = _entry(shared, by_replica, side, 0, other, replica)
    for action in range(1, len(setup.actions)):
        candidate = _entry(shared, by_replica, side, action, other, replica)
        payoff = candidate if own == action else payoff
    return payoff


@inline
def _entry(shared: np.ndarray, by_replica: np.ndarray | None, side: int, own: Any, other: int, replica: Any) -> float:
    if by_replica is None:
        return shared[side, own, other]
    return by_replica[side, own, other, replica]


class EveryLink(Mechanism):
    interaction = "all_neighbors"
    kernels = Kernels(play)
    events = EventKernels(payoff_of, switch_action, payoff_of)
    draws_payoffs = draws_observations = False

    def arrays(self, replicas: int) -> tuple[Any, Any]:
        network, bimatrix = self.network, self.game.payoffs
        payoffs = np.array([bimatrix[..., 0], bimatrix[..., 1].T], order="C")
        sides = 1 if np.array_equal(*payoffs) else 2
        ends = ends_of(network)
        opponents = no_opponents(network, self.game.n_actions, replicas, sides)
        return Constants(ends, payoffs), State(opponents, strengths_of(ends, network.n_agents, sides, replicas), None)

    def work_by_block(self, constants: Constants) -> np.ndarray:
        return constants.ends.start + np.linspace(0, self.network.n_agents, len(constants.ends.start))

    def expectation(self) -> PairExpectation:
        return PairExpectation.of_every_link(self.game, self.network)
