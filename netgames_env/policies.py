"""Letting a learner play without changing it. Compiled learners register their own ways with the generic functions."""

import copy
import gc
import inspect
import operator
import random
from collections.abc import Callable, Mapping
from functools import partial, singledispatch
from types import BuiltinMethodType, CellType, FunctionType
from typing import Any

import numpy as np

_STEP = ("observations", "actions", "rewards", "next_observations", "terminations", "truncations")


@singledispatch
def playing_copy(
    learner: Any, memo: Mapping[int, Any] | None = None, seed: int = 0
) -> tuple[Callable[[Any], Any], Callable[..., None]]:
    """Return the greedy `act` of a new deep copy of a learner, and the method with which that copy follows each step.

    That method is `remember` if the learner has it, and otherwise `update`. Both take the same arguments.

    Args:
        learner: An object with `act(observations, explore)`.
        memo: What not to copy, as in `copy.deepcopy`. With `{id(env): other}`, the copy holds `other` wherever the
            learner holds `env`. `other` may be `env` itself. The mapping is left as it is.
        seed: For the copy's random generators.
    """
    name = type(learner).__name__
    player = private_copy(learner, memo or {}, seed)
    if not _takes(player.act, "observations", explore=False):
        raise TypeError(f"To play greedily, {name}.act must take explore=False.")
    act = partial(player.act, explore=False)

    method = "remember" if callable(getattr(player, "remember", None)) else "update"
    follow = getattr(player, method, _ignore)
    if not _takes(follow, *_STEP):
        raise TypeError(f"{name}.{method} is called after each round, so it must take ({', '.join(_STEP)}).")
    if player is learner or (inspect.isfunction(follow) and follow.__closure__):
        raise TypeError(
            f"{name} plays as a copy, so that it stays as it is, but the copy's {method} would change the original. "
            "Write the learner as a class that keeps its state in attributes."
        )
    return act, follow


@singledispatch
def admit_policy(policy: Any, env: Any) -> None:
    """Let a policy play here, or refuse it if it can be told that it was made for another environment."""


def private_copy(learner: Any, memo: Mapping[int, Any], seed: int) -> Any:
    """Return a deep copy whose random generators are seeded anew. Each episode's would otherwise draw the same."""
    copies = dict(memo)
    try:
        player = copy.deepcopy(learner, copies)
    except Exception as error:
        raise TypeError(
            f"{type(learner).__name__} plays as a copy, so that it stays as it is, but it cannot be copied: {error}. "
            "Give it a __deepcopy__ method, or pass a function from observations to actions."
        ) from error
    for original, part in copies.items():
        if original not in memo:
            reseed(part, seed)
            _rebind_functions_in(part, copies)
    return player


def _rebind_functions_in(part: Any, copies: Mapping[int, Any]) -> None:
    """`deepcopy` leaves functions as they are, so `self.pick = lambda: self.best` would still read the original."""
    holder = part if isinstance(part, dict | list) else getattr(part, "__dict__", None)
    if isinstance(holder, dict | list):
        items = holder.items() if isinstance(holder, dict) else enumerate(holder)
        for key, value in items:
            if isinstance(value, FunctionType | BuiltinMethodType):
                holder[key] = _rebound(value, copies)


def _rebound(function: Any, copies: Mapping[int, Any]) -> Any:
    """Return a function that works on the copy of each object that this one holds."""
    if isinstance(function, BuiltinMethodType):  # such as `self.rng.random`
        owner = id(function.__self__)
        return getattr(copies[owner], function.__name__) if owner in copies else function
    cells = []
    for cell in function.__closure__ or ():
        copied = [copies[id(value)] for value in gc.get_referents(cell) if id(value) in copies]
        cells.append(CellType(*copied) if copied else cell)
    if all(map(operator.is_, cells, function.__closure__ or ())):
        return function
    rebound = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, tuple(cells))
    rebound.__kwdefaults__ = function.__kwdefaults__
    vars(rebound).update(vars(function))
    return rebound


@singledispatch
def reseed(part: Any, seed: int) -> None:
    """Give a part of a copy random draws of its own, if it makes any."""
    if isinstance(part, np.random.Generator):
        bits = part.bit_generator
        bits.state = type(bits)([int(part.integers(2**63)), seed]).state
    elif isinstance(part, np.random.RandomState):
        part.seed([part.randint(2**31 - 1), seed % 2**32])
    elif isinstance(part, random.Random):
        part.seed(f"{part.getrandbits(64)} {seed}")


def _takes(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def _ignore(*step: Any) -> None:
    """Follow a step for a policy that has no memory."""
