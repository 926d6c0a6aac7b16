"""The summary of a study as a table of text, for the terminal and for the page."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from netgames_agents.reporting.labels import varying
from netgames_agents.studies.statistics import SHORTEST
from netgames_agents.studies.tables import Row, Summary


class TextTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    numeric: int  # the number of columns, at the right, that hold figures
    notes: list[str]
    lead: str = ""  # goes above it


def summary_table(summaries: Sequence[Summary]) -> TextTable:
    keys = list(dict.fromkeys(["game", "network", "learner", *varying(summaries)]))
    figures = [summary.figures for summary in summaries]
    runs, rows = sorted({row["runs"] for row in figures}), []
    for summary, row in zip(summaries, figures, strict=True):
        margin = row["payoff_high"] - row["payoff"]
        rows.append(
            [
                *("" if (value := summary.cell.columns.get(key)) is None else str(value) for key in keys),
                _number(row["payoff"]) + ("" if math.isnan(margin) else f" ± {_number(margin, row['payoff'])}"),
                "~" * row["estimated"] + _number(row["greedy_payoff"]),
                _number(row["optimum"]) + ("" if row["optimum_proved"] else f" to {_number(row['upper_bound'])}"),
                "~" * row["estimated"] + _number(row["nash_gap"], row["greedy_payoff"]),
                _convergence(row),
            ]
        )
    over = f"{runs[0]}" if len(runs) == 1 else f"{runs[0]} to {runs[-1]}"
    notes = [
        "payoff: per game, exploration included, in the last {final_steps:,} of {steps:,} steps".format(**figures[0])
        + (f"; ± is the 95% interval over {over} runs." if runs[-1] > 1 else ", from a single run."),
        "greedy: the learned policy's payoff per game, without exploration."
        + " ~ marks one that rests on a sample." * any(row["estimated"] for row in figures),
        "Nash gap: the most that one agent could gain in a round by leaving the learned policy.",
        "steps to converge: until the mean payoff settles, which is not before the learner's exploration has."
        + " In brackets: the shares of the actions, if much later." * any("(" in row[-1] for row in rows),
    ]
    if short := sum(row["runs"] < row["planned_runs"] for row in figures):
        notes.append(f"{short} rows rest on fewer runs than were planned: see runs in summary.csv.")
    if not all(row["optimum_proved"] for row in figures):
        notes.append("optimum: where it is not proved, from the best value found to an upper bound.")
    return TextTable([*keys, "payoff", "greedy", "optimum", "Nash gap", "steps to\nconverge"], rows, 5, notes)


def _convergence(row: Row) -> str:
    step, actions = row["steps_to_converge"], row["steps_to_converge_actions"]
    if step is None:
        return "not yet" if row["steps"] >= SHORTEST else "too short"
    later = " (actions not yet)" if actions is None else f" (actions {actions:,})" if actions > 2 * step else ""
    return (f"{step:,}" if step else "flat") + later


def _number(value: float, beside: float | None = None) -> str:
    size = abs(value if beside is None else beside)
    return f"{value:.3f}" if size == 0 or 0.01 <= size < 1e5 else f"{value:.3e}"
