"""The columns for names that users choose, which must not take the place of another column."""

import re
from collections.abc import Container

from netgames_agents.studies.environments import ENV_COLUMNS

INTERVAL_ENDS = ("_low", "_high")
MEASURE_PREFIX = "measure."
_QUANTITIES = ("payoff", "greedy_payoff", "majority_share", "time_to_consensus", "nash_gap")
_FIGURES = ("optimum", "upper_bound", "agents", "links", "payoff_range", "actual_degree", "runs_without_consensus")
_CONVERGENCE = ("steps_to_converge", "steps_to_converge_actions", "runs_split")
_OF_A_CELL = ("optimum_proved", "estimated", "runs", "planned_runs", "steps", "final_steps", "seed", "format_version")
_OF_A_ROW = ("run", "step", "agent", "node", "degree", "member", "mean_reward", "consensus_share")
_TAKEN_COLUMNS = (*_FIGURES, *_CONVERGENCE, *_OF_A_CELL, *_OF_A_ROW, *ENV_COLUMNS, "update")
_TAKEN_BY_REPORTS = ("majority", "reward", "greedy_reward", "snapshots")  # as names for y


def option_column(option: str) -> str:
    """Return the column for a learner's option, which a user may have named like a figure or another setting."""
    return f"learner.{option}" if _is_ours(option) else option


def measure_column(name: str, settings: Container[str]) -> str:
    """Return the column for a learner's measure, given the columns of all the study's settings."""
    is_setting = any(name + end in settings for end in ("", *INTERVAL_ENDS))
    return MEASURE_PREFIX + name if is_setting or _is_ours(name) or name in _TAKEN_BY_REPORTS else name


def _is_ours(name: str) -> bool:
    is_quantity = re.fullmatch(rf"({'|'.join(_QUANTITIES)}|(greedy_)?share_\d+)(_low|_high)?", name)
    return bool(is_quantity) or name in _TAKEN_COLUMNS
