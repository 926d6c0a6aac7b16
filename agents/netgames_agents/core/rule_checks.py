"""Checking a user's rules and state, and saying what is wrong in their terms and not in Numba's."""

import functools
import random
import re
from typing import Any

import numba
import numpy as np

from netgames_agents.core.references import globals_of
from netgames_agents.core.turn import Turn
from netgames_env import checks
from netgames_env.kernels.compiler import result_type
from netgames_env.kernels.lanes import arrays_in

_HINTS = {
    r"NRT required|Only accept returning of array": "Rules cannot make arrays. Loop over actions_of(turn) instead.",
    r"Untyped global name '(\w+)'": "Rules cannot use {0}. If it is a function of yours, mark it @inline.",
    r"No definition for lowering .*\.(\w+) = ": "state.{0} cannot be set. Keep what changes in an array by lane.",
    r"Unknown attribute '(\w+)' of type Turn": "turn has no {0!r}. {nearest}",
}


def check_rules(learner: Any, turn: Turn) -> None:
    state, name = getattr(learner, "state", None), type(learner).__name__
    if not isinstance(state, tuple):
        raise TypeError(
            f"{name}.__init__ must set self.state to a named tuple of numbers and arrays, not {state!r:.60}."
        )
    for path, array, layout in arrays_in(state):
        if layout is None and array.size and array.shape[-1:] != (learner.lanes,):
            raise ValueError(
                f"state{path.replace('/', '.')} has shape {array.shape}, but its last axis must be the "
                f"{learner.lanes} lanes. Put tables that all agents only read into a named tuple marked @shared."
            )
    try:
        types = numba.typeof(state), numba.typeof(turn), numba.uint64
    except ValueError:
        raise TypeError(f"{name}.state may hold only numbers, arrays of numbers and named tuples of those.") from None
    for role in ("choose", "learn", "remember"):
        _check_rule(getattr(type(learner), role), f"{name}.{role}", role == "choose", types)


@functools.cache
def _check_rule(rule: Any, name: str, chooses: bool, types: tuple[Any, ...]) -> None:
    if _draws_unseeded(rule, set()):
        raise TypeError(f"{name} uses a generator that no seed reaches. Use netgames_agents.rules.random(turn, lane).")
    try:
        result = result_type(rule, types)
    except (numba.NumbaError, NotImplementedError) as error:
        for pattern, hint in _HINTS.items():
            if found := re.search(pattern, str(error)):
                nearest = checks.suggestion(found.groups() and found[1], Turn._fields)
                raise TypeError(f"{name} cannot be compiled: {hint.format(*found.groups(), nearest=nearest)}") from None
        raise
    if chooses and not isinstance(result, numba.types.Integer | numba.types.Boolean):
        raise TypeError(f"{name} must return an integer in every branch, not {result}.")


def _draws_unseeded(rule: Any, seen: set[Any]) -> bool:
    seen.add(rule)
    for value in globals_of(rule, lambda module: True):
        inner = getattr(value, "py_func", value if hasattr(value, "inlined") else None)
        if isinstance(getattr(value, "__self__", None), random.Random | np.random.RandomState):
            return True
        if inner is not None and inner not in seen and _draws_unseeded(inner, seen):
            return True
    return False
