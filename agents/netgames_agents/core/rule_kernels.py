"""The loops that apply a `RuleLearner`'s rules to every lane in a synchronous round."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from netgames_agents.core.controller import Kernel
from netgames_agents.core.steps import Step, Steps, nothing
from netgames_agents.core.turn import Experience, Mind, make_turn, n_actions_of, plays, turn_in
from netgames_env.kernels.compiler import bind, inline
from netgames_env.kernels.lanes import span

choose = learn = remember = prepare = stays = nothing  # the templates' callees, which `bind` replaces
step = shortcut = remember_first = before_learn = after_learn = nothing
then: Any = None


def round_kernels(rules: Any, steps: Steps) -> tuple[Kernel, Kernel]:
    """Return the kernel that acts and the one that learns, for the class of learner `rules`."""
    acting = bind(_act, choose=rules.choose)
    around = steps.around_learn(rules.remember)
    learning = bind(_learn, learn=rules.learn, prepare=rules.prepare, after_learn=steps.after_learn, **around)
    return _preceded(acting, steps.before_choose), _preceded(learning, steps.before_prepare)


def _preceded(kernel: Kernel, steps: Sequence[Step]) -> Kernel:
    """Return a kernel that takes these steps in order, and then runs `kernel`."""
    for earlier in reversed(steps):
        kernel = bind(_step_and_then, step=earlier.rule, shortcut=earlier.shortcut, then=kernel)
    return kernel


def stays_kernel(rule: Callable[..., bool]) -> Any:
    """Return the kernel of `Controller._stays`."""
    return bind(_stays, stays=rule)


def _step_and_then(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, False)
    if seen.follows_on:
        for lane in span(first, last):
            shortcut(mind.state, turn_in(mind.by_lane, turn, lane), lane)
    else:
        for lane in span(first, last):
            step(mind.state, turn_in(mind.by_lane, turn, lane), lane)
    then(mind, seen, first, last)


def _act(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, False)
    faulty = False
    for run in range(len(mind.control.first)):
        for lane in _lanes(mind, run, turn.replicas, first, last):
            # Other kernels index by action unchecked, so an impossible one is clipped here, and reported later.
            action = np.uint64(choose(mind.state, turn_in(mind.by_lane, turn, lane), lane))
            most = np.uint64(n_actions_of(turn, lane) - 1)
            turn.actions[lane] = min(action, most)
            faulty |= bool(action > most)
    if faulty:
        mind.control.faulty[0] = True


def _learn(mind: Mind, seen: Experience, first: int, last: int) -> None:
    turn = make_turn(mind, seen, True)
    prepare(mind.state, turn, first)
    for lane in span(first, last):
        remember_first(mind.state, turn_in(mind.by_lane, turn, lane), lane)
    for lane in span(first, last):
        before_learn(mind.state, turn_in(mind.by_lane, turn, lane), lane)
    for run in range(len(mind.control.first)):
        for lane in _lanes(mind, run, turn.replicas, first, last):
            if plays(turn, lane):
                learn(mind.state, turn_in(mind.by_lane, turn, lane), lane)
            after_learn(mind.state, turn, lane)
    for lane in span(first, last):
        remember(mind.state, turn_in(mind.by_lane, turn, lane), lane)


def _stays(mind: Mind, seen: Experience, agent: int, lane: Any) -> bool:
    """Whether the agent cannot change its action. This learner changes none of the agents that it does not control."""
    if not mind.control.own[agent]:
        return True
    return stays(mind.state, turn_in(mind.by_lane, make_turn(mind, seen, True), lane), lane)


@inline
def _lanes(mind: Mind, run: int, replicas: int, first: int, last: int) -> Any:
    """Return those of the lanes from `first` to `last` that belong to one run of the controlled agents."""
    return span(max(first, mind.control.first[run] * replicas), min(last, mind.control.last[run] * replicas))
