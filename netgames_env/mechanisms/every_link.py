"""A game without chance on every link: count the opponents on each action, and pay by the counts."""

from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.state import PAYOFFS, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span
from netgames_env.mechanisms.counting import Ends, count_opponents, ends_of, strengths_of
from netgames_env.mechanisms.mechanism import Kernels, Mechanism
from netgames_env.mechanisms.pair_expectation import PairExpectation
from netgames_env.mechanisms.past_rounds import Opponents, no_opponents


class Constants(NamedTuple):
    ends: Ends
    payoffs: np.ndarray  # (2, A, A) by side, own action and the other's action


class State(NamedTuple):
    opponents: Opponents  # by side, unless the game is symmetric
    strengths: np.ndarray


@inline
def play(setup: Setup, world: World, clock: int, portion: Portion) -> None:
    n_actions, payoffs = len(setup.actions), world.paid[PAYOFFS]
    sides, counts = world.mechanism.opponents
    for block in range(portion.first_block, portion.last_block):
        first, last = count_opponents(setup, world, block)
        for lane in span(first, last):
            total = 0.0
            for side in range(len(sides)):
                for other in range(n_actions):
                    total += _payoff(setup, side, world.actions[lane], other) * counts[side * n_actions + other, lane]
            payoffs[lane] = total


@inline
def _payoff(setup: Setup, side: int, own: Any, other: int) -> float:
    """`payoffs[side, own, other]`. With few actions, selecting among constants vectorises where indexing does not."""
    payoffs = setup.mechanism.payoffs
    if len(setup.actions) > 4:
        return payoffs[side, own, other]
    payoff = payoffs[side, 0, other]
    for action in range(1, len(setup.actions)):
        candidate = payoffs[side, action, other]
        payoff = candidate if own == action else payoff
    return payoff


class EveryLink(Mechanism):
    interaction = "all_neighbors"
    kernels = Kernels(play)
    draws_payoffs = draws_observations = False

    def arrays(self, replicas: int) -> tuple[Any, Any]:
        network, bimatrix = self.network, self.game.payoffs
        payoffs = np.array([bimatrix[..., 0], bimatrix[..., 1].T], order="C")
        sides = 1 if np.array_equal(*payoffs) else 2
        ends = ends_of(network)
        opponents = no_opponents(network, self.game.n_actions, replicas, sides)
        return Constants(ends, payoffs), State(opponents, strengths_of(ends, network.n_agents, sides, replicas))

    def work_by_block(self, constants: Constants) -> np.ndarray:
        return constants.ends.start + np.linspace(0, self.network.n_agents, len(constants.ends.start))

    def expectation(self) -> PairExpectation:
        return PairExpectation.of_every_link(self.game, self.network)
