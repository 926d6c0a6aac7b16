"""What it takes to write a compiled learner of your own."""

from typing import Any

from netgames_agents.core.neighbors import agent_of, degree_of, neighbors_of, random_neighbor
from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.core.tables import add_to_played, epsilon_greedy, highest, played, softmax
from netgames_agents.core.turn import Turn, actions_of, note_chance, reward_of, role_of, rule_bits
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SHARED, T, laid_out
from netgames_env.kernels.randomness import uniform

__all__ = [
    "RuleLearner",
    "actions_of",
    "add_to_played",
    "agent_of",
    "degree_of",
    "epsilon_greedy",
    "highest",
    "inline",
    "neighbors_of",
    "played",
    "random",
    "random_neighbor",
    "reward_of",
    "role_of",
    "shared",
    "softmax",
]


def shared(named_tuple: T) -> T:
    """Mark a named tuple of tables that all agents and replicas only read."""
    return laid_out(SHARED)(named_tuple)


@inline
def random(turn: Turn, lane: Any, number: int = 0) -> float:
    """Return a float in [0, 1) for this agent and call. Each `number` gives an independent one."""
    note_chance(turn, lane, True)
    return uniform(rule_bits(turn, lane, number))
