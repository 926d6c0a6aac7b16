"""Games: the named ones, and the ways to state your own."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netgames_env import checks
from netgames_env.fixed import Fixed, read_only
from netgames_env.group_tables import cell_of, check_entries, counts_by_cell, possible_payoffs
from netgames_env.polymatrix import Chain0101, GivenPolymatrix, Link, Polymatrix, RandomPolymatrix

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
        table = _payoff_array(payoffs)
        if table.ndim == 2:
            table = np.stack([table, table.T], axis=-1)
        self.name = name
        self.actions = _action_names(actions, len(table))
        self.outcomes = table[:, :, None, :]
        self.probabilities = np.ones(self.outcomes.shape[:3])

    @classmethod
    def common(cls, matrix: ArrayLike, *, name: str = "custom", actions: Sequence[str] | None = None) -> "Game":
        """Return the game that pays both players `matrix[row action, column action]`."""
        table = _payoff_array(matrix)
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
        all_outcomes = np.zeros((len(cells), len(cells), max(len(chances) for _, chances in drawn.values()), 2))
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
        game.actions = _action_names(actions, checks.integer("The number of actions", len(actions), 2, MAX_ACTIONS))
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
        if isinstance(self.payoff, _OnArrays):
            return self.payoff(action, counts)
        payoffs = []
        for group in zip(*counts.tolist(), strict=True):
            arguments = (action, group) if self.takes_counts else (action, group[0], size)
            value = self.payoff(*arguments)
            is_plain = type(value) in (float, int) and abs(value) <= MAX_PAYOFF
            payoffs.append(value if is_plain else _payoff(f"payoff{arguments}", value))
        return payoffs

    def tabulated(self, sizes: Iterable[int]) -> "GroupGame":
        """Return this game for the given group sizes only, as tables, which pickle where a lambda would not."""
        tables = {size: self.table(size) for size in sizes}
        if self.takes_counts:
            return GroupGame.of_counts(_TablesByCounts(tables), self.actions, name=self.name)
        return GroupGame(_Tables(tables), name=self.name)

    def __repr__(self) -> str:
        return f"<GroupGame {self.name!r}>"


AnyGame = Game | GroupGame | Polymatrix


class _OnArrays(partial[Any]):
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


def _payoff(what: str, value: Any) -> float:
    return checks.number(what, value, -MAX_PAYOFF, MAX_PAYOFF)


def _payoff_array(payoffs: ArrayLike, *, square: bool = True) -> np.ndarray:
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
    for cell in np.argwhere(~(np.abs(table) <= MAX_PAYOFF)):
        _payoff(f"The payoff at {cell.tolist()}", table[tuple(cell)])
    return table


def _has_tuple_cells(rows: Sequence[Any]) -> bool:
    """Whether it is a list of lists of tuples. Only that tells a 2 × 2 bimatrix from a pair of 2 × 2 matrices."""
    if not (isinstance(rows, list) and all(isinstance(row, list) for row in rows)):
        return False
    return all(isinstance(cell, tuple) for row in rows for cell in row)


def _action_names(names: Sequence[str] | None, count: int) -> tuple[str, ...]:
    if names is None:
        return tuple(f"action {action}" for action in range(count))
    if len(names) != count:
        raise ValueError(f"The game has {count} actions, so give {count} names, not {len(names)}.")
    return tuple(map(str, names))


def _distribution(cell: Any, a: int, b: int) -> tuple[list[list[float]], np.ndarray]:
    """Return one cell's (row, column) outcomes and their probabilities."""
    where = f"cell [{a}][{b}]"
    distribution = cell.items() if isinstance(cell, Mapping) else [(cell, 1.0)]
    outcomes, chances = [], []
    for outcome, chance in distribution:
        if isinstance(outcome, list):
            raise TypeError(
                f"The list in {where} is ambiguous: write {{outcome: probability}} or a (row, column) tuple."
            )
        pair = outcome if isinstance(outcome, tuple) and len(outcome) == 2 else (outcome, outcome)
        payoffs = [_payoff(f"A payoff in {where}", payoff) for payoff in pair]
        if checks.number(f"A probability in {where}", chance, 0, 1) > 0:
            outcomes.append(payoffs)
            chances.append(chance)
    if not math.isclose(sum(chances), 1, abs_tol=1e-6):
        raise ValueError(f"The probabilities in {where} must add up to 1, not {sum(chances)}.")
    return outcomes, np.array(chances, dtype=float) / sum(chances)


def _either(first: float, second: float) -> dict[float, float]:
    return {first: 0.5, second: 0.5}


def prisoners_dilemma(*, reward: float = 3, sucker: float = 0, temptation: float = 5, punishment: float = 1) -> Game:
    """Defecting pays more whatever the other does, yet mutual cooperation beats mutual defection."""
    return Game([[reward, sucker], [temptation, punishment]], name="prisoners_dilemma", actions=GroupGame.actions)


def weak_dilemma(*, temptation: float = 1.05) -> Game:
    """Nowak and May's (1992) dilemma: a cooperator earns 1 from a cooperator, and a defector `temptation`. Else 0."""
    return Game([[1.0, 0.0], [temptation, 0.0]], name="weak_dilemma", actions=GroupGame.actions)


def donation(*, benefit: float = 5, cost: float = 1) -> Game:
    """A cooperator pays `cost` for the other to get `benefit`."""
    benefit, cost = _payoff("benefit", benefit), _payoff("cost", cost)
    return Game([[benefit - cost, -cost], [benefit, 0]], name="donation", actions=GroupGame.actions)


def coordination(*, n_actions: int = 2) -> Game:
    """1 for a match, else 0."""
    return Game(np.eye(checks.integer("n_actions", n_actions, 1, MAX_ACTIONS)), name="coordination")


def stag_hunt(*, stag: float = 4, hare: float = 3) -> Game:
    """The stag takes two hunters, and the hare is safe."""
    return Game([[stag, 0], [hare, hare]], name="stag_hunt", actions=("stag", "hare"))


def snowdrift(*, benefit: float = 4, cost: float = 2) -> Game:
    """Both benefit if anyone cooperates, and the cooperators split the cost."""
    benefit, cost = _payoff("benefit", benefit), _payoff("cost", cost)
    return Game([[benefit - cost / 2, benefit - cost], [benefit, 0]], name="snowdrift", actions=GroupGame.actions)


def battle_of_the_sexes() -> Game:
    """Both want to match, the row player on action 0 and the column player on action 1."""
    return Game([[(3, 2), (0, 0)], [(0, 0), (2, 3)]], name="battle_of_the_sexes", actions=("opera", "football"))


def matching_pennies() -> Game:
    """The row player wins 1 from the column player on a match, and loses 1 otherwise."""
    return Game([[(1, -1), (-1, 1)], [(-1, 1), (1, -1)]], name="matching_pennies", actions=("heads", "tails"))


def rock_paper_scissors() -> Game:
    """1 for a win, −1 for a loss."""
    actions = ("rock", "paper", "scissors")
    return Game([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], name="rock_paper_scissors", actions=actions)


def climbing() -> Game:
    """The optimum lies between the two worst cells (Hao and Leung 2013, figure 1a)."""
    return Game.common([[11, -30, 0], [-30, 7, 6], [0, 0, 5]], name="climbing", actions="abc")


def penalty(*, k: float = -50) -> Game:
    """Two optima, and `k` for mixing them (Hao and Leung 2013, figure 1b)."""
    return Game.common([[10.0, 0.0, k], [0.0, 2.0, 0.0], [k, 0.0, 10.0]], name="penalty", actions="abc")


def partially_stochastic_climbing() -> Game:
    """The climbing game, with 14 or 0 at the centre."""
    cells: list[list[Any]] = [[11, -30, 0], [-30, _either(14, 0), 6], [0, 0, 5]]
    return Game.stochastic(cells, name="partially_stochastic_climbing", actions="abc")


def fully_stochastic_climbing() -> Game:
    """The climbing game's means, with two outcomes in every cell."""
    pairs = [[(10, 12), (5, -65), (8, -8)], [(5, -65), (14, 0), (12, 0)], [(5, -5), (5, -5), (10, 0)]]
    cells = [[_either(*pair) for pair in row] for row in pairs]
    return Game.stochastic(cells, name="fully_stochastic_climbing", actions="abc")


def public_goods(*, r: float = 3) -> GroupGame:
    """A cooperator pays 1 into each pool that it is in. Each pool is multiplied by `r` and shared equally."""
    return GroupGame(partial(_share_of_pool, _payoff("r", r)), name="public_goods")


def _share_of_pool(r: float, action: int, cooperators: int, size: int) -> float:
    return r * cooperators / size - (action == 0)


def public_goods_with_loners(*, r: float = 3, sigma: float = 1) -> GroupGame:
    """Public goods among those who take part, and `sigma` for a loner (Hauert et al. 2002; Szabó and Hauert 2002).

    A player who finds nobody else to take part gets `sigma` too.
    """
    payoff = _OnArrays(_with_loners, _payoff("r", r), _payoff("sigma", sigma))
    return GroupGame.of_counts(payoff, ("cooperate", "defect", "abstain"), name="public_goods_with_loners")


def _with_loners(r: float, sigma: float, action: int, counts: Any) -> Any:
    cooperators, defectors, _ = counts
    participants = cooperators + defectors
    from_pool = _share_of_pool(r, action, cooperators, np.maximum(participants, 1))
    return np.where((action == 2) | (participants == 1), sigma, from_pool)[()]


def public_goods_with_punishers(*, r: float = 3, fine: float = 1, cost: float = 0.4) -> GroupGame:
    """Public goods with cooperators who also punish (Brandt, Hauert and Sigmund 2003; Helbing et al. 2010).

    Among k other players, a punisher pays `cost` / k for each defector, who pays `fine` / k for each punisher.
    """
    payoff = _OnArrays(_with_punishers, _payoff("r", r), _payoff("fine", fine), _payoff("cost", cost))
    return GroupGame.of_counts(payoff, ("cooperate", "defect", "punish"), name="public_goods_with_punishers")


def _with_punishers(r: float, fine: float, cost: float, action: int, counts: Any) -> Any:
    cooperators, defectors, punishers = counts
    size = cooperators + defectors + punishers
    share, others = r * (cooperators + punishers) / size, np.maximum(size - 1, 1)
    return (share - 1, share - fine * punishers / others, share - 1 - cost * defectors / others)[action]


def polymatrix(
    tables: Mapping[Link, ArrayLike], *, name: str = "polymatrix", actions: Sequence[str] | None = None
) -> Polymatrix:
    """A game for each link, by the labels of its row player and its column player.

    A table is an (A, B, 2) bimatrix for a row player with A actions and a column player with B, or an (A, A) symmetric
    game. `actions` names as many actions as any agent has, and each agent has the first so many.
    """
    if not isinstance(tables, Mapping) or not tables:
        raise TypeError(f"polymatrix takes a dict such as {{('ann', 'bo'): bimatrix}}, not {tables!r:.60}.")
    bimatrices: list[np.ndarray] = []
    for link, table in tables.items():
        if not isinstance(link, tuple) or len(link) != 2:
            raise TypeError(f"Each key must be a pair of nodes, such as ('ann', 'bo'), not {link!r:.60}.")
        if link[0] != link[1] and link[::-1] in tables:
            raise ValueError(f"The link {link!r} has a table in each direction. Give one bimatrix for both players.")
        try:
            payoffs = _payoff_array(table, square=False)
        except (TypeError, ValueError) as error:
            raise type(error)(f"In the table of the link {link!r}: {error}") from None
        bimatrices.append(payoffs if payoffs.ndim == 3 else np.stack([payoffs, payoffs.T], axis=-1))
    most = max(max(bimatrix.shape[:2]) for bimatrix in bimatrices)
    return GivenPolymatrix(name, _action_names(actions, most), list(tables), bimatrices)


def random_polymatrix(n_actions: int = 3, seed: int = 0) -> Polymatrix:
    """A bimatrix for each link of any network, with every payoff drawn once, uniformly from 0 to 1."""
    actions = _action_names(None, checks.integer("n_actions", n_actions, 2, MAX_ACTIONS))
    return RandomPolymatrix(actions, checks.integer("seed", seed, 0))


def chain_0101() -> Polymatrix:
    """The 0101-chain (Bargiacchi et al. 2018). On a path, it is best for even agents to play 0 and odd ones 1."""
    return Chain0101()


GAMES: dict[str, Callable[..., AnyGame]] = {
    "prisoners_dilemma": prisoners_dilemma,
    "weak_dilemma": weak_dilemma,
    "donation": donation,
    "coordination": coordination,
    "stag_hunt": stag_hunt,
    "snowdrift": snowdrift,
    "battle_of_the_sexes": battle_of_the_sexes,
    "matching_pennies": matching_pennies,
    "rock_paper_scissors": rock_paper_scissors,
    "climbing": climbing,
    "penalty": penalty,
    "partially_stochastic_climbing": partially_stochastic_climbing,
    "fully_stochastic_climbing": fully_stochastic_climbing,
    "public_goods": public_goods,
    "public_goods_with_loners": public_goods_with_loners,
    "public_goods_with_punishers": public_goods_with_punishers,
    "random_polymatrix": random_polymatrix,
    "chain_0101": chain_0101,
}
__all__ = ["Game", "GroupGame", "Polymatrix", "polymatrix"]
__all__.extend(GAMES)


def as_game(game: "str | AnyGame | ArrayLike") -> AnyGame:
    """Return the game that the environment's `game` argument stands for."""
    if isinstance(game, str):
        return GAMES[checks.one_of("game", game, GAMES)]()
    return game if isinstance(game, AnyGame) else Game(game)


def as_games(game: Any, replicas: int) -> tuple[AnyGame, ...]:
    """Return the games that the argument `game` stands for: one for each replica, or one for all."""
    if not (isinstance(game, list | tuple) and any(isinstance(item, AnyGame) for item in game)):
        return (as_game(game),)
    if len(game) != replicas:
        raise ValueError(
            f"A list of games needs one for each replica, so {replicas}, not {len(game)}. "
            f"Use vector_env({len(game)}, game=...), or give one game."
        )
    for replica, own in enumerate(game):
        if not isinstance(own, AnyGame):
            raise TypeError(
                f"A list of games holds Game or GroupGame objects, such as games.stag_hunt(), not {own!r:.60}."
            )
        if own.actions != game[0].actions:
            raise ValueError(
                f"All replicas need the same actions, but game 0 has {game[0].actions} and game {replica} has "
                f"{own.actions}. Name them alike with actions=, or make an environment for each."
            )
    return tuple(game)


def limits_of_payoffs(game: AnyGame, degrees: np.ndarray) -> tuple[float, float]:
    """Return the least and the most that one game can pay a player, among agents of these degrees."""
    if isinstance(game, Polymatrix):
        return (0.0, 1.0) if game.is_bernoulli else game.limits
    if isinstance(game, Game):
        possible = game.outcomes[game.probabilities > 0]
    else:
        possible = np.concatenate([possible_payoffs(game.table(n), n) for n in np.unique(degrees + 1).tolist()])
    return float(possible.min()), float(possible.max())


def range_of_payoffs(game: AnyGame, degrees: np.ndarray) -> float:
    """Return the highest expected payoff of one game less the lowest, among agents of these degrees."""
    if isinstance(game, Game):
        return float(np.ptp(game.payoffs))
    lowest, highest = game.limits if isinstance(game, Polymatrix) else limits_of_payoffs(game, degrees)
    return highest - lowest
