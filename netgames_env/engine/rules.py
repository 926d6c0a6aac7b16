"""Laying a game and a network out as the arrays that the kernels read, and choosing the kernels."""

from collections.abc import Callable

import numpy as np

from netgames_env.engine.pairing import (
    challenge_a_neighbor,
    challenge_anyone,
    pair_anyone,
    pair_by_matching,
    pair_nobody,
)
from netgames_env.engine.payment import play_challenges, play_links, play_neighbors, play_pools
from netgames_env.engine.state import (
    ACTIONS,
    BLOCK,
    GAMES,
    PARTIAL_SUMS,
    REWARDS,
    SUM,
    Links,
    Payoffs,
    Rules,
    Scratch,
    Seats,
    World,
)
from netgames_env.games import Game, GroupGame
from netgames_env.kernels.compiler import constant
from netgames_env.networks.network import Network

Kernel = Callable[..., None]

INTERACTIONS = ("all_neighbors", "matching", "random_neighbor")


def choose_kernels(game: Game | GroupGame, network: Network, interaction: str) -> tuple[Kernel, Kernel]:
    """Return the kernel that draws a round's games and the one that plays them."""
    if interaction == "matching":
        return pair_anyone if network.complete else pair_by_matching, play_challenges
    if interaction == "random_neighbor":
        return challenge_anyone if network.complete else challenge_a_neighbor, play_challenges
    if isinstance(game, GroupGame):
        return pair_nobody, play_pools
    return pair_nobody, play_links if game.outcomes.shape[2] > 1 else play_neighbors


def make_rules(game: Game | GroupGame, network: Network, interaction: str, reward: str, memory: int) -> Rules:
    pair, play = choose_kernels(game, network, interaction)
    payoffs = _pool_payoffs(game, network) if isinstance(game, GroupGame) else _matrix_payoffs(game)
    sided = play is play_neighbors and not np.array_equal(*payoffs.by_side)
    unlinked = Network(network.n_agents, np.empty((2, 0), np.uint32))
    in_blocks = play in (play_neighbors, play_pools)
    linked = network if pair is pair_by_matching or play is play_links else unlinked
    return Rules(
        actions=constant(game.n_actions),
        sides=constant(2 if sided else 1),
        roles=constant(2 if interaction == "matching" else 1),
        weighted=constant(network.weights is not None),
        n_agents=network.n_agents,
        memory=memory,
        reward=REWARDS.index(reward),
        seats=_seats(network if in_blocks or pair is challenge_a_neighbor else unlinked, in_blocks),
        links=Links(linked.links[0].copy(), linked.links[1].copy(), _weights(linked)),
        payoffs=payoffs,
    )


def make_world(rules: Rules, network: Network, pair: Kernel, play: Kernel, replicas: int, depth: int) -> World:
    """Allocate the state of `replicas` replicas whose observations have `depth` numbers."""
    n_agents, n_actions = rules.n_agents, len(rules.actions)
    lanes = n_agents * replicas
    drawn = n_agents // len(rules.roles) * replicas if play is play_challenges else 0
    games = np.zeros(n_agents) if drawn else network.strengths + (play is play_pools)
    totals = np.zeros((ACTIONS + n_actions, replicas))
    totals[GAMES] = games.sum()
    shuffled = {pair_anyone: n_agents, pair_by_matching: len(rules.links.row)}.get(pair, 0)
    seats, sides, counts = rules.seats, len(rules.sides), float if rules.weighted else np.int32
    strengths = np.bincount(seats.side.astype(int) % sides * n_agents + seats.agent, seats.weight, sides * n_agents)
    return World(
        keys=np.zeros(replicas, np.uint64),
        actions=np.zeros(lanes, np.uint8),
        opponents=np.zeros((sides * n_actions, lanes), counts),
        strengths=np.repeat(strengths.astype(counts).reshape(sides, -1), replicas, axis=1),
        games=np.repeat(games, replicas),
        payoffs=np.zeros(lanes),
        rewards=np.zeros(0 if rules.reward == SUM else lanes),
        observations=np.zeros((2, depth, lanes), np.float32),
        drawn=np.zeros(replicas, np.int64),
        pairs=np.zeros((2, drawn), np.uint32),
        stakes=np.zeros(drawn, float if rules.weighted else np.uint8),
        pools=np.zeros((2, lanes if play is play_pools else 0)),
        partial_sums=np.zeros(min(PARTIAL_SUMS, n_agents) * replicas),
        totals=totals,
        scratch=Scratch(np.zeros(shuffled, np.uint32), np.zeros(n_agents if shuffled else 0, bool)),
    )


def _seats(network: Network, in_blocks: bool) -> Seats:
    agent, neighbor = network.links.ravel(), network.links[::-1].ravel()
    order = np.argsort(agent, kind="stable")
    start = np.concatenate([[0], np.cumsum(np.bincount(agent, minlength=network.n_agents))])
    if in_blocks:
        # Within a block, all first neighbors come before all second ones: adding to one agent twice in a row is slow.
        owner = agent[order]
        rank = np.arange(len(order)) - start[owner]
        order = order[np.argsort((owner // BLOCK).astype(np.int64) << 32 | rank, kind="stable")]
        start = np.append(start[:-1:BLOCK], start[-1])
    side = (order >= network.n_links).astype(np.uint8)
    weight = np.tile(_weights(network), 2)[order]
    if in_blocks and network.weights is not None:
        # As multiples of the last bit of twice their total, an agent's weights add and subtract without rounding.
        unit = np.spacing(2 * network.strengths)[agent[order]]
        weight = np.rint(weight / unit) * unit
    return Seats(start, agent[order], neighbor[order], side, weight)


def _weights(network: Network) -> np.ndarray:
    """Return a new array. To Numba a read-only one has another type, for which it would compile again."""
    return np.ones(network.n_links, np.uint8) if network.weights is None else network.weights.copy()


def _matrix_payoffs(game: Game) -> Payoffs:
    by_side = np.array([game.payoffs[..., 0], game.payoffs[..., 1].T], order="C")
    cumulative = game.probabilities.cumsum(axis=2)
    cumulative /= cumulative[..., -1:]
    return Payoffs(by_side, game.outcomes.copy(), cumulative, np.zeros((2, 0)), np.zeros(0, np.int64))


def _pool_payoffs(game: GroupGame, network: Network) -> Payoffs:
    sizes, size_of_host = np.unique(network.degrees + 1, return_inverse=True)
    in_pool = np.concatenate([game.table(size) for size in sizes.tolist()], axis=1)
    pool_start = (np.cumsum(sizes + 1) - sizes - 1)[size_of_host]
    return _matrix_payoffs(Game(np.zeros((2, 2))))._replace(in_pool=in_pool, pool_start=pool_start)
