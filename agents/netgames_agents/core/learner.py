"""The base of every compiled learner: the public methods, over two kernels that subclasses supply."""

import copy
import hashlib
import math
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from netgames_agents.core import saving
from netgames_agents.core.controller import as_written
from netgames_agents.core.environments import view_of
from netgames_agents.core.rehearsal import Rehearsal, Stage
from netgames_agents.core.schedules import Rate
from netgames_agents.core.store import Growth
from netgames_agents.core.turn import RATES, Control, Experience, Mind, control_of
from netgames_agents.core.with_rates import WithRates
from netgames_env import checks
from netgames_env.kernels.compiler import Pinned, constant
from netgames_env.kernels.lanes import arrays_in, in_lanes, writable
from netgames_env.kernels.randomness import LEARNER, Seed, draw, lane_keys, replica_keys
from netgames_env.runner import InUse, Round, Runner, Topologies, private_copy, reseed

Agents = Iterable[str | int] | None


class _Pins(NamedTuple):
    """The kernels as Python calls them. They are pinned to one state, since another could have other types."""

    state: Any
    kernels: tuple[Pinned, ...]
    for_copies: tuple[Pinned, ...]  # of that state, in which an array that was a strided view is contiguous


class Learner(WithRates):
    """One object that controls a population, or the part of it given as `agents`. Each replica learns alone.

    Its rates, such as `epsilon`, are attributes that may be assigned. Its other options cannot be changed.

    Attributes:
        state: A named tuple of all that the learner has learned.
        rounds_read: The past rounds that it reads from observations.
    """

    state: Any
    _options: dict[str, Any]
    _positional: bool
    _pinned: _Pins | None = None
    _neighbors: Topologies | None = None
    _in_use: InUse | None = None  # the network that its environment has now
    _growth: Growth | None = None  # where its tables have rows for only the states that occur
    _left: str | None = None  # a mark of how its last sweep ended
    _is_rehearsing = False  # it is a copy that is being scored
    _compares_actions = False  # of different agents, so all must have the same

    def __new__(cls, *env: Any, **options: Any) -> Self:
        """Keep the options, with which `load` makes the learner again."""
        learner = super().__new__(cls)
        learner._options = {key: value for key, value in options.items() if key not in ("env", "agents")}
        learner._positional = len(env) > 1
        return learner

    def __init__(self, env: Any, *, agents: Agents = None, seed: Seed = None, **rates: Rate) -> None:
        checks.no_unknown(rates, [*RATES, "agents", "seed"])
        self._view = view = view_of(env)
        if view.description is None and not self._traits.runs_anywhere:
            raise TypeError(
                f"{type(self).__name__} needs a netgames environment. On others, use one of the Q-learners."
            )
        if view.n_states and not (self._traits.runs_anywhere or self._traits.ignores_state):
            raise TypeError(
                f"{type(self).__name__} is made for the repeated games of netgames_v0, and would ignore the state of "
                "a task. Use one of the Q-learners."
            )
        if view.action_counts is not None and self._compares_actions:
            raise ValueError(
                f"{type(self).__name__} takes other agents' actions for its own, but here the agents differ in their "
                "numbers of actions. Use another learner, such as IndependentQ."
            )
        if view.description is not None:
            self._in_use = Runner(env).in_use
        self._start_rates(rates)
        self._keys = lane_keys(replica_keys(seed, view.replicas, LEARNER), view.n_agents)
        own = np.full(view.n_agents, agents is None)
        if agents is not None:
            own[view.indices(agents, "agents")] = True
        self._control = control_of(own)
        self._acts = self._updates = 0
        self._by_chance = np.zeros(view.lanes, bool)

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
        explore, view = checks.flag("explore", explore), self._view
        self._check_network_stands()
        seen, playing, roles = view.observed(observations, self._observes)
        actions, no_rewards, none = np.zeros(view.lanes, np.uint8), np.zeros(view.lanes), np.zeros(view.lanes, bool)
        coming = Round(*self._shape, seen, actions, no_rewards, seen, none, playing, roles, roles)
        experience = Experience(coming, 0, explore, False)
        self._pins.kernels[0](self._mind(self._control, self._by_chance), experience, 0, view.lanes)
        self._count(explore, 0)
        return view.export(actions, self._own, playing)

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
        view = self._view
        self._check_network_stands()
        if self._is_rehearsing and self._has_no_memory:
            self._count(1, 0)  # it has nothing to remember, but breaks its ties anew
            return
        experience = self._digest(observations, actions, rewards, next_observations, terminations)
        if self._is_rehearsing and not self._learns_in_rehearsal:
            control = self._nobody  # so only `remember` runs
        else:
            self._reserve()
            control = self._control
        self._pins.kernels[1](self._mind(control, self._by_chance), experience, 0, view.lanes)
        self._count(self._is_rehearsing, 1)

    def save(self, path: str | Path) -> None:
        """Write the learner to exactly this path, whole or not at all."""
        saving.write(path, *self._saved())

    @classmethod
    def load(cls, path: str | Path, env: Any) -> Self:
        """Return a saved learner, for an environment on the same network. It goes on exactly where it was."""
        with saving.loading(path, cls.__name__) as (header, arrays):
            return cls._from_saved(header, arrays, env)

    def _saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        if self._positional:
            raise TypeError("Only a learner whose options were given by name can be saved.")
        header: dict[str, Any] = {"learner": type(self).__name__, "options": self._options, "rates": self._rates}
        header |= {"acts": self._acts, "updates": self._updates, "environment": self._view.identity}
        header["left"] = self._left
        if self._in_use is not None and not self._traits.uses_network:  # it may have gone on to learn there
            header["latest network"] = self._in_use.network.fingerprint
        return header, self._state_to_save() | {"keys": self._keys, "own": self._own}

    def _state_to_save(self) -> dict[str, np.ndarray]:
        return {name: array for name, array, _ in arrays_in(self.state, "state")}

    @classmethod
    def _from_saved(cls, header: dict[str, Any], arrays: dict[str, np.ndarray], env: Any) -> Self:
        view, saved = view_of(env), header["environment"]
        if "latest network" in header and header["latest network"] == view.identity.get("network"):
            saved = saved | {"network": header["latest network"]}
        ignored = () if cls._traits.uses_network else ("reward", "interaction", "kind of game")
        for what, value in ({"actions by agent": None} | view.identity).items():
            if what not in ignored and saved.get(what) != value:
                change = f"{what} is {value!s:.60} here, and was {saved.get(what)!s:.60} there"
                change = "its network had other links or weights" if what == "network" else change
                raise ValueError(f"it was saved for another environment: {change}. Make the environment as it was.")
        own = np.flatnonzero(arrays["own"]).tolist()
        agents: Any = {} if len(own) == view.n_agents else {"agents": [view.names[agent] for agent in own]}
        learner = cls(env, **header["options"], **agents)
        learner._restore(header, arrays)
        return learner

    def _restore(self, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        """Take over saved arrays. Kernels will trust them, so each must be what this learner would have made."""
        self._set_rates(**{name: rate for name, rate in header["rates"].items() if name in self._assignable})
        self._acts, self._updates = (checks.integer(key, header[key], 0, 2**59) for key in ("acts", "updates"))
        self._left = header.get("left")
        if self._growth is not None:
            self.state = self._growth.shaped_like(self.state, arrays)
        self._restore_state(arrays)
        saving.copy_into(self._keys, arrays, "keys")
        if not self._is_sound():
            raise ValueError("it is damaged: it points outside its own tables. Use a whole copy.")

    def _restore_state(self, arrays: dict[str, np.ndarray]) -> None:
        for name, array, _ in arrays_in(self.state, "state"):
            saving.copy_into(array, arrays, name)

    def _is_sound(self) -> bool:
        """Whether the parts of the state that kernels index by are in range."""
        return self._growth is None or self._growth.is_sound(self.state)

    def _room(self, mind: Any) -> float:
        return math.inf if self._growth is None else self._growth.room(mind.state)

    def _reserve(self, steps: int = 1) -> None:
        while self._growth is not None and self._growth.room(self.state) < steps:
            self.state = self._growth.grown(self.state)

    @property
    def _pins(self) -> _Pins:
        if self._pinned is None or self._pinned.state is not self.state:
            kernels = self._kernels
            self._pinned = _Pins(self.state, tuple(map(Pinned, kernels)), tuple(map(Pinned, kernels)))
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
        return hashlib.sha256(f"{self._acts} ".encode() + standing).hexdigest()

    @property
    def _is_compiled(self) -> bool:
        return as_written(self, Learner)

    def _check_can_play(self, env: Any) -> None:
        view = view_of(env)
        self._view.check_same_form(view)
        is_elsewhere = self._traits.uses_network and not self._view.has_network_of(view)
        if is_elsewhere or not self._traits.steady:  # it may then look at its neighbors in greedy play too
            self._check_can_learn(env)
        if self._has_lost_network and (runner := Runner.of(env)) is not None:  # this one has it, so follow this one
            self._in_use = runner.in_use

    @property
    def _has_lost_network(self) -> bool:
        """Whether it is tied to a network that its environment has since replaced."""
        if not self._traits.uses_network or self._in_use is None or self._view.description is None:
            return False
        now, own = self._in_use.network, self._view.description.network
        return now is not own and now.fingerprint != own.fingerprint

    def _check_network_stands(self) -> None:
        if self._has_lost_network:
            raise ValueError(
                f"This {type(self).__name__} is tied to the network that it was made for, and its environment has "
                "been reset to another network. Make a learner for this one, or reset with the earlier network_seed."
            )

    def _check_fits(self, env: Any) -> None:
        self._check_can_play(env)
        if not self._own.all():
            agent = self._view.names[np.argmin(self._own)]
            raise ValueError(f"No learner controls {agent}. Give every agent to one learner of a Population.")

    def _check_can_learn(self, env: Any) -> None:
        if self._traits.uses_network and (view := view_of(env)).description is not self._view.description:
            for what, value in view.structure.items():
                if self._view.structure.get(what) != value:
                    raise ValueError(
                        f"This {type(self).__name__} was made for an environment with another {what}, and would "
                        "learn wrongly here. Make a learner for this one."
                    )

    @property
    def _own(self) -> np.ndarray:
        return self._control.own

    @property
    def _observes(self) -> bool:
        needed = self.rounds_read > 0 or self._view.roles > 1 or self._view.n_states > 0
        if needed and not self._view.standard_observations:
            raise ValueError(
                f"{type(self).__name__} reads the standard observations here, and a wrapper has changed their "
                "layout. Remove that wrapper."
            )
        return needed

    def _mind(self, control: Control | None = None, by_chance: np.ndarray | None = None) -> Any:
        rates, counts = (self._schedules, self._by_lane), (self._acts, self._updates)
        optional = self._neighbors, by_chance, self._action_counts
        return Mind(self.state, self._keys, control or self._control, *rates, *counts, *optional)

    @cached_property
    def _action_counts(self) -> np.ndarray | None:
        counts = self._view.action_counts
        return None if counts is None else np.repeat(counts.astype(np.uint8), self._view.replicas)

    def _count(self, acts: int, updates: int) -> None:
        counts = vars(self)  # past `__setattr__`, which would slow every step
        counts["_acts"] += acts
        counts["_updates"] += updates

    def _digest(self, observations: Any, actions: Any, rewards: Any, after: Any, terminations: Any) -> Experience:
        """Check one step of the standard API, and put it into lanes."""
        view, observes = self._view, self._observes
        before, playing, roles = view.observed(observations, observes)
        played = view.actions(actions), view.rewards(rewards)
        after, _, next_roles = view.observed(after, observes)
        ended, playing = view.terminated(terminations), view.who_acted(playing, actions, rewards)
        whole = Round(*self._shape, before, *played, after, ended, playing, roles, next_roles)
        return Experience(whole, 0, True, False)

    @cached_property
    def _shape(self) -> tuple[tuple[int, ...], tuple[int, ...], int]:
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
            actor._pinned = pins if actor.state is self.state else _Pins(actor.state, pins.for_copies, pins.for_copies)
        actor._view = stage.view or self._view
        actor._by_chance = np.zeros_like(self._by_chance)
        actor._is_rehearsing = True
        act = partial(actor.act, explore=False)
        return Rehearsal(act, actor.update, actor._was_left_to_chance, self._hears_rewards or not self._is_compiled)

    def _was_left_to_chance(self) -> Any:
        """Return, by replica, whether a draw may have decided an action that counts."""
        if not self._is_compiled:
            return True
        decided, description = self._by_chance.reshape(self._view.n_agents, -1), self._view.description
        if not self._traits.steady or description is None:
            return decided.any(axis=0)
        plays_alone = description.reach > 1 or description.self_play
        degrees = in_lanes([part.degrees for part in description.network.parts], self._view.replicas)
        has_games = (degrees.reshape(decided.shape) > 0) | plays_alone  # an agent without any always has a tie
        return (decided & has_games)[self._own].any(axis=0)


@reseed.register
def _reseed(learner: Learner, seed: int) -> None:
    learner._keys = draw(learner._keys, np.array([seed % 2**64], np.uint64))
