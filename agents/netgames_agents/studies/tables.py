"""A stored study as rows, read one run at a time."""

import math
import re
from collections.abc import Iterator

import numpy as np

from netgames_agents.studies.environments import ENV_COLUMNS
from netgames_agents.studies.store import Store
from netgames_agents.studies.summaries import Row, summaries

_QUANTITIES = ("payoff", "greedy_payoff", "majority_share", "time_to_consensus", "nash_gap")
_FIGURES = ("optimum", "upper_bound", "agents", "links", "payoff_range", "actual_degree", "runs_without_consensus")
_CONVERGENCE = ("steps_to_converge", "steps_to_converge_actions", "runs_split")
_OF_A_CELL = ("optimum_proved", "estimated", "runs", "planned_runs", "steps", "final_steps", "seed", "format_version")
_OF_A_ROW = ("run", "step", "agent", "node", "degree", "member", "mean_reward", "consensus_share")
_TAKEN_COLUMNS = (*_FIGURES, *_CONVERGENCE, *_OF_A_CELL, *_OF_A_ROW, *ENV_COLUMNS, "update")
_INTERNAL = ("noise", "payoff_range", "payoff_limits")


def option_column(option: str) -> str:
    """Return the column for a learner's option, which a user may have named like a figure or another setting."""
    is_quantity = re.fullmatch(rf"({'|'.join(_QUANTITIES)}|(greedy_)?share_\d+)(_low|_high)?", option)
    return f"learner.{option}" if is_quantity or option in _TAKEN_COLUMNS else option


def run_rows(store: Store) -> Iterator[Row]:
    for cell in store.cells():
        for result in store.results(cell):
            figures = {name: value for name, value in result.figures.items() if name not in _INTERNAL}
            if figures.get("time_to_consensus", 0) is None:  # so that it is a column of numbers even if none has one
                figures["time_to_consensus"] = math.nan
            yield cell.columns | {"run": result.run} | figures


def curve_rows(store: Store) -> Iterator[Row]:
    for cell in store.cells():
        ends = store.edges(cell)[1:]
        for result in store.results(cell):
            for row in _rows({"step": ends} | result.curves):
                yield cell.columns | {"run": result.run} | row


def agent_rows(store: Store) -> Iterator[Row]:
    for cell in store.cells():
        if not cell.protocol["per_agent"]:
            continue
        members = cell.members or [cell.columns["learner"]]
        for result in store.results(cell):
            for agent, row in enumerate(_rows(result.agents)):
                who = {"run": result.run, "agent": agent, "node": agent if cell.nodes is None else cell.nodes[agent]}
                row["degree"] = int(row["degree"])
                if "member" in row:
                    row["member"] = members[int(row["member"])]
                yield cell.columns | who | row


def _rows(columns: dict[str, np.ndarray]) -> Iterator[Row]:
    for values in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield dict(zip(columns, values, strict=True))


TABLES = {
    "runs": run_rows,
    "summary": lambda store: (summary.row for summary in summaries(store)),
    "curves": curve_rows,
    "agents": agent_rows,
}
