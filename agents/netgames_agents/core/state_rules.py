"""States that a rule numbers: `state_of(table, turn, lane)`, which sees the turn as `choose` does."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.references import loads_attribute
from netgames_agents.core.turn import RATES, Turn, facing
from netgames_env.kernels.compiler import inline

START = "start"  # the name of the state before an episode's first round


class StateRule(NamedTuple):
    """A rule that numbers the states from 0, with their count and their names."""

    state_of: Callable[..., int]
    n_states: int
    name_of: Callable[[int], str]
    opponents: np.ndarray | None = None  # (lanes,) for a rule that counts them


class Numbering(NamedTuple):
    """A `StateRule` as kernels see it."""

    n_states: int
    opponents: np.ndarray | None
    faulty: np.ndarray | None  # (lanes,) set where a user's rule gave a state that does not exist


def own_state(learner: str, state_of: Callable[..., int], names: Any) -> StateRule:
    """Check the state that a user's class defines."""
    if not _are_distinct_names(names):
        raise TypeError(f"{learner}.state_names must list a different name for each state, not {names!r:.60}.")
    read = [name for name in (*RATES, "explore") if loads_attribute(state_of, name)]
    if read:
        raise TypeError(
            f"{learner}.state_of reads {read[0]}, which is not known ahead for the next state. "
            "Use turn.updates, or a rate of your own under another name."
        )
    return StateRule(state_of, len(names), name_of=tuple(names).__getitem__)


def _are_distinct_names(names: Any) -> bool:
    if isinstance(names, str) or not isinstance(names, Sequence) or not names:
        return False
    return all(isinstance(name, str) for name in names) and len(set(names)) == len(names)


state_of: Any = None  # the templates' callee, which `bind` supplies


def locate_by_rule(table: Any, turn: Turn, lane: Any) -> None:
    """Note the state that the agent acts in."""
    count = _counted(table.state_counts, lane, 0)
    number = state_of(table, facing(turn, turn.observations, turn.roles, turn.updates, count), lane)
    table.located.now[lane] = _existing(table.numbering.faulty, table.numbering.n_states, lane, np.uint64(number))


def locate_next_by_rule(table: Any, turn: Turn, lane: Any) -> None:
    """Note the state that the round has led to."""
    count = _counted(table.state_counts, lane, 1)
    number = state_of(table, facing(turn, turn.next_observations, turn.next_roles, turn.updates + 1, count), lane)
    table.located.after[lane] = _existing(table.numbering.faulty, table.numbering.n_states, lane, np.uint64(number))


@inline
def _counted(state_counts: np.ndarray | None, lane: Any, more: int) -> Any:
    """Add `more` to the lane's entry of `Table.state_counts`, and return that."""
    if state_counts is None:
        return None
    state_counts[lane] += more
    return state_counts[lane]


@inline
def _existing(faulty: np.ndarray | None, n_states: int, lane: Any, number: Any) -> Any:
    """Clip a state's number, since tables are indexed unchecked. Mark one that does not exist in `faulty` (lanes,)."""
    if faulty is None:
        return number
    faulty[lane] |= number >= np.uint64(n_states)
    return min(number, np.uint64(n_states - 1))
