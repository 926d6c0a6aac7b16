"""Two-player games, and the checks of their payoffs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netgames_env import checks
from netgames_env.fixed import Fixed, read_only

MAX_ACTIONS = 64
MAX_PAYOFF = 1e100  # leaves room for any sum over links and steps


class Game(Fixed):
    """A two-player game, from an (A, A) matrix of a symmetric game or an (A, A, 2) bimatrix.

    Attributes:
        payoffs: (A, A, 2). `[a, b]` holds the row and the column player's expected payoffs
            when the row plays a and the column b.
        outcomes: (A, A, K, 2), the payoffs that each cell can give.
        probabilities: (A, A, K), the chance of each outcome.
    """

    _fixed = ("actions", "outcomes", "probabilities")

    def __init__(self, payoffs: ArrayLike, *, name: str = "custom", actions: Sequence[str] | None = None) -> None:
        table = payoff_array(payoffs)
        if table.ndim == 2:
            table = np.stack([table, table.T], axis=-1)
        self.name = name
        self.actions = action_names(actions, len(table))
        self.outcomes = table[:, :, None, :]
        self.probabilities = np.ones(self.outcomes.shape[:3])

    @classmethod
    def common(cls, matrix: ArrayLike, *, name: str = "custom", actions: Sequence[str] | None = None) -> "Game":
        """Return the game that pays both players `matrix[row action, column action]`."""
        table = payoff_array(matrix)
        if table.ndim != 2:
            raise ValueError("Game.common takes one (A, A) matrix. For a bimatrix, use Game(bimatrix).")
        return cls(np.stack([table, table], axis=-1), name=name, actions=actions)

    @classmethod
    def stochastic(
        cls, cells: Sequence[Sequence[Any]], *, name: str = "custom", actions: Sequence[str] | None = None
    ) -> "Game":
        """Return a game whose payoffs are drawn once per game played.

        `cells[a][b]` is an outcome, or a dict from outcomes to their probabilities. An outcome is a number that
        both players get, or a (row payoff, column payoff) tuple.
        """
        if any(not isinstance(row, Sequence | np.ndarray) or len(row) != len(cells) for row in cells):
            raise ValueError(f"The cells must form a square: give each of the {len(cells)} rows {len(cells)} cells.")
        game = cls(np.zeros((len(cells), len(cells))), name=name, actions=actions)
        drawn = {(a, b): _distribution(cell, a, b) for a, row in enumerate(cells) for b, cell in enumerate(row)}
        most_outcomes = max(len(chances) for _, chances in drawn.values())
        all_outcomes = np.zeros((len(cells), len(cells), most_outcomes, 2))
        probabilities = np.zeros(all_outcomes.shape[:3])
        for cell, (outcomes, chances) in drawn.items():
            all_outcomes[cell][: len(chances)] = outcomes
            probabilities[cell][: len(chances)] = chances
        vars(game).update(outcomes=read_only(all_outcomes), probabilities=read_only(probabilities))
        return game

    @property
    def payoffs(self) -> np.ndarray:
        return read_only((self.outcomes * self.probabilities[..., None]).sum(axis=2))

    @property
    def is_stochastic(self) -> bool:
        return self.outcomes.shape[2] > 1

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<Game {self.name!r} with {self.n_actions} actions>"


def checked_payoff(what: str, value: Any) -> float:
    return checks.number(what, value, -MAX_PAYOFF, MAX_PAYOFF)


def payoff_array(payoffs: ArrayLike, *, square: bool = True) -> np.ndarray:
    """Check a symmetric game or a bimatrix. Only the latter can do without being `square`."""
    shapes = f"Give an (A, A) matrix for a symmetric game, or an (A, {'A' if square else 'B'}, 2) bimatrix."
    if callable(payoffs):
        raise TypeError("The game is a function. Call it, as in games.stag_hunt(), or wrap it in GroupGame.")
    try:
        table = np.array(payoffs)
    except ValueError:
        raise ValueError(f"The payoffs are ragged: their rows or cells differ in length. {shapes}") from None
    if table.dtype.kind not in "biuf":
        raise TypeError(f"The payoffs must be real numbers, not {payoffs!r:.80}. {shapes}")
    if isinstance(payoffs, tuple | list) and table.ndim == 3 and len(table) == 2 and not _has_tuple_cells(payoffs):
        raise ValueError(
            "Two matrices are ambiguous. For the two players' payoffs, give np.stack([A, B], axis=-1). "
            "For rows of cells, write each cell as a (row, column) tuple in a list of lists, or give one array."
        )
    if table.ndim < 2 or table.shape[2:] not in ((), (2,)):
        raise ValueError(f"The payoffs have shape {table.shape}, which is not square, nor a bimatrix. {shapes}")
    if table.shape[0] != table.shape[1] and (square or table.ndim == 2):
        raise ValueError(f"The payoffs have shape {table.shape}, which is not square. {shapes}")
    for count in table.shape[:2]:
        checks.integer("The number of actions", count, 1, MAX_ACTIONS)
    table = table.astype(float)
    is_valid = np.abs(table) <= MAX_PAYOFF
    if not is_valid.all():
        cell = np.argwhere(~is_valid)[0]
        checked_payoff(f"The payoff at {cell.tolist()}", table[tuple(cell)])  # raises the error
    return table


def _has_tuple_cells(rows: Sequence[Any]) -> bool:
    """Whether it is a list of lists of tuples. Only that tells a 2 × 2 bimatrix from a pair of 2 × 2 matrices."""
    if not (isinstance(rows, list) and all(isinstance(row, list) for row in rows)):
        return False
    return all(isinstance(cell, tuple) for row in rows for cell in row)


def action_names(names: Sequence[str] | None, count: int) -> tuple[str, ...]:
    if names is None:
        return tuple(f"action {action}" for action in range(count))
    if len(names) != count:
        raise ValueError(f"The game has {count} actions, so give {count} names, not {len(names)}.")
    return tuple(map(str, names))


def _distribution(cell: Any, a: int, b: int) -> tuple[list[list[float]], np.ndarray]:
    """Return one cell's (row, column) outcomes and their probabilities."""
    where = f"cell [{a}][{b}]"
    distribution = cell.items() if isinstance(cell, Mapping) else [(cell, 1.0)]
    outcomes = []
    chances = []
    for outcome, chance in distribution:
        if isinstance(outcome, list):
            raise TypeError(
                f"The list in {where} is ambiguous: write {{outcome: probability}} or a (row, column) tuple."
            )
        pair = outcome if isinstance(outcome, tuple) and len(outcome) == 2 else (outcome, outcome)
        payoffs = [checked_payoff(f"A payoff in {where}", payoff) for payoff in pair]
        if checks.number(f"A probability in {where}", chance, 0, 1) > 0:
            outcomes.append(payoffs)
            chances.append(chance)
    if not math.isclose(sum(chances), 1, abs_tol=1e-6):
        raise ValueError(f"The probabilities in {where} must add up to 1, not {sum(chances)}.")
    return outcomes, np.array(chances, dtype=float) / sum(chances)
