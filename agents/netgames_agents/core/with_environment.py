"""Which environments a learner can be made for, play in and learn in."""

from typing import Any

import numpy as np

from netgames_agents.core.environments import view_of
from netgames_agents.core.turn import Control
from netgames_agents.core.with_rates import WithRates
from netgames_env.runner import InUse, Runner


class WithEnvironment(WithRates):
    """The part of `Learner` that knows the environment that it was made for, and refuses those that differ too much."""

    _control: Control
    _in_use: InUse | None = None  # the network that its environment has now
    _compares_actions = False  # of different agents, so all must have the same

    def _start_in(self, env: Any) -> None:
        """Take the view of this environment, unless it is of a kind that the learner is not made for."""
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

    @property
    def _own(self) -> np.ndarray:
        """(agents,) whether it controls each."""
        return self._control.own

    @property
    def _observes(self) -> bool:
        """Whether it reads observations. If so, they must have the standard layout."""
        needed = self.rounds_read > 0 or self._view.roles > 1 or self._view.n_states > 0
        if needed and not self._view.standard_observations:
            raise ValueError(
                f"{type(self).__name__} reads the standard observations here, and a wrapper has changed their "
                "layout. Remove that wrapper."
            )
        return needed

    def _check_can_play(self, env: Any) -> None:
        view = view_of(env)
        self._view.check_same_form(view)
        has_other_network = self._traits.uses_network and not self._view.has_network_of(view)
        # One that is not steady may look at its neighbors in greedy play too.
        if has_other_network or not self._traits.steady:
            self._check_can_learn(env)

    def _follow(self, env: Any) -> None:
        if self._has_lost_network and (runner := Runner.of(env)) is not None:
            self._in_use = runner.in_use

    @property
    def _has_lost_network(self) -> bool:
        """Whether it is tied to a network that its environment has since replaced."""
        if not self._traits.uses_network or self._in_use is None or self._view.description is None:
            return False
        now = self._in_use.network
        own = self._view.description.network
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
        if not self._traits.uses_network:
            return
        view = view_of(env)
        if view.description is self._view.description:
            return
        for what, value in view.structure.items():
            if self._view.structure.get(what) != value:
                raise ValueError(
                    f"This {type(self).__name__} was made for an environment with another {what}, and would "
                    "learn wrongly here. Make a learner for this one."
                )
