"""The standard loop as one kernel: act, step, learn, and reset after each episode."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.turn import Experience
from netgames_agents.training.samples import Samples, sample_round
from netgames_env.kernels.compiler import bind, inline, kernel
from netgames_env.kernels.lanes import span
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

act: Any = None  # the template's callees, which `bind` supplies: the learner's two kernels,
learn: Any = None
start_episode: Any = None  # and the environment's two phases
advance: Any = None


class Stretch(NamedTuple):
    """The steps to take, as places in the history, and where play stands before them."""

    first: int
    last: int
    elapsed: int  # steps since the mind was made
    sample: int  # the next to be recorded
    episode: Episode
    observing: bool  # whether the learner reads past rounds
    consensus: float  # the share on one action that stops a run, or inf


def _loop(
    setup: Setup,
    world: World,
    portion: Portion,
    first_run: int,
    mind: Any,
    record: Record,
    samples: Samples | None,
    stretch: Stretch,
    agreed: np.ndarray,
) -> tuple[int, int, int]:
    """Take a stretch of steps for one `Job`, and return the next step, the clock and the round.

    It ends early if any replica reaches consensus, which it marks in `agreed` (replicas,).
    """
    clock, rounds, length, memory = stretch.episode
    sample = stretch.sample
    for step in range(stretch.first, stretch.last):
        seen = Experience(round_at(setup, world, clock), stretch.elapsed + step - stretch.first, True)
        act(mind, seen, portion.first_lane, portion.last_lane)
        barrier(portion)
        # Observations that nobody reads are skipped, except those that the caller could see afterwards.
        advance(setup, world, clock, portion, stretch.observing or stretch.last - step <= memory, True)
        barrier(portion)
        learn(mind, seen, portion.first_lane, portion.last_lane)
        sample = sample_round(samples, sample, step + 1, seen.round, portion, first_run)
        barrier(portion)
        clock += 1
        rounds += 1
        if portion.rank == 0:
            summarise(setup, world, record, step, first_run)
        if rounds >= length:
            clock += 1
            rounds = 0
            if portion.rank == 0:
                start_episode(setup, world, clock)
            barrier(portion)
        if stretch.consensus <= 1 and _mark_consensus(setup, world, stretch.consensus, agreed):
            return step + 1, clock, rounds
    return stretch.last, clock, rounds


@inline
def _mark_consensus(setup: Setup, world: World, share: float, agreed: np.ndarray) -> bool:
    any_agreed = False
    for replica in span(0, len(agreed)):
        agreed[replica] = largest_share(setup, world, replica) >= share
        any_agreed |= agreed[replica]
    return any_agreed


def loop_for(runner: Runner, kernels: tuple[Any, Any]) -> Any:
    return kernel(bind(_loop, act=kernels[0], learn=kernels[1], **runner.phases))
