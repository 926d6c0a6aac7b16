"""Games: the named ones, and the ways to state your own."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netgames_env import checks
from netgames_env.group_game import GroupGame, OnArrays
from netgames_env.group_tables import possible_payoffs
from netgames_env.pair_game import MAX_ACTIONS, Game, action_names, checked_payoff, payoff_array
from netgames_env.polymatrix import Chain0101, GivenPolymatrix, Link, Polymatrix, RandomPolymatrix

AnyGame = Game | GroupGame | Polymatrix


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
    benefit = checked_payoff("benefit", benefit)
    cost = checked_payoff("cost", cost)
    return Game([[benefit - cost, -cost], [benefit, 0]], name="donation", actions=GroupGame.actions)


def coordination(*, n_actions: int = 2) -> Game:
    """1 for a match, else 0."""
    return Game(np.eye(checks.integer("n_actions", n_actions, 1, MAX_ACTIONS)), name="coordination")


def stag_hunt(*, stag: float = 4, hare: float = 3) -> Game:
    """The stag takes two hunters, and the hare is safe."""
    return Game([[stag, 0], [hare, hare]], name="stag_hunt", actions=("stag", "hare"))


def snowdrift(*, benefit: float = 4, cost: float = 2) -> Game:
    """Both benefit if anyone cooperates, and the cooperators split the cost."""
    benefit = checked_payoff("benefit", benefit)
    cost = checked_payoff("cost", cost)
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
    return GroupGame(partial(_share_of_pool, checked_payoff("r", r)), name="public_goods")


def _share_of_pool(r: float, action: int, cooperators: int, size: int) -> float:
    return r * cooperators / size - (action == 0)


def public_goods_with_loners(*, r: float = 3, sigma: float = 1) -> GroupGame:
    """Public goods among those who take part, and `sigma` for a loner (Hauert et al. 2002; Szabó and Hauert 2002).

    A player who finds nobody else to take part gets `sigma` too.
    """
    payoff = OnArrays(_with_loners, checked_payoff("r", r), checked_payoff("sigma", sigma))
    return GroupGame.of_counts(payoff, ("cooperate", "defect", "abstain"), name="public_goods_with_loners")


def _with_loners(r: float, sigma: float, action: int, counts: Any) -> Any:
    cooperators, defectors, _ = counts
    participants = cooperators + defectors
    from_pool = _share_of_pool(r, action, cooperators, np.maximum(participants, 1))
    is_alone = (action == 2) | (participants == 1)
    return np.where(is_alone, sigma, from_pool)[()]  # a number, where the counts are numbers


def public_goods_with_punishers(*, r: float = 3, fine: float = 1, cost: float = 0.4) -> GroupGame:
    """Public goods with cooperators who also punish (Brandt, Hauert and Sigmund 2003; Helbing et al. 2010).

    Among k other players, a punisher pays `cost` / k for each defector, who pays `fine` / k for each punisher.
    """
    payoff = OnArrays(
        _with_punishers, checked_payoff("r", r), checked_payoff("fine", fine), checked_payoff("cost", cost)
    )
    return GroupGame.of_counts(payoff, ("cooperate", "defect", "punish"), name="public_goods_with_punishers")


def _with_punishers(r: float, fine: float, cost: float, action: int, counts: Any) -> Any:
    cooperators, defectors, punishers = counts
    size = cooperators + defectors + punishers
    share = r * (cooperators + punishers) / size
    others = np.maximum(size - 1, 1)
    by_action = (
        share - 1,  # cooperate
        share - fine * punishers / others,  # defect
        share - 1 - cost * defectors / others,  # punish
    )
    return by_action[action]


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
            payoffs = payoff_array(table, square=False)
        except (TypeError, ValueError) as error:
            raise type(error)(f"In the table of the link {link!r}: {error}") from None
        bimatrices.append(payoffs if payoffs.ndim == 3 else np.stack([payoffs, payoffs.T], axis=-1))
    most = max(max(bimatrix.shape[:2]) for bimatrix in bimatrices)
    return GivenPolymatrix(name, action_names(actions, most), list(tables), bimatrices)


def random_polymatrix(n_actions: int = 3, seed: int = 0) -> Polymatrix:
    """A bimatrix for each link of any network, with every payoff drawn once, uniformly from 0 to 1."""
    actions = action_names(None, checks.integer("n_actions", n_actions, 2, MAX_ACTIONS))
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
