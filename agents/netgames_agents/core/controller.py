"""What `train` and `evaluate` ask of our own learners and populations, beyond `act` and `update`."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from netgames_agents.core.turn import Experience
from netgames_agents.core.view import View

Kernel = Callable[[Any, Experience, int, int], None]  # (mind, experience, first lane, last lane)
Rehearsal = tuple[Callable[[Any], Any], Callable[..., None]]


class Controller:
    rounds_read = 0  # the past rounds that it reads from observations
    _divisible = True  # threads may share one replica, because learning writes only to an agent's own lane
    _vectorised = True  # neighboring replicas run faster together

    @property
    def _is_compiled(self) -> bool:
        """Whether the kernels do all that `act` and `update` do."""
        raise NotImplementedError

    @property
    def _is_steady(self) -> bool:
        """Whether its greedy actions are the same in every round."""
        raise NotImplementedError

    @property
    def _kernels(self) -> tuple[Kernel, Kernel]:
        """The kernel that acts, and the one that learns."""
        raise NotImplementedError

    def _mind(self) -> Any:
        """Return the kernels' first argument."""
        raise NotImplementedError

    def _count(self, acts: int, updates: int) -> None:
        """Note that the kernels have run."""
        raise NotImplementedError

    def _room(self, mind: Any) -> float:
        """Return the steps that `mind`, or some replicas of it, can take before `_reserve` must be called."""
        return math.inf

    def _reserve(self) -> None:
        """Make room for at least one more step."""

    def _check_fits(self, env: Any) -> None:
        """Refuse an environment that it was not made for, or cannot play whole."""
        raise NotImplementedError

    def _check_can_learn(self, env: Any) -> None:
        """Refuse an environment whose structure is not the one that it would learn by."""
        raise NotImplementedError

    def _rehearsal(self, skip: int = 0, view: View | None = None) -> Rehearsal:
        """Return a copy's greedy `act`, and an `update` with which that copy follows an episode but learns nothing.

        The copy skips `skip` steps' random draws, and takes and gives data as `view` does, if there is one.
        """
        raise NotImplementedError


def as_written(learner: Any, base: Any) -> bool:
    """False where a subclass or a patch has replaced `act` or `update`, and expects them to be called."""
    methods = ((getattr(learner, name), getattr(base, name)) for name in ("act", "update"))
    return all(getattr(own, "__func__", own) is original for own, original in methods)


def is_learner(candidate: Any) -> bool:
    return not isinstance(candidate, type) and hasattr(candidate, "act") and hasattr(candidate, "update")


def rehearsal_of(policy: Any, skip: int = 0, view: View | None = None) -> Rehearsal:
    """`Controller._rehearsal`, also for a plain Python learner or a function."""
    if isinstance(policy, Controller):
        return policy._rehearsal(skip, view)
    if not is_learner(policy):
        return policy, lambda *step: None
    try:
        inspect.signature(policy.act).bind(None, explore=False)
    except TypeError:
        raise TypeError(f"To be scored, {type(policy).__name__}.act must take explore=False.") from None
    return partial(policy.act, explore=False), lambda *step: None
