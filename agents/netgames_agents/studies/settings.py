"""The environment of a cell, with its arguments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from netgames_agents.studies.environments import ENVIRONMENTS, GAMES_ENV, default_agents, defaults_of
from netgames_agents.studies.identity import canonical, digest, seed_from, without_defaults
from netgames_env import Game
from netgames_env.runner import DEFAULT_DEGREE, RANDOM_NETWORKS


@dataclass(frozen=True)
class Setting:
    """An environment's arguments. Play is unbroken unless they hold `max_cycles`.

    A network that is not generated has been read already.
    """

    arguments: dict[str, Any]
    columns: dict[str, Any]
    name: str = GAMES_ENV
    code: str = ""  # the hash of a user's function that makes it

    is_ours = True  # it is made by name, and so comes as a vector env too

    @property
    def has_game(self) -> bool:
        """Whether it has a payoff table. If not, runs are measured only by their rewards."""
        return self.name == GAMES_ENV

    @property
    def actions(self) -> tuple[str, ...]:
        """The names of its game's actions. Empty without a game."""
        return self.arguments["game"].actions if self.has_game else ()

    @cached_property
    def n_actions(self) -> int:
        """The number of actions. In a task, it is that on one of its networks."""
        return len(self.actions) if self.has_game else self.make_example().description.n_actions

    @cached_property
    def stated(self) -> dict[str, Any]:
        """The arguments that differ from the environment's defaults, as JSON data."""
        stated = without_defaults(ENVIRONMENTS[self.name].parallel_env, {"max_cycles": None} | self.arguments)
        if self.name != GAMES_ENV:
            stated["name"] = self.name
        for key, usual in (("n_agents", default_agents(self.name)), ("mean_degree", DEFAULT_DEGREE)):
            if stated.get(key) == canonical(usual):
                del stated[key]
        if "network_seed" in self.arguments:  # even its default counts, since it gives all runs one network
            stated["network_seed"] = canonical(self.arguments["network_seed"])
        return stated

    @cached_property
    def key(self) -> str:
        return digest(self.stated)

    @cached_property
    def without_numbers(self) -> str:
        """A key that is equal for settings that differ only in the game's numbers."""
        if not self.has_game:
            return self.key
        game = self.arguments["game"]
        network = self.arguments["network"]
        is_stochastic = isinstance(game, Game) and game.is_stochastic
        kind_of_game = type(game).__name__, game.actions, is_stochastic
        which_network = network if isinstance(network, str) else id(network)
        return repr(self.arguments | {"game": kind_of_game, "network": which_network})

    def seed_key(self, with_game: bool) -> str:
        """What seeds follow from. Unbroken play shares them with episodes of the environment's default length."""
        stated = {key: value for key, value in self.stated.items() if (key, value) != ("max_cycles", None)}
        if not with_game:
            stated.pop("game", None)
        return digest(stated)

    @cached_property
    def network_key(self) -> str:
        return digest({key: self.stated.get(key) for key in ("network", "n_agents", "mean_degree")})

    @property
    def one_network(self) -> bool:
        """Whether all runs have the same network."""
        return "network_seed" in self.arguments or self.arguments["network"] not in RANDOM_NETWORKS

    @cached_property
    def actions_follow_networks(self) -> bool:
        """Whether the runs may differ in their numbers of actions: the agents do, and each run has a new network."""
        if not self.is_ours or self.has_game or self.one_network:
            return False
        return self.make_example().description.action_counts is not None

    def make_example(self) -> Any:
        """Return a parallel env to check or to measure, which belongs to no run."""
        return self.make(study_seed=0, run=0, replicas=None)

    def make(
        self,
        study_seed: int,
        run: int | Sequence[int],
        replicas: int | None,
        owner: str = "",
        games: Sequence[Any] = (),
    ) -> Any:
        """Return a vector env of `replicas`, or a parallel env for None. An `owner` gets networks of its own.

        With a list of runs, each replica has the network of its run.
        """
        seed_of = partial(seed_from, study_seed, self.network_key + owner)
        network_seed = list(map(seed_of, run)) if isinstance(run, Sequence) else seed_of(run)
        arguments: Any = {"network_seed": network_seed, "max_cycles": None} | self.arguments
        if games:
            arguments["game"] = list(games)
        if arguments.get("network", defaults_of(self.name)["network"]) not in RANDOM_NETWORKS:
            del arguments["network_seed"]
        module = ENVIRONMENTS[self.name]
        return module.parallel_env(**arguments) if replicas is None else module.vector_env(replicas, **arguments)
