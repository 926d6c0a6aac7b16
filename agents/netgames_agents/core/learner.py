"""The base of every compiled learner: the public methods, over two kernels that subclasses supply."""

import copy
import hashlib
import math
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from netgames_agents.core.controller import as_written
from netgames_agents.core.rehearsal import Rehearsal, Stage
from netgames_agents.core.schedules import Rate
from netgames_agents.core.turn import RATES, Control, Experience, Mind, control_of
from netgames_agents.core.with_saving import WithSaving
from netgames_env import checks
from netgames_env.kernels.compiler import Pinned, constant
from netgames_env.kernels.lanes import in_lanes, writable
from netgames_env.kernels.randomness import LEARNER, Seed, draw, lane_keys, replica_keys
from netgames_env.runner import Round, Topologies, private_copy, reseed

Agents = Iterable[str | int] | None


class _Pins(NamedTuple):
    """The kernels as Python calls them. They are pinned to one state, since another could have other types."""

    state: Any
    act: Pinned
    learn: Pinned
    for_copies: tuple[Pinned, Pinned]  # of that state, in which an array that was a strided view is contiguous


class Learner(WithSaving):
    """One object that controls a population, or the part of it given as `agents`. Each replica learns alone.

    Its rates, such as `epsilon`, are attributes that may be assigned. Its other options cannot be changed.

    Attributes:
        state: A named tuple of all that the learner has learned.
        rounds_read: The past rounds that it reads from observations.
    """

    state: Any
    _pinned: _Pins | None = None
    _neighbors: Topologies | None = None
    _is_rehearsing = False  # it is a copy that is being scored

    def __init__(self, env: Any, *, agents: Agents = None, seed: Seed = None, **rates: Rate) -> None:
        checks.no_unknown(rates, [*RATES, "agents", "seed"])
        self._start_in(env)
        self._start_rates(rates)
        view = self._view
        self._keys = lane_keys(replica_keys(seed, view.replicas, LEARNER), view.n_agents)
        own = np.full(view.n_agents, agents is None)
        if agents is not None:
            own[view.indices(agents, "agents")] = True
        self._control = control_of(own)
        self._acts = self._updates = 0
        self._by_chance = np.zeros(view.lanes, bool)  # as in `Mind`

    @property
    def agents(self) -> list[Any]:
        """The names of the agents that this learner controls, in the environment's order."""
        return [self._view.names[agent] for agent in np.flatnonzero(self._own).tolist()]

    @property
    def n_actions(self) -> int:
        return self._view.n_actions

    @property
    def lanes(self) -> int:
        return self._view.lanes

    @property
    def steps(self) -> int:
        """The updates so far."""
        return self._updates

    def act(self, observations: Any, *, explore: bool = True) -> Any:
        """Return its agents' actions. `explore=False` gives the greedy ones, and changes nothing."""
        explore = checks.flag("explore", explore)
        self._check_network_stands()
        view = self._view
        lanes = view.lanes
        seen, playing, roles = view.observed(observations, self._observes)
        actions = np.zeros(lanes, np.uint8)
        no_rewards = np.zeros(lanes)
        none_ended = np.zeros(lanes, bool)
        coming = Round(*self._shape, seen, actions, no_rewards, seen, none_ended, playing, roles, roles)
        experience = Experience(coming, 0, explore, False, self._is_rehearsing)
        self._pins.act(self._mind(), experience, 0, lanes)
        self._count(explore, 0)
        return view.export(actions, self._own_if_some, playing)

    def update(
        self,
        observations: Any,
        actions: Any,
        rewards: Any,
        next_observations: Any,
        terminations: Any,
        truncations: Any,
    ) -> None:
        """Learn from one step of all the agents. A truncation is not the end of the future, and a termination is."""
        self._check_network_stands()
        if self._is_rehearsing and self._has_no_memory:
            self._count(1, 0)  # it has nothing to remember, but breaks its ties anew
            return
        played = self._round_of(observations, actions, rewards, next_observations, terminations)
        if self._is_rehearsing and not self._learns_in_rehearsal:
            control = self._nobody  # so only `remember` runs
        else:
            self._reserve()
            control = self._control
        experience = Experience(played, 0, True, False, self._is_rehearsing)
        self._pins.learn(self._mind(control), experience, 0, self._view.lanes)
        self._count(self._is_rehearsing, 1)  # greedy acts do not count, so a rehearsal counts them here

    def _room(self, mind: Any) -> float:
        return math.inf if self._growth is None else self._growth.room(mind.state)

    def _reserve(self, steps: int = 1) -> None:
        while self._growth is not None and self._growth.room(self.state) < steps:
            self.state = self._growth.grown(self.state)

    @property
    def _pins(self) -> _Pins:
        if self._pinned is None or self._pinned.state is not self.state:
            act, learn = self._kernels
            self._pinned = _Pins(self.state, Pinned(act), Pinned(learn), (Pinned(act), Pinned(learn)))
        return self._pinned

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(self.__getstate__())
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pinned": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: writable(value) for name, value in state.items()})
        for name, rate in self._rates.items():
            if isinstance(rate, np.ndarray):
                rate.flags.writeable = False
                vars(self)[name] = rate

    @property
    def _replica_keys(self) -> np.ndarray:
        return self._keys[: self._view.replicas]

    @property
    def _has_one_key(self) -> bool:
        return bool((self._replica_keys == self._keys[0]).all())

    def _leave(self, standing: bytes) -> None:
        self._left = self._mark(standing)

    def _goes_on_from(self, standing: bytes) -> bool:
        return self._left == self._mark(standing)

    def _mark(self, standing: bytes) -> str:
        """Return a hash of where the environment and the learner stand."""
        return hashlib.sha256(f"{self._acts} ".encode() + standing).hexdigest()

    @property
    def _is_compiled(self) -> bool:
        return as_written(self, Learner)

    def _mind(self, control: Control | None = None) -> Any:
        return Mind(
            self.state,
            self._keys,
            control or self._control,
            self._schedules,
            self._by_lane,
            self._acts,
            self._updates,
            self._neighbors,
            self._by_chance,
            self._action_counts,
        )

    @cached_property
    def _own_if_some(self) -> np.ndarray | None:
        """The flags of its agents, or None if it controls all."""
        return None if self._own.all() else self._own

    @cached_property
    def _action_counts(self) -> np.ndarray | None:
        counts = self._view.action_counts
        return None if counts is None else np.repeat(counts.astype(np.uint8), self._view.replicas)

    def _count(self, acts: int, updates: int) -> None:
        counts = vars(self)  # past `__setattr__`, which would slow every step
        counts["_acts"] += acts
        counts["_updates"] += updates

    def _round_of(self, observations: Any, actions: Any, rewards: Any, after: Any, terminations: Any) -> Round:
        """Check one step of the standard API, and put it into lanes."""
        view = self._view
        observes = self._observes
        seen, present, roles = view.observed(observations, observes)
        chosen = view.actions(actions)
        paid = view.rewards(rewards)
        seen_next, _, next_roles = view.observed(after, observes)
        ended = view.terminated(terminations)
        playing = view.who_acted(present, actions, rewards)
        return Round(*self._shape, seen, chosen, paid, seen_next, ended, playing, roles, next_roles)

    @cached_property
    def _shape(self) -> tuple[tuple[int, ...], tuple[int, ...], int]:
        """The first three fields of a `Round`."""
        return constant(self._view.n_actions), constant(self._view.roles), self._view.replicas

    @property
    def _is_steady(self) -> bool:
        return self._has_no_memory and self._is_compiled

    @property
    def _has_no_memory(self) -> bool:
        """Whether nothing that happens in an episode can change its greedy actions."""
        return self._traits.steady and (self._traits.reads_only_to_learn or not self.rounds_read)

    @property
    def _learns_in_rehearsal(self) -> bool:
        """Whether its memory of an episode may be part of its learning, which must then go on when it is scored."""
        return not self._traits.steady

    @property
    def _hears_rewards(self) -> bool:
        """Whether a reward can change a later action when it is scored."""
        return not self._traits.steady

    def _state_to_rehearse(self) -> Any:
        """Return a state with a copy of all that greedy play can change."""
        return self.state if self._is_steady else copy.deepcopy(self.state)

    @cached_property
    def _nobody(self) -> Control:
        """The control of no agent at all."""
        return control_of(np.zeros_like(self._own))

    def _rehearse(self, stage: Stage) -> Rehearsal:
        if self._is_compiled:
            actor = copy.copy(self)
            reseed(actor, stage.seed)
        else:  # a subclass may keep a memory in any attribute
            kept = {id(part): part for part in (self.state, self._view, self._neighbors, self._in_use)}
            actor = private_copy(self, {**(stage.copies or {}), **kept}, stage.seed)
        actor.state = self._state_to_rehearse()
        if self._traits.steady:  # then every rehearsal's state has the same types, and they can share their kernels
            pins = self._pins
            actor._pinned = pins if actor.state is self.state else _Pins(actor.state, *pins.for_copies, pins.for_copies)
        actor._view = stage.view or self._view
        actor._by_chance = np.zeros_like(self._by_chance)
        actor._is_rehearsing = True
        act = partial(actor.act, explore=False)
        return Rehearsal(act, actor.update, actor._was_left_to_chance, self._hears_rewards or not self._is_compiled)

    def _was_left_to_chance(self) -> Any:
        """Return, by replica, whether a draw may have decided an action that counts."""
        if not self._is_compiled:
            return True
        decided = self._by_chance.reshape(self._view.n_agents, -1)
        description = self._view.description
        if not self._traits.steady or description is None:
            return decided.any(axis=0)
        plays_alone = description.reach > 1 or description.self_play
        degrees = in_lanes([part.degrees for part in description.network.parts], self._view.replicas)
        has_games = (degrees.reshape(decided.shape) > 0) | plays_alone  # an agent without any always has a tie
        return (decided & has_games)[self._own].any(axis=0)


@reseed.register
def _reseed(learner: Learner, seed: int) -> None:
    learner._keys = draw(learner._keys, np.array([seed % 2**64], np.uint64))
