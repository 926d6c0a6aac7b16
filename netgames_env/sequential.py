"""The environment's kernels for sequential updating, and the settings that rule it out."""

from typing import Any

from netgames_env.description import Description
from netgames_env.engine import events
from netgames_env.kernels.compiler import bind
from netgames_env.simulation import Simulation


def event_phases(simulation: Simulation) -> dict[str, Any]:
    """Return the templates of `engine/events.py`, with the mechanism's kernels bound into them."""
    description = simulation.description
    kernels = simulation.mechanism.events
    if description.is_task:
        raise ValueError(
            f"In the {description.interaction} task all agents act in every round, so none can revise alone. "
            "Use update='synchronous'."
        )
    if kernels is None:
        raise ValueError(
            f"Under {description.interaction} the current actions do not say what an agent earns, so it "
            "cannot revise alone. Use interaction='all_neighbors', or update='synchronous'."
        )
    _check_options(description)
    reward_template = events.summed_reward if description.reward == "sum" else events.mean_reward
    reward = bind(reward_template, payoff=kernels.payoff)
    if kernels.part_of_total is None:  # then only a whole round gives the payoffs and their total
        pay_everyone = bind(events.play_round, advance=simulation.phases["advance"])
        tally_now = pay_everyone
    else:
        pay_everyone = bind(events.pay_everyone, payoff=kernels.payoff, reward=reward)
        tally_now = kernels.tally or bind(events.tally_now, part_of_total=kernels.part_of_total)
    return {
        "switch": kernels.switch,
        "reward": reward,
        "pay_everyone": pay_everyone,
        "tally_now": tally_now,
        "vectorises": kernels.vectorises,
    }


def _check_options(description: Description) -> None:
    if description.reward == "team":
        raise ValueError(
            "Under reward='team' every event would change all rewards. Use 'sum' or 'mean', or update='synchronous'."
        )
    if description.prosocial:
        raise ValueError(
            "Sequential updating, which fixation also uses, pays each agent only for its own games. Leave "
            "prosocial out, or train with update='synchronous'."
        )
    if description.action_noise:
        raise ValueError(
            "Sequential updating, which fixation also uses, has no rounds in which to draw the action_noise. "
            "Leave it out, or train with update='synchronous'. A learner's epsilon also makes random moves."
        )
