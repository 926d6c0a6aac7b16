"""The summary of a study as a table of text, for the terminal and for the page."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from netgames_agents.reporting.labels import NAMED, varying
from netgames_agents.studies.quantities import leading_quantity, quantity
from netgames_agents.studies.statistics import SHORTEST
from netgames_agents.studies.summaries import Row, Summary


class TextTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    numeric: int  # the number of columns, at the right, that hold figures
    notes: list[str]
    lead: str = ""  # goes above it


class _Column(NamedTuple):
    header: str
    text: Callable[[Summary], str]
    note: str = ""


def summary_table(summaries: Sequence[Summary]) -> TextTable:
    named = [key for key in NAMED if any(key in summary.cell.columns for summary in summaries)]
    keys = list(dict.fromkeys([*named, *varying(summaries)]))
    figures = [summary.figures for summary in summaries]
    columns = _columns(summaries) if summaries[0].cell.has_game else _reward_columns(figures)
    columns += _measure_columns(summaries)
    digits = {key: _digits_for({summary.cell.columns.get(key) for summary in summaries}) for key in keys}
    rows = []
    for summary in summaries:
        settings = [_setting(summary.cell.columns.get(key), digits[key]) for key in keys]
        rows.append([*settings, *(column.text(summary) for column in columns)])
    notes = [column.note for column in columns if column.note]
    if short := sum(row["runs"] < row["planned_runs"] for row in figures):
        notes.append(f"{short} rows rest on fewer runs than were planned: see runs in summary.csv.")
    return TextTable([*keys, *(column.header for column in columns)], rows, len(columns), notes)


def _digits_for(values: set[Any]) -> int:
    """Return the significant digits that tell a setting's values apart, and at least those that figures show."""
    floats = {value for value in values if isinstance(value, float)}
    return next(digits for digits in range(6, 18) if len({_setting(value, digits) for value in floats}) == len(floats))


def _setting(value: Any, digits: int) -> str:
    if isinstance(value, float):
        value = float(f"{value:.{digits}g}")
    return "" if value is None else str(value)


def _columns(summaries: Sequence[Summary]) -> list[_Column]:
    figures = [summary.figures for summary in summaries]
    leading = leading_quantity([summary.cell for summary in summaries])
    is_stopped = leading.column == "time_to_consensus"
    columns = []
    if is_stopped:
        columns += _consensus_columns(summaries[0].cell.consensus, figures[0]["steps"])
    elif leading.column != "payoff":
        columns.append(_cooperation_column(leading.name, summaries))
    columns.append(_Column("payoff", lambda s: _with_interval(s.figures, "payoff"), _payoff_note(figures, is_stopped)))
    if not is_stopped and any(row["runs_split"] and "majority_share" in row for row in figures):
        note = "majority: the share of the agents on a run's most common action, whichever that is."
        columns.append(_Column("majority", lambda s: _share(s.figures, "majority_share"), note))
    columns += _score_columns(figures)
    if not is_stopped:
        columns.append(_Column("steps to\nconverge", lambda s: _convergence(s.figures), _convergence_note(figures)))
    return columns


def _cooperation_column(name: str, summaries: Sequence[Summary]) -> _Column:
    """Return the share of the action "cooperate". With more than two actions, others may cooperate too."""

    def text(summary: Summary) -> str:  # the action may have another number in each game
        return _share(summary.figures, quantity(name, summary.cell).column)

    if all(len(summary.cell.actions) == 2 for summary in summaries):
        note = "cooperators: their share of the agents, over the same steps as the payoff."
        return _Column("cooperators", text, note)
    note = (
        "playing cooperate: the share of the agents on that one action, over the same steps as the payoff. "
        "Other actions that contribute, such as punish, are not counted."
    )
    return _Column("playing\ncooperate", text, note)


def _reward_columns(figures: Sequence[Row]) -> list[_Column]:
    played = _payoff_note(figures, is_stopped=False, what="reward: per agent and round")
    greedy = (
        "greedy: the learned policy's reward per agent and round, without exploration, in new episodes. "
        "No optimum is known."
    )
    return [
        _Column("greedy", lambda s: _with_interval(s.figures, "greedy_payoff"), greedy),
        _Column("reward", lambda s: _with_interval(s.figures, "payoff"), played),
    ]


def _measure_columns(summaries: Sequence[Summary]) -> list[_Column]:
    def text(column: str, summary: Summary) -> str:
        if column not in summary.cell.measures:
            return ""
        return "not in all runs" if math.isnan(summary.figures[column]) else _with_interval(summary.figures, column)

    columns = dict.fromkeys(column for summary in summaries for column in summary.cell.measures)
    note = "the learner's own measure, at the end of each run."
    return [_Column(column, partial(text, column), f"{column}: {note}") for column in columns]


def _consensus_columns(share: float, steps: int) -> list[_Column]:
    def time(summary: Summary) -> str:
        if math.isnan(summary.figures["time_to_consensus"]):
            return "never"
        return _with_interval(summary.figures, "time_to_consensus", "{:,.1f}".format)

    def never(summary: Summary) -> str:
        return "{runs_without_consensus} of {runs}".format(**summary.figures)

    note = (
        f"steps to consensus: until one action has {100 * share:.10g}% of the agents. The mean is over only the runs "
        f"that got there within {steps:,} steps, so it is too low where some did not."
    )
    return [_Column("steps to\nconsensus", time, note), _Column("runs without\nconsensus", never)]


def _payoff_note(figures: Sequence[Row], is_stopped: bool, what: str = "payoff: per game") -> str:
    runs = sorted({row["runs"] for row in figures})
    over = f"{runs[0]}" if len(runs) == 1 else f"{runs[0]} to {runs[-1]}"
    note = what + ", exploration included, in the last {final_steps:,} of {steps:,} steps".format(**figures[0])
    if is_stopped:
        note += ", in which a run that has stopped repeats its last round"
    if runs[-1] == 1:
        return f"{note}, from a single run."
    return f"{note}; ± is the 95% interval over {over} runs, given in brackets if the possible range cuts it."


def _score_columns(figures: Sequence[Row]) -> list[_Column]:
    def scored(column: str) -> Callable[[Summary], str]:
        def text(summary: Summary) -> str:
            row = summary.figures
            return ("~" if row["estimated"] else "") + _number(row[column], row["greedy_payoff"])

        return text

    def optimum(summary: Summary) -> str:
        row = summary.figures
        return _number(row["optimum"]) + ("" if row["optimum_proved"] else f" to {_number(row['upper_bound'])}")

    greedy = "greedy: the learned policy's payoff per game, without exploration."
    if any(row["estimated"] for row in figures):
        greedy += " ~ marks one that rests on a sample."
    unproved = "optimum: where it is not proved, from the best value found to an upper bound."
    gap = "Nash gap: the most that one agent could gain in a round by leaving the learned policy."
    return [
        _Column("greedy", scored("greedy_payoff"), greedy),
        _Column("optimum", optimum, "" if all(row["optimum_proved"] for row in figures) else unproved),
        _Column("Nash gap", scored("nash_gap"), gap),
    ]


def _convergence_note(figures: Sequence[Row]) -> str:
    note = "steps to converge: until the mean payoff settles, which is not before the learner's exploration has."
    if any("(actions" in _convergence(row) for row in figures):
        note += " In brackets: the shares of the actions, if much later."
    if any(row["runs_split"] for row in figures):
        note += " Where runs split, they end on different actions, and their mean describes none of them."
    return note


def _convergence(row: Row) -> str:
    step = row["steps_to_converge"]
    actions = row["steps_to_converge_actions"]
    if step is None:
        text = "not yet" if row["steps"] >= SHORTEST else "too short"
        return f"{text}, runs split" if row["runs_split"] else text
    later = ""
    if actions is None:
        later = " (actions not yet)"
    elif actions > 2 * step:
        later = f" (actions {actions:,})"
    if row["runs_split"]:
        return (f"{step:,}, runs split" if step else "runs split") + later
    return (f"{step:,}" if step else "flat") + later


def _share(row: Row, column: str) -> str:
    return _with_interval(row, column, "{:.3f}".format)


def _with_interval(row: Row, column: str, written: Callable[[float], str] | None = None) -> str:
    mean, low, high = row[column], row[f"{column}_low"], row[f"{column}_high"]
    written = written or partial(_number, beside=mean)
    if math.isnan(low):
        return written(mean)
    is_cut = not math.isclose(high - mean, mean - low, rel_tol=1e-6, abs_tol=1e-9 * abs(mean))
    if is_cut and written(low) != written(high):
        return f"{written(mean)} ({written(low)} to {written(high)})"
    return f"{written(mean)} ± {written(high - mean)}"


def _number(value: float, beside: float | None = None) -> str:
    size = abs(value if beside is None else beside)
    return f"{value:.3f}" if size == 0 or 0.01 <= size < 1e5 else f"{value:.3e}"
