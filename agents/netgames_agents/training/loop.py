"""The standard loop as one kernel: act, step, learn, and reset after each episode."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.turn import Experience
from netgames_env.engine.crew import Hand, meet
from netgames_env.engine.simulation import Simulation
from netgames_env.engine.state import Record, Rules, World
from netgames_env.engine.totals import summarise
from netgames_env.kernels.compiler import bind, kernel

act: Any = None  # the template's callees, which `bind` supplies
learn: Any = None
begin: Any = None
advance: Any = None


class Stretch(NamedTuple):
    """The steps to take, as places in the history, and where the episode stands before them."""

    first: int
    last: int
    elapsed: int  # steps since the mind was made
    clock: int
    round: int
    max_cycles: int
    observing: bool  # whether the learner reads past rounds


def _loop(
    rules: Rules,
    world: World,
    mind: Any,
    never: np.ndarray,
    record: Record,
    first_run: int,
    hand: Hand,
    stretch: Stretch,
) -> tuple[int, int]:
    """Take a stretch of steps, and return the new clock and round. `never` flags the lanes that terminate."""
    clock, rounds, replicas = stretch.clock, stretch.round, len(world.keys)
    rewards = world.rewards if len(world.rewards) else world.payoffs
    for step in range(stretch.first, stretch.last):
        before, after = world.observations[clock & 1], world.observations[(clock + 1) & 1]
        elapsed = stretch.elapsed + step - stretch.first
        seen = Experience(
            rules.actions, rules.roles, replicas, before, world.actions, rewards, after, never, elapsed, True
        )
        act(mind, seen, hand.first_lane, hand.last_lane)
        meet(hand)
        # Observations that nobody reads are skipped, except those that the caller could see afterwards.
        advance(rules, world, clock, hand, stretch.observing or stretch.last - step <= rules.memory, True)
        meet(hand)
        learn(mind, seen, hand.first_lane, hand.last_lane)
        meet(hand)
        clock, rounds = clock + 1, rounds + 1
        if hand.rank == 0:
            summarise(rules, world, record, step, first_run)
        if rounds >= stretch.max_cycles:
            clock, rounds = clock + 1, 0
            if hand.rank == 0:
                begin(rules, world, clock)
            meet(hand)
    return clock, rounds


def loop_for(simulation: Simulation, kernels: tuple[Any, Any]) -> Any:
    return kernel(bind(_loop, act=kernels[0], learn=kernels[1], begin=simulation.begin, advance=simulation.advance))
