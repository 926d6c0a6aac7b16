"""A stochastic game on every link, whose outcome is drawn once for both players."""

from typing import Any, NamedTuple

from netgames_env.engine.state import Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.games import Game, GroupGame
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.kernels.randomness import draw
from netgames_env.mechanisms.mechanism import Kernels, Mechanism
from netgames_env.mechanisms.pair_expectation import PairExpectation
from netgames_env.mechanisms.past_rounds import Opponents, no_opponents
from netgames_env.mechanisms.single_games import Links, Outcomes, clear_round, links_of, outcomes_of, play_game


class Constants(NamedTuple):
    links: Links
    outcomes: Outcomes


class State(NamedTuple):
    opponents: Opponents


@inline
def play(setup: Setup, world: World, clock: int, portion: Portion) -> None:
    links, replicas = setup.mechanism.links, len(world.keys)
    clear_round(world)
    for replica in range(replicas):
        key = draw(world.keys[replica], 2 * clock + 1)
        for link in span(0, len(links.row)):
            row = lane_of(links.row[link], replica, replicas)
            column = lane_of(links.column[link], replica, replicas)
            play_game(setup, world, row, column, links.weight[link], draw(key, link))


class StochasticLinks(Mechanism):
    interaction = "all_neighbors"
    kernels = Kernels(play)
    draws_observations = False

    @staticmethod
    def takes(game: Game | GroupGame) -> bool:
        return isinstance(game, Game) and game.is_stochastic

    def arrays(self, replicas: int) -> tuple[Any, Any]:
        constants = Constants(links_of(self.network), outcomes_of(self.game))
        return constants, State(no_opponents(self.network, self.game.n_actions, replicas))

    def expectation(self) -> PairExpectation:
        return PairExpectation.of_every_link(self.game, self.network)
