"""What it takes to write a compiled learner of your own."""

from typing import Any

from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.core.tables import add_to_played, epsilon_greedy, highest, played
from netgames_agents.core.turn import CHOICE, SAMPLING, Turn, actions_of, chance, role_of
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SHARED, T, laid_out
from netgames_env.kernels.randomness import draw, uniform

__all__ = [
    "RuleLearner",
    "actions_of",
    "add_to_played",
    "epsilon_greedy",
    "highest",
    "inline",
    "played",
    "random",
    "role_of",
    "shared",
]


def shared(named_tuple: T) -> T:
    """Mark a named tuple of tables that all agents and replicas only read."""
    return laid_out(SHARED)(named_tuple)


@inline
def random(turn: Turn, lane: Any, number: int = 0) -> float:
    """Return a float in [0, 1) for this agent and call. Each `number` gives an independent one."""
    purpose, step = (SAMPLING, turn.updates) if turn.learning else (CHOICE, turn.acts)
    return uniform(draw(chance(turn, lane, purpose, step), number))
