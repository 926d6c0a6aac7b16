"""A learner's rates: attributes that may be assigned, and that kernels get in packed form."""

import inspect
from types import FrameType
from typing import Any

import numpy as np

from netgames_agents.core.assignment import check_assignment, is_own_method
from netgames_agents.core.controller import Controller
from netgames_agents.core.rates import Limits, checked, is_by_agent, packed, with_rate
from netgames_agents.core.schedules import Rate
from netgames_agents.core.turn import RATES
from netgames_agents.core.view import View


class WithRates(Controller):
    """The part of `Learner` that checks its rates, and refuses the assignment of any other option."""

    state: Any
    _view: View
    _pinned: Any  # its kernels, for as long as their arguments keep their types
    _by_lane: tuple[np.ndarray | None, ...] | None = None  # as in `Mind`
    _assignments = 0  # of rates

    def _start_rates(self, rates: dict[str, Rate]) -> None:
        self._rates: dict[str, Rate] = {}
        self._limits = dict.fromkeys(RATES, Limits())
        self._schedules = (packed(0, self._view.replicas).schedule,) * len(RATES)
        self._set_rates(**rates)

    def __setattr__(self, name: str, value: Any) -> None:
        # `state` is all that the learner has learned, and also the name of an option, whose values are not tuples.
        is_plain = name[0] == "_" or (name == "state" and not isinstance(value, str | None))
        if not is_plain and self._assigns_rate(name, getattr(inspect.currentframe(), "f_back", None)):
            self._set_rates(**{name: value})
        else:
            super().__setattr__(name, value)

    def _assigns_rate(self, name: str, caller: FrameType | None) -> bool:
        """Tell a rate from a plain attribute, and refuse an assignment that would be ignored."""
        if isinstance(getattr(type(self), name, None), property):
            return False
        if name in vars(self).get("_rates", ()):
            return True
        is_read_in_python = hasattr(self, name) and not self._is_compiled
        if is_read_in_python or is_own_method(caller, self):
            return False
        if name not in self._assignable:
            check_assignment(self, name, self._assignable, RATES)
        return name in self._assignable

    @property
    def _assignable(self) -> list[str]:
        """The rates that its rules may read."""
        return list(self._rates)

    def _set_rates(self, **rates: Rate) -> None:
        rates = {name: self._checked_rate(name, rate) for name, rate in rates.items()}
        for name, rate in rates.items():
            if name in RATES:
                self._put_in_turn(name, rate)
            else:
                self._put_in_state(name, rate)
        self._note_rates(rates)

    def _checked_rate(self, name: str, rate: Any) -> Rate:
        if is_by_agent(rate):
            self._check_may_differ(name)
        return checked(name, rate, self._limits[name], self._view.n_agents)

    def _check_may_differ(self, name: str) -> None:
        """Refuse a rate by agent, unless the kernels honor it."""
        raise TypeError(
            f"The agents of a {type(self).__name__} learn together, so {name} cannot differ by agent. "
            "Give a number or a schedule."
        )

    def _put_in_turn(self, name: str, rate: Rate) -> None:
        place = RATES.index(name)
        schedules = list(self._schedules)
        by_lane = list(self._by_lane or [None] * len(RATES))
        was_by_agent = by_lane[place] is not None
        schedules[place], by_lane[place] = packed(rate, self._view.replicas)
        self._schedules = tuple(schedules)
        self._by_lane = None if all(values is None for values in by_lane) else tuple(by_lane)
        if is_by_agent(rate) != was_by_agent:  # the kernels now get other types
            self._pinned = None

    def _put_in_state(self, name: str, rate: Rate) -> None:
        state = with_rate(self.state, name, packed(rate, self._view.replicas))
        if state is self.state:
            raise TypeError(f"{type(self).__name__} must keep self.rate({name!r}, ...) in a field {name} of its state.")
        self.state = state

    def _note_rates(self, rates: dict[str, Rate]) -> None:
        self._rates = self._rates | rates
        self._assignments += 1
        vars(self).update(rates)  # where they are read

    @property
    def _rates_in_force(self) -> Any:
        return self._assignments
