"""A policy at play in one episode: greedy, with its memory running, and without changing the original."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.view import View


class Rehearsal(NamedTuple):
    """A copy of a policy, for one episode."""

    act: Callable[[Any], Any]  # from observations to greedy actions
    follow: Callable[..., None]  # takes each step, as `update` does
    by_chance: Callable[[], np.ndarray | bool]  # by replica: whether a random draw may have decided an action so far
    hears_rewards: bool  # whether a reward can change a later action


class Stage(NamedTuple):
    """The settings of one rehearsal."""

    seed: int = 0  # gives the copy random draws of its own
    view: View | None = None  # how a compiled learner is to take and give data, if not as it was made to
    copies: dict[int, Any] | None = None  # as `copy.deepcopy`'s memo: what stands in for the environment
