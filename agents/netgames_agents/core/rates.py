"""Rates: the options of a learner that may be assigned, follow a schedule, or differ by agent."""

import math
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.schedules import Packed, Rate, Schedule, value_at
from netgames_agents.core.turn import Turn
from netgames_env import checks
from netgames_env.kernels.compiler import inline


class Limits(NamedTuple):
    least: float = 0
    most: float = 1
    positive: bool = False
    why: str = ""  # the reason for `most`, which the message gives


class OwnRate(NamedTuple):
    """A rate that a learner keeps in its state. Rules read it with `rate_of`."""

    schedule: Packed
    by_lane: np.ndarray | None  # (lanes,) where it differs by agent


@inline
def rate_of(rate: OwnRate, turn: Turn, lane: Any) -> float:
    """Return the value of a rate in the state, for this agent and step."""
    return _value(rate.by_lane, rate.schedule, turn.updates, lane)


@inline
def _value(by_lane: np.ndarray | None, schedule: Packed, step: int, lane: Any) -> float:
    if by_lane is None:
        return value_at(schedule, step)
    return by_lane[lane]


def is_by_agent(rate: Any) -> bool:
    return isinstance(rate, np.ndarray | list | tuple)


def checked(name: str, rate: Any, limits: Limits, n_agents: int) -> Rate:
    """Return a number or a schedule as it is, and an array by agent as a read-only copy."""
    if is_by_agent(rate):
        rate = _by_agent(name, rate, n_agents)
        extremes = [rate.min().item(), rate.max().item()]
    elif isinstance(rate, Schedule):
        extremes = [rate.start, rate.end]
    elif callable(rate):
        raise TypeError(f"{name} must be a number, Linear(start, end, steps) or Exponential(start, end, steps).")
    else:
        extremes = [rate]
    for value in extremes:
        if limits.positive and checks.number(name, value) <= 0:
            raise ValueError(f"{name} must be positive, not {value}. Use a small number, such as 1e-9.")
        if limits.why and checks.number(name, value) > limits.most:
            raise ValueError(f"{name} must be at most {limits.most:.6g}, not {value}. {limits.why}")
        checks.number(name, value, limits.least, limits.most)
    return rate


def _by_agent(name: str, rate: Any, n_agents: int) -> np.ndarray:
    values = np.array(rate if isinstance(rate, np.ndarray) else [checks.number(f"Each {name}", one) for one in rate])
    if values.dtype.kind not in "iuf" or np.ma.is_masked(rate):
        raise TypeError(f"{name} must hold a number for each agent, not {rate!r:.60}.")
    if values.shape != (n_agents,):
        raise ValueError(
            f"{name} has shape {values.shape}. Give one number, or one for each of the environment's {n_agents:,} "
            "agents in their order, including any that this learner does not control."
        )
    values = values.astype(float)
    values.flags.writeable = False  # a change in place would never reach the kernels
    return values


def packed(rate: Rate, replicas: int) -> OwnRate:
    """Return a checked rate as kernels take it."""
    if isinstance(rate, np.ndarray):
        return OwnRate((math.nan, math.nan, 1.0, False), np.repeat(rate, replicas))
    if isinstance(rate, Schedule):
        return OwnRate(rate.packed, None)
    return OwnRate((float(rate), float(rate), 1.0, False), None)  # a schedule that stays where it starts


def with_rate(state: Any, name: str, rate: OwnRate) -> Any:
    """Return the state with a new rate in the field of this name, at any depth, or the same state if it has none."""
    for field in getattr(state, "_fields", ()):
        part = getattr(state, field)
        new = rate if field == name and isinstance(part, OwnRate) else with_rate(part, name, rate)
        if new is not part:
            state = state._replace(**{field: new})
    return state
