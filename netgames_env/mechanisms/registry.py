"""The mechanisms. The first that has the interaction's name and takes the game is used."""

from collections.abc import Sequence

from netgames_env import checks
from netgames_env.games import Game, GroupGame
from netgames_env.mechanisms.challenges import Challenges
from netgames_env.mechanisms.every_link import EveryLink
from netgames_env.mechanisms.matching import Matching
from netgames_env.mechanisms.mechanism import Mechanism
from netgames_env.mechanisms.pools import Pools
from netgames_env.mechanisms.stochastic_links import StochasticLinks
from netgames_env.networks.network import Network

MECHANISMS: list[type[Mechanism]] = [StochasticLinks, EveryLink, Pools, Matching, Challenges]


def interactions() -> list[str]:
    return list(dict.fromkeys(kind.interaction for kind in MECHANISMS))


def mechanism_for(games: Sequence[Game | GroupGame], network: Network, interaction: str) -> Mechanism:
    """`games` has one for each replica, or one for all."""
    checks.one_of("interaction", interaction, interactions())
    kind = _kind_for(games[0], interaction)
    if len(games) == 1:
        return kind(games[0], network)
    if not kind.takes_own_games:
        raise ValueError(f"Under {interaction} all replicas play one game. Make an environment for each game.")
    for replica, game in enumerate(games):
        if _kind_for(game, interaction) is not kind:
            raise ValueError(
                f"The games of replicas 0 and {replica} are paid in different ways. Games in groups, games with chance "
                "and games without it each need an environment of their own."
            )
    return kind(games[0], network, games)


def _kind_for(game: Game | GroupGame, interaction: str) -> type[Mechanism]:
    able = [kind for kind in MECHANISMS if kind.takes(game)]
    for kind in able:
        if kind.interaction == interaction:
            return kind
    played = "in groups" if isinstance(game, GroupGame) else "in pairs"
    raise ValueError(f"{game.name} is played {played}, unlike {interaction}. Use interaction={able[0].interaction!r}.")
