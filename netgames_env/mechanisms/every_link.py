"""A game without chance on every link: count the opponents on each action, and pay by the counts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.events import MOST_TALLIED_ACTIONS, EventKernels
from netgames_env.engine.state import PAYOFFS, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.kernels.compiler import bind, constant, inline
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.mechanisms.counting import Ends, count_opponents, ends_in_lanes, ends_of, strengths_of, switch_action
from netgames_env.mechanisms.link_tally import tally_links
from netgames_env.mechanisms.mechanism import Kernels, Mechanism
from netgames_env.mechanisms.pair_expectation import PairExpectation
from netgames_env.mechanisms.past_rounds import Opponents, no_opponents
from netgames_env.networks.network import Network


class Constants(NamedTuple):
    ends: Ends
    payoffs: np.ndarray  # (2, A, A) by side, own action and the other's action
    self_play: tuple[int, ...]  # a compile-time constant, 1 or 0


class OwnGames(NamedTuple):
    """Where each replica has a game of its own."""

    payoffs: np.ndarray  # (2, A, A, R)
    is_symmetric: np.ndarray  # (R,)


class State(NamedTuple):
    opponents: Opponents  # by side, unless all games are symmetric
    strengths: np.ndarray  # (sides, lanes) the weight of each agent's links
    own_games: OwnGames | None


@inline
def play(setup: Setup, world: World, clock: int, portion: Portion) -> None:
    for block in range(portion.first_block, portion.last_block):
        first, last = count_opponents(setup, world, block)
        _pay(world.mechanism.own_games, setup, world, first, last)


@inline
def _pay(own_games: OwnGames | None, setup: Setup, world: World, first: int, last: int) -> None:
    """Write a range of lanes' payoffs. Adding 0.0 turns −0.0 into 0.0."""
    payoffs = world.paid[PAYOFFS]
    replicas = len(world.keys)
    if own_games is None:
        for lane in span(first, last):
            payoffs[lane] = payoff_of(setup, world, None, lane, 0) + 0.0
    else:
        for agent in span(first // replicas, last // replicas):
            for replica in span(0, replicas):
                lane = lane_of(agent, replica, replicas)
                payoffs[lane] = payoff_of(setup, world, None, lane, replica) + 0.0


@inline
def payoff_of(setup: Setup, world: World, topology: Any, lane: Any, replica: Any) -> float:
    """Return what the lane's action earns against the opponents that have been counted, and perhaps itself."""
    n_actions = len(setup.actions)
    own = world.actions[lane]
    opponents = world.mechanism.opponents
    total = -0.0  # which, unlike 0.0, costs nothing to add
    for side in range(len(opponents.sides)):
        for other in range(n_actions):
            games = _met(world.mechanism.own_games, opponents, n_actions, side, other, lane, replica)
            payoff = _payoff(setup, world, side, own, other, replica)
            if len(setup.mechanism.self_play) and side == 0:
                total += payoff * (games + (own == other))
            else:
                total += payoff * games
    return total


@inline
def _met(
    own_games: OwnGames | None, opponents: Opponents, n_actions: int, side: int, other: int, lane: Any, replica: Any
) -> Any:
    """Return the weight of the opponents on the action `other` that the lane met on this side.

    Beside asymmetric games, a symmetric one has both sides' on the first, so that its sums round as they would alone.
    """
    count = opponents.counts[side * n_actions + other, lane]
    if own_games is None:
        return count
    if len(opponents.sides) == 1:
        return count
    on_both = 0 if side else count + opponents.counts[n_actions + other, lane]
    return on_both if own_games.is_symmetric[replica] else count


@inline
def _payoff(setup: Setup, world: World, side: int, own: Any, other: int, replica: Any) -> float:
    """One game's payoff. With few actions, selecting among all of them vectorises where indexing does not."""
    shared = setup.mechanism.payoffs
    own_games = world.mechanism.own_games
    if len(setup.actions) > 4:
        return _entry(shared, own_games, side, own, other, replica)
    payoff = _entry(shared, own_games, side, 0, other, replica)
    for action in range(1, len(setup.actions)):
        candidate = _entry(shared, own_games, side, action, other, replica)
        payoff = candidate if own == action else payoff
    return payoff


@inline
def _entry(shared: np.ndarray, own_games: OwnGames | None, side: int, own: Any, other: int, replica: Any) -> float:
    if own_games is None:
        return shared[side, own, other]
    return own_games.payoffs[side, own, other, replica]


@inline
def _payoff_between(
    setup: Setup, world: World, own: int, other: int, replica: Any, agents: int, as_row: int, as_column: int
) -> float:
    """Return what the `agents` on the action `own` earn in all against the action `other`.

    `as_row` and `as_column` count their games against it on each side.
    """
    shared = setup.mechanism.payoffs
    own_games = world.mechanism.own_games
    on_row = _entry(shared, own_games, 0, own, other, replica)
    on_column = _entry(shared, own_games, 1, own, other, replica)
    against_themselves = agents if len(setup.mechanism.self_play) and own == other else 0
    if on_row == on_column:  # so that it rounds alike whether or not the sides were counted apart
        return on_row * (as_row + as_column + against_themselves)
    return on_row * (as_row + against_themselves) + on_column * as_column


def by_side(bimatrix: np.ndarray) -> np.ndarray:
    """Return (2, A, A), by side, own action and the other's action."""
    return np.array([bimatrix[..., 0], bimatrix[..., 1].T])


class EveryLink(Mechanism):
    interaction = "all_neighbors"
    kernels = Kernels(play)
    takes_own_games = takes_self_play = joins_networks = True
    draws_payoffs = draws_observations = False

    @property
    def events(self) -> EventKernels:  # type: ignore[override]
        counts_links = self.network.weights is None and self.game.n_actions <= MOST_TALLIED_ACTIONS
        tally = bind(tally_links, payoff_between=_payoff_between) if counts_links else None
        return EventKernels(payoff_of, switch_action, payoff_of, tally, vectorises=True)

    def arrays(self, replicas: int) -> tuple[Any, Any]:
        network = self.network
        ends = ends_of(network)
        payoffs = np.stack([by_side(game.payoffs) for game in self.games], axis=-1).copy()
        is_symmetric = (payoffs[0] == payoffs[1]).all(axis=(0, 1))
        sides = 1 if is_symmetric.all() else 2
        opponents = no_opponents(network, self.game.n_actions, replicas, sides)
        strengths = strengths_of(ends, network.n_agents, sides, replicas)
        own_games = OwnGames(payoffs, is_symmetric) if self.own_games else None
        constants = Constants(ends, payoffs[..., 0].copy(), constant(self.self_play))
        return constants, State(opponents, strengths, own_games)

    def joined_constants(self, constants: Constants, networks: Sequence[Network]) -> Constants:
        return constants._replace(ends=ends_in_lanes(networks))

    def joined_state(self, state: State, constants: Constants) -> State:
        networks = self.network.parts
        sides = len(state.opponents.sides)
        busiest = max(networks, key=lambda network: network.degrees.max())  # it needs the widest counts
        opponents = no_opponents(busiest, self.game.n_actions, len(networks), sides)
        strengths = strengths_of(constants.ends, busiest.n_agents * len(networks), sides, 1)
        return state._replace(opponents=opponents, strengths=strengths)

    def work_by_block(self, constants: Constants) -> np.ndarray:
        ends_before = constants.ends.start
        agents_before = np.linspace(0, self.network.n_agents, len(ends_before))
        return ends_before + 2 * agents_before  # paying an agent takes about as long as counting two ends

    def expectation(self) -> PairExpectation:
        return PairExpectation.of_every_link(self.game, self.network, self.self_play)
