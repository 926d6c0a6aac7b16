"""Different learners for different agents."""

import operator
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any, Self

import numpy as np

from netgames_agents.core import saving
from netgames_agents.core.controller import Controller, Kernel, as_written, is_learner, rehearsal_of
from netgames_agents.core.environments import view_of
from netgames_agents.core.event_rules import Event, EventRules
from netgames_agents.core.learner import Learner
from netgames_agents.core.rehearsal import Rehearsal, Stage
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import RATES, Experience
from netgames_agents.learners.registry import LEARNERS
from netgames_env import checks
from netgames_env.kernels.compiler import bind
from netgames_env.kernels.randomness import draw
from netgames_env.runner import private_copy

head: Any = None  # the template's callees, which `bind` supplies
tail: Any = None


def _one_then_the_rest(minds: Any, seen: Experience, first: int, last: int) -> None:
    head(minds[0], seen, first, last)
    tail(minds[1], seen, first, last)


def _revise_in_turn(minds: Any, seen: Experience, event: Event, chosen: np.ndarray) -> None:
    head(minds[0], seen, event, chosen)
    tail(minds[1], seen, event, chosen)


def _follow_in_turn(minds: Any, seen: Experience, event: Event) -> None:
    head(minds[0], seen, event)
    tail(minds[1], seen, event)


def _prepare_in_turn(minds: Any, seen: Experience) -> None:
    head(minds[0], seen)
    tail(minds[1], seen)


def _stays_for_both(minds: Any, seen: Experience, agent: int, lane: Any) -> bool:
    return head(minds[0], seen, agent, lane) and tail(minds[1], seen, agent, lane)


class Population(Controller):
    """Learners that together control every agent once, and that act and learn as one.

    Each has an `agents` attribute, as ours do when made with `agents=`. `train` is compiled if all of them are.
    """

    def __init__(self, env: Any, learners: Sequence[Any]) -> None:
        if not isinstance(learners, Sequence) or not all(map(is_learner, learners)):
            raise TypeError(f"learners must be a list of objects with act and update, not {learners!r:.80}.")
        self.learners = list(learners)
        self._view = view_of(env)
        for learner in self.learners:
            if not hasattr(learner, "agents"):
                raise TypeError(f"{type(learner).__name__} needs an attribute `agents`: the agents that it controls.")
            if isinstance(learner, Learner):
                learner._view.check_same_form(self._view)
        self._columns = [self._agents_of(learner) for learner in self.learners]
        controllers = np.bincount(np.concatenate([np.zeros(0, int), *self._columns]), minlength=self._view.n_agents)
        if (controllers != 1).any():
            agent = np.argmax(controllers != 1)
            raise ValueError(
                f"{controllers[agent]} learners control {self._view.names[agent]}. Give each agent to exactly one, "
                "with agents=."
            )
        ours = self._ours
        self.rounds_read = max((learner.rounds_read for learner in ours), default=0)
        self._traits = Traits(
            divisible=all(learner._traits.divisible for learner in ours),
            vectorised=all(learner._traits.vectorised for learner in ours),
            replicas_share_a_cap=any(learner._traits.replicas_share_a_cap for learner in ours),
        )

    def _agents_of(self, learner: Any) -> Any:
        """Return the numbers of the agents that a member controls."""
        if isinstance(learner, Learner):
            return np.flatnonzero(learner._own)
        return self._view.indices(learner.agents, "agents")

    @property
    def _ours(self) -> list[Learner]:
        """The members that are not plain Python learners."""
        return [learner for learner in self.learners if isinstance(learner, Learner)]

    def __setattr__(self, name: str, value: Any) -> None:
        members = vars(self).get("learners", ())
        is_rate = name in RATES or any(name in member._rates for member in members if isinstance(member, Learner))
        if is_rate and type(self) is Population:
            raise AttributeError(f"A Population has no {name}. Assign it to one of its members, in `learners`.")
        super().__setattr__(name, value)

    def act(self, observations: Any, *, explore: bool = True) -> Any:
        """Return all the learners' actions together."""
        greedy = {} if explore is True else {"explore": explore}
        return self._merge([learner.act(observations, **greedy) for learner in self.learners])

    def update(self, *step: Any, **named: Any) -> None:
        """Give every learner the whole step, as `Learner.update` takes it."""
        for learner in self.learners:
            learner.update(*step, **named)

    def save(self, path: str | Path) -> None:
        """Write all the learners into one file."""
        if not all(isinstance(learner, Learner) for learner in self.learners):
            raise TypeError("A plain Python learner cannot be saved. Save the others one by one.")
        headers, arrays = zip(*(learner._saved() for learner in self.learners), strict=True)
        named = {f"{number}/{name}": array for number, own in enumerate(arrays) for name, array in own.items()}
        saving.write(path, {"learner": "Population", "members": list(headers)}, named)

    @classmethod
    def load(cls, path: str | Path, env: Any, *, classes: Sequence[type[Learner]] = ()) -> Self:
        """Return a saved population. `classes` are those of your own compiled learners in it."""
        known = {kind.__name__: kind for kind in (*LEARNERS.values(), *classes)}
        with saving.loading(path, cls.__name__) as (header, arrays):
            learners = []
            for number, member in enumerate(header["members"]):
                own = {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith(f"{number}/")}
                member["format"] = header["format"]
                kind = known[checks.one_of("learner", member["learner"], known)]
                learners.append(kind._from_saved(member, own, env))
            return cls(env, learners)

    def _merge(self, parts: list[Any]) -> Any:
        names = self._view.names
        pairs = zip(parts, self._columns, strict=True)
        if isinstance(parts[0], Mapping):
            return {names[i]: part[names[i]] for part, columns in pairs for i in columns if names[i] in part}
        actions = np.zeros((self._view.replicas, self._view.n_agents), np.result_type(*map(np.asarray, parts)))
        for part, columns in pairs:
            actions[:, columns] = part
        return actions

    @property
    def _is_compiled(self) -> bool:
        compiled = all(isinstance(learner, Learner) and learner._is_compiled for learner in self.learners)
        return compiled and as_written(self, Population)

    @property
    def _is_steady(self) -> bool:
        return self._is_compiled and all(learner._is_steady for learner in self.learners)

    @property
    def _kernels(self) -> tuple[Kernel, Kernel]:
        acts, learns = zip(*(learner._kernels for learner in self.learners), strict=True)
        return _chain(_one_then_the_rest, acts), _chain(_one_then_the_rest, learns)

    @property
    def _event_rules(self) -> EventRules:
        revise, follow, prepare = zip(*(learner._event_rules for learner in self.learners), strict=True)
        return EventRules(
            _chain(_revise_in_turn, revise), _chain(_follow_in_turn, follow), _chain(_prepare_in_turn, prepare)
        )

    @property
    def _prepares(self) -> bool:
        return any(learner._prepares for learner in self.learners)

    @property
    def _draws_ahead(self) -> bool:
        return any(learner._draws_ahead for learner in self.learners)

    @property
    def _replica_keys(self) -> np.ndarray:
        return reduce(draw, [learner._replica_keys for learner in self.learners])

    @property
    def _has_one_key(self) -> bool:
        return all(learner._has_one_key for learner in self.learners)

    @property
    def _stays(self) -> Any:
        kernels = [learner._stays for learner in self.learners]
        return None if None in kernels else _chain(_stays_for_both, kernels)

    def _leave(self, standing: bytes) -> None:
        for learner in self.learners:
            learner._leave(standing)

    def _goes_on_from(self, standing: bytes) -> bool:
        return all(learner._goes_on_from(standing) for learner in self.learners)

    def _mind(self) -> Any:
        """Return the members' minds as nested pairs: (first, (second, … last))."""
        mind = self.learners[-1]._mind()
        for learner in reversed(self.learners[:-1]):
            mind = (learner._mind(), mind)
        return mind

    @property
    def _rates_in_force(self) -> Any:
        return [learner._rates_in_force for learner in self.learners]

    def _count(self, acts: int, updates: int) -> None:
        for learner in self.learners:
            learner._count(acts, updates)

    def _room(self, mind: Any) -> float:
        rooms = []
        for learner in self.learners[:-1]:
            rooms.append(learner._room(mind[0]))
            mind = mind[1]
        return min([*rooms, self.learners[-1]._room(mind)])

    def _reserve(self, steps: int = 1) -> None:
        for learner in self.learners:
            learner._reserve(steps)

    def _check_can_play(self, env: Any) -> None:
        self._view.check_same_form(view_of(env))
        for learner in self._ours:
            learner._check_can_play(env)

    def _check_fits(self, env: Any) -> None:
        self._check_can_play(env)

    def _check_can_learn(self, env: Any) -> None:
        for learner in self._ours:
            learner._check_can_learn(env)

    def _follow(self, env: Any) -> None:
        for learner in self._ours:
            learner._follow(env)

    def _rehearse(self, stage: Stage) -> Rehearsal:
        parts = [rehearsal_of(learner, stage) for learner in self.learners]
        members = list(map(_Rehearsing, parts))
        kept = {id(self._view): self._view, id(self._columns): self._columns, id(self.learners): members}
        actor = private_copy(self, {**(stage.copies or {}), **kept}, stage.seed)
        is_plain = not as_written(self, Population)

        def by_chance() -> Any:
            return is_plain or reduce(operator.or_, [part.by_chance() for part in parts])

        hears_rewards = is_plain or any(part.hears_rewards for part in parts)
        return Rehearsal(partial(actor.act, explore=False), actor.update, by_chance, hears_rewards)


class _Rehearsing:
    """A member of a population that is being scored."""

    def __init__(self, rehearsal: Rehearsal) -> None:
        self._act = rehearsal.act
        self.update = rehearsal.follow

    def act(self, observations: Any, explore: bool = False) -> Any:
        return self._act(observations)


def _chain(template: Any, kernels: Sequence[Any]) -> Any:
    """Return one kernel for the members' nested minds, in which `template` joins each member to those after it."""
    chained = kernels[-1]
    for first in reversed(kernels[:-1]):
        chained = bind(template, head=first, tail=chained)
    return chained
