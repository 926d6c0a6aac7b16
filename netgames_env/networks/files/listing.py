"""Nodes and links as a file lists them, on their way to a `Network`."""

import math
from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.networks.network import Network

NOWHERE = (math.nan, math.nan)


class Listing:
    """Collects one graph's nodes and links, in any order. Values stay as the file has them until they are needed.

    Args:
        weight: The attribute that holds the links' weights, if they are wanted.
        strict: Whether to refuse a node that is listed twice or not at all, rather than note it.
    """

    def __init__(self, weight: str | None, *, strict: bool) -> None:
        self._weight = weight
        self._strict = strict
        self._agents: dict[Hashable, int] = {}
        self._labels: list[Any] = []
        self._positions: list[tuple[float, float]] = []
        self._repeated_nodes = 0
        self._ends: list[Hashable] = []  # each link's source, then its target
        self._directed: list[bool] = []
        self._values: list[Any] = []
        self._attribute_names: set[str] = set()

    def add_node(self, node: Hashable, label: Any = None, position: tuple[float, float] = NOWHERE) -> None:
        if node is None:
            raise ValueError("a node has no id. Give it one, or export the network again.")
        if node not in self._agents:
            self._agents[node] = len(self._agents)
            self._labels.append(label)
            self._positions.append(position)
        elif self._strict:
            raise ValueError(f"two nodes have the id {node!r}. Give each its own.")
        else:
            self._repeated_nodes += 1

    def add_link(self, source: Hashable, target: Hashable, directed: bool, attributes: dict[str, Any]) -> None:
        if source in (None, "") or target in (None, ""):
            raise ValueError(f"link {len(self._directed) + 1} lacks a source or a target. Fill it in, or remove it.")
        self._ends += source, target
        self._directed.append(directed)
        if self._weight is not None:
            self._values.append(attributes.get(self._weight))
            self._attribute_names.update(attributes)

    def network(self, notes: Sequence[str] = ()) -> Network:
        """Return the network, with its nodes named by their labels if each has its own, and otherwise by their ids."""
        unlisted = [end for end in dict.fromkeys(self._ends) if end not in self._agents]
        if unlisted and self._strict:
            raise ValueError(
                f"a link ends at {unlisted[0]!r}, which is no node's id. Add the node, or remove the link."
            )
        for node in unlisted:
            self.add_node(node)
        ends = np.array([self._agents[end] for end in self._ends], np.int64).reshape(-1, 2)
        ends = np.where(np.array(self._directed, bool)[:, None], ends, np.sort(ends, axis=1))
        order = np.argsort(ends[:, 0], kind="stable")  # as in networkx, so that parallel weights add up to the same bit
        network = Network.from_pairs(
            len(self._agents),
            ends[order, 0],
            ends[order, 1],
            weights=self._weights()[order] if self._values else None,
            directed=True,
            labels=self._labels if are_names(self._labels) else list(self._agents),
        )
        network.note_missing_weights(self._values.count(None))
        if unlisted:
            network.notes.append(f"{len(unlisted):,} nodes added that only links name")
        if self._repeated_nodes:
            network.notes.append(f"{self._repeated_nodes:,} nodes merged with another of the same id")
        network.notes += notes
        network.place(np.array(self._positions))
        return network

    def _weights(self) -> np.ndarray:
        if all(value is None for value in self._values):
            known = sorted(self._attribute_names - {self._weight, "source", "target"})
            remedy = checks.suggestion(self._weight, known) if known else ""
            raise ValueError(f"no link has the attribute {self._weight!r}. {remedy or 'Use weight=None.'}")
        weights = np.array([1.0 if value is None else number(value) for value in self._values])
        if np.isnan(weights).any():
            link = int(np.isnan(weights).argmax())
            source, target = self._ends[2 * link : 2 * link + 2]
            raise ValueError(
                f"the {self._weight!r} of the link between {source!r} and {target!r} must be one number, "
                f"not {self._values[link]!r:.60}. Correct it, or use weight=None."
            )
        return weights


def are_names(labels: Collection[Any]) -> bool:
    """Whether every node has a label of its own."""
    return all(isinstance(label, str | int) for label in labels) and len(set(labels)) == len(labels)


def is_from_1_to(numbers: np.ndarray, most: int) -> np.ndarray:
    """Return which of the numbers are among 1, 2, …, `most`."""
    return np.clip(np.floor(numbers), 1, most) == numbers


def number(value: Any) -> float:
    """Return a file's value as a number, or NaN if it is none."""
    try:
        return float(value)
    except (ValueError, TypeError, OverflowError):
        text = value.strip().lower() if isinstance(value, str) else ""
    if text in ("true", "false"):
        return float(text == "true")
    try:
        return float.fromhex(text) if "0x" in text else math.nan  # as graph-tool writes its numbers
    except (ValueError, OverflowError):
        return math.nan


def position(x: Any, y: Any, *, y_down: bool = False) -> tuple[float, float]:
    """Return a node's position with y pointing up. `y_down` says that the file counts from the top, like a screen."""
    if x is None or y is None:
        return NOWHERE
    return number(x), -number(y) if y_down else number(y)
