"""The states that `state=` chooses from: an agent's own last action, its opponents' counts, or both.

State 0 is an episode's start, and where counts are kept it also follows a round without an opponent.
"""

import itertools
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from netgames_agents.core.observations import NONE, count_before, own_action
from netgames_agents.core.state_rules import START, StateRule
from netgames_agents.core.turn import Turn, actions_of
from netgames_agents.core.view import View
from netgames_env import checks
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import in_lanes

_MOST_OPPONENTS = 2**21  # up to here, a share in float32 gives back the exact count


@inline
def _own_action(table: Any, turn: Turn, lane: Any) -> int:
    return 1 + own_action(turn, turn.observations, lane, 0)


@inline
def _opponent_counts(table: Any, turn: Turn, lane: Any) -> int:
    return 1 + _rank_of_counts(turn, lane, table.numbering.opponents[lane])


@inline
def _both(table: Any, turn: Turn, lane: Any) -> int:
    own = own_action(turn, turn.observations, lane, 0)
    rank = _rank_of_counts(turn, lane, table.numbering.opponents[lane])
    return 0 if (own == NONE) | (rank == NONE) else 1 + rank * len(turn.action_set) + own


@inline
def _rank_of_counts(turn: Turn, lane: Any, opponents: int) -> int:
    """Number the counts on all actions but the last, whose count follows from them. Return NONE if nobody was met.

    With sₖ the sum of the first k counts, the number is Σ C(sₖ + k − 1, k), as in the combinatorial number system.
    It does not depend on the degree, and with two actions it is the count on the first.
    """
    rank = 0
    so_far = 0  # sₖ
    met = 0
    for action in actions_of(turn):
        count = count_before(turn, lane, action, opponents)
        met += count
        if action < len(turn.action_set) - 1:
            so_far = min(so_far + count, opponents)  # a wrapper may show shares that add up to more than 1
            rank += _binomial(so_far + action, action + 1)
    return rank if met else NONE


@inline
def _binomial(n: int, k: int) -> int:
    """Return C(n, k), for k ≥ 1."""
    ways = n
    for taken in range(1, k):
        ways = ways * (n - taken) // (taken + 1)
    return ways


def _counts_of_rank(rank: int, n_counts: int) -> list[int]:
    """Undo `_rank_of_counts`."""
    sums = [0] * (n_counts + 1)
    for k in range(n_counts, 0, -1):
        if k == 1:
            sums[k] = rank
        else:  # the largest sum whose term is at most the rank
            sums[k] = next(s for s in itertools.count() if math.comb(s + k, k) > rank)
        rank -= math.comb(sums[k] + k - 1, k)
    return np.diff(sums).tolist()


def _played(actions: Sequence[str], number: int) -> str:
    return f"played {actions[number - 1]}" if number else START


def _met(actions: Sequence[str], number: int) -> str:
    if not number:
        return START
    counts = _counts_of_rank(number - 1, len(actions) - 1)
    if not counts:  # the game has only one action
        return f"met {actions[0]}"
    return "met " + ", ".join(f"{count} {actions[action]}" for action, count in enumerate(counts))


def _played_and_met(actions: Sequence[str], number: int) -> str:
    rank, own = divmod(number - 1, len(actions))
    return f"{_played(actions, 1 + own)}, {_met(actions, 1 + rank)}" if number else START


def last_round_state(name: str, view: View) -> StateRule:
    """Return the state that has this name, unless the environment's observations cannot give it."""
    checks.one_of("state", name, ["opponent_counts", "own_action", "both"])
    if view.description is None or view.description.is_task:
        raise ValueError("In this environment the observation is the state. Leave state out.")
    actions = view.description.actions
    if name == "own_action":
        return StateRule(_own_action, 1 + len(actions), partial(_played, actions))
    opponents = _opponents_of(view, name)
    most = int(opponents.max())
    ranks = math.comb(most + len(actions) - 1, most)
    if most > _MOST_OPPONENTS or ranks * len(actions) >= 2**60:
        raise ValueError(
            f"{most:,} opponents can be counted on {len(actions)} actions in too many ways for state={name!r}. "
            "Use horizon=2, whose state has their commonest action."
        )
    if name == "opponent_counts":
        return StateRule(_opponent_counts, 1 + ranks, partial(_met, actions), opponents)
    return StateRule(_both, 1 + ranks * len(actions), partial(_played_and_met, actions), opponents)


def _opponents_of(view: View, name: str) -> np.ndarray:
    """Return (lanes,) how many opponents each agent has in a round. Observations show only their shares."""
    description = view.description
    assert description is not None
    others = "Use state='own_action', horizon=2, or a state of your own."
    if description.interaction == "matching":
        return np.ones(view.lanes, np.int32)
    if description.interaction != "all_neighbors":
        raise ValueError(
            f"Under {description.interaction} no agent observes how many opponents it had, so state={name!r} "
            f"cannot count them. {others}"
        )
    if description.network.weights is not None:
        raise ValueError(
            f"On a weighted network an agent observes shares of weight, from which state={name!r} cannot count "
            f"its opponents. {others} To ignore the weights, use weight=None."
        )
    return in_lanes([part.degrees for part in description.network.parts], view.replicas).astype(np.int32)
