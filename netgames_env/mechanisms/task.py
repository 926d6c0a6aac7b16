"""What the engine asks of a task: a mechanism with a state of its own, and no payoff table."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from netgames_env.engine.state import Setup, World
from netgames_env.kernels.compiler import bind, inline
from netgames_env.kernels.fingerprint import is_ours
from netgames_env.kernels.randomness import draw
from netgames_env.mechanisms.mechanism import Expectation, Kernels, Mechanism
from netgames_env.mechanisms.task_checks import with_checked_observations
from netgames_env.networks.network import Network


class Scene(NamedTuple):
    """What a frame shows of one replica. Links are given by their places in `network.links`."""

    looks: np.ndarray  # (agents,) each one's place in `Task.looks`
    marked_links: np.ndarray | None = None  # these get a star
    pointed_links: np.ndarray | None = None  # (agents,) the link along which each one points, or −1
    fill: np.ndarray | None = None  # (agents,) from 0 to 1, shown as a gauge


class Task(Mechanism):
    """A subclass sets the attributes below, and writes `arrays`, `global_state`, `state_limits` and `scene`.

    Its `__init__` takes the network, and its own options by keyword. Its `kernels` come from `task_kernels`.
    Each agent plays one game in a round, and observes one whole number from 0 to `n_observations` − 1.
    """

    interaction: ClassVar[str]  # its name, such as "sensors"
    version: ClassVar[int] = 0  # rises whenever a seed's results change
    default_network: ClassVar[str]
    default_agents: ClassVar[int]  # of a generated network
    actions: tuple[str, ...]  # their names
    n_observations: int
    largest_payoff: float  # the largest absolute payoff of one agent in one round
    looks: ClassVar[dict[str, str]]  # the colors that an agent can have in a picture, by what they stand for
    mark = ""  # the name of what a star on a link stands for
    gauge = ""  # and that of what an agent's gauge shows

    def __init__(self, network: Network) -> None:
        """Keep the network as `self.network`. A subclass calls this first, and then keeps its own options."""
        if network.weights is not None:
            raise ValueError(f"The {self.interaction} task has no use for weights. Read the network without weight=.")
        super().__init__(None, network)

    def global_state(self, state: Any, replicas: int) -> np.ndarray:
        """Return (replicas, k) all that the future depends on, given the state from `arrays`."""
        raise NotImplementedError

    def state_limits(self) -> np.ndarray:
        """Return (k,) the highest value that each number in `global_state` can take. The lowest is 0."""
        raise NotImplementedError

    def scene(self, state: Any, has_played: bool) -> Scene:
        """Return what to draw, given the state of one replica, and whether a round of its episode has been played."""
        raise NotImplementedError

    @property
    def observation_type(self) -> type:
        """The integer dtype of the observations that `show` writes. A subclass leaves it as it is."""
        # In a byte, a user's observation that is out of range could wrap around and pass the check.
        return np.uint8 if self.n_observations < 256 and is_ours(type(self)) else np.int32

    @property
    def kernels_to_run(self) -> Kernels:
        if is_ours(type(self)):
            return self.kernels
        return with_checked_observations(self.kernels, int(self.n_observations), type(self).__name__)

    def observation_fields(self, memory: int) -> list[tuple[str, int]]:
        return [("observation", 1)]

    def most_games(self) -> np.ndarray:
        return np.ones(self.network.n_agents)

    def largest_payoffs(self) -> tuple[float, np.ndarray]:
        return self.largest_payoff, np.full(self.network.n_agents, self.largest_payoff)

    def expectation(self) -> Expectation:
        raise TypeError(f"The {self.interaction} task has no payoff table, so a joint action has no expected payoff.")


start: Any = None  # a task's kernels, which `bind` supplies to the two templates
show: Any = None


def _begin(setup: Setup, world: World, clock: int) -> None:
    start(setup, world, clock)
    show(setup, world, world.observations[clock & 1, 0])


def _observe(setup: Setup, world: World, clock: int, first: int, last: int) -> None:
    show(setup, world, world.observations[(clock + 1) & 1, 0])


def task_kernels(start: Callable[..., None], play: Callable[..., None], show: Callable[..., None]) -> Kernels:
    """Return a task's `kernels`.

    Args:
        start: `(setup, world, clock)` resets the state for an episode.
        play: `(setup, world, clock, portion)` turns `world.actions` into `world.paid[PAYOFFS]` and the next state.
        show: `(setup, world, observations)` writes (lanes,) what the agents see of the state, and changes nothing else.
    """
    return Kernels(play, begin=bind(_begin, start=start, show=show), observe=bind(_observe, show=show))


@inline
def key_of_start(world: World, clock: int, replica: Any) -> Any:
    """Return the key for a replica's draws in `start`."""
    return draw(world.keys[replica], 2 * clock)


@inline
def key_of_round(world: World, clock: int, replica: Any) -> Any:
    """Return the key for a replica's draws in `play`."""
    return draw(world.keys[replica], 2 * clock + 1)
