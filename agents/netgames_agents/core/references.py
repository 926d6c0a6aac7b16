"""Reading off a function what it refers to."""

import dis
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any


def steps_of(code: CodeType) -> list[dis.Instruction]:
    """Return the instructions of some code, and of the functions and comprehensions inside it."""
    own = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    return own + [step for inner in code.co_consts if isinstance(inner, CodeType) for step in steps_of(inner)]


def globals_of(function: Any, enters: Callable[[str], bool]) -> Iterator[Any]:
    """Yield the globals that it loads. `module.name` yields that attribute, where `enters` accepts the module."""
    steps = steps_of(function.__code__)
    for place, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
            value = function.__globals__[step.argval]
            while isinstance(value, ModuleType) and enters(value.__name__):
                place += 1
                if steps[place].opname not in ("LOAD_ATTR", "LOAD_METHOD") or not hasattr(value, steps[place].argval):
                    break
                value = getattr(value, steps[place].argval)
            yield value
