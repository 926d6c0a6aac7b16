"""What all the interfaces share."""

import inspect
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from netgames_env import checks
from netgames_env.description import Description
from netgames_env.engine.simulation import Simulation
from netgames_env.games import Game, GroupGame, as_game
from netgames_env.networks.generators import DEFAULT_DEGREE
from netgames_env.networks.sources import as_network

if TYPE_CHECKING:
    import networkx as nx

RENDER_MODES = ["ansi"]
_FIXED = ("graph", "network", "mean_degree", "network_seed", "weight", "interaction", "reward", "memory")


class NetworkGame:
    """Agents on a network who play a game with their neighbors.

    Args:
        game: A name, a `Game` or `GroupGame`, an (A, A) symmetric game or an (A, A, 2) bimatrix.
        network: A name, a networkx graph or a SciPy sparse adjacency matrix.
        n_agents: 10 for a generated network, else the network's own size.
        mean_degree: Of a random, scale-free, small-world or regular network.
        network_seed: Fixes a generated network. `reset(seed=)` does not change it.
        weight: The link attribute that scales payoffs.
        interaction: "all_neighbors", "matching" or "random_neighbor".
        reward: "sum" or "mean" over the agent's games in the round, or "team", the population's mean sum.
        memory: The past rounds in an observation.
        max_cycles: The rounds after which every agent is truncated.
        render_mode: None or "ansi".
    """

    num_envs = 1

    @checks.known_arguments
    def __init__(
        self,
        *,
        game: str | Game | GroupGame | ArrayLike = "prisoners_dilemma",
        network: Any = "scale_free",
        n_agents: int | None = None,
        mean_degree: float = DEFAULT_DEGREE,
        network_seed: int = 0,
        weight: str | None = None,
        interaction: str = "all_neighbors",
        reward: str = "sum",
        memory: int = 1,
        max_cycles: int = 100,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = None if render_mode is None else checks.one_of("render_mode", render_mode, RENDER_MODES)
        self._weight = weight
        self._simulation = Simulation(
            as_game(game),
            as_network(network, n_agents=n_agents, mean_degree=mean_degree, seed=network_seed, weight=weight),
            interaction=interaction,
            reward=reward,
            memory=memory,
            max_cycles=max_cycles,
            replicas=self.num_envs,
        )

    @property
    def game(self) -> Game | GroupGame:
        return self._simulation.game

    @property
    def description(self) -> Description:
        """The structure that learners may know."""
        return self._simulation.description

    @property
    def n_agents(self) -> int:
        return self._simulation.network.n_agents

    @cached_property
    def possible_agents(self) -> list[str]:
        return [f"agent_{agent}" for agent in range(self.n_agents)]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED:
            raise AttributeError(f"{name} cannot be changed. Make a new environment.")
        super().__setattr__(name, value)

    @cached_property
    def graph(self) -> "nx.Graph":
        """The network as it is played. `agent_i` is its i-th node."""
        return self._simulation.network.to_networkx(self._weight)

    @property
    def edge_index(self) -> np.ndarray:
        """(2, 2 × links) int64: every link from its row player, then every link from its column player."""
        return self._simulation.network.edge_index

    @property
    def max_cycles(self) -> int:
        return self._simulation.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        self._simulation.max_cycles = value

    def _box(self, *shape: int) -> Box:
        return Box(0.0, 1.0, shape, np.float32)

    def _frame(self, replica: int) -> str | None:
        if self.render_mode is None:
            return None
        self._simulation.check_started("render")
        stats = self._simulation.stats()
        if stats is None or not self._simulation.round:
            return "round 0"
        shares = zip(self.game.actions, stats.action_shares[replica], strict=True)
        played = ", ".join(f"{name} {share:.0%}" for name, share in shares)
        return f"round {self._simulation.round}: payoff per game {stats.payoff[replica]:.4g}; {played}"


ARGUMENTS = tuple(inspect.signature(NetworkGame).parameters)
