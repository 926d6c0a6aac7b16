"""What the engine asks of a way to pay a round."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from netgames_env.engine.events import EventKernels
from netgames_env.engine.state import Setup, World
from netgames_env.games import AnyGame, Game
from netgames_env.kernels.compiler import inline
from netgames_env.mechanisms.counting import topology_for_events
from netgames_env.mechanisms.past_rounds import forget_rounds, observe_round
from netgames_env.networks.network import Network
from netgames_env.networks.topology import Topology


@inline
def _draw_nothing(setup: Setup, world: World, clock: int) -> None:
    pass


class Kernels(NamedTuple):
    """Each takes `(setup, world, clock)` first, and finds its own arrays in `setup.mechanism` and `world.mechanism`."""

    play: Callable[..., None]  # (..., portion) turns `world.actions` into `world.paid[PAYOFFS]`
    draw: Callable[..., None] = _draw_nothing  # draws the round at `clock`, before the agents act
    begin: Callable[..., None] = forget_rounds  # resets the state, and writes an episode's first observations
    observe: Callable[..., None] = observe_round  # (..., first lane, last lane) writes those after the round


class Expectation:
    """What a joint action pays on average over pairings and chance, and the most that any can."""

    # The weight of all the games in a round, counted once per player. An array by replica where networks differ.
    seats: Any
    least: float  # no joint action pays less per game
    scale: float  # the size of the sums in a total payoff
    exact: Any = True  # whether it is computed, and not estimated. Likewise an array by replica.
    totals_key = b""  # is the same for two games only if their `factors` are

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        """Return (replicas, roles, agents, A): each action's payoff, if the others keep their `actions`."""
        raise NotImplementedError

    def bracket(self) -> tuple[float, float]:
        """Return a total payoff that some joint action reaches, and one that none exceeds."""
        raise NotImplementedError

    def factors(self, most_cells: int) -> tuple[Any, np.ndarray, Any] | None:
        """Return the total payoff as scopes, sizes and tables for Max-Sum, or None if those would be too large."""
        return None

    def of_game(self, game: Any) -> "Expectation":
        """Return the expectation of another game, which shares all that follows from the network."""
        raise NotImplementedError

    def with_noise(self, game: Any, noise: np.ndarray) -> "Expectation":
        """Return that of its `game` by the actions chosen. `noise[a, b]` is the chance that a is played as b.

        Where the agents differ in their numbers of actions, `noise` has a first axis by agent.
        """
        raise TypeError(f"{type(self).__name__} cannot score policies under action_noise. Leave it out.")

    def network_of(self, replica: int) -> int:
        """Return a number that is the same for two replicas only if their network is."""
        return 0

    def by_replica(self, replicas: int) -> list["Expectation"]:
        return [self] * replicas


class ExpectationByReplica(Expectation):
    """Each replica has a game of its own. For what depends on the game, such as the optimum, use `by_replica`."""

    def __init__(self, parts: Sequence[Expectation]) -> None:
        self._parts = list(parts)
        self.seats = parts[0].seats
        self.exact = parts[0].exact

    def by_replica(self, replicas: int) -> list[Expectation]:
        return self._parts

    def action_values(self, actions: np.ndarray) -> np.ndarray:
        return np.concatenate([part.action_values(own[None]) for part, own in zip(self._parts, actions, strict=True)])


class ExpectationByNetwork(ExpectationByReplica):
    """Each replica has a network of its own."""

    def __init__(self, parts: Sequence[Expectation]) -> None:
        super().__init__(parts)
        self.seats = np.array([part.seats for part in parts])
        self.exact = np.array([part.exact for part in parts])

    def network_of(self, replica: int) -> int:
        return replica


class Mechanism:
    """One way to pay a round. A subclass sets `interaction` and `kernels`, and is entered in `MECHANISMS`."""

    interaction: ClassVar[str]  # what users call it
    kernels: Kernels
    events: EventKernels | None = None  # for sequential updating
    reach = 1  # these three are explained in `Description`
    pairwise = True
    action_counts: np.ndarray | None = None
    n_observations = 0  # see `Task`
    takes_own_games = False  # whether `arrays` heeds `own_games`
    joins_networks = False  # whether it has the two `joined_` methods, which make a network for each replica faster
    takes_self_play = False  # whether its kernels and its expectation heed `self_play`
    has_roles = False  # whether `draw` fills `world.playing` and `world.roles`
    draws_games = False  # whether games differ between rounds, so that `play` fills `world.games` and its total
    # Where chance reaches neither, `evaluate` needs only one episode and calls the score exact.
    draws_payoffs = True  # whether chance can reach a payoff
    draws_observations = True  # whether it can reach an observation

    def __init__(self, game: Any, network: Network, own_games: Sequence[Any] = (), self_play: bool = False) -> None:
        """Where the replicas have games of their own, `game` is the first of those."""
        self.game = game
        self.network = network
        self.own_games = tuple(own_games)
        self.self_play = self_play

    @cached_property
    def actions(self) -> tuple[str, ...]:
        """The actions' names."""
        return self.game.actions

    @property
    def observation_type(self) -> type:
        """The dtype of `world.observations`."""
        return np.float32

    @property
    def kernels_to_run(self) -> Kernels:
        """Its `kernels`, with any checks around them."""
        return self.kernels

    @property
    def games(self) -> tuple[Any, ...]:
        """Each replica's game, or the one that they share."""
        return self.own_games or (self.game,)

    @staticmethod
    def takes(game: AnyGame) -> bool:
        """Whether it can play this game."""
        return isinstance(game, Game)

    def check_takes_noise(self) -> None:
        """Refuse `action_noise` where it cannot be played or scored."""
        if self.game.n_actions == 1:
            raise ValueError("The game has one action, so action_noise has no other to play. Leave it out.")
        if self.action_counts is not None and self.action_counts.min() == 1:
            agent = self.action_counts.argmin()
            raise ValueError(f"agent_{agent} has one action, so action_noise has no other to play. Leave it out.")

    def arrays(self, replicas: int) -> tuple[Any, Any]:
        """Return its constants and its state, as named tuples. The default `observe` reads `state.opponents`."""
        raise NotImplementedError

    def joined_constants(self, constants: Any, networks: Sequence[Network]) -> Any:
        """Return the constants for replicas that each have one of these networks."""
        raise NotImplementedError

    def joined_state(self, state: Any, constants: Any) -> Any:
        """Return the state that goes with the `joined_constants` of all the replicas."""
        raise NotImplementedError

    def observation_fields(self, memory: int) -> list[tuple[str, int]]:
        """Return the name and the length of each part of an observation that `begin` and `observe` write."""
        return [("rounds", 2 * self.game.n_actions * memory)]

    def most_games(self) -> np.ndarray:
        """Return (agents,) the weight of each one's games in a round, or where it `draws_games`, the most."""
        return self.network.strengths + self.self_play

    def largest_payoffs(self) -> tuple[float, np.ndarray]:
        """Return the largest size of a payoff in one game, and (agents,) in one round."""
        per_game = max(np.abs(game.outcomes).max() for game in self.games)
        return per_game, per_game * self.most_games()

    def work_by_block(self, constants: Any) -> np.ndarray | None:
        """If threads can share `play` by blocks of agents, return (blocks + 1,) the work before each block."""
        return None

    @cached_property
    def topology_for_events(self) -> Topology:
        return topology_for_events(self.network)

    def expectation(self) -> Expectation:
        """Return that of `game`."""
        raise TypeError(f"Policies cannot be scored under {self.interaction}, which has no expected payoffs.")
