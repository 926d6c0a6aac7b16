"""Checks on arguments, with errors that name the cause and the remedy."""

import difflib
import functools
import inspect
import math
import numbers
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")

MAX_BYTES = 2_000_000_000  # of one thing that is made on demand, such as a graph, a space or a set of frames


def suggestion(name: object, known: Iterable[str]) -> str:
    """Return a sentence or two with the nearest known name, and the choices where they are few."""
    choices = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), choices[:10_000], n=1)
    sentences = [f"Did you mean {match!r}?" for match in nearest]
    if len(choices) <= 20:
        sentences.append(f"Choose from: {', '.join(choices)}.")
    return " ".join(sentences)


def one_of(what: str, name: object, known: Iterable[str]) -> str:
    """Return `name` if it is among the known names."""
    choices = list(known)
    if not isinstance(name, str) or name not in choices:
        raise ValueError(f"Unknown {what} {name!r}. {suggestion(name, choices)}")
    return name


def integer(what: str, value: Any, least: int, most: float = math.inf) -> int:
    """Return `value` as an int, if it is a whole number in range."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{what} must be an integer, not {value!r}.")
    _check_range(what, int(value), least, most)
    return int(value)


def number(what: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    """Return `value` as a float, if it is a finite number in range."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{what} must be a number, not {value!r}.")
    if not math.isfinite(value):
        raise ValueError(f"{what} must be finite, not {value}.")
    _check_range(what, value, least, most)
    return float(value)


def flag(what: str, value: Any) -> bool:
    """Return `value` as a bool, if it is one: any text would otherwise count as true."""
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{what} must be True or False, not {value!r}.")
    return bool(value)


def _check_range(what: str, value: Any, least: float, most: float) -> None:
    if not least <= value <= most:
        allowed = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise ValueError(f"{what} must be {allowed}, not {value}.")


def fits(what: str, estimated_bytes: int, remedy: str) -> None:
    """Refuse to make something that would take too much memory."""
    if estimated_bytes > MAX_BYTES:
        raise ValueError(
            f"{what} would take about {estimated_bytes / 1e9:,.1f} GB, which is past the limit of "
            f"{MAX_BYTES / 1e9:g} GB. {remedy}"
        )


def no_unknown(names: Iterable[str], known: Iterable[str]) -> None:
    choices = list(known)
    for name in names:
        if name not in choices:
            raise TypeError(f"Unknown argument {name!r}. {suggestion(name, choices)}")


def known_arguments(function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function so that an unknown keyword argument is answered with the nearest known one."""
    parameters = inspect.signature(function).parameters
    known = [name for name in parameters if name != "self"]
    named = [name for name in known if parameters[name].kind is inspect.Parameter.KEYWORD_ONLY]

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        n_positional = len(parameters) - len(named)
        if len(args) > n_positional:
            raise TypeError(f"Give {args[n_positional]!r:.60} with its name, one of: {', '.join(named)}.")
        no_unknown(kwargs, known)
        return function(*args, **kwargs)

    return checked
