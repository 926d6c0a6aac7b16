"""What an environment keeps so that a reset can give it a new network."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from netgames_env.engine.state import Record
from netgames_env.engine.stats import RoundStats
from netgames_env.networks.network import Network
from netgames_env.networks.recipe import Recipe
from netgames_env.simulation import Simulation


@dataclass
class InUse:
    """The network that an environment has now. A learner that is tied to one keeps this, and not the environment."""

    network: Network


class LastRound(NamedTuple):
    """The last round on an earlier network. A wrapper may reset before `train` has written it down."""

    figures: Record  # of one row
    stats: RoundStats

    def summarise(self, record: Record, step: int) -> None:
        for figures, own in zip(record, self.figures, strict=True):
            figures[step : step + 1] = own  # `games` has only one row where they never change


@dataclass(frozen=True)
class Rebuilder:
    """Makes the environment's simulation anew, on the network of another seed."""

    recipe: Recipe
    simulation_on: Callable[[Network], Simulation] | None  # None where pickle could not take it along

    def rebuild(self, network_seed: Any, replicas: int) -> Simulation:
        if self.simulation_on is None:
            raise ValueError(
                "This environment was pickled without its payoff function or task, which a new network needs. Define "
                "that at the top of a module, or make the environment in the process that uses it."
            )
        return self.simulation_on(self.recipe.make(network_seed, replicas))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A group game's function may be a lambda. The environment must still pickle, since it plays from tables."""
        try:
            pickle.dumps(self.simulation_on)
        except (pickle.PicklingError, AttributeError, TypeError):
            return Rebuilder, (self.recipe, None)
        return Rebuilder, (self.recipe, self.simulation_on)
