"""Checking users' actions, which reach the kernels only through here."""

import numbers
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.faces.dicts import MAPPINGS
from netgames_env.kernels.compiler import kernel
from netgames_env.kernels.lanes import span
from netgames_env.kernels.transposing import to_lanes

_BYTES = bytes(range(256))


def one_action(agent: object, action: Any, n_actions: int, start: int = 0, what: str = "action") -> int:
    """Return an action as an int counted from `start`. It may come as any whole number, or an array of just one."""
    value = action.item() if getattr(action, "shape", None) in ((), (1,)) else action
    is_number = isinstance(value, numbers.Real)
    if not (is_number and start <= value < start + n_actions and value == int(value)):
        raise out_of_range(agent, action, n_actions, start, what)
    return int(value) - start


def out_of_range(agent: object, value: Any, count: int, start: int = 0, what: str = "action") -> ValueError:
    return ValueError(f"The {what} of {agent} must be an integer from {start} to {start + count - 1}, not {value!r}.")


def actions_from_dict(actions: Any, agents: list[str], n_actions: int, counts: np.ndarray | None = None) -> np.ndarray:
    """Return one action for each of `agents` as (agents,) uint8. `counts` is as `Description.action_counts`."""
    if not isinstance(actions, MAPPINGS):
        raise TypeError(f"Actions must be a dict from agents' names to actions, not {type(actions).__name__}.")
    if len(actions) == len(agents):
        try:
            in_order = actions.values() if list(actions) == agents else map(actions.get, agents)
            packed = bytearray(in_order)  # type: ignore[arg-type]
            if not packed.translate(None, _BYTES[:n_actions]):  # nothing is left without the valid actions
                chosen = np.frombuffer(packed, np.uint8)
                if counts is None or (chosen < counts).all():
                    return chosen
        except (TypeError, ValueError):
            pass  # not all small integers: find out which
    if unknown := actions.keys() - set(agents):
        agent = next(iter(unknown))
        raise ValueError(f"There is an action for an unknown agent {agent!r}. {checks.suggestion(agent, agents)}")
    for agent in agents:
        if agent not in actions:
            raise ValueError(f"The action of {agent} is missing. Every agent acts in every round.")
    pairs = zip(agents, _each(n_actions, counts, len(agents)).tolist(), strict=True)
    return np.array([one_action(agent, actions[agent], count) for agent, count in pairs], np.uint8)


def actions_from_array(
    actions: Any, replicas: int, n_agents: int, n_actions: int, counts: np.ndarray | None = None
) -> np.ndarray:
    """Return (replicas, agents) actions as (lanes,) uint8."""
    array = np.asarray(actions)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"Actions must be an array of integers, not {actions!r:.80}.")
    if array.shape != (replicas, n_agents):
        raise ValueError(f"Actions must have shape (num_envs, agents) = {(replicas, n_agents)}, not {array.shape}.")
    narrow = np.empty(array.size, np.uint8)
    is_plain = array.dtype.kind != "f" and array.dtype.isnative
    is_surely_valid = is_plain and _narrow(array.ravel().view(f"u{array.itemsize}"), narrow) < n_actions
    if is_surely_valid and counts is not None:
        is_surely_valid = (narrow.reshape(replicas, n_agents).max(axis=0) < counts).all()
    if not is_surely_valid:
        each = _each(n_actions, counts, n_agents)
        is_wrong = ~np.isin(array, np.arange(n_actions)) | (array >= each)
        if is_wrong.any():
            replica, agent = np.argwhere(is_wrong)[0]
            raise out_of_range(f"agent_{agent} in replica {replica}", array[replica, agent].item(), int(each[agent]))
        narrow[:] = array.ravel()
    lanes = np.empty((1, array.size), np.uint8)
    to_lanes(narrow.reshape(replicas, n_agents, 1), lanes)
    return lanes[0]


def _each(n_actions: int, counts: np.ndarray | None, n_agents: int) -> np.ndarray:
    """Return each agent's number of actions."""
    return np.full(n_agents, n_actions) if counts is None else counts


@kernel
def _narrow(actions: np.ndarray, narrow: np.ndarray) -> int:
    """Copy actions into bytes, and return the highest. Read without its sign, a negative one is too high as well."""
    highest = actions[0]
    for place in span(0, len(actions)):
        narrow[place] = actions[place]
        highest = max(highest, actions[place])
    return highest
