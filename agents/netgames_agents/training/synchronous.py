"""A step in which all agents act, are paid and learn at once."""

from typing import Any

from netgames_agents.core.controller import Controller
from netgames_agents.core.turn import Experience
from netgames_agents.training.loop import Schedule
from netgames_env.kernels.compiler import bind, inline
from netgames_env.runner import Portion, Runner, Setup, World, barrier

act: Any = None  # the templates' callees, which `bind` supplies: the learner's two kernels,
learn: Any = None
advance: Any = None  # and the environment's


def _take_step(
    setup: Setup, world: World, portion: Portion, mind: Any, seen: Experience, clock: int, own: None, needs: Any
) -> None:
    act(mind, seen, portion.first_lane, portion.last_lane)
    barrier(portion)
    advance(setup, world, clock, portion, needs.observations, True)
    barrier(portion)
    learn(mind, seen, portion.first_lane, portion.last_lane)


@inline
def _seen_in(setup: Setup, world: World, seen: Experience, own: None, replica: Any) -> Experience:
    return seen


def synchronous(runner: Runner, learner: Controller) -> Schedule:
    """Return the schedule of `update="synchronous"`."""
    acting, learning = learner._kernels
    take_step = bind(_take_step, act=acting, learn=learning, advance=runner.phases["advance"])
    return Schedule(take_step, runner.phases["observe"], _seen_in, make_own=lambda runs: None, can_share=True)
