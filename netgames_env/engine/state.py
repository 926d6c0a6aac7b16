"""The arrays that every mechanism has in common, with their shapes. A is the number of actions and R of replicas."""

from typing import Any, NamedTuple

import numpy as np

from netgames_env.kernels.lanes import SHARED, laid_out

REWARDS = ("sum", "mean", "team")
SUM, MEAN, TEAM = range(3)

PAYOFFS, REWARDS_PAID = 0, -1  # rows of `World.paid`, which are one and the same under SUM with no blend
PAYOFF, GAMES, ACTIONS = range(3)  # rows of `World.totals`; the count of action a is in row ACTIONS + a
PARTIAL_SUMS = 64  # for each replica, into which a total over its agents is first folded


@laid_out(SHARED)
class Setup(NamedTuple):
    """What never changes. The tuples of integers are compile-time constants, given by their length."""

    actions: tuple[int, ...]  # A
    roles: tuple[int, ...]  # 2 where the row and the column player are told apart, else 1
    weighted: tuple[int, ...]  # 1 or 0
    n_agents: int
    memory: int
    reward: int  # SUM, MEAN or TEAM
    mechanism: Any  # its own constants
    blend: Any = None  # a `Blend`, where rewards are prosocial
    action_noise: float = 0.0
    action_counts: Any = None  # (agents,) where they differ and there is noise


class World(NamedTuple):
    """What changes. On a first axis of 2, place `clock & 1` is for the round at `clock`, and the other for the next."""

    keys: np.ndarray  # (R,)
    actions: np.ndarray  # (lanes,) those played
    games: np.ndarray  # (lanes,) the weight of the games played
    paid: np.ndarray  # (1 or 2, lanes) the payoffs summed over those games, and the rewards
    observations: np.ndarray  # (2, d, lanes)
    playing: Any  # (2, lanes) who has a game, or None where there are no roles
    roles: Any  # (2, lanes) 1 for a column player, or likewise None
    terminated: np.ndarray  # (lanes,)
    partial_sums: np.ndarray  # (PARTIAL_SUMS × R,)
    totals: np.ndarray  # (ACTIONS + A, R) over the last round
    mechanism: Any  # its own state
    unblended: Any = None  # an `Unblended`, where rewards are prosocial
    chosen: Any = None  # (lanes,) the actions chosen, where noise may play others


class Round(NamedTuple):
    """One round as the standard API shows it, in lanes."""

    action_set: tuple[int, ...]  # as in `Setup`
    role_set: tuple[int, ...]
    replicas: int
    observations: np.ndarray  # (d, lanes)
    actions: np.ndarray  # (lanes,) those chosen
    rewards: np.ndarray  # (lanes,)
    next_observations: np.ndarray  # (d, lanes)
    terminated: np.ndarray  # (lanes,)
    playing: Any  # (lanes,) or None where everyone plays
    roles: Any  # (lanes,) or None where there are none
    next_roles: Any


class Record(NamedTuple):
    """Each round's totals, as a `History` reports them."""

    payoff: np.ndarray  # (steps, runs) per game
    games: np.ndarray  # (steps, runs), or (1, runs) where every round has the same
    shares: np.ndarray  # (steps, A, runs)
