"""Applying a learner's rules to one agent, in an event of sequential updating."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.steps import Step, Steps, nothing
from netgames_agents.core.turn import EventInLane, Experience, Mind, Turn, in_training, make_turn, n_actions_of, turn_in
from netgames_env.kernels.compiler import bind, inline
from netgames_env.kernels.computed import computed
from netgames_env.kernels.lanes import hot_span, lane_of
from netgames_env.runner import Round


class Event(NamedTuple):
    """One agent's revision, in the replicas that have the same random keys."""

    number: int  # in its sweep
    agent: Any
    neighbor: Any  # a random one. It and `logistic` are drawn only if the learner uses either.
    logistic: float  # a logistic variate
    first: Any  # the first of the replicas
    width: int  # their number
    in_vectors: tuple[int, ...]  # a compile-time constant: 1 where the loops over those replicas should vectorise
    opens: bool  # whether the agent only chooses a first action, and does not learn
    reward: Any  # a function of `(*now, replica)` and a lane
    now: tuple[Any, ...]


class EventRules(NamedTuple):
    revise: Callable[..., None]  # (mind, experience, event, chosen) fills `chosen` (R,) with the agent's actions
    follow: Callable[..., None]  # (mind, experience, event) once those have been taken
    prepare: Callable[..., None]  # (mind, experience) before each sweep


def event_rules(rules: dict[str, Any], steps: Steps, learns_first: bool) -> EventRules:
    early, late = (rules["learn"], nothing) if learns_first else (nothing, rules["learn"])
    ready = _after_steps(steps.before_prepare, nothing)
    return EventRules(
        bind(_revise, choose=_after_steps(steps.before_choose, rules["choose"]), learn=early),
        bind(_follow, step=ready, learn=late, **steps.around_learn(rules["remember"])),
        bind(_prepare, prepare=rules["prepare"]),
    )


def _after_steps(steps: Sequence[Step], rule: Any) -> Any:
    for step in reversed(steps):
        rule = bind(_step_and_then, step=step.rule, then=rule)
    return rule


choose = learn = remember = prepare = nothing  # the templates' callees, which `bind` replaces
step = then = remember_first = before_learn = nothing


def _step_and_then(state: Any, turn: Turn, lane: Any) -> Any:
    step(state, turn, lane)
    return then(state, turn, lane)


def _revise(mind: Mind, seen: Experience, event: Event, chosen: np.ndarray) -> None:
    if not mind.control.own[event.agent]:
        return
    key = _key_of(mind, event)
    faulty = False
    if not event.opens:
        for replica in hot_span(event.first, event.first + np.uint64(event.width)):
            lane = lane_of(event.agent, replica, seen.round.replicas)
            learn(mind.state, _turn(mind, seen, event, key, replica, seen.round.observations, True), lane)
    for replica in hot_span(event.first, event.first + np.uint64(event.width)):
        lane = lane_of(event.agent, replica, seen.round.replicas)
        turn = _turn(mind, seen, event, key, replica, seen.round.observations, False)
        action = np.uint64(choose(mind.state, turn, lane))
        most = np.uint64(n_actions_of(turn, lane) - 1)
        chosen[replica] = min(action, most)  # other kernels index by it unchecked
        faulty |= bool(action > most)
    if faulty:
        mind.control.faulty[0] = True


def _follow(mind: Mind, seen: Experience, event: Event) -> None:
    key = _key_of(mind, event)
    is_own = mind.control.own[event.agent]
    for replica in hot_span(event.first, event.first + np.uint64(event.width)):
        lane = lane_of(event.agent, replica, seen.round.replicas)
        turn = _turn(mind, seen, event, key, replica, seen.round.next_observations, True)
        step(mind.state, turn, lane)
        remember_first(mind.state, turn, lane)
        before_learn(mind.state, turn, lane)
        if is_own:
            learn(mind.state, turn, lane)
        remember(mind.state, turn, lane)


def _prepare(mind: Mind, seen: Experience) -> None:
    prepare(mind.state, make_turn(mind, seen, True), 0)


@inline
def _key_of(mind: Mind, event: Event) -> Any:
    """Return the key that takes the place of the lane's own, since an agent may have several events in a sweep."""
    return mind.keys[event.first] + np.uint64(event.number) * np.uint64(0xD1B54A32D192ED03)


@inline
def _turn(mind: Mind, seen: Experience, event: Event, key: Any, replica: Any, after: Any, learning: bool) -> Turn:
    """Return one replica's turn. Its rewards are worked out on demand, and its next observations are `after`."""
    played = seen.round
    lane = lane_of(event.agent, replica, played.replicas)
    neighbor = lane_of(event.neighbor, replica, played.replicas)
    rewards = computed(event.reward, event.now + (replica,))  # noqa: RUF005
    now = in_training(Round(*(played[:5] + (rewards, after) + played[7:])), seen.elapsed, False)  # noqa: RUF005
    in_lane = EventInLane(key, lane, event.agent, replica, neighbor, event.logistic, event.in_vectors)
    return turn_in(mind.by_lane, make_turn(mind, now, learning, in_lane), lane)
