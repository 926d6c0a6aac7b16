"""The mechanisms. The first that has the interaction's name and takes the game is used."""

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


def mechanism_for(game: Game | GroupGame, network: Network, interaction: str) -> Mechanism:
    checks.one_of("interaction", interaction, interactions())
    able = [kind for kind in MECHANISMS if kind.takes(game)]
    for kind in able:
        if kind.interaction == interaction:
            return kind(game, network)
    played = "in groups" if isinstance(game, GroupGame) else "in pairs"
    raise ValueError(f"{game.name} is played {played}, unlike {interaction}. Use interaction={able[0].interaction!r}.")
