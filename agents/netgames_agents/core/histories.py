"""An agent's state as one integer: its recent rounds, or its observation in a task or in another environment."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.observations import NONE, commonest_action, own_action
from netgames_agents.core.state_rules import START
from netgames_agents.core.turn import Turn
from netgames_agents.core.view import View
from netgames_env import checks
from netgames_env.kernels.compiler import constant, inline


class Histories(NamedTuple):
    """A history's digits are its rounds, the newest lowest. Digit 0 is a round before the episode began."""

    depth: int  # rounds, or 0 where the observation is the state
    base: int  # the number of different digits
    shown: tuple[int, ...]  # compile-time constants: how many of the rounds observations show,
    with_opponents: tuple[int, ...]  # whether a round holds the opponents' commonest action beside the agent's own
    fits_float: tuple[int, ...]  # and whether a float holds every history exactly
    n_states: int
    oldest: int  # the place value of the oldest round
    record: np.ndarray  # (lanes,) the last history seen, for rounds that observations no longer show


def make_histories(view: View, horizon: int, with_opponents: bool) -> Histories | None:
    """Return None where there is no state."""
    base = 1 + view.n_actions * (view.n_actions + 1 if with_opponents else 1)
    longest = next(depth for depth in range(64) if base ** (depth + 1) >= 2**62)
    depth = checks.integer(f"With {view.n_actions} actions, horizon", horizon, 1, longest + 1) - 1
    if view.description is None or view.description.is_task:
        if depth:
            raise ValueError("In this environment the observation is the state. Use horizon=1.")
        n_states = view.n_states + (view.description is None)  # elsewhere, state 0 is that of an absent agent
        return Histories(0, base, (), (), (), n_states, 1, np.zeros(view.lanes, np.int64))
    if not depth:
        return None
    return Histories(
        depth=depth,
        base=base,
        shown=constant(min(depth, view.description.memory)),
        with_opponents=constant(with_opponents),
        fits_float=constant(base**depth < 2**52),
        n_states=base**depth,
        oldest=base ** (depth - 1),
        record=np.zeros(view.lanes, np.int64),
    )


def name_of_history(histories: Histories, actions: Sequence[str], history: int) -> str | None:
    """Return its rounds in words, the newest first, or None for a number that is no history."""
    rounds = []
    while history:
        history, digit = divmod(history, histories.base)
        if not digit:
            return None
        theirs, own = divmod(digit - 1, len(actions))
        met = f"mostly {actions[theirs - 1]}" if theirs else "nobody"
        rounds.append(f"played {actions[own]}, met {met}")
    return "; before that ".join(rounds) or START


@inline
def history_before(histories: Histories, turn: Turn, lane: Any) -> int:
    """Return the history that the agent acts on."""
    return _history(histories, turn, turn.observations, lane, turn.updates, histories.record[lane])


@inline
def history_after(histories: Histories, turn: Turn, lane: Any, before: Any) -> int:
    """Return the history that the round has led to, from the one `before` it."""
    older = np.int64(0)
    if histories.depth > len(histories.shown):  # dividing is slow
        older = _remainder(histories, before, histories.oldest) * histories.base
    return _history(histories, turn, turn.next_observations, lane, turn.updates + 1, older)


@inline
def _history(histories: Histories, turn: Turn, observations: np.ndarray, lane: Any, step: int, recorded: Any) -> int:
    """Return a history: the newest rounds from `observations` (d, lanes), and the older from the history `recorded`."""
    if len(histories.shown) == 0:
        return int(observations[0, lane])
    history = 0
    place_value = 1
    begun = True  # whether the episode had begun by that round
    for back in range(len(histories.shown)):
        own = own_action(turn, observations, lane, back)
        digit = 1 + own
        begun = begun & (own != NONE)
        if len(histories.with_opponents):
            digit += len(turn.action_set) * (1 + commonest_action(turn, observations, lane, back, step))
        history = history + digit * place_value * begun
        place_value = place_value * histories.base
    if histories.depth == len(histories.shown):
        return history
    older = recorded - _remainder(histories, recorded, place_value)
    return history + older * begun


@inline
def _remainder(histories: Histories, history: Any, place_value: int) -> Any:
    if len(histories.fits_float):  # dividing floats vectorises, and dividing integers does not
        return np.int64(history) - np.int64(np.float64(history) / np.float64(place_value)) * place_value
    return np.int64(np.uint64(history) % np.uint64(place_value))
