"""A step as a sweep of events, in each of which one random agent revises its action."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.controller import Controller
from netgames_agents.core.event_rules import Event
from netgames_agents.core.turn import Experience, in_training
from netgames_agents.training.loop import Schedule
from netgames_env.kernels.compiler import bind, constant, inline
from netgames_env.kernels.computed import computed
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.runner import (
    QUEUED,
    Portion,
    Queue,
    Round,
    Runner,
    Setup,
    Topology,
    World,
    copy_older,
    draw_events,
    empty_queue,
    fetch_around,
    key_of_sweep,
    show_newest,
)

VECTOR = 64  # actions in the widest registers
_MOST_EVENTS = 30  # of one agent in a sweep. More have a chance below 1e-33.
_MANY_AGENTS = 100  # from which it pays to copy each independent run apart


class Sweep(NamedTuple):
    """What one thread needs for its sweeps. The tuples of integers are compile-time flags: empty means false."""

    topology: Topology
    queue: Queue
    keys: np.ndarray  # (R,) the learner's
    together: tuple[int, ...]  # all the replicas have the same keys
    in_vectors: tuple[int, ...]  # and payoffs are cheaper to work out for all of them than to skip for some
    single: tuple[int, ...]  # there is only one
    observing: tuple[int, ...]  # see `keeps_observing`
    drawing: tuple[int, ...]  # the learner uses the draws that come with an event
    preparing: tuple[int, ...]  # it has a rule `prepare`, which may read the whole round


revise: Any = None  # the templates' callees, which `bind` supplies: the learner's `EventRules`,
follow: Any = None
prepare: Any = None
switch: Any = None  # the environment's,
reward: Any = None
pay_everyone: Any = None
tally_now: Any = None
take_event: Any = None  # and those below
complete: Any = None


def _take_sweep(
    setup: Setup, world: World, portion: Portion, mind: Any, seen: Experience, clock: int, own: Sweep, needs: Any
) -> None:
    """Take as many events as there are agents, in each replica. Replicas that go `together` take the same events."""
    replicas = len(world.keys)
    n_agents = setup.n_agents
    queue = own.queue
    if len(own.single) and replicas != 1:  # it never is, but past here the compiler knows that
        return
    width = replicas if len(own.together) else 1
    if needs.opening:
        for first in range(0, replicas, width):
            for agent in span(0, n_agents):
                number = n_agents + np.int64(agent) + 1
                take_event(setup, world, mind, seen, own, number, (agent, agent, 0.0), first, True)
    if len(own.preparing):
        complete(setup, world, portion, clock, own)
        prepare(mind, seen)
    for first in range(0, replicas, width):
        key = key_of_sweep(world, first, clock, own.keys[first])
        for done in range(0, n_agents, QUEUED):
            count = min(QUEUED, n_agents - done)
            draw_events(own.topology, queue, key, done, count, len(own.drawing) > 0)
            for place in span(0, count):
                if len(own.together) and np.int64(place) + 1 < count:
                    coming = np.uint64(queue.agents[place + np.uint64(1)])
                    model = queue.neighbors[place + np.uint64(1)] if len(own.drawing) else np.uint32(coming)
                    fetch_around(world, own.topology, coming, model)
                drawn = np.uint64(queue.agents[place]), np.uint64(queue.neighbors[place]), queue.logistics[place]
                take_event(setup, world, mind, seen, own, done + np.int64(place) + 1, drawn, first, False)
    tally_now(setup, world, own.topology, clock, portion, queue.sums)
    if len(own.observing) or needs.rewards:
        complete(setup, world, portion, clock, own)


def _take_event(
    setup: Setup,
    world: World,
    mind: Any,
    seen: Experience,
    own: Sweep,
    number: int,
    drawn: tuple[Any, Any, float],
    first: int,
    opens: bool,
) -> None:
    """The agent observes the current actions, chooses, is paid and learns. One that `opens` only chooses."""
    replicas = len(world.keys)
    width = replicas if len(own.together) else 1
    replica = np.uint64(0 if len(own.together) else first)
    now = setup, world, own.topology
    agent, neighbor, logistic = drawn
    event = Event(number, agent, neighbor, logistic, replica, width, own.in_vectors, opens, reward, now)
    before = seen.round.observations
    after = seen.round.next_observations
    first_lane = lane_of(agent, replica, replicas)
    last_lane = first_lane + np.uint64(width)
    if len(own.observing) and not opens:
        show_newest(setup, world, before, first_lane, last_lane)
    revise(mind, seen, event, own.queue.chosen)
    switch(setup, world, own.topology, agent, replica, width, own.queue.chosen)
    if opens:
        return
    if len(own.observing):
        show_newest(setup, world, after, first_lane, last_lane)
        copy_older(setup, before, after, 1, first_lane, last_lane)
    follow(mind, seen, event)
    if len(own.observing):
        copy_older(setup, after, before, 0, first_lane, last_lane)


def _complete(setup: Setup, world: World, portion: Portion, clock: int, own: Sweep) -> None:
    """Write the rewards and the observations that the current actions give, as if a round had been played."""
    before = world.observations[clock & 1]
    after = world.observations[(clock + 1) & 1]
    pay_everyone(setup, world, own.topology, clock, portion)
    show_newest(setup, world, after, 0, len(world.actions))
    copy_older(setup, before, after, 0, 0, len(world.actions))


@inline
def _leave_for_later(setup: Setup, world: World, clock: int, first: int, last: int) -> None:
    """Observations follow from the actions, so `Runner.replay` writes them when training ends."""


def _seen_in(setup: Setup, world: World, seen: Experience, own: Sweep, replica: Any) -> Experience:
    """Return `seen` for one replica, with rewards that are worked out from the current actions when they are read."""
    played = seen.round
    rewards = computed(reward, (setup, world, own.topology, replica))
    return in_training(Round(*(played[:5] + (rewards,) + played[6:])), seen.elapsed, False)  # noqa: RUF005


def keeps_observing(runner: Runner, learner: Controller) -> bool:
    """Whether each event must write observations. The newest round alone can be written afterwards."""
    return learner.rounds_read > 0 or runner.description.memory > 1


def event_kernel(runner: Runner, learner: Controller) -> Any:
    phases = runner.event_phases
    rules = learner._event_rules
    return bind(_take_event, revise=rules.revise, follow=rules.follow, switch=phases["switch"], reward=phases["reward"])


def sequential(runner: Runner, learner: Controller) -> Schedule:
    """Return the schedule whose step is a sweep."""
    phases = runner.event_phases
    n_agents = runner.description.network.n_agents
    sweep = bind(
        _take_sweep,
        take_event=event_kernel(runner, learner),
        prepare=learner._event_rules.prepare,
        tally_now=phases["tally_now"],
        complete=bind(_complete, pay_everyone=phases["pay_everyone"]),
    )
    share_network = runner.replicas > 1 and not runner.has_own_networks
    together = share_network and runner.has_one_key and learner._has_one_key
    single = not share_network or (not together and n_agents >= _MANY_AGENTS)
    in_vectors = together and phases["vectorises"]
    flags = together, in_vectors, single, keeps_observing(runner, learner), learner._draws_ahead, learner._prepares

    keys = learner._replica_keys

    def own(runs: np.ndarray) -> Sweep:
        queue = empty_queue(len(runs), n_agents, runner.description.n_actions)
        topology = runner.topology_for_events(runs[0] if len(runs) else 0)
        return Sweep(topology, queue, keys[runs], *map(constant, flags))

    return Schedule(
        sweep,
        _leave_for_later,
        bind(_seen_in, reward=phases["reward"]),
        own,
        can_share=False,
        width_unit=VECTOR if together else 1,
        is_single=single,
        most_updates=_MOST_EVENTS,
    )


def check_sequential(runner: Runner | None, learner: Any) -> None:
    """Refuse an environment or a learner that has no events."""
    if runner is None:
        raise ValueError("update='sequential' needs a netgames environment, which can pay one agent at a time.")
    if not runner.is_bare:
        raise ValueError(
            "update='sequential' never calls step, so a wrapper or a subclass would be ignored. Use env.unwrapped."
        )
    if not (isinstance(learner, Controller) and learner._is_compiled):
        raise ValueError(
            "update='sequential' needs rules for one agent, and this learner has act and update for all at once. "
            "Write it as a RuleLearner, or use update='synchronous'."
        )
    sequential(runner, learner)  # the mechanism and the learner refuse what they cannot do in events
