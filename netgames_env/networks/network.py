"""A network as arrays."""

import hashlib
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from netgames_env.fixed import Fixed, read_only

MAX_AGENTS = 10_000_000
MAX_LINKS = 50_000_000
MAX_WEIGHT = 1e100


class Network(Fixed):
    """Agents 0 to n − 1, and the links between them.

    Attributes:
        weights: (links,) positive, or None where the network is unweighted.
        labels: Each agent's node, as the user named it.
        complete: Whether everyone is linked to everyone without those links being given.
        columns: The width of the grid, for a lattice.
        positions: (agents, 2) where its file or graph puts each agent, with y pointing up, or None. For pictures.
        notes: What was merged, dropped or filled in when it was read.
    """

    _fixed = ("n_agents", "links", "weights", "labels", "complete", "degrees")
    positions: np.ndarray | None = None

    def __init__(
        self,
        n_agents: int,
        links: np.ndarray | None,
        weights: np.ndarray | None = None,
        labels: Sequence[Hashable] | None = None,
    ) -> None:
        self.n_agents = n_agents
        self.weights = weights
        self.labels = range(n_agents) if labels is None else labels
        self.complete = links is None
        self.columns: int | None = None
        self.notes: list[str] = []
        if links is not None:
            self.links = np.ascontiguousarray(links, np.uint32)

    @classmethod
    def from_pairs(
        cls,
        n_agents: int,
        tails: np.ndarray,
        heads: np.ndarray,
        *,
        weights: np.ndarray | None = None,
        directed: bool = False,
        labels: Sequence[Hashable] | None = None,
    ) -> "Network":
        """Drop self-loops and links of weight 0, and merge parallel and reciprocal links, adding their weights."""
        check_size(n_agents, len(tails) // 2)
        kept = tails != heads
        given = len(kept)
        self_loops = int((~kept).sum())
        if weights is not None:
            _check_weights(tails, heads, weights, range(n_agents) if labels is None else labels)
            kept &= weights > 0
        tails = tails[kept].astype(np.int64)
        heads = heads[kept].astype(np.int64)
        pairs, merged = np.unique(pair_numbers(n_agents, tails, heads), return_inverse=True)
        if not len(pairs):
            raise ValueError("The network has no links, so nobody would play. Link at least two different nodes.")
        check_size(n_agents, len(pairs))
        links = np.array(np.divmod(pairs, n_agents))
        if directed:
            backwards = np.bincount(merged, tails < heads) == 0
            links[:, backwards] = links[::-1, backwards]
        if weights is not None:
            weights = np.bincount(merged, weights[kept])
        network = cls(n_agents, links, weights, labels)
        changes = {
            "self-loops dropped": self_loops,
            "links of weight 0 dropped": given - self_loops - len(merged),
            "parallel or reciprocal links merged": len(merged) - len(pairs),
        }
        network.notes = [f"{count:,} {change}" for change, count in changes.items() if count]
        return network

    @property
    def parts(self) -> tuple["Network", ...]:
        """The one network that all replicas share. `OwnNetworks` has one for each."""
        return (self,)

    @cached_property
    def by_label(self) -> dict[str, int]:
        """The agents by their nodes' labels as text, which cannot be taken for agents' numbers."""
        others = {str(label): agent for agent, label in enumerate(self.labels) if type(label) is not str}
        texts = {label: agent for agent, label in enumerate(self.labels) if type(label) is str}
        return others | texts  # of the labels 1 and "1", the text wins

    @cached_property
    def has_other_numbers(self) -> bool:
        """Whether any node's label is the number of another agent."""
        if isinstance(self.labels, range) and self.labels.start == 0:
            return False
        return any(label.isdecimal() and label != str(agent) for label, agent in self.by_label.items())

    def check_not_a_label(self, number: int) -> None:
        """Refuse an agent's number that is also the label of another agent's node."""
        if self.has_other_numbers and self.by_label.get(str(number), number) != number:
            raise ValueError(
                f"{number} could be an agent's number or a node's label. Write \"{number}\" in quotes for that node, "
                f'or "agent_{number}" for the agent with that number.'
            )

    def place(self, positions: np.ndarray) -> None:
        """Keep the agents' positions, unless one is missing, or most are placeholders that lie on top of each other."""
        if not np.isfinite(positions).all():
            return
        n_points = len(np.unique(positions @ [1, 1j]))  # complex numbers sort faster than rows
        if n_points > self.n_agents / 2:
            self.positions = positions

    def note_missing_weights(self, count: int) -> None:
        """Note how many of the given links had no weight, and so got 1."""
        if count:
            self.notes.append(f"{count:,} links without a weight given weight 1")

    def __str__(self) -> str:
        weighted = "" if self.weights is None else " weighted"
        return "; ".join([f"{self.n_agents:,} nodes, {self.n_links:,}{weighted} links", *self.notes])

    @cached_property
    def links(self) -> np.ndarray:
        """(2, links): each link's row player, then its column player. A complete network lists them on demand."""
        check_size(self.n_agents, self.n_links)
        return read_only(np.array(np.triu_indices(self.n_agents, 1), np.uint32))

    @property
    def n_links(self) -> int:
        return self.n_agents * (self.n_agents - 1) // 2 if self.complete else self.links.shape[1]

    @property
    def link_weights(self) -> np.ndarray:
        return np.ones(self.links.shape[1]) if self.weights is None else self.weights

    @cached_property
    def degrees(self) -> np.ndarray:
        if self.complete:
            return read_only(np.full(self.n_agents, self.n_agents - 1, np.int64))
        return read_only(np.bincount(self.links.ravel(), minlength=self.n_agents))

    @property
    def strengths(self) -> np.ndarray:
        """The total weight of each agent's links."""
        if self.weights is None:
            return self.degrees.astype(float)
        return np.bincount(self.links.ravel(), np.tile(self.weights, 2), self.n_agents)

    @property
    def edge_index(self) -> np.ndarray:
        """(2, 2 × links) int64: every link from its row player, then every link from its column player."""
        return np.concatenate([self.links, self.links[::-1]], axis=1, dtype=np.int64)

    @property
    def edge_weight(self) -> np.ndarray:
        """The weight of each column of `edge_index`."""
        return np.concatenate([np.tile(part.link_weights, 2) for part in self.parts])

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the agents, the links and their weights."""
        digest = hashlib.sha256(str((self.n_agents, self.complete)).encode())
        if not self.complete:
            digest.update(self.links.astype("<u4").tobytes() + self.link_weights.astype("<f8").tobytes())
        return digest.hexdigest()[:16]


def pair_numbers(n_agents: int, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """Return one number for each pair of agents, the same in either direction."""
    return np.minimum(tails, heads).astype(np.int64, copy=False) * n_agents + np.maximum(tails, heads)


def _check_weights(tails: np.ndarray, heads: np.ndarray, weights: np.ndarray, labels: Sequence[Hashable]) -> None:
    is_valid = (weights >= 0) & (weights <= MAX_WEIGHT)
    if not is_valid.all():
        link = is_valid.argmin()
        raise ValueError(
            f"The link between {labels[tails[link]]!r} and {labels[heads[link]]!r} has weight {weights[link]}. "
            "Weights must be finite and not negative: correct it, or use weight=None."
        )


def check_size(n_agents: int, n_links: int) -> None:
    if n_agents > MAX_AGENTS:
        raise ValueError(f"{n_agents:,} agents are past the limit of {MAX_AGENTS:,}. Use a smaller network.")
    if n_links > MAX_LINKS:
        raise ValueError(
            f"{n_links:,} links are past the limit of {MAX_LINKS:,}. Use fewer agents or a sparser network. "
            "Under interaction='matching' or 'random_neighbor', the network 'complete' needs no list of links."
        )
