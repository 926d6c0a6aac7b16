"""Playing two-player games one at a time: those on a list of links, or those that were drawn for the round."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_env.engine.state import GAMES, PAYOFFS, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.engine.totals import add_up
from netgames_env.games import Game
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import REPLICA_FIRST, laid_out, lane_of, span
from netgames_env.kernels.randomness import draw, uniform
from netgames_env.networks.network import Network


class Outcomes(NamedTuple):
    """A mechanism that plays single games keeps these as `constants.outcomes`."""

    payoffs: np.ndarray  # (A, A, K, 2)
    cumulative: np.ndarray  # (A, A, K) the chance of an outcome or an earlier one


@laid_out(REPLICA_FIRST)
class OwnOutcomes(NamedTuple):
    """`Outcomes` with a first axis over replicas, kept as `state.own_outcomes`. That is None for a shared game."""

    payoffs: np.ndarray
    cumulative: np.ndarray


class Links(NamedTuple):
    row: np.ndarray  # (links,)
    column: np.ndarray  # (links,)
    weight: np.ndarray  # (links,)


class DrawnGames(NamedTuple):
    """The games of the coming round. A mechanism that draws them keeps these as `state.drawn`."""

    games: np.ndarray  # (R,) how many there are
    players: np.ndarray  # (2, games × R) the row and the column player
    weight: np.ndarray  # (games × R,)


def outcomes_of(game: Game) -> Outcomes:
    cumulative = game.probabilities.cumsum(axis=2)
    return Outcomes(game.outcomes.copy(), cumulative / cumulative[..., -1:])


def own_outcomes_of(games: Sequence[Game]) -> OwnOutcomes | None:
    """A game with fewer outcomes than the others gets more, which are never drawn."""
    if not games:
        return None
    n_actions = games[0].n_actions
    most_outcomes = max(game.outcomes.shape[2] for game in games)
    shape = (len(games), n_actions, n_actions, most_outcomes)
    own = OwnOutcomes(np.zeros((*shape, 2)), np.ones(shape))
    for replica, (payoffs, cumulative) in enumerate(map(outcomes_of, games)):
        own.payoffs[replica, :, :, : payoffs.shape[2]] = payoffs
        own.cumulative[replica, :, :, : payoffs.shape[2]] = cumulative
    return own


@inline
def outcomes_in(setup: Setup, own: OwnOutcomes | None, replica: Any) -> Outcomes:
    if own is None:
        return setup.mechanism.outcomes
    return Outcomes(own.payoffs[replica], own.cumulative[replica])


def links_of(network: Network) -> Links:
    """Return copies. To Numba a read-only array has another type, for which it would compile again."""
    weight = np.ones(network.n_links, np.uint8) if network.weights is None else network.weights.copy()
    return Links(network.links[0].copy(), network.links[1].copy(), weight)


def room_for_games(network: Network, most: int, replicas: int) -> DrawnGames:
    weight = np.zeros(most * replicas, np.uint8 if network.weights is None else np.float64)
    return DrawnGames(np.zeros(replicas, np.int64), np.zeros((2, most * replicas), np.uint32), weight)


def heaviest_links(network: Network) -> np.ndarray:
    """Return (agents,) the weight of each one's heaviest link."""
    if network.weights is None:
        return np.minimum(network.degrees, 1.0)
    heaviest = np.zeros(network.n_agents)
    np.maximum.at(heaviest, network.links.ravel(), np.tile(network.weights, 2))
    return heaviest


@inline
def add_game(world: World, replica: int, game: Any, row: Any, column: Any, weight: float) -> None:
    drawn = world.mechanism.drawn
    place = lane_of(game, replica, len(world.keys))
    drawn.players[0, place] = row
    drawn.players[1, place] = column
    drawn.weight[place] = weight


@inline
def players_of(world: World, replica: Any, game: Any) -> tuple[Any, Any]:
    """Return the lanes of a drawn game's row and column player."""
    players = world.mechanism.drawn.players
    replicas = len(world.keys)
    place = lane_of(game, replica, replicas)
    return lane_of(players[0, place], replica, replicas), lane_of(players[1, place], replica, replicas)


@inline
def play_drawn_games(setup: Setup, world: World, clock: int, portion: Portion) -> None:
    drawn = world.mechanism.drawn
    replicas = len(world.keys)
    clear_round(world)
    world.games[:] = 0
    for replica in range(replicas):
        key = draw(world.keys[replica], 2 * clock + 1)
        outcomes = outcomes_in(setup, world.mechanism.own_outcomes, replica)
        for game in span(0, drawn.games[replica]):
            row, column = players_of(world, replica, game)
            weight = drawn.weight[lane_of(game, replica, replicas)]
            play_game(outcomes, world, row, column, weight, draw(key, game))
            world.games[row] += weight
            world.games[column] += weight
    add_up(world.games, world.partial_sums, world.totals[GAMES])


@inline
def clear_round(world: World) -> None:
    counts = world.mechanism.opponents.counts
    world.paid[PAYOFFS][:] = 0
    for plane in range(len(counts)):
        for lane in span(0, len(world.actions)):
            counts[plane, lane] = 0


@inline
def play_game(outcomes: Outcomes, world: World, row: Any, column: Any, weight: float, bits: Any) -> None:
    """Draw one game's outcome from the random `bits`, and pay both lanes."""
    counts = world.mechanism.opponents.counts
    a, b = world.actions[row], world.actions[column]
    outcome = outcome_of(outcomes, a, b, bits)
    world.paid[PAYOFFS, row] += weight * outcomes.payoffs[a, b, outcome, 0]
    world.paid[PAYOFFS, column] += weight * outcomes.payoffs[a, b, outcome, 1]
    counts[b, row] += weight
    counts[a, column] += weight


@inline
def outcome_of(outcomes: Outcomes, row_action: Any, column_action: Any, bits: Any) -> int:
    outcome = 0
    for passed in range(outcomes.cumulative.shape[2] - 1):
        outcome += uniform(bits) >= outcomes.cumulative[row_action, column_action, passed]
    return outcome
