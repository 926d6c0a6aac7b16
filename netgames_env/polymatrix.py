"""Polymatrix games, in which each link has a bimatrix of its own. `games.py` has their factories."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.fixed import Fixed
from netgames_env.networks.network import Network

Link = tuple[Hashable, Hashable]  # the labels of its row and its column player


class Polymatrix(Fixed):
    """A two-player game on each link. An agent has all A `actions`, or the first few of them.

    Attributes:
        limits: No expected payoff is below the first, or above the second.
        is_bernoulli: Whether both players get one draw of 0 or 1, for which the tables hold the chance of 1.
    """

    _fixed = ("actions", "limits", "is_bernoulli", "links", "tables", "seed")

    def __init__(
        self, name: str, actions: Sequence[str], limits: tuple[float, float], is_bernoulli: bool = False
    ) -> None:
        self.name = name
        self.actions = tuple(actions)
        self.limits = limits
        self.is_bernoulli = is_bernoulli

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    @property
    def definition(self) -> list[Any]:
        """Plain data that is equal only for games that pay alike."""
        raise NotImplementedError

    def payoffs_on(self, network: Network) -> np.ndarray:
        """Return (links, A, A, 2), the expected bimatrices in the order and with the roles of `network.links`.

        A cell is NaN if one of the players lacks its action.
        """
        self._check_tables_fit(network.n_links)
        return self._payoffs_on(network)

    def action_counts_on(self, network: Network) -> np.ndarray:
        """Return (agents,) each one's number of actions."""
        return np.full(network.n_agents, self.n_actions)

    def _check_tables_fit(self, n_links: int) -> None:
        size = n_links * self.n_actions**2 * 2 * 8
        checks.fits(f"The tables of {n_links:,} links", size, "Use fewer links or actions.")

    def _payoffs_on(self, network: Network) -> np.ndarray:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<Polymatrix {self.name!r} with {self.n_actions} actions>"


class GivenPolymatrix(Polymatrix):
    """`tables` is (links, A, A, 2), with each bimatrix filled up with NaN."""

    def __init__(
        self, name: str, actions: Sequence[str], links: Sequence[Link], bimatrices: Sequence[np.ndarray]
    ) -> None:
        payoffs = np.concatenate(bimatrices, axis=None)
        super().__init__(name, actions, (float(payoffs.min()), float(payoffs.max())))
        self._counts = _counts_by_label(links, bimatrices)
        self._check_tables_fit(len(links))
        tables = np.full((len(links), self.n_actions, self.n_actions, 2), np.nan)
        for table, bimatrix in zip(tables, bimatrices, strict=True):
            table[: bimatrix.shape[0], : bimatrix.shape[1]] = bimatrix
        self.links = tuple(links)
        self.tables = tables

    def action_counts_on(self, network: Network) -> np.ndarray:
        """An agent without links has no table. It has all the actions if the others do, and otherwise only one."""
        if_isolated = self.n_actions if min(self._counts.values()) == self.n_actions else 1
        return np.array([self._counts.get(label, if_isolated) for label in network.labels])

    @property
    def definition(self) -> list[Any]:
        return [list(map(repr, self.links)), self.tables]

    def _payoffs_on(self, network: Network) -> np.ndarray:
        unused = {link: number for number, link in enumerate(self.links)}
        payoffs = np.empty((network.n_links, *self.tables.shape[1:]))
        for number, (row, column) in enumerate(network.links.T.tolist()):
            link = network.labels[row], network.labels[column]
            if link in unused:
                payoffs[number] = self.tables[unused.pop(link)]
            elif link[::-1] in unused:
                payoffs[number] = self.tables[unused.pop(link[::-1])].transpose(1, 0, 2)[..., ::-1]
            else:
                raise ValueError(f"The link {link!r} has no table. Give one for each link, by its nodes' labels.")
        if unused:
            raise ValueError(
                f"There is a table for {next(iter(unused))!r}, which the network does not link. Remove that table."
            )
        return payoffs


def _counts_by_label(links: Sequence[Link], bimatrices: Sequence[np.ndarray]) -> dict[Hashable, int]:
    """Return each agent's number of actions, on which all its tables must agree."""
    firsts: dict[Hashable, tuple[int, Link]] = {}
    for link, bimatrix in zip(links, bimatrices, strict=True):
        for label, count in zip(link, bimatrix.shape[:2], strict=True):
            first_count, first_link = firsts.setdefault(label, (count, link))
            if count != first_count:
                raise ValueError(
                    f"In the table of the link {link!r}, {label!r} has {count} actions, but in that of {first_link!r} "
                    f"it has {first_count}. Give a row for each action of a link's first agent, and a column for "
                    "each of its second."
                )
    return {label: count for label, (count, _) in firsts.items()}


class RandomPolymatrix(Polymatrix):
    def __init__(self, actions: Sequence[str], seed: int) -> None:
        super().__init__("random_polymatrix", actions, (0.0, 1.0))
        self.seed = seed

    @property
    def definition(self) -> list[Any]:
        return ["random", self.n_actions, self.seed]

    def _payoffs_on(self, network: Network) -> np.ndarray:
        return np.random.default_rng(self.seed).random((network.n_links, self.n_actions, self.n_actions, 2))


class Chain0101(Polymatrix):
    _MEANS = ((0.75, 1.0), (0.25, 0.9))

    def __init__(self) -> None:
        super().__init__("chain_0101", ("zero", "one"), (0.25, 1.0), is_bernoulli=True)

    @property
    def definition(self) -> list[Any]:
        return ["0101"]

    def _payoffs_on(self, network: Network) -> np.ndarray:
        row, column = network.links
        earlier_is_even = np.minimum(row, column) % 2 == 0
        is_upright = earlier_is_even == (row < column)  # on a directed network the later agent may be the row player
        means = np.where(is_upright[:, None, None], self._MEANS, np.transpose(self._MEANS))
        return np.stack([means, means], axis=-1)
