"""Reading and writing tables of shape (rows, actions, lanes).

These select among all the actions instead of indexing by one, which lets a loop over lanes vectorise.
Where agents differ in their numbers of actions, the entries of those that an agent lacks are passed over.
"""

from typing import Any

import numpy as np

from netgames_agents.core.turn import Turn, actions_of, bits_of_call, has_action, note_chance
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.randomness import below, happens, uniform


@inline
def highest(table: np.ndarray, row: Any, turn: Turn, lane: Any) -> float:
    """Return the highest entry in the agent's row."""
    best = table[row, 0, lane]
    for action in actions_of(turn):
        value = table[row, action, lane]
        best = max(best, value) if has_action(turn, lane, action) else best
    return best


@inline
def _offered(table: np.ndarray, row: Any, action: int, turn: Turn, lane: Any) -> float:
    """Return the entry of an action, or −inf if the agent lacks it."""
    value = table[row, action, lane]
    return value if has_action(turn, lane, action) else -np.inf


@inline
def entry(table: np.ndarray, row: Any, action: Any, turn: Turn, lane: Any) -> float:
    """Return the entry of an action."""
    value = table[row, 0, lane]
    for other in actions_of(turn):
        candidate = table[row, other, lane]
        value = candidate if action == other else value
    return value


@inline
def add_to(table: np.ndarray, row: Any, action: Any, turn: Turn, lane: Any, change: float) -> None:
    """Add to the entry of an action."""
    for other in actions_of(turn):
        table[row, other, lane] += change if action == other else 0.0


@inline
def played(table: np.ndarray, row: Any, turn: Turn, lane: Any) -> float:
    """Return the entry of the action just played."""
    return entry(table, row, turn.actions[lane], turn, lane)


@inline
def add_to_played(table: np.ndarray, row: Any, turn: Turn, lane: Any, change: float) -> None:
    """Add to the entry of the action just played."""
    add_to(table, row, turn.actions[lane], turn, lane, change)


@inline
def epsilon_greedy(table: np.ndarray, row: Any, turn: Turn, lane: Any) -> int:
    """Return any action with probability ε, else one of the best. An entry of −inf is no action."""
    bits = bits_of_call(turn, lane)
    best = highest(table, row, turn, lane)
    bar = -1e308 if happens(bits, turn.epsilon) else best  # every action reaches the first
    return any_reaching(table, row, turn, lane, bar, bits)


@inline
def softmax(table: np.ndarray, row: Any, turn: Turn, lane: Any, temperature: float) -> int:
    """Return action a with a probability in proportion to exp(its entry / temperature).

    When not exploring, and at a temperature of 0, it returns one of the best.
    """
    bits = bits_of_call(turn, lane)
    if not turn.explore or temperature == 0:
        return argmax(table, row, turn, lane, bits)
    best = highest(table, row, turn, lane)
    inverse_temperature = min(1 / temperature, 1e308)
    total = 0.0
    for action in actions_of(turn):
        total += _exp((_offered(table, row, action, turn, lane) - best) * inverse_temperature)
    drawn = uniform(bits) * total
    cumulative = 0.0
    chosen = 0
    for action in range(len(turn.action_set) - 1):
        cumulative += _exp((_offered(table, row, action, turn, lane) - best) * inverse_temperature)
        chosen += cumulative <= drawn
    return chosen


@inline
def _exp(x: float) -> float:
    """Return exp(x) for x ≤ 0 to within 10⁻¹², far finer than a draw. Unlike `math.exp`, it lets a loop vectorise."""
    small = x * (1 / 256)
    power = 1 + small * (1 + small * (1 / 2 + small * (1 / 6 + small * (1 / 24 + small * (1 / 120)))))
    power = power if x > -40 else 0.0
    for _ in range(8):  # to the 256th
        power *= power
    return power


@inline
def argmax(table: np.ndarray, row: Any, turn: Turn, lane: Any, bits: Any) -> int:
    """Return one of the best actions, at random."""
    return any_reaching(table, row, turn, lane, highest(table, row, turn, lane), bits)


@inline
def any_reaching(table: np.ndarray, row: Any, turn: Turn, lane: Any, bar: float, bits: Any) -> int:
    """Return one of the actions whose entries are at least `bar`, at random."""
    flags = np.uint64(0)
    for action in actions_of(turn):
        reaches = (table[row, action, lane] >= bar) & has_action(turn, lane, action)
        flags |= np.uint64(reaches) << np.uint64(action)
    note_chance(turn, lane, are_several(flags))
    return any_flagged(flags, turn, bits)


@inline
def are_several(flags: Any) -> bool:
    """Whether more than one bit is set."""
    return flags & (flags - np.uint64(1)) != 0


@inline
def any_flagged(flags: Any, turn: Turn, bits: Any) -> int:
    """Return one of the actions whose bit is set in `flags`, at random."""
    if len(turn.action_set) == 2:  # the same action as below, in far fewer instructions
        has_first = flags & np.uint64(1) != 0
        has_second = flags & np.uint64(2) != 0
        return int((not has_first) | (has_second & (below(bits, 2) == 1)))
    count = 0
    for action in actions_of(turn):
        count += int(np.int64(flags >> np.uint64(action))) & 1
    wanted = below(bits, count)  # its place among the flagged actions
    passed = 0
    chosen = 0
    for action in range(len(turn.action_set) - 1):
        passed += int(np.int64(flags >> np.uint64(action))) & 1
        chosen += passed <= wanted
    return chosen
