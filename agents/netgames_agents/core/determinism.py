"""Telling whether chance can enter a plain Python policy, from all the code and data that it can reach.

What is not known to be deterministic counts as random, so the answer errs only towards "it can".
"""

import gc
import inspect
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from netgames_agents.core.references import referents_of, steps_of

_DETERMINISTIC = {"builtins", "collections", "functools", "itertools", "math", "numpy", "operator", "typing"}
_OPEN_ENDED = {"__import__", "eval", "exec", "globals", "hash", "id", "input", "open"}
_PLAIN = (type(None), bool, int, float, str, bytes)


def may_use_chance(policy: Any) -> bool:
    seen = {}
    waiting = [policy]
    while waiting:
        item = waiting.pop()
        if type(item) in _PLAIN or id(item) in seen:
            continue
        seen[id(item)] = item  # holding it keeps its id from being reused
        parts = _parts_of(item)
        if parts is None:
            return True
        waiting.extend(parts)
    return False


def _parts_of(item: Any) -> Iterable[Any] | None:
    """Return what `item` can reach in one step, or None where that cannot be seen."""
    if isinstance(item, ModuleType):
        leads_to_random = item is np  # the whole module, so `np.random` too
        return () if _is_deterministic(item.__name__) and not leads_to_random else None
    if isinstance(item, type | FunctionType) and _is_deterministic(item.__module__):
        return ()
    if isinstance(item, FunctionType):
        steps = steps_of(item.__code__)
        imports = any(step.opname == "IMPORT_NAME" for step in steps)
        escapes = any(step.opname == "LOAD_GLOBAL" and step.argval in _OPEN_ENDED for step in steps)
        return None if imports or escapes else referents_of(item)
    if isinstance(item, type):
        members = [value for name, value in vars(item).items() if not name.startswith("__") or callable(value)]
        is_compiled = any(inspect.isbuiltin(member) or hasattr(member, "__objclass__") for member in members)
        return None if is_compiled else [*item.__bases__, *members]
    if isinstance(item, np.ndarray) and item.dtype.hasobject:
        return item.ravel().tolist()
    return [type(item), *gc.get_referents(item)]


def _is_deterministic(module: str | None) -> bool:
    parts = (module or "").lstrip("_").split(".")
    return parts[0] in _DETERMINISTIC and "random" not in parts
