"""Checking a user's rules and state, and saying what is wrong in their terms and not in Numba's."""

import functools
import random
import re
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np

from netgames_agents.core.rates import OwnRate
from netgames_agents.core.references import reached_by
from netgames_agents.core.turn import Turn
from netgames_env import checks
from netgames_env.kernels.compiler import result_type
from netgames_env.kernels.lanes import SHARED, arrays_in, layout_of, map_leaves
from netgames_env.runner import read_only

_HINTS = {
    r"NRT required|Only accept returning of array": "Rules cannot make arrays. Loop over actions_of(turn) instead.",
    r"Untyped global name '(\w+)'": "Rules cannot use {0}. If it is a function of yours, mark it @inline.",
    r"No definition for lowering .*\.(\w+) = ": "state.{0} cannot be set. Keep what changes in an array by lane.",
    r"Unknown attribute '(\w+)' of type Turn": "turn has no {0!r}. {nearest}",
    r"setitem\(readonly array|Cannot modify readonly": (
        "It writes to a @shared table, which all threads only read. Keep what changes in an array by lane."
    ),
    r"Unknown attribute 'complete' of type none": (
        "It reaches its neighbors in a way that cannot be seen. Call degree_of or neighbors_of by name."
    ),
    r"Unknown attribute '(\w+)' of type none": (
        "It reads {0!r} of something that is None. If that is state.extra, call self.keep in __init__."
    ),
    r"getitem\(none": (
        "The round has not been played when choose or state_of is called. Read actions and rewards in learn or "
        "remember, and keep what choose needs in the state."
    ),
}
_NOT_YET = dict.fromkeys(["actions", "rewards", "next_observations", "terminated"])  # known only after the round


def check_rules(learner: Any, rules: dict[str, Any], turn: Turn) -> None:
    """Compile each rule with only what it may use: shared tables are read-only, and `choose` has no round to see."""
    state = getattr(learner, "state", None)
    name = type(learner).__name__
    if not isinstance(state, tuple):
        raise TypeError(
            f"{name}.__init__ must set self.state to a named tuple of numbers and arrays, not {state!r:.60}."
        )
    for path, array, layout in arrays_in(state):
        is_by_lane = layout is None and path != "/peers/in_role"  # that one is by replica
        if is_by_lane and array.size and array.shape[-1:] != (learner.lanes,):
            raise ValueError(
                f"state{path.replace('/', '.')} has shape {array.shape}, but its last axis must be the "
                f"{learner.lanes} lanes. Put tables that all agents only read into a named tuple marked @shared."
            )
    try:
        state_type = numba.typeof(map_leaves(_read_only_if_shared, state))
    except ValueError:
        raise TypeError(f"{name}.state may hold only numbers, arrays of numbers and named tuples of those.") from None
    for role, rule in rules.items():
        chooses = role in ("choose", "state_of")
        given = turn._replace(**_NOT_YET) if chooses else turn  # type: ignore[arg-type]
        _check_rule(rule, f"{name}.{role}", chooses, (state_type, numba.typeof(given), numba.uint64))


def variables_in(state: Any, name: str = "state") -> Iterator[str]:
    """Yield the names of the arrays that rules may write to, which is all but the rates and the shared tables."""
    if isinstance(state, np.ndarray):
        yield name
    elif isinstance(state, tuple) and not isinstance(state, OwnRate) and layout_of(state, None) != SHARED:
        for field, part in zip(getattr(state, "_fields", range(len(state))), state, strict=True):
            yield from variables_in(part, f"{name}.{field}")


def _read_only_if_shared(path: str, leaf: Any, layout: str | None) -> Any:
    return read_only(leaf) if layout == SHARED else leaf


@functools.cache
def _check_rule(rule: Any, name: str, chooses: bool, types: tuple[Any, ...]) -> None:
    code = getattr(rule, "__code__", None)
    if code is not None and not code.co_argcount - len(rule.__defaults__ or ()) <= 3 <= code.co_argcount:
        raise TypeError(f"{name} is a rule, and not a method, so it must take (state, turn, lane).")
    if any(map(_draws_unseeded, reached_by(rule))):
        raise TypeError(f"{name} uses a generator that no seed reaches. Use netgames_agents.rules.random(turn, lane).")
    try:
        result = result_type(rule, types)
    except (numba.NumbaError, NotImplementedError) as error:
        if hint := _missing_field(str(error), types[0]):
            raise TypeError(f"{name} cannot be compiled: {hint}") from None
        for pattern, hint in _HINTS.items():
            if found := re.search(pattern, str(error)):
                nearest = checks.suggestion(found.groups() and found[1], Turn._fields)
                raise TypeError(f"{name} cannot be compiled: {hint.format(*found.groups(), nearest=nearest)}") from None
        raise
    if chooses and not isinstance(result, numba.types.Integer | numba.types.Boolean):
        raise TypeError(f"{name} must return an integer in every branch, not {result}.")


def _missing_field(error: str, state_type: Any) -> str | None:
    """If the error is about a field that the state or its `extra` lacks, return where to find it or how to add it."""
    found = re.search(r"Unknown attribute '(\w+)' of type (\w+)", error)
    if found is None or not isinstance(state_type, numba.types.BaseNamedTuple):
        return None
    field, holder = found.groups()
    parts = dict(zip(state_type.fields, state_type.types, strict=True))
    extra = parts.get("extra")
    kept = getattr(extra, "fields", ())
    if holder == state_type.instance_class.__name__:
        if field in kept:
            return f"state has no {field!r}. What self.keep was given is in state.extra: write state.extra.{field}."
        return (
            f"state has no {field!r}, but only {', '.join(parts)}. Arrays that you give self.keep are in state.extra."
        )
    if extra is not None and kept and holder == extra.instance_class.__name__:
        return f"state.extra has no {field!r}, but only {', '.join(kept)}."
    return None


def _draws_unseeded(used: Any) -> bool:
    return isinstance(getattr(used, "__self__", None), random.Random | np.random.RandomState)
