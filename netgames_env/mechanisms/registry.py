"""The mechanisms. The first that has the interaction's name and takes the game is used."""

from collections.abc import Sequence
from typing import Any

from netgames_env import checks
from netgames_env.games import AnyGame, Game, GroupGame
from netgames_env.mechanisms.challenges import Challenges
from netgames_env.mechanisms.every_link import EveryLink
from netgames_env.mechanisms.link_tables import LinkTables
from netgames_env.mechanisms.matching import Matching
from netgames_env.mechanisms.mechanism import Mechanism
from netgames_env.mechanisms.pools import Pools
from netgames_env.mechanisms.stochastic_links import StochasticLinks
from netgames_env.networks.network import Network
from netgames_env.polymatrix import Polymatrix

MECHANISMS: list[type[Mechanism]] = [StochasticLinks, EveryLink, Pools, LinkTables, Matching, Challenges]


def interactions() -> list[str]:
    return list(dict.fromkeys(kind.interaction for kind in MECHANISMS))


def mechanism_for(games: Sequence[AnyGame], network: Network, interaction: str, self_play: bool) -> Mechanism:
    """`games` has one for each replica, or one for all."""
    checks.one_of("interaction", interaction, interactions())
    kind = _kind_for(games[0], interaction)
    options: dict[str, Any] = {}
    if len(games) > 1:
        _check_own_games(kind, games)
        options["own_games"] = games
    if self_play:
        _check_self_play(kind, games)
        options["self_play"] = True
    return kind(games[0], network, **options)


def _check_own_games(kind: type[Mechanism], games: Sequence[AnyGame]) -> None:
    if any(isinstance(game, Polymatrix) for game in games):
        raise ValueError("All replicas must share a polymatrix game. Make an environment for each game.")
    if not kind.takes_own_games:
        raise ValueError(f"Under {kind.interaction} all replicas play one game. Make an environment for each game.")
    for replica, game in enumerate(games):
        if _kind_for(game, kind.interaction) is not kind:
            raise ValueError(
                f"The games of replicas 0 and {replica} are paid in different ways. Games in groups, games with chance "
                "and games without it each need an environment of their own."
            )


def _check_self_play(kind: type[Mechanism], games: Sequence[AnyGame]) -> None:
    for game in games:
        if isinstance(game, GroupGame):
            raise ValueError(f"In {game.name} each agent already counts in its own groups. Leave self_play out.")
        if isinstance(game, Polymatrix):
            raise ValueError("A polymatrix game has tables only for links. Leave self_play out.")
        if not kind.takes_self_play:
            raise ValueError(
                f"Under {kind.interaction} no agent meets itself. Use interaction='all_neighbors', or leave self_play "
                "out."
            )
        to_row, to_column = game.outcomes.diagonal().swapaxes(0, 1)
        if (to_row != to_column).any():
            raise ValueError(
                f"The game {game.name} pays the row and the column player differently for the same action, so a game "
                "against oneself has no single payoff. Leave self_play out."
            )


def _kind_for(game: AnyGame, interaction: str) -> type[Mechanism]:
    able = [kind for kind in MECHANISMS if kind.takes(game)]
    for kind in able:
        if kind.interaction == interaction:
            return kind
    if isinstance(game, GroupGame):
        played = "in groups"
    elif isinstance(game, Game):
        played = "in pairs"
    else:
        played = "on every link"
    raise ValueError(f"{game.name} is played {played}, unlike {interaction}. Use interaction={able[0].interaction!r}.")
