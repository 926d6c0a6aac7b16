"""Reading and writing tables of shape (rows, actions, lanes).

These select among all the actions instead of indexing by one, which lets a loop over lanes vectorise.
"""

from typing import Any

import numpy as np

from netgames_agents.core.turn import CHOICE, Turn, actions_of, chance
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.randomness import below, happens


@inline
def highest(table: np.ndarray, row: Any, turn: Turn, lane: Any) -> float:
    """Return the highest entry in the agent's row."""
    best = table[row, 0, lane]
    for action in actions_of(turn):
        best = max(best, table[row, action, lane])
    return best


@inline
def played(table: np.ndarray, row: Any, turn: Turn, lane: Any) -> float:
    """Return the entry of the action just played."""
    value = table[row, 0, lane]
    for action in actions_of(turn):
        entry = table[row, action, lane]
        value = entry if turn.actions[lane] == action else value
    return value


@inline
def add_to_played(table: np.ndarray, row: Any, turn: Turn, lane: Any, change: float) -> None:
    """Add to the entry of the action just played."""
    for action in actions_of(turn):
        table[row, action, lane] += change if turn.actions[lane] == action else 0.0


@inline
def epsilon_greedy(table: np.ndarray, row: Any, turn: Turn, lane: Any) -> int:
    """Return any action with probability ε, else one of the best. An entry of −inf is no action."""
    bits, best = chance(turn, lane, CHOICE, turn.acts), highest(table, row, turn, lane)
    return any_reaching(table, row, turn, lane, -1e308 if happens(bits, turn.epsilon) else best, bits)


@inline
def argmax(table: np.ndarray, row: Any, turn: Turn, lane: Any, bits: Any) -> int:
    """Return one of the best actions, at random."""
    return any_reaching(table, row, turn, lane, highest(table, row, turn, lane), bits)


@inline
def any_reaching(table: np.ndarray, row: Any, turn: Turn, lane: Any, bar: float, bits: Any) -> int:
    """Return one of the actions whose entries are at least `bar`, at random."""
    flags = np.uint64(0)
    for action in actions_of(turn):
        flags |= np.uint64(table[row, action, lane] >= bar) << np.uint64(action)
    return any_flagged(flags, turn, bits)


@inline
def any_flagged(flags: Any, turn: Turn, bits: Any) -> int:
    """Return one of the actions whose bit is set in `flags`, at random."""
    count = passed = chosen = 0
    for action in actions_of(turn):
        count += int(np.int64(flags >> np.uint64(action))) & 1
    wanted = below(bits, count)
    for action in range(len(turn.action_set) - 1):
        passed += int(np.int64(flags >> np.uint64(action))) & 1
        chosen += passed <= wanted
    return chosen
