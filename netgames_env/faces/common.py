"""What all the interfaces share."""

import copy
import difflib
import inspect
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete
from numpy.typing import ArrayLike

from netgames_env import checks
from netgames_env.description import Description, agent_names
from netgames_env.engine.stats import RoundStats
from netgames_env.faces.new_networks import InUse, LastRound, Rebuilder
from netgames_env.games import AnyGame, as_games
from netgames_env.kernels.randomness import Seed
from netgames_env.networks.graphs import to_graph
from netgames_env.networks.network import Network, check_size
from netgames_env.networks.recipe import Recipe, not_random
from netgames_env.simulation import MAX_MEMORY, Simulation, check_observed
from netgames_env.simulations import simulation_for

if TYPE_CHECKING:
    import networkx as nx

RENDER_MODES = ["human", "rgb_array", "ansi"]
RENDERING: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 30}
_BOX_BYTES = 11  # for each number in a space, while Gymnasium makes it
_MULTI_DISCRETE_BYTES = 25
_DO_WITHOUT_SPACES = "Lower num_envs, n_agents or memory, or read the sizes from env.description."


class NetworkGame:
    """Agents on a network who play a game with their neighbors.

    Args:
        game: A name, a `Game`, `GroupGame` or polymatrix game, an (A, A) symmetric game or an (A, A, 2) bimatrix.
            A vector env also takes a list of `Game` or `GroupGame` objects, one for each replica.
        network: A name, a file's path, a networkx graph or a SciPy sparse adjacency matrix.
            A vector env also takes a list of them, of one size, with one for each replica.
        n_agents: 10 for a generated network, else the network's own size.
        mean_degree: Of a network that is drawn at random, or of a lattice (3, 4, 6 or 8). None means 4.
        network_seed: Fixes a generated network. A vector env also takes a list, with one for each replica.
            `reset(options={"network_seed": ...})` changes it, and `reset(seed=)` does not.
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
    _rebuilder: Rebuilder | None = None  # where a reset can draw another network
    _round_on_earlier_network: LastRound | None = None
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
        network_seed: int | Sequence[int] = 0,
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
            size = checks.integer("n_agents", n_agents, 2)
            rounds = checks.integer("memory", memory, 1, MAX_MEMORY)
            check_size(size, 0)
            check_observed(self.num_envs, size, 2 * games[0].n_actions * rounds)
        simulation_on = partial(
            simulation_for,
            games,
            interaction=interaction,
            self_play=checks.flag("self_play", self_play),
            action_noise=action_noise,
            reward=reward,
            prosocial=prosocial,
            memory=memory,
            observe_degree=observe_degree,
            max_cycles=max_cycles,
            replicas=self.num_envs,
        )
        self._build(Recipe(network, n_agents, mean_degree, weight), network_seed, simulation_on)

    def _build(self, recipe: Recipe, network_seed: Any, simulation_on: Callable[[Network], Simulation]) -> None:
        self._simulation = simulation_on(recipe.make(network_seed, self.num_envs))
        if recipe.is_random:
            self._rebuilder = Rebuilder(copy.deepcopy(recipe), simulation_on)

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
    def stats(self) -> RoundStats | None:
        """The last round played, by replica, or None before the first."""
        return self._simulation.stats()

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
        if len(self._simulation.network.parts) > 1:
            raise AttributeError("Each replica has a network of its own. Use env.graphs.")
        return to_graph(self._simulation.network, self._weight)

    @cached_property
    def graphs(self) -> tuple["nx.Graph", ...]:
        """One for each replica."""
        parts = self._simulation.network.parts
        if len(parts) == 1:
            return (self.graph,) * self.num_envs
        return tuple(to_graph(part, self._weight) for part in parts)

    @property
    def edge_index(self) -> np.ndarray:
        """(2, 2 × links) int64: every link from its row player, then every link from its column player.

        Where each replica has a network, theirs follow each other, with replica k's agents numbered from k × n_agents.
        """
        return self._simulation.network.edge_index

    @property
    def edge_weight(self) -> np.ndarray:
        """The weight of each column of `edge_index`, which is 1 on a network without weights."""
        return self._simulation.network.edge_weight

    @cached_property
    def _in_use(self) -> InUse:
        return InUse(self._simulation.network)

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
        options = options if isinstance(options, Mapping) else {}
        _check_options(options, self._own_arguments)
        if self._simulation.played:
            vars(self).pop("_round_on_earlier_network", None)  # it is no longer the last
        if "network_seed" in options:
            self._reset_on_new_network(seed, options["network_seed"])
        else:
            self._simulation.reset(seed)
        if seed is not None:
            vars(self).update(_np_random=None, _np_random_seed=copy.copy(seed))
        self._show()

    def _reset_on_new_network(self, seed: Seed, network_seed: Any) -> None:
        if self._rebuilder is None:
            raise not_random()
        simulation = self._rebuilder.rebuild(network_seed, self.num_envs)
        self._check_same_spaces(simulation)
        simulation.go_on_from(self._simulation)
        simulation.reset(seed)  # it may refuse the seed, so nothing has changed yet
        if (stats := self.stats) is not None:
            self._round_on_earlier_network = LastRound(self._simulation.figures(), stats)
        self._simulation = simulation
        self._in_use.network = simulation.network
        for name in ("graph", "graphs"):
            vars(self).pop(name, None)
        if renderer := vars(self).get("_renderer"):
            renderer.follow(simulation)

    def _check_same_spaces(self, simulation: Simulation) -> None:
        """Refuse a new network on which the agents would have other spaces. In a game they never do."""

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
        from netgames_env.rendering.renderer import Renderer, TaskRenderer

        kind = TaskRenderer if self.description.is_task else Renderer
        return kind(self._simulation, RENDERING["render_fps"])


ARGUMENTS = tuple(inspect.signature(NetworkGame).parameters)
_ASSIGNABLE = {"max_cycles", "render_mode"}
_DERIVED = {"games", "graph", "graphs", "edge_index", "edge_weight", "description"}
_FIXED = {*ARGUMENTS, "num_envs", "autoreset_mode", *_DERIVED} - _ASSIGNABLE


def check_assignable(name: str, own_arguments: Sequence[str] = ()) -> None:
    """Refuse to assign what the environment was built from, since the game would not follow."""
    if name in _FIXED or name in own_arguments:
        raise AttributeError(f"{name} cannot be changed. Make a new environment.")


def check_no_arguments(arguments: Mapping[str, Any]) -> None:
    """Refuse the arguments of an environment, where one has been given."""
    if arguments:
        name = next(iter(arguments))
        raise TypeError(f"The environment has already been made, so {name} would have no effect. Leave it out.")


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
        if key == "network_seed":
            continue
        matches = difflib.get_close_matches(str(key).lower(), ours, n=1, cutoff=0.85)
        if matches:
            remedies = {"seed": "Call reset(seed=...)", "network_seed": "Write 'network_seed'"}
            remedy = remedies.get(matches[0], f"Make an environment with {matches[0]}=...")
            raise ValueError(f"The option {key!r} of reset would have no effect. {remedy} instead.")
