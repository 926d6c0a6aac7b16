"""Rates that change as a learner learns."""

import math
from dataclasses import dataclass

import numpy as np

from netgames_env import checks
from netgames_env.kernels.compiler import inline

Packed = tuple[float, float, float, bool]  # start, end, steps, whether it is exponential


@dataclass(frozen=True)
class Schedule:
    start: float
    end: float
    steps: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "start", checks.number("A schedule's start", self.start))
        object.__setattr__(self, "end", checks.number("A schedule's end", self.end))
        object.__setattr__(self, "steps", checks.integer("A schedule's steps", self.steps, 1, 2**62))

    def __call__(self, step: int) -> float:
        """Return the value after `step` updates."""
        return value_at(self.packed, step)

    @property
    def packed(self) -> Packed:
        return self.start, self.end, float(self.steps), isinstance(self, Exponential)


class Linear(Schedule):
    """Goes from `start` to `end` in equal steps over `steps` updates, and stays there."""


class Exponential(Schedule):
    """Goes from `start` to `end` in equal ratios over `steps` updates, and stays there."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.start, self.end) <= 0:
            raise ValueError("An Exponential schedule never reaches 0. Give it positive ends, or use Linear.")


SCHEDULES = {"linear": Linear, "exponential": Exponential}
Rate = float | Schedule | np.ndarray  # an array has a number for each agent


@inline
def value_at(schedule: Packed, step: int) -> float:
    """Return the value after `step` updates. No branch skips the work, so the compiler can lift it out of any loop."""
    start, end, steps, exponential = schedule
    in_ratios = start * math.exp(math.log(end / start if exponential else 1.0) * min(step / steps, 1.0))
    in_steps = start + (end - start) * (step / steps)
    on_the_way = in_ratios if exponential else in_steps
    return end if step >= steps else on_the_way
