"""The chance that each link is in the greedy matching."""

from collections import defaultdict
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import ENVIRONMENT, draw, replica_keys
from netgames_env.mechanisms.greedy_matching import Scratch, match_links
from netgames_env.mechanisms.single_games import Links, links_of
from netgames_env.networks.network import Network

_EXACT_WORK = 500_000  # links looked at, before we turn to sampling
_SAMPLED_WORK = 50_000_000
_known: WeakKeyDictionary[Network, tuple[np.ndarray, bool]] = WeakKeyDictionary()  # a curve scores a network often


def matching_odds(network: Network) -> tuple[np.ndarray, bool]:
    """Return the chances (links,), and whether they are exact. Otherwise they come from a fixed sample of rounds."""
    if network not in _known:
        odds = _enumerate(network) if network.n_links**2 <= _EXACT_WORK else None
        _known[network] = (odds, True) if odds is not None else (_sample(network), False)
    return _known[network]


def _enumerate(network: Network) -> np.ndarray | None:
    """Going through the links in random order is the same as taking a random free link until there is none."""
    ends = [(1 << row) | (1 << column) for row, column in network.links.T.tolist()]  # sets of agents, as bits
    odds = [0.0] * len(ends)
    chances = {0: 1.0}  # of each set of agents that may have been matched so far
    work = 0
    while chances:
        work += len(chances) * len(ends)
        if work > _EXACT_WORK:
            return None
        following: dict[int, float] = defaultdict(float)
        for taken, chance in chances.items():
            free = [link for link, pair in enumerate(ends) if not pair & taken]
            for link in free:
                odds[link] += chance / len(free)
                following[taken | ends[link]] += chance / len(free)
        chances = following
    return np.array(odds)


class _Sums(NamedTuple):
    counts: np.ndarray  # (links,)
    chances: np.ndarray  # (links,)
    matched_at: np.ndarray  # (agents,) working space: the number of the game that each one is in
    by_game: np.ndarray  # (agents,) working space: a count or a chance for each game


def _sample(network: Network) -> np.ndarray:
    """Estimate each chance to the same relative accuracy, however small it is.

    Counting how often a link is taken would give 0 for most links of a hub. But whenever a game is drawn, each of the
    F links that are still free has the chance 1 / F, and the sum of those chances has the same mean. That sum is the
    better estimate for an unlikely link, and the count for a likely one. They are weighed by the link's least chance.
    """
    rounds = max(20, min(_SAMPLED_WORK // (network.n_links + network.n_agents), 200_000))
    counts, chances = np.zeros((2, network.n_links))
    sums = _Sums(counts, chances, np.zeros(network.n_agents, np.uint32), np.zeros(network.n_agents))
    scratch = Scratch(np.zeros(network.n_links, np.uint32), np.zeros(network.n_agents, bool))
    _add_matchings(links_of(network), scratch, replica_keys(0, 1, ENVIRONMENT)[0], rounds, sums)
    least = 1 / (network.degrees[network.links].sum(axis=0) - 1)
    return (least * counts + (1 - least) * chances) / rounds


@kernel
def _add_matchings(links: Links, scratch: Scratch, key: Any, rounds: int, sums: _Sums) -> None:
    """Draw so many matchings, and add to `sums.counts` and `sums.chances` as `_sample` describes."""
    row, column = links.row, links.column
    counts, chances, matched_at, by_game = sums
    for clock in range(rounds):
        games = match_links(links, scratch, draw(key, 2 * clock))
        matched_at[:] = games
        for game in span(0, games):
            taken = scratch.order[game]
            counts[taken] += 1
            matched_at[row[taken]] = game
            matched_at[column[taken]] = game
            by_game[game] = 0
        for link in span(0, len(row)):  # count the links that each game takes or blocks
            by_game[min(matched_at[row[link]], matched_at[column[link]])] += 1
        free = float(len(row))
        chance_so_far = 0.0
        for game in span(0, games):
            chance_so_far += 1 / free
            free -= by_game[game]
            by_game[game] = chance_so_far
        for link in span(0, len(row)):
            chances[link] += by_game[min(matched_at[row[link]], matched_at[column[link]])]
