"""Learners in which each agent follows rules of its own. The loops that apply them are in `rule_kernels.py`."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from netgames_agents.core import saving
from netgames_agents.core.assignment import options_of
from netgames_agents.core.controller import Kernel
from netgames_agents.core.event_rules import EventRules, event_rules
from netgames_agents.core.learner import Learner
from netgames_agents.core.neighbors import degree_of, random_neighbor
from netgames_agents.core.peers import Peers, list_peers, peers_in
from netgames_agents.core.rates import Limits, OwnRate, packed
from netgames_agents.core.references import loads_attribute, reached_by
from netgames_agents.core.rule_checks import check_rules, variables_in
from netgames_agents.core.rule_kernels import round_kernels, stays_kernel
from netgames_agents.core.schedules import Rate, Schedule
from netgames_agents.core.steps import Steps, nothing
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import RATES, in_training, make_turn, random_logistic
from netgames_env import checks
from netgames_env.kernels.fingerprint import is_ours
from netgames_env.kernels.lanes import aligned_zeros, by_replica, map_leaves
from netgames_env.kernels.randomness import scramble, uniform
from netgames_env.runner import Round, opponents_share, took_action, topologies_of

MAX_TABLE_CELLS = 2**29
RULES = ("choose", "learn", "remember", "prepare")


class RuleLearner(Learner):
    """A subclass sets `state` to a named tuple of numbers and tables, and names its rules, which are `@inline`.

    Each rule takes `(state, turn, lane)`:

    - `choose` returns the agent's action.
    - `learn` updates the state of an agent that played in the round.
    - `remember` runs after it for every agent, and `prepare` once before all of them.
    - `stays`, if there is one, returns whether no draw could change the agent's action while the others keep theirs.
      A run in which that holds for all stops by itself, unless the rules could change more than `state.strategy`.

    `evaluate` plays a copy whose memory runs: that is `remember` if the class has one, and otherwise `learn`.
    """

    choose: ClassVar[Callable[..., int]]
    learn: ClassVar[Callable[..., None]] = nothing
    remember: ClassVar[Callable[..., None]] = nothing
    prepare: ClassVar[Callable[..., None]] = nothing
    stays: ClassVar[Callable[..., bool] | None] = None
    state: Any = None
    _rule_names: tuple[str, ...] = RULES
    _states_traits = False  # in its own class statement

    def __init_subclass__(cls, traits: Traits | None = None) -> None:
        """Drop inherited promises where a class has new rules, which may read anything and act at random."""
        super().__init_subclass__(traits)
        cls._states_traits = traits is not None
        if not _comes_with(cls, "_traits", RULES):
            cls._traits = cls._traits.without_promises()
        if not _comes_with(cls, "rounds_read", RULES):
            cls.rounds_read = cls._traits.rounds_read

    def __init__(self, env: Any, **options: Any) -> None:
        super().__init__(env, **options)
        if self._view.n_states and any(self._calls(read, self._rule_names) for read in (took_action, opponents_share)):
            raise TypeError(
                f"{type(self).__name__} reads past rounds, which only the observations of netgames_v0 hold. Here the "
                "observation is the state: use values_of and rows_of, or one of the Q-learners."
            )
        # Listing a large network's neighbors takes a while, so only rules that ask for them get them.
        if self._calls(degree_of, self._rule_names) or self._calls(list_peers, self._rule_names):
            self._traits = replace(self._traits, uses_network=True)
        if self._traits.uses_network and self._view.description is not None:
            self._neighbors = topologies_of(self._view.description.network)

    @classmethod
    def _calls(cls, function: Any, rules: Iterable[str]) -> bool:
        """Whether any of the rules with these names is this function, or leads to it."""
        return any(used is function for rule in rules for used in reached_by(getattr(cls, rule, None) or nothing))

    @classmethod
    def _reads_rate(cls, name: str) -> bool:
        """Whether any of its rules reads this one of the rates that `turn` holds."""
        return any(loads_attribute(getattr(cls, rule, None) or nothing, name) for rule in cls._rule_names)

    @classmethod
    def _new_rules(cls) -> dict[str, Any]:
        """Return the rules that must be checked, by their names: all but ours in a class that states its traits."""
        roles = [role for role in cls._rule_names if getattr(cls, role, None) is not None]
        owners = {role: _owner_of(cls, role) for role in roles}
        return {
            role: getattr(cls, role)
            for role, owner in owners.items()
            if owner is not RuleLearner and not (vars(owner).get("_states_traits") and is_ours(getattr(cls, role)))
        }

    @property
    def _assignable(self) -> list[str]:
        new_rules = self._new_rules()
        if not new_rules:
            return list(self._rates)
        may_read = ("alpha", "gamma", "epsilon") if "choose" in new_rules else ("alpha", "gamma")
        read = [rate for rate in may_read if any(loads_attribute(rule, rate) for rule in new_rules.values())]
        # An option that `__init__` did not pass on as a rate is kept elsewhere, such as in the state.
        in_turn = [rate for rate in read if rate not in options_of(type(self))]
        return list(dict.fromkeys([*self._rates, *in_turn]))

    @property
    def _learns_in_rehearsal(self) -> bool:
        rules = type(self)
        # One of our own `remember` rules knows nothing of a memory that a subclass keeps in its `learn`.
        is_theirs = not is_ours(rules.remember) or _comes_with(rules, "remember", ["learn"])
        has_memory_apart = rules.remember is not nothing and is_theirs
        return super()._learns_in_rehearsal and not has_memory_apart

    @property
    def _hears_rewards(self) -> bool:
        rules = type(self)
        return super()._hears_rewards and {rules.prepare, rules.learn, rules.remember} != {nothing}

    def _state_to_save(self) -> dict[str, np.ndarray]:
        """Keep the shared tables and the numbers too, since the options may not give them again."""
        leaves: dict[str, np.ndarray] = {}
        map_leaves(lambda name, leaf, layout: leaves.setdefault(name, np.asarray(leaf)), self.state, "state")
        return leaves

    def _restore_state(self, arrays: dict[str, np.ndarray]) -> None:
        lost = sorted({name for name in arrays if name.startswith("state/")} - self._state_to_save().keys())
        if lost:
            raise ValueError(
                f"it holds {lost[0].replace('/', '.')}, which a new {type(self).__name__} lacks. "
                "Give that field a number or an array in __init__."
            )
        self.state = saving.restored(self.state, arrays)

    def is_sound(self) -> bool:
        """Whether all that the rules index by is in range. `load` asks, so a class that keeps indices overrides it."""
        return True

    def _is_sound(self) -> bool:
        return super()._is_sound() and self.is_sound()

    def rate(
        self,
        name: str,
        value: Rate,
        least: float = -math.inf,
        most: float = math.inf,
        *,
        positive: bool = False,
        why: str = "",
    ) -> OwnRate:
        """Make an option a rate, and return it for the state's field of the same name. Rules read it with `rate_of`.

        `why` is added to the message that refuses a value above `most`.
        """
        if name in RATES:
            raise ValueError(f"{name} is a rate that turn holds. Pass it to super().__init__, or choose another name.")
        self._limits = self._limits | {name: Limits(least, most, positive, why)}
        rate = self._checked_rate(name, value)
        self._note_rates({name: rate})
        return packed(rate, self._view.replicas)

    def keep(self, extra: Any) -> None:
        """Put a named tuple of the subclass's own arrays and rates into `state.extra`."""
        if "extra" not in getattr(self.state, "_fields", ()):
            raise TypeError(
                f"The state of {type(self).__name__} has no field extra to keep this in. In a class of your own, end "
                "the state's named tuple with `extra: Any = None`, and set self.state before you call keep."
            )
        self.state = self.state._replace(extra=extra)

    def _check_may_differ(self, name: str) -> None:
        if name in RATES and loads_attribute(type(self).prepare, name):
            raise TypeError(
                f"{type(self).__name__}.prepare reads {name} once for all agents, so it cannot differ by agent. "
                "Give a number or a schedule."
            )

    def table(self, *, rows: int | None = None) -> np.ndarray:
        """Return zeros of (rows, actions, lanes), with one row per role by default."""
        rows = self._view.roles if rows is None else rows
        cells = rows * self.n_actions * self.lanes
        if cells > MAX_TABLE_CELLS:
            raise ValueError(
                f"{type(self).__name__} needs a table of {cells:,} values, past the limit "
                f"of {MAX_TABLE_CELLS:,}. Use fewer agents, replicas or actions."
            )
        return aligned_zeros((rows, self.n_actions, self.lanes))

    def _count(self, acts: int, updates: int) -> None:
        super()._count(acts, updates)
        if self._control.faulty[0]:
            self._control.faulty[0] = False
            last = self.n_actions - 1 if self._view.action_counts is None else "n_actions_of(turn, lane) - 1"
            raise ValueError(
                f"{type(self).__name__}.choose returned an action that does not exist. Return one from 0 to "
                f"{last}, and start again with a new learner."
            )

    def action_number(self, action: int | str) -> int:
        """Check an option's action, which is given by number or by name. All of the learner's agents must have it."""
        view = self._view
        if view.description is not None:
            number = view.description.action_number(action)
        else:
            number = checks.integer("action", action, 0, self.n_actions - 1)
        lacks_it = self._own & (view.sizes <= number)
        if lacks_it.any():
            agent = np.argmax(lacks_it)
            raise ValueError(
                f"{view.names[agent]} lacks the action {action!r}, since it has only the first {view.sizes[agent]}. "
                "Give another action, or leave that agent to another learner."
            )
        return number

    def action_shares(self, initial: Any) -> np.ndarray:
        """Check a probability for each action. None stands for equal ones."""
        if initial is None:
            return np.full(self.n_actions, 1 / self.n_actions)
        shares = np.array([checks.number("Each share in initial", share, 0, 1) for share in np.atleast_1d(initial)])
        if len(shares) != self.n_actions or abs(shares.sum() - 1) > 1e-6:
            raise ValueError(f"initial must be {self.n_actions} shares that add up to 1, not {initial!r}.")
        return shares / shares.sum()

    def action_mask(self) -> np.ndarray:
        """Return (actions, lanes): whether the agent has the action."""
        return self._view.mask_in_lanes()

    def random_start(self) -> np.ndarray:
        """Return (lanes,) floats in [0, 1) that follow from the seed, whatever the number of replicas."""
        return uniform(scramble(self._keys))

    def peers(self, observed: int) -> Peers:
        """Return the field `peers` of a state whose agents each observe this many others."""
        if not self._calls(list_peers, ["prepare"]):
            raise TypeError(f"Nothing lists the peers of {type(self).__name__}. Set prepare = list_peers on the class.")
        return peers_in(self._view, observed)

    def by_agent(self, table: np.ndarray) -> np.ndarray:
        """Return a copy of (..., lanes) as (replicas, agents, ...)."""
        if not table.size:
            return np.zeros((self._view.replicas, self._view.n_agents, *table.shape[:-1]), table.dtype)
        return by_replica(table, self._view.replicas)

    @property
    def _steps(self) -> Steps:
        return Steps()

    def _check_new_rules(self) -> None:
        if new_rules := self._new_rules():
            experience = in_training(self._empty_round(), 0, False)
            check_rules(self, new_rules, make_turn(self._mind(), experience, True))

    def _empty_round(self) -> Round:
        """Return a round without lanes, whose fields have the types that the rules will get."""
        view = self._view
        observations = np.zeros((0, 0), np.float32)
        actions = np.zeros(0, np.uint8)
        rewards = np.zeros(0)
        ended = np.zeros(0, bool)
        playing = np.zeros(0, bool) if view.roles > 1 or view.description is None else None
        roles = np.zeros(0, np.uint8) if view.roles > 1 else None
        return Round(*self._shape, observations, actions, rewards, observations, ended, playing, roles, roles)

    @property
    def _kernels(self) -> tuple[Kernel, Kernel]:
        self._check_new_rules()
        return round_kernels(type(self), self._steps)

    @property
    def _event_rules(self) -> EventRules:
        self._check_new_rules()
        learns_first = self._traits.learns_first
        if learns_first is None and "learn" in self._new_rules() and self._calls(degree_of, ["learn"]):
            raise ValueError(
                f"{type(self).__name__}.learn looks at neighbors, so its event could be meant in two ways. In its "
                "class statement, give traits=Traits(learns_first=True) if it imitates and then shows its new "
                "action, or learns_first=False if it chooses, is paid and then learns."
            )
        if learns_first and self._steps.before_prepare:
            raise ValueError(
                f"{type(self).__name__} has states, so it must act in one before it can learn. Remove learns_first."
            )
        return event_rules({role: getattr(type(self), role) for role in RULES}, self._steps, bool(learns_first))

    @property
    def _prepares(self) -> bool:
        return type(self).prepare is not nothing

    @property
    def _draws_ahead(self) -> bool:
        return self._calls(random_neighbor, RULES) or self._calls(random_logistic, RULES)

    @property
    def _stays(self) -> Any:
        rules = type(self)
        has_schedule = any(isinstance(rate, Schedule) for rate in self._rates.values())
        if rules.stays is None or has_schedule or not _comes_with(rules, "stays", RULES):
            return None
        return None if self._other_variables else stays_kernel(rules.stays)

    @property
    def _other_variables(self) -> list[str]:
        """The arrays that may go on changing while every action stays, so that no step can be skipped."""
        if not self._new_rules() and is_ours(_owner_of(type(self), "stays")):
            return []
        return [name for name in variables_in(self.state) if name != "state.strategy"]


def _owner_of(kind: type, name: str) -> type:
    """Return the class from which this one has an attribute."""
    return next(base for base in kind.__mro__ if name in vars(base))


def _comes_with(kind: type, name: str, rules: Iterable[str]) -> bool:
    """Whether a class's attribute was set along with its rules or later, so that no subclass has changed them since."""
    for base in kind.__mro__:
        if name in vars(base):
            return True
        if any(rule in vars(base) for rule in rules):
            return False
    return False
