"""One point of a study's grid: all that a worker needs to make its runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.controller import as_written
from netgames_agents.core.environments import view_of
from netgames_agents.core.learner import Learner
from netgames_agents.learners.population import Population
from netgames_agents.studies import defaults
from netgames_agents.studies.code_hash import hash_code
from netgames_agents.studies.environments import ENVIRONMENTS, GAMES_ENV, default_agents, defaults_of
from netgames_agents.studies.identity import canonical, code_of, digest, parameters_of, seed_from, without_defaults
from netgames_env import Game, checks
from netgames_env.runner import DEFAULT_DEGREE, RANDOM_NETWORKS, NetworkGame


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
    def actions(self) -> tuple[str, ...]:
        """Those of its game. Without a payoff table there are none, and runs are measured only by their rewards."""
        return self.arguments["game"].actions if self.name == GAMES_ENV else ()

    @cached_property
    def n_actions(self) -> int:
        """In a task, on one of its networks."""
        return len(self.actions) or self.make(0, 0, None).description.n_actions

    @cached_property
    def stated(self) -> dict[str, Any]:
        """The arguments that differ from the environment's defaults, as JSON data."""
        stated = without_defaults(ENVIRONMENTS[self.name].parallel_env, {"max_cycles": None} | self.arguments)
        if self.name != GAMES_ENV:
            stated["name"] = self.name
        for key, usual in (("n_agents", default_agents(self.name)), ("mean_degree", DEFAULT_DEGREE)):
            if stated.get(key) == canonical(usual):
                del stated[key]
        return stated | {key: canonical(self.arguments[key]) for key in ("network_seed",) if key in self.arguments}

    @cached_property
    def key(self) -> str:
        return digest(self.stated)

    @cached_property
    def without_numbers(self) -> str:
        """Its arguments as they were written, but for the game's numbers."""
        if self.name != GAMES_ENV:
            return self.key
        game, network = self.arguments["game"], self.arguments["network"]
        kind = type(game).__name__, game.actions, isinstance(game, Game) and game.is_stochastic
        return repr(self.arguments | {"game": kind, "network": network if isinstance(network, str) else id(network)})

    def seed_key(self, with_game: bool) -> str:
        """What seeds follow from. Unbroken play shares them with episodes of the environment's default length."""
        stated = {key: value for key, value in self.stated.items() if (key, value) != ("max_cycles", None)}
        return digest({key: value for key, value in stated.items() if with_game or key != "game"})

    @cached_property
    def network_key(self) -> str:
        return digest({key: self.stated.get(key) for key in ("network", "n_agents", "mean_degree")})

    @property
    def one_network(self) -> bool:
        """Whether all runs have the same network."""
        return "network_seed" in self.arguments or self.arguments["network"] not in RANDOM_NETWORKS

    @property
    def actions_follow_networks(self) -> bool:
        """Whether the runs may differ in their numbers of actions."""
        return self.is_ours and self.name == "sensors" and not self.one_network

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


class Member(NamedTuple):
    """A learner, and its agents in a mix: these, the `hubs` best linked, some at `random`, or the rest."""

    make: Any
    name: str  # its class's, unless the user has given another
    options: dict[str, Any]
    agents: Any = None
    hubs: int | None = None
    random: int | None = None
    policy: Any = None  # the function that a FixedPolicy plays

    @property
    def stated(self) -> list[Any]:
        """What tells it from others, as JSON data. A policy counts with its code and all that it holds."""
        stated = [self.name, without_defaults(self.make, self.options), canonical(self.share)]
        return stated if self.policy is None else [*stated, hash_code(self.policy)]

    @property
    def is_ours(self) -> bool:
        return self.policy is None and self.make.__module__.startswith("netgames_agents.")

    @property
    def share(self) -> list[Any]:
        return [self.agents, self.hubs] + [self.random] * (self.random is not None)

    @property
    def turn(self) -> tuple[bool, ...]:
        """Members get their agents in this order: those named, the hubs, some at random, and the rest."""
        return self.agents is None, self.hubs is None, self.random is None

    @property
    def is_compiled(self) -> bool:
        """Only those run on vector envs. Plain Python learners are promised the dict API."""
        if not (isinstance(self.make, type) and issubclass(self.make, Learner)):
            return False
        return as_written(self.make, Learner)


@dataclass(frozen=True)
class Player:
    """A learner with its options, or a mixed population."""

    members: tuple[Member, ...]
    columns: dict[str, Any]
    member_names: tuple[str, ...] = ()  # in a mix, as tables show them

    @cached_property
    def stated(self) -> list[Any]:
        return [member.stated for member in self.members]

    @cached_property
    def key(self) -> str:
        return digest(self.stated)

    @cached_property
    def is_compiled(self) -> bool:
        return all(member.is_compiled for member in self.members)

    @property
    def is_ours(self) -> bool:
        return all(member.is_ours for member in self.members)

    def make(self, env: Any, seed: int | list[int]) -> tuple[Any, np.ndarray]:
        """Return the learner, and for each agent the place in `members` of the one that controls it."""
        if len(self.members) == 1:
            return _build(self.members[0], 0, env, seed), np.zeros(count_agents(env), int)
        owners = np.full(count_agents(env), -1)
        learners, view = list[Any](), view_of(env)
        for place, member in sorted(enumerate(self.members), key=lambda pair: pair[1].turn):
            free = owners < 0
            if member.agents is not None:
                numbers = view.indices(member.agents, "agents")
            elif member.hubs is not None:
                if view.description is None:
                    raise ValueError("hubs needs a network, which only our environments have. List the agents instead.")
                degrees = view.description.network.degrees
                count = checks.integer("hubs", member.hubs, 0, int(free.sum()) - 1)
                numbers = np.flatnonzero(free)[np.argsort(-degrees[free], kind="stable")[:count]].tolist()
            elif member.random is not None:
                count = checks.integer("random", member.random, 0, int(free.sum()) - 1)
                of_the_run = seed[:1] if isinstance(seed, list) else seed  # which all these replicas share
                rng = np.random.default_rng(seed_from(str(of_the_run), len(learners), "agents"))
                numbers = rng.choice(np.flatnonzero(free), count, replace=False).tolist()
            else:
                numbers = np.flatnonzero(free).tolist()
            if numbers or not free.any():  # a sweep over a number of agents may begin at 0
                learners.append(_build(member, len(learners), env, seed, agents=[view.names[i] for i in numbers]))
            owners[numbers] = place
        return Population(env, learners), owners


def count_agents(env: Any) -> int:
    """A bare environment of ours need not make their names."""
    return env.n_agents if isinstance(env, NetworkGame) else len(env.possible_agents)


def _build(member: Member, place: int, env: Any, seed: Any, **more: Any) -> Any:
    if not member.is_compiled:  # each gets a stream of its own, from a seed that any generator takes
        seed = seed_from(seed, place) % 2**32
    if member.policy is not None:
        more["policy"] = member.policy
    return member.make(env, **member.options, **more, **({"seed": seed} if _takes_seed(member.make) else {}))


@cache
def _takes_seed(make: Any) -> bool:
    parameters = parameters_of(make).values()
    return any(parameter.name == "seed" or parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


class Protocol(NamedTuple):
    """How a cell's runs are made and measured."""

    seed: int
    steps: int
    final_steps: int
    greedy_curve: bool
    per_agent: bool
    until_consensus: float | None = None
    snapshots: tuple[int, ...] = ()

    @property
    def final_from(self) -> int:
        """The number of steps before the final ones."""
        return self.steps - self.final_steps

    @property
    def basics(self) -> list[Any]:
        """The settings without a default. They alone enter seeds, and the keys of cells that state no others."""
        return [value for name, value in self._asdict().items() if name not in self._field_defaults]

    @property
    def extras(self) -> list[Any]:
        """The other settings that are stated, each with its name."""
        return [
            [name, value] for name, usual in self._field_defaults.items() if (value := getattr(self, name)) != usual
        ]


class Start(NamedTuple):
    """What a run, or a batch of runs, starts from."""

    env: Any
    learner: Any
    seed: int | list[int]  # for the environment
    members: np.ndarray  # (agents,) which member of a mix controls each


@dataclass
class Cell:
    setting: Setting
    player: Player
    protocol: Protocol
    runs: int
    own_networks: bool = False
    update: str = defaults.UPDATE
    shows_update: bool = False  # as all cells do if the study states one
    is_steady: bool = False  # the learner that the check built has the same greedy actions in every round
    joins_networks: bool = False  # runs on different networks are faster together, and its learner allows that
    first_start: Start | None = None  # what the check built, if it was kept for run 0

    @property
    def stated(self) -> dict[str, str]:
        """Its update, unless that is the default."""
        return {} if self.update == defaults.UPDATE else {"update": self.update}

    @cached_property
    def key(self) -> str:
        """What makes two cells the same, but for the code of a user's learner."""
        return self._digest(self.setting.key, self.protocol.basics + self.protocol.extras + [*self.stated.items()])

    @cached_property
    def seed_key(self) -> str:
        """What the seeds of the global generators follow from."""
        return self._digest(self._setting_seed_key, self.protocol.basics)

    @cached_property
    def _setting_seed_key(self) -> str:
        """Cells that differ only in the game share their draws, unless they are to be pooled as independent."""
        return self.setting.seed_key(with_game=self.own_networks)

    def _digest(self, setting_key: str, protocol: list[Any]) -> str:
        return digest([setting_key, self.player.key, protocol, self.own_networks])

    @property
    def columns(self) -> dict[str, Any]:
        return self.setting.columns | self.player.columns | ({"update": self.update} if self.shows_update else {})

    @property
    def is_ours(self) -> bool:
        """Whether none of the user's code runs."""
        return self.player.is_ours and self.setting.is_ours

    @property
    def is_compiled(self) -> bool:
        """Whether it runs on a vector env, in the compiled loop."""
        return self.player.is_compiled and self.setting.is_ours

    @property
    def can_be_replica(self) -> bool:
        """Whether a run can be one replica among others. Not where a cap or a sampled score would link them."""
        is_scored_alone = self.is_steady or not self.setting.actions  # a task's episodes are the same in any batch
        if not (self.is_compiled and is_scored_alone):
            return False
        return not any(member.make._traits.replicas_share_a_cap for member in self.player.members)

    @property
    def batches(self) -> bool:
        """Whether different runs can be replicas of one environment."""
        alike = self.setting.one_network or self.joins_networks
        return alike and all(member.random is None for member in self.player.members) and self.can_be_replica

    def make(self, runs: Sequence[int], games: Sequence[Any] = ()) -> Start:
        """Return the start of these runs, which follows from the settings alone. Each may have one of `games`."""
        if self.first_start is not None and list(runs) == [0]:
            start, self.first_start = self.first_start, None
            return start
        seed, vector = self.protocol.seed, self.is_compiled
        owner = self.player.key * self.own_networks
        shares_network = self.setting.one_network or len(set(runs)) == 1
        env = self.setting.make(
            seed, runs[0] if shares_network else list(runs), len(runs) if vector else None, owner, games
        )
        env_seeds = [seed_from(seed, self._setting_seed_key, run) for run in runs]
        seeds = [seed_from(seed, self._setting_seed_key, self.player.key, run) % 2**63 for run in runs]
        learner, members = self.player.make(env, seeds if vector else seeds[0])
        return Start(env, learner, env_seeds if vector else env_seeds[0], members)


def code_by_learner(cells: Sequence[Cell]) -> dict[Any, str]:
    """Hash each of the user's learners. It must happen before they run, and perhaps change their class attributes."""
    makes = {member.make for cell in cells for member in cell.player.members}
    return {make: code_of(make) for make in makes}
