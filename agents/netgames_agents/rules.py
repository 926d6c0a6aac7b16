"""What it takes to write a compiled learner. Every per-agent learner of ours is written with this alone."""

from typing import Any

from netgames_agents.core.learner import Agents
from netgames_agents.core.neighbors import agent_of, degree_of, links_of, neighbors_of, random_neighbor
from netgames_agents.core.observations import last_round, opponents_action, share_before, share_met
from netgames_agents.core.peers import Peers, list_peers, observe_peers
from netgames_agents.core.rates import OwnRate, rate_of
from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.core.schedules import Linear, Rate
from netgames_agents.core.stakes import replies_of, reward_for, rounding_of, stakes_of
from netgames_agents.core.state_table import (
    Table,
    add_to_value,
    row_for,
    row_of,
    rows_of,
    states_of,
    value_in,
    values_of,
    visit,
)
from netgames_agents.core.store import MAX_CELLS
from netgames_agents.core.strategy_learner import (
    COPIER,
    Start,
    StrategyLearner,
    is_surrounded,
    shows_strategy,
)
from netgames_agents.core.table_learner import TableLearner
from netgames_agents.core.tables import (
    add_to_played,
    any_flagged,
    argmax,
    epsilon_greedy,
    highest,
    played,
    softmax,
)
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import (
    TIE,
    Turn,
    actions_of,
    bits_of_call,
    chance,
    has_action,
    n_actions_of,
    note_chance,
    own_actions_of,
    plays,
    random_logistic,
    reward_of,
    role_of,
    worth_checking,
)
from netgames_env.checks import known_arguments, one_of
from netgames_env.checks import number as check_number
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SHARED, T, laid_out, span
from netgames_env.kernels.randomness import Seed, below, draw, uniform
from netgames_env.runner import read_only

__all__ = [  # noqa: RUF022
    "RuleLearner", "TableLearner", "Traits", "inline", "shared",
    "Agents", "Linear", "MAX_CELLS", "Peers", "Rate", "Seed", "Table", "Turn", "check_number", "known_arguments",
    "OwnRate", "rate_of", "one_of", "read_only", "share_before",
    "actions_of", "lanes_of", "last_round", "opponents_action", "share_met", "plays", "reward_of", "role_of",
    "has_action", "n_actions_of", "own_actions_of",
    "agent_of", "degree_of", "neighbors_of", "random_neighbor", "list_peers", "observe_peers",
    "row_of", "rows_of", "highest", "played", "add_to_played", "epsilon_greedy", "softmax", "argmax",
    "states_of", "row_for", "visit", "values_of", "value_in", "add_to_value",
    "random", "random_bits", "tie_bits", "draw", "uniform", "below", "any_flagged",
    "StrategyLearner", "Start", "is_surrounded", "shows_strategy", "links_of", "random_logistic", "worth_checking",
    "COPIER", "rounding_of", "stakes_of", "replies_of", "reward_for",
]  # fmt: skip


def shared(named_tuple: T) -> T:
    """Mark a named tuple of tables that all agents and replicas only read."""
    return laid_out(SHARED)(named_tuple)


@inline
def lanes_of(turn: Turn) -> Any:
    """Return the range of all the lanes, for `prepare`."""
    return span(0, len(turn.keys))


@inline
def random(turn: Turn, lane: Any, number: int = 0) -> float:
    """Return a float in [0, 1) for this agent and call. Each `number` gives an independent one."""
    return uniform(draw(random_bits(turn, lane), number))


@inline
def random_bits(turn: Turn, lane: Any) -> Any:
    """Return 64 random bits for this agent and call. They serve one `uniform`, and one `below` or `random_neighbor`."""
    note_chance(turn, lane, True)
    return bits_of_call(turn, lane)


@inline
def tie_bits(turn: Turn, lane: Any) -> Any:
    """Return 64 further bits, for breaking ties in `learn`."""
    note_chance(turn, lane, True)
    return chance(turn, lane, TIE, turn.updates)
