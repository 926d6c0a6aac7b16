"""What `train` and `evaluate` ask of our own learners and populations, beyond `act` and `update`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from netgames_agents.core.determinism import may_use_chance
from netgames_agents.core.event_rules import EventRules
from netgames_agents.core.rehearsal import Rehearsal, Stage
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import Experience
from netgames_env.runner import admit_policy, playing_copy

Kernel = Callable[[Any, Experience, int, int], None]  # (mind, experience, first lane, last lane)


class Controller:
    """The base of `Learner` and `Population`."""

    _traits = Traits()
    rounds_read = _traits.rounds_read  # an option may raise it for one learner

    def __init_subclass__(cls, traits: Traits | None = None) -> None:
        super().__init_subclass__()
        if traits is not None:
            cls._traits = traits
            cls.rounds_read = vars(cls).get("rounds_read", traits.rounds_read)

    @property
    def _is_compiled(self) -> bool:
        """Whether the kernels do all that `act` and `update` do."""
        raise NotImplementedError

    @property
    def _is_steady(self) -> bool:
        """Whether its greedy actions are the same in every round."""
        raise NotImplementedError

    @property
    def _kernels(self) -> tuple[Kernel, Kernel]:
        """The kernel that acts, and the one that learns."""
        raise NotImplementedError

    @property
    def _event_rules(self) -> EventRules:
        """The kernels of sequential updating."""
        raise ValueError(
            f"The agents of a {type(self).__name__} choose together, so one cannot revise alone. "
            "Use update='synchronous'."
        )

    @property
    def _prepares(self) -> bool:
        """Whether the kernel `prepare` of `_event_rules` does anything."""
        return False

    @property
    def _draws_ahead(self) -> bool:
        """Whether its rules use the random neighbor or the logistic variate that is drawn with each event."""
        return False

    @property
    def _replica_keys(self) -> np.ndarray:
        """(replicas,) one of its random keys for each replica."""
        raise NotImplementedError

    @property
    def _has_one_key(self) -> bool:
        """Whether all replicas have the same random keys."""
        raise NotImplementedError

    @property
    def _stays(self) -> Any:
        """A kernel `(mind, experience, agent, lane)`: whether that agent cannot change. None if it may at any time."""
        return None

    def _leave(self, standing: bytes) -> None:
        """Note `Runner.standing`, a hash of the time and the actions, as its last sweep has left it."""
        raise NotImplementedError

    def _goes_on_from(self, standing: bytes) -> bool:
        """Whether neither it nor the environment has changed since, so that the actions there are still its own."""
        raise NotImplementedError

    def _mind(self) -> Any:
        """Return the kernels' first argument."""
        raise NotImplementedError

    @property
    def _rates_in_force(self) -> Any:
        """A value that changes whenever a rate is assigned, after which `_mind` must be called again."""
        raise NotImplementedError

    def _count(self, acts: int, updates: int) -> None:
        """Add to its counts of calls of `act` and `update`, once the kernels have run."""
        raise NotImplementedError

    def _room(self, mind: Any) -> float:
        """Return the steps that `mind`, or some replicas of it, can take before `_reserve` must be called."""
        return math.inf

    def _reserve(self, steps: int = 1) -> None:
        """Make room for at least so many more steps."""

    def _check_fits(self, env: Any) -> None:
        """Refuse an environment that it was not made for, or cannot play whole."""
        raise NotImplementedError

    def _check_can_learn(self, env: Any) -> None:
        """Refuse an environment whose structure is not the one that it would learn by."""
        raise NotImplementedError

    def _check_can_play(self, env: Any) -> None:
        """Refuse an environment in which its agents would not play as they learned to. Others may play there too."""
        raise NotImplementedError

    def _follow(self, env: Any) -> None:
        """Where its own environment has been reset to another network, watch this one, which has passed the checks."""
        raise NotImplementedError

    def _rehearse(self, stage: Stage) -> Rehearsal:
        """Return a copy that plays one episode greedily, with its memory running."""
        raise NotImplementedError


@admit_policy.register
def _admit_policy(policy: Controller, env: Any) -> None:
    policy._check_can_play(env)
    policy._follow(env)


@playing_copy.register(Controller)
def _playing_copy(learner: Controller, memo: dict[int, Any], seed: int) -> tuple[Any, Any]:
    rehearsal = learner._rehearse(Stage(seed, copies=memo))
    return rehearsal.act, rehearsal.follow


def as_written(learner: Any, base: Any) -> bool:
    """Whether `act` and `update` are those of `base`. A subclass or a patch that replaces them expects calls."""
    act = getattr(learner.act, "__func__", learner.act)
    update = getattr(learner.update, "__func__", learner.update)
    return act is base.act and update is base.update


def is_learner(candidate: Any) -> bool:
    return not isinstance(candidate, type) and hasattr(candidate, "act") and hasattr(candidate, "update")


def rehearsal_of(policy: Any, stage: Stage | None = None) -> Rehearsal:
    """`Controller._rehearse`, also for a plain Python learner or a function."""
    stage = stage or Stage()
    if isinstance(policy, Controller):
        return policy._rehearse(stage)
    if not is_learner(policy):
        return Rehearsal(policy, lambda *step: None, lambda: may_use_chance(policy), hears_rewards=False)
    act, follow = playing_copy(policy, stage.copies, stage.seed)
    return Rehearsal(act, follow, lambda: may_use_chance([act, follow]), hears_rewards=True)
