"""What all the interfaces share."""

import copy
import difflib
import inspect
import math
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete
from numpy.typing import ArrayLike

from netgames_env import checks
from netgames_env.description import Description, agent_names
from netgames_env.games import AnyGame, as_games
from netgames_env.kernels.randomness import Seed
from netgames_env.mechanisms.registry import mechanism_for
from netgames_env.networks.graphs import to_graph
from netgames_env.networks.network import check_size
from netgames_env.networks.sources import as_network, check_degree
from netgames_env.simulation import MAX_MEMORY, Simulation, check_observed

if TYPE_CHECKING:
    import networkx as nx

RENDER_MODES = ["human", "rgb_array", "ansi"]
RENDERING: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 30}
_BOX_BYTES, _MULTI_DISCRETE_BYTES = 11, 25  # for each number in a space, while Gymnasium makes it
_DO_WITHOUT_SPACES = "Lower num_envs, n_agents or memory, or read the sizes from env.description."


class NetworkGame:
    """Agents on a network who play a game with their neighbors.

    Args:
        game: A name, a `Game`, `GroupGame` or polymatrix game, an (A, A) symmetric game or an (A, A, 2) bimatrix.
            A vector env also takes a list of `Game` or `GroupGame` objects, one for each replica.
        network: A name, a file's path, a networkx graph or a SciPy sparse adjacency matrix.
        n_agents: 10 for a generated network, else the network's own size.
        mean_degree: Of a network that is drawn at random, or of a lattice (3, 4, 6 or 8). None means 4.
        network_seed: Fixes a generated network. `reset(seed=)` does not change it.
        weight: The link attribute that scales payoffs.
        interaction: "all_neighbors", "matching" or "random_neighbor".
        self_play: Whether each agent also plays one game against its own action.
        action_noise: The chance that another action is played than the one chosen.
        reward: "sum" or "mean" over the agent's games in the round, or "team", the population's mean sum.
        prosocial: With w here, a reward is (1 − w) × the agent's own + w × the mean of its neighbors'.
        memory: The past rounds in an observation.
        observe_degree: Adds the agent's degree, as a share of the highest, to its observation.
        max_cycles: The rounds after which every agent is truncated. With None, play never ends.
        render_mode: None, "human", "rgb_array" or "ansi".
    """

    num_envs = 1
    _own_arguments: tuple[str, ...] = ()  # of a task
    _np_random: np.random.Generator | None = None  # Gymnasium's names, which its `np_random_seed` reads
    _np_random_seed: Any = None

    @checks.known_arguments
    def __init__(
        self,
        *,
        game: str | AnyGame | ArrayLike | Sequence[AnyGame] = "prisoners_dilemma",
        network: Any = "scale_free",
        n_agents: int | None = None,
        mean_degree: float | None = None,
        network_seed: int = 0,
        weight: str | None = None,
        interaction: str = "all_neighbors",
        self_play: bool = False,
        action_noise: float = 0.0,
        reward: str = "sum",
        prosocial: float = 0.0,
        memory: int = 1,
        observe_degree: bool = False,
        max_cycles: int | None = 100,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = None if render_mode is None else checks.one_of("render_mode", render_mode, RENDER_MODES)
        self._weight = weight
        games = as_games(game, self.num_envs)
        if n_agents is not None:  # refuse what cannot fit before its network is made
            size, rounds = checks.integer("n_agents", n_agents, 2), checks.integer("memory", memory, 1, MAX_MEMORY)
            check_size(size, 0)
            check_observed(self.num_envs, size, 2 * games[0].n_actions * rounds)
        built = as_network(network, n_agents=n_agents, mean_degree=mean_degree, seed=network_seed, weight=weight)
        check_degree(network, built, mean_degree)
        self._simulation = Simulation(
            mechanism_for(games, built, interaction, checks.flag("self_play", self_play)),
            action_noise=action_noise,
            reward=reward,
            prosocial=prosocial,
            memory=memory,
            observe_degree=observe_degree,
            max_cycles=max_cycles,
            replicas=self.num_envs,
        )

    @property
    def game(self) -> AnyGame:
        if self._simulation.mechanism.own_games:
            raise AttributeError("Each replica has a game of its own. Use env.games.")
        return self._simulation.mechanism.game

    @property
    def games(self) -> tuple[AnyGame, ...]:
        """One for each replica."""
        return self._simulation.games

    @property
    def description(self) -> Description:
        """The structure that learners may know."""
        return self._simulation.description

    @property
    def n_agents(self) -> int:
        return self._simulation.network.n_agents

    @property
    def action_mask(self) -> np.ndarray:
        """(agents, A) bool: whether the agent has the action. It never changes."""
        return self.description.action_mask

    @cached_property
    def possible_agents(self) -> list[str]:
        return agent_names(self.n_agents)

    def __setattr__(self, name: str, value: Any) -> None:
        check_assignable(name, self._own_arguments)
        super().__setattr__(name, value)

    @cached_property
    def graph(self) -> "nx.Graph":
        """The network as it is played, frozen. `agent_i` is its i-th node."""
        return to_graph(self._simulation.network, self._weight)

    @property
    def edge_index(self) -> np.ndarray:
        """(2, 2 × links) int64: every link from its row player, then every link from its column player."""
        return self._simulation.network.edge_index

    @property
    def max_cycles(self) -> int | Any:  # not `| None`, which would fail callers that know their episodes end
        """The rounds in an episode, or None if play never ends."""
        return self._simulation.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int | None) -> None:
        self._simulation.max_cycles = value

    @property
    def np_random(self) -> np.random.Generator:
        """A generator for wrappers, seeded by `reset(seed=)`. The game itself never draws from it."""
        if self._np_random is None:  # made on demand, since that takes longer than a reset
            self._np_random = np.random.default_rng(self._np_random_seed)
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random = generator
        self._np_random_seed = -1  # Gymnasium's mark for an unknown seed

    def _reset(self, seed: Seed, options: Any) -> None:
        if isinstance(options, Mapping):
            _check_options(options, self._own_arguments)
        self._simulation.reset(seed)
        if seed is not None:
            vars(self).update(_np_random=None, _np_random_seed=copy.copy(seed))
        self._show()

    def _box(self, *shape: int, high: np.ndarray | None = None) -> Box:
        checks.fits(f"A space of shape {shape}", _BOX_BYTES * math.prod(shape), _DO_WITHOUT_SPACES)
        return Box(0.0, 1.0 if high is None else np.full(shape, high, np.float32), shape, np.float32)

    def _multi_discrete(self, *shape: int, count: int | None = None) -> MultiDiscrete:
        """Return a space in which every entry has `count` values, or by default as many as its agent has actions."""
        checks.fits(f"A space of shape {shape}", _MULTI_DISCRETE_BYTES * math.prod(shape), _DO_WITHOUT_SPACES)
        counts = self.description.action_counts if count is None else count
        return MultiDiscrete(np.full(shape, self.description.n_actions if counts is None else counts))

    def close(self, **ignored: Any) -> None:
        if renderer := vars(self).pop("_renderer", None):
            renderer.close()

    def _frame(self, replica: int) -> Any:
        if self.render_mode is None:
            warnings.warn("There is nothing to render: make the environment with a render_mode.", stacklevel=3)
            return None
        return self._frames([replica])[0]

    def _frames(self, replicas: Sequence[int]) -> tuple[Any, ...]:
        self._simulation.check_started("render")
        return self._renderer.render(replicas, checks.one_of("render_mode", self.render_mode, RENDER_MODES))

    def _show(self) -> None:
        if self.render_mode == "human":
            self._frame(0)

    @cached_property
    def _renderer(self) -> Any:
        from netgames_env.rendering.renderer import Renderer

        return Renderer(self._simulation, RENDERING["render_fps"])


ARGUMENTS = tuple(inspect.signature(NetworkGame).parameters)
_FIXED = {*ARGUMENTS, "num_envs", "autoreset_mode", "games", "graph", "edge_index", "description"} - {
    "max_cycles",
    "render_mode",
}


def check_assignable(name: str, own_arguments: Sequence[str] = ()) -> None:
    """Refuse to assign what the environment was built from, since the game would not follow."""
    if name in _FIXED or name in own_arguments:
        raise AttributeError(f"{name} cannot be changed. Make a new environment.")


def forwarded(name: str, inner: str) -> Any:
    """Return a property that reads and assigns an attribute of the environment held in the attribute `inner`."""
    return property(
        lambda self: getattr(getattr(self, inner), name),
        lambda self, value: setattr(getattr(self, inner), name, value),
    )


def _check_options(options: Mapping[Any, Any], own_arguments: Sequence[str]) -> None:
    """Refuse an option of `reset` that looks like one of our arguments. Trainers pass others of their own."""
    ours = [*ARGUMENTS, *own_arguments, "num_envs", "autoreset_mode", "seed"]
    for key in options:
        if matches := difflib.get_close_matches(str(key).lower(), ours, n=1, cutoff=0.85):
            remedy = "Call reset(seed=...)" if matches == ["seed"] else f"Make an environment with {matches[0]}=..."
            raise ValueError(f"The option {key!r} of reset would have no effect. {remedy} instead.")
