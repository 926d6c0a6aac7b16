"""Every array that the round's kernels use, with its shape. A is the number of actions and R of replicas.

On an unweighted network, weights and their sums are small integers, which take less room in the cache.
"""

from typing import NamedTuple

import numpy as np

from netgames_env.kernels.lanes import SCRATCH, SHARED, laid_out
from netgames_env.kernels.shortcuts import passed_whole

REWARDS = ("sum", "mean", "team")
SUM, MEAN, TEAM = range(3)

PAYOFF, GAMES, ACTIONS = range(3)  # rows of `World.totals`; the count of action a is in row ACTIONS + a
BLOCK = 512  # agents that are paid at a time, so that their counts stay in the fastest cache
PARTIAL_SUMS = 64


class Seats(NamedTuple):
    """Both ends of every link, grouped by `start`: into blocks of agents, or by agent where opponents are drawn."""

    start: np.ndarray  # (groups + 1,)
    agent: np.ndarray  # (2 × links,)
    neighbor: np.ndarray  # (2 × links,)
    side: np.ndarray  # (2 × links,) 0 for the row player, 1 for the column player
    weight: np.ndarray  # (2 × links,)


class Links(NamedTuple):
    """Every link once. Empty where the round does not need them."""

    row: np.ndarray  # (links,)
    column: np.ndarray  # (links,)
    weight: np.ndarray  # (links,)


class Payoffs(NamedTuple):
    by_side: np.ndarray  # (2, A, A) expected payoff by side, own action and the other's action
    outcomes: np.ndarray  # (A, A, K, 2)
    cumulative: np.ndarray  # (A, A, K) the chance of an outcome or an earlier one
    in_pool: np.ndarray  # (2, cells) by own action, and `pool_start[host] + cooperators`
    pool_start: np.ndarray  # (agents,)


@passed_whole
@laid_out(SHARED)
class Rules(NamedTuple):
    """What never changes. The tuples are compile-time constants, given by their length."""

    actions: tuple[int, ...]  # A
    sides: tuple[int, ...]  # 2 where opponents are counted by side, because the game is not symmetric; else 1
    roles: tuple[int, ...]  # 2 where observations tell the role, else 1
    weighted: tuple[int, ...]  # 1 or 0
    n_agents: int
    memory: int
    reward: int  # SUM, MEAN or TEAM
    seats: Seats
    links: Links
    payoffs: Payoffs


@laid_out(SCRATCH)
class Scratch(NamedTuple):
    order: np.ndarray  # the links or the agents, shuffled
    taken: np.ndarray  # (agents,) who has been matched


@passed_whole
class World(NamedTuple):
    """What changes."""

    keys: np.ndarray  # (R,)
    actions: np.ndarray  # (lanes,)
    opponents: np.ndarray  # (sides × A, lanes) the weight of the opponents that played each action
    strengths: np.ndarray  # (sides, lanes) the total weight of the agent's seats, where opponents are counted
    games: np.ndarray  # (lanes,) the weight of the games played
    payoffs: np.ndarray  # (lanes,) summed over those games
    rewards: np.ndarray  # (lanes,) or empty where they are the payoffs
    observations: np.ndarray  # (2, d, lanes) before and after a round, in turns
    drawn: np.ndarray  # (R,) the number of games drawn for the coming round
    pairs: np.ndarray  # (2, games × R) their row and column players
    stakes: np.ndarray  # (games × R,) their weights
    pools: np.ndarray  # (2, lanes) what the pool that this agent hosts pays for each action
    partial_sums: np.ndarray  # (PARTIAL_SUMS × R,)
    totals: np.ndarray  # (ACTIONS + A, R) over the last round
    scratch: Scratch


class Record(NamedTuple):
    """Rounds in figures."""

    payoff: np.ndarray  # (steps, runs) per game
    games: np.ndarray  # (steps, runs), or (1, runs) where every round has the same
    shares: np.ndarray  # (steps, A, runs)
