"""Every agent's action at a few steps of a cell's first run, with all that it takes to draw them."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_env import checks
from netgames_env.runner import Network, agent_grid

MAX_SNAPSHOTS = 100


class Snapshots(NamedTuple):
    steps: np.ndarray  # (samples,) counted from 1
    actions: np.ndarray  # (samples, agents)
    network: Network  # with its `links` and `positions`. Out of a store, it has no weights and none of its own labels

    @property
    def grid(self) -> np.ndarray | None:
        """(rows, columns) the agent in each cell of a lattice, and −1 in an empty one. None for other networks."""
        return agent_grid(self.network)


def checked_snapshots(name: str, given: Any, steps: int) -> tuple[int, ...]:
    if isinstance(given, str) or not isinstance(given, Sequence | np.ndarray):
        raise TypeError(f"{name} must be a list of steps, such as [1, 10, 100], not {given!r}.")
    if len(given[: MAX_SNAPSHOTS + 1]) > MAX_SNAPSHOTS:
        raise ValueError(f"A study keeps at most {MAX_SNAPSHOTS} {name}. For more, use train(record='actions').")
    return tuple(sorted({checks.integer(f"Each step in {name}", step, 1, steps) for step in given}))


def actions_as_bytes(snapshots: Snapshots) -> bytes:
    return _as_bytes({"steps": snapshots.steps, "actions": snapshots.actions})


def network_as_bytes(network: Network) -> bytes:
    """Equal networks give equal bytes."""
    parts = {
        "n_agents": np.array(network.n_agents),
        "links": None if network.complete else network.links,
        "positions": network.positions,
        "grid": agent_grid(network),
    }
    return _as_bytes({name: part for name, part in parts.items() if part is not None})


def from_bytes(actions: bytes, network: bytes) -> Snapshots:
    played = _arrays(actions)
    parts = _arrays(network)
    labels = _cells(parts["grid"]) if "grid" in parts else None
    drawn = Network(int(parts["n_agents"]), parts.get("links"), labels=labels)
    drawn.positions = parts.get("positions")
    return Snapshots(played["steps"], played["actions"], drawn)


def _cells(grid: np.ndarray) -> list[tuple[int, int]]:
    """Return each agent's (row, column)."""
    filled = grid >= 0
    by_agent = np.argwhere(filled)[np.argsort(grid[filled])]
    return [(row, column) for row, column in by_agent.tolist()]


def _as_bytes(arrays: dict[str, Any]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def _arrays(content: bytes) -> dict[str, np.ndarray]:
    return dict(np.load(io.BytesIO(content), allow_pickle=False))
