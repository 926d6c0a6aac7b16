"""Refusing an assignment to a learner that would be ignored."""

import difflib
import inspect
from collections.abc import Collection
from types import FrameType
from typing import Any


def is_own_method(frame: FrameType | None, learner: Any) -> bool:
    """Whether `frame` runs a method of this learner, which may set any attribute that it likes."""
    if frame is None or not frame.f_code.co_argcount:
        return False
    return frame.f_code.co_varnames[0] == "self" and frame.f_locals.get("self") is learner


def check_assignment(learner: Any, name: str, rates: Collection[str], others: Collection[str]) -> None:
    """Refuse an option, one of the `others`, and what looks like a misspelling of them or of the learner's `rates`."""
    kind = type(learner).__name__
    assignable = f" You can assign {', '.join(rates)}." if rates else ""
    options = options_of(type(learner))
    if name in options:
        raise AttributeError(f"{name} cannot be changed. Make a new {kind}.{assignable}")
    known = [*rates, *options, *others]
    if difflib.get_close_matches(name, known, cutoff=0.8) or any(rate.startswith(name) for rate in rates):
        raise AttributeError(f"{kind} has no option {name!r}, so assigning it would change nothing.{assignable}")


def options_of(kind: type) -> set[str]:
    """Return the names of the arguments that a class of learner takes after `self` and `env`."""
    parameters = list(inspect.signature(kind.__init__).parameters.values())[2:]  # type: ignore[misc]
    return {p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)} | {"seed"}
