"""The learner of a cell, or its mix of learners."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.controller import as_written
from netgames_agents.core.environments import view_of
from netgames_agents.core.learner import Learner
from netgames_agents.learners.population import Population
from netgames_agents.studies.code_hash import hash_code
from netgames_agents.studies.environments import count_agents
from netgames_agents.studies.identity import canonical, digest, parameters_of, seed_from, without_defaults
from netgames_env import checks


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
        share = [self.agents, self.hubs]
        if self.random is not None:  # so that the others keep the keys that 0.1.0 stored
            share.append(self.random)
        stated = [self.name, without_defaults(self.make, self.options), canonical(share)]
        if self.policy is not None:
            stated.append(hash_code(self.policy))
        return stated

    @property
    def is_ours(self) -> bool:
        return self.policy is None and self.make.__module__.startswith("netgames_agents.")

    @property
    def precedence(self) -> tuple[bool, ...]:
        """Members get their agents in this order: those named, the hubs, some at random, and the rest."""
        return self.agents is None, self.hubs is None, self.random is None

    @property
    def is_compiled(self) -> bool:
        """Whether it can run on a vector env. Plain Python learners are promised the dict API."""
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
        view = view_of(env)
        learners: list[Any] = []
        for place, member in sorted(enumerate(self.members), key=lambda pair: pair[1].precedence):
            free = np.flatnonzero(owners < 0)
            agents = _agents_of(member, len(learners), view, free, seed)
            if agents or not len(free):  # a sweep over a number of agents may begin at 0
                names = [view.names[agent] for agent in agents]
                learners.append(_build(member, len(learners), env, seed, agents=names))
            owners[agents] = place
        return Population(env, learners), owners


def _agents_of(member: Member, place: int, view: Any, free: np.ndarray, seed: int | list[int]) -> list[int]:
    """Return the agents that a member of a mix gets, given those that no other member has yet."""
    if member.agents is not None:
        return view.indices(member.agents, "agents")
    if member.hubs is not None:
        if view.description is None:
            raise ValueError("hubs needs a network, which only our environments have. List the agents instead.")
        count = checks.integer("hubs", member.hubs, 0, len(free) - 1)
        by_degree = np.argsort(-view.description.network.degrees[free], kind="stable")
        return free[by_degree[:count]].tolist()
    if member.random is not None:
        count = checks.integer("random", member.random, 0, len(free) - 1)
        of_the_run = seed[:1] if isinstance(seed, list) else seed  # which all these replicas share
        rng = np.random.default_rng(seed_from(str(of_the_run), place, "agents"))
        return rng.choice(free, count, replace=False).tolist()
    return free.tolist()


def _build(member: Member, place: int, env: Any, seed: Any, **more: Any) -> Any:
    if not member.is_compiled:  # each gets a stream of its own, from a seed that any generator takes
        seed = seed_from(seed, place) % 2**32
    if member.policy is not None:
        more["policy"] = member.policy
    if _takes_seed(member.make):
        more["seed"] = seed
    return member.make(env, **member.options, **more)


@cache
def _takes_seed(make: Any) -> bool:
    parameters = parameters_of(make).values()
    return any(parameter.name == "seed" or parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
