"""Games that an agent and all its neighbors play together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.fixed import Fixed, read_only
from netgames_env.group_tables import cell_of, check_entries, counts_by_cell
from netgames_env.pair_game import MAX_ACTIONS, MAX_PAYOFF, action_names, checked_payoff


class GroupGame(Fixed):
    """An n-player game that every agent hosts with its neighbors. Action 0 cooperates and action 1 defects.

    `payoff(action, cooperators, size)` is what one player gets from one group. Both counts include that player.
    For other actions, or more, use `GroupGame.of_counts`.
    """

    _fixed = ("payoff", "actions", "takes_counts")
    actions: tuple[str, ...] = ("cooperate", "defect")
    takes_counts = False  # whether it is `payoff(action, counts)`

    def __init__(self, payoff: Callable[..., float], *, name: str = "custom") -> None:
        if not callable(payoff):
            raise TypeError(f"A group game needs a function payoff(action, cooperators, size), not {payoff!r}.")
        self.name = name
        self.payoff = payoff

    @staticmethod
    def of_counts(
        payoff: Callable[[int, tuple[int, ...]], float], actions: Sequence[str], *, name: str = "custom"
    ) -> "GroupGame":
        """Return a game with the named actions, in which one player gets `payoff(action, counts)` from one group.

        `counts` is a tuple with the group's players on each action, that player included.
        """
        if not callable(payoff):
            raise TypeError(f"GroupGame.of_counts needs a function payoff(action, counts), not {payoff!r}.")
        if isinstance(actions, str) or not isinstance(actions, Sequence):
            raise TypeError(f"actions must be a list of names, such as ['cooperate', 'defect'], not {actions!r}.")
        game = GroupGame(payoff, name=name)
        game.actions = action_names(actions, checks.integer("The number of actions", len(actions), 2, MAX_ACTIONS))
        game.takes_counts = True
        return game

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    def table(self, size: int) -> np.ndarray:
        """Return the payoffs in a group as (A, cells), laid out as in `group_tables`. Impossible cells are 0."""
        if isinstance(self.payoff, _Tables):
            return read_only(self.payoff.of_size(size))
        check_entries([size], self.n_actions)
        counts = counts_by_cell(size, self.n_actions)
        table = np.zeros(counts.shape)
        for action, is_taken in enumerate(counts > 0):
            table[action, is_taken] = self._payoffs_of(action, counts[:, is_taken], size)
        return table

    def totals(self, size: int) -> np.ndarray:
        """Return what a group pays in all, for each cell of its table."""
        return (counts_by_cell(size, self.n_actions) * self.table(size)).sum(axis=0)

    def _payoffs_of(self, action: int, counts: np.ndarray, size: int) -> Any:
        """Return an action's payoffs in the groups with these counts (A, groups)."""
        if isinstance(self.payoff, OnArrays):
            return self.payoff(action, counts)
        payoffs = []
        for group in zip(*counts.tolist(), strict=True):
            arguments = (action, group) if self.takes_counts else (action, group[0], size)
            value = self.payoff(*arguments)
            is_plain = type(value) in (float, int) and abs(value) <= MAX_PAYOFF
            payoffs.append(value if is_plain else checked_payoff(f"payoff{arguments}", value))
        return payoffs

    def tabulated(self, sizes: Iterable[int]) -> "GroupGame":
        """Return this game for the given group sizes only, as tables, which pickle where a lambda would not."""
        tables = {size: self.table(size) for size in sizes}
        if self.takes_counts:
            return GroupGame.of_counts(_TablesByCounts(tables), self.actions, name=self.name)
        return GroupGame(_Tables(tables), name=self.name)

    def __repr__(self) -> str:
        return f"<GroupGame {self.name!r}>"


class OnArrays(partial[Any]):
    """A payoff function of ours that takes the counts of many groups at once, as (A, groups)."""


@dataclass(frozen=True)
class _Tables:
    by_size: dict[int, np.ndarray]

    def __call__(self, action: int, cooperators: int, size: int) -> float:
        return self.of_size(size)[action, cooperators]

    def of_size(self, size: int) -> np.ndarray:
        if size not in self.by_size:
            raise ValueError(
                "An environment's group game is only known for that network's groups. Pass the original game."
            )
        return self.by_size[size]


class _TablesByCounts(_Tables):
    def __call__(self, action: int, counts: Sequence[int]) -> float:  # type: ignore[override]
        return self.of_size(sum(counts))[action, cell_of(counts)]
