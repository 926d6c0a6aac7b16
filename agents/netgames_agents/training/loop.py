"""The standard loop as one kernel: take a step, write it down, and reset after each episode."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.turn import Experience, in_training
from netgames_agents.training.samples import Samples, is_sampled, sample_round
from netgames_env.kernels.compiler import bind, inline, kernel
from netgames_env.kernels.lanes import lane_of, span
from netgames_env.runner import (
    Episode,
    Portion,
    Record,
    Runner,
    Setup,
    World,
    barrier,
    largest_share,
    round_at,
    summarise,
)

GOES_ON, AGREED, SETTLED, IDLE = range(4)


class Schedule(NamedTuple):
    """Who revises when. The kernels are also given `own`, which is made for each thread's runs."""

    take_step: Callable[..., None]  # (setup, world, portion, mind, experience, clock, own, needs), and tallies it
    observe: Callable[..., None]  # (setup, world, clock, first lane, last lane) where `needs` had let it skip that
    seen_in: Callable[..., Experience]  # (setup, world, experience, own, replica) with rewards that can be read
    make_own: Callable[[np.ndarray], Any]
    can_share: bool  # threads may share a replica
    width_unit: int = 1  # where it is more, replicas run fastest in multiples of this, and in wide batches
    is_single: bool = False  # each batch must have one replica
    most_updates: int = 1  # of one agent in a step, each of which may take a row of its table


class Needs(NamedTuple):
    """What a step must not skip."""

    observations: bool
    rewards: bool
    opening: bool  # first actions, since none stand from the step before


class Stretch(NamedTuple):
    """The steps to take, as places in the history, and where play stands before them."""

    first: int
    last: int
    elapsed: int  # steps since the mind was made
    sample: int  # the next to be recorded
    episode: Episode
    observing: bool  # in every step
    opens: bool  # the actions in the world are not this learner's
    consensus: float  # the share on one action that stops a run, or inf
    may_settle: bool  # a run stops once no agent can change


class Endings(NamedTuple):
    """Whether each replica's run has ended. Both arrays are (replicas,)."""

    verdict: np.ndarray  # GOES_ON, AGREED or SETTLED, or IDLE for a replica that is no run
    restless: np.ndarray  # an agent that could change in the last step, and so is asked first


def no_endings() -> Endings:
    return Endings(np.zeros(0, np.int8), np.zeros(0, np.int64))


take_step: Any = None  # the templates' callees, which `bind` supplies: the schedule's,
observe: Any = None
seen_in: Any = None
stays: Any = None  # the learner's,
start_episode: Any = None  # the environment's,
mark_endings: Any = None  # and the one below


def _loop(
    setup: Setup,
    world: World,
    portion: Portion,
    first_run: int,
    mind: Any,
    own: Any,
    record: Record,
    samples: Samples | None,
    stretch: Stretch,
    endings: Endings,
) -> tuple[int, int, int]:
    """Take a stretch of steps for one `Job`, or fewer if a run ends. Return the next step, the clock and the round."""
    clock, rounds, length, memory = stretch.episode
    sample = stretch.sample
    for step in range(stretch.first, stretch.last):
        follows_on = step > stretch.first and rounds > 0
        seen = in_training(round_at(setup, world, clock), stretch.elapsed + step - stretch.first, follows_on)
        # Observations that nobody reads are skipped, except those that the caller could see afterwards.
        observing = stretch.observing or stretch.last - step <= memory
        opening = rounds == 0 or (stretch.opens and step == stretch.first)
        needs = Needs(observing, is_sampled(samples, sample, step + 1), opening)
        take_step(setup, world, portion, mind, seen, clock, own, needs)
        sample = sample_round(samples, sample, step + 1, world, portion, first_run)
        barrier(portion)
        if portion.rank == 0:
            summarise(setup, world, record, step, first_run)
        ends = False
        if stretch.consensus <= 1 or stretch.may_settle:
            ends = mark_endings(setup, world, mind, seen, own, stretch, endings)
            if ends and not observing:
                observe(setup, world, clock, portion.first_lane, portion.last_lane)
            barrier(portion)
        clock += 1
        rounds += 1
        if rounds >= length:
            clock += 1
            rounds = 0
            if portion.rank == 0:
                start_episode(setup, world, clock)
            barrier(portion)
        if ends:
            return step + 1, clock, rounds
    return stretch.last, clock, rounds


def _mark_endings(
    setup: Setup, world: World, mind: Any, seen: Experience, own: Any, stretch: Stretch, endings: Endings
) -> bool:
    """Give each replica its verdict, and return whether any run ends."""
    ends = False
    replicas = len(world.keys)
    for replica in span(0, replicas):
        if endings.verdict[replica] == IDLE:
            continue
        if largest_share(setup, world, replica) >= stretch.consensus:
            endings.verdict[replica] = AGREED
        elif stretch.may_settle:
            now = seen_in(setup, world, seen, own, replica)
            agent = endings.restless[replica]
            asked = 0
            while asked < setup.n_agents and stays(mind, now, agent, lane_of(agent, replica, replicas)):
                agent = agent + 1 if agent + 1 < setup.n_agents else 0
                asked += 1
            endings.restless[replica] = agent
            endings.verdict[replica] = SETTLED if asked == setup.n_agents else GOES_ON
        ends |= endings.verdict[replica] != GOES_ON
    return ends


@inline
def never_stays(mind: Any, seen: Experience, agent: int, lane: Any) -> bool:
    """Stands in for `stays`, for a learner that cannot tell whether an agent could still change."""
    return False


@inline
def _none_ends(
    setup: Setup, world: World, mind: Any, seen: Experience, own: Any, stretch: Stretch, endings: Endings
) -> bool:
    return False


def loop_for(runner: Runner, schedule: Schedule, stays: Any, may_end: bool) -> Any:
    """Return the kernel. Unless a run `may_end` early, it is compiled without the code for that."""
    marking = bind(_mark_endings, seen_in=schedule.seen_in, stays=stays or never_stays)
    loop = bind(
        _loop,
        take_step=schedule.take_step,
        observe=schedule.observe,
        mark_endings=marking if may_end or stays is not None else _none_ends,
        start_episode=runner.phases["start_episode"],
    )
    return kernel(loop)
