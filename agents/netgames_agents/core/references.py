"""Reading off a function what it refers to."""

import dis
import functools
import gc
import itertools
from collections.abc import Callable, Container, Iterator
from types import CodeType, ModuleType
from typing import Any


@functools.lru_cache(maxsize=1024)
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


def referents_of(function: Any) -> list[Any]:
    """Return the globals that it loads, the variables that it closes over, and its arguments' defaults."""
    closed_over = [value for cell in function.__closure__ or () for value in gc.get_referents(cell)]
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return [*globals_of(function, lambda module: True), *closed_over, *defaults]


@functools.cache
def reached_by(rule: Any) -> list[Any]:
    """Return a rule, and all that it refers to directly or through other compiled functions."""
    reached = {id(rule): rule}
    waiting = [rule]
    while waiting:
        for value in referents_of(waiting.pop()):
            function = getattr(value, "py_func", value if hasattr(value, "inlined") else None)
            if function is not None and id(value) not in reached:
                waiting.append(function)
            reached[id(value)] = value
    return list(reached.values())


def loads_attribute(rule: Any, name: str) -> bool:
    """Whether a rule, or a compiled function that it leads to, loads an attribute of this name from anything."""
    functions = [getattr(used, "py_func", used) for used in reached_by(rule)]
    steps = [step for function in functions if hasattr(function, "__code__") for step in steps_of(function.__code__)]
    return any(step.opname == "LOAD_ATTR" and step.argval == name for step in steps)


def reads(function: Any, attributes: Container[str], is_owner: Callable[[Any], bool], also_whole: bool = False) -> bool:
    """Whether it loads `variable.attribute`, from a global or closed-over variable that `is_owner` accepts.

    With `also_whole`, any other use of that variable counts too, such as passing it on.
    """
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    closed_over = {name: value for name, cell in cells for value in gc.get_referents(cell)}
    scopes = {"LOAD_GLOBAL": function.__globals__, "LOAD_DEREF": closed_over}
    return any(
        (following.argval in attributes if following.opname in ("LOAD_ATTR", "LOAD_METHOD") else also_whole)
        and is_owner(scopes[step.opname].get(step.argval))
        for step, following in itertools.pairwise(steps_of(function.__code__))
        if step.opname in scopes
    )
