"""Numbering the observations of a Discrete or a MultiDiscrete space from 0, as the states of a table."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete

from netgames_env.runner import one_action

MAX_STATES = 2**24 - 1  # observations travel as float32

Countable = Discrete | MultiDiscrete


def count_states(agent: Any, space: Countable) -> int:
    """Return the number of observations in an agent's space, unless it is past the limit."""
    count = int(space.n) if isinstance(space, Discrete) else math.prod(space.nvec.ravel().tolist())
    if count > MAX_STATES:
        shown = f"{count:,}" if count < 10**15 else f"about 10^{math.log10(count):.0f}"
        raise ValueError(
            f"The observation space of {agent} has {shown} states, which is past the limit of {MAX_STATES:,}. "
            "Wrap the environment to observe fewer numbers, or coarser ones."
        )
    return count


def state_number(agent: Any, space: Countable, observation: Any) -> int:
    """Check an observation, and return its number. In a MultiDiscrete space the last entry counts fastest."""
    if isinstance(space, Discrete):
        return one_action(agent, observation, int(space.n), int(space.start), "observation")
    entries = np.asarray(observation, object)
    if entries.shape != space.shape:
        raise ValueError(f"The observation of {agent} must have shape {space.shape}, not {entries.shape}.")
    sizes = space.nvec.ravel().tolist()
    starts = space.start.ravel().tolist()
    number = 0
    for place, entry in enumerate(entries.flat):
        digit = one_action(agent, entry, sizes[place], starts[place], f"entry {place} in the observation")
        number = number * sizes[place] + digit
    return number
