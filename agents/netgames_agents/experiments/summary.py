"""The summary of a comparison, as a CSV file and for the terminal."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from netgames_agents.experiments.statistics import FINAL_SHARE

FORMAT_VERSION = 1


def save_summary(rows: Sequence[dict[str, Any]], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [*rows[0], "format_version"], restval=FORMAT_VERSION)
        writer.writeheader()
        for row in rows:
            writer.writerow({key: None if value != value else value for key, value in row.items()})


def summary_table(rows: Sequence[dict[str, Any]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for name in ("game", "network", "learner"):
        table.add_column(name, no_wrap=True)
    for name in ("payoff", "greedy", "optimum", "steps to\nconverge"):
        table.add_column(name, justify="right", no_wrap=True)
    for row in rows:
        margin, steps = row["payoff_high"] - row["payoff"], row["steps_to_converge"]
        table.add_row(
            *(Text(row[key]) for key in ("game", "network", "learner")),
            f"{row['payoff']:.3f}" + ("" if math.isnan(margin) else f" ± {margin:.3f}"),
            f"{row['greedy_payoff']:.3f}",
            f"{row['optimum']:.3f}" + ("" if row["optimum_proved"] else f" to {row['upper_bound']:.3f}"),
            "not yet" if steps is None else f"{steps:,}",
        )
    return table


def summary_notes(rows: Sequence[dict[str, Any]]) -> str:
    runs, steps = rows[0]["runs"], rows[0]["steps"]
    notes = [
        f"payoff: per game, exploration included, in the last {FINAL_SHARE:.0%} of {steps:,} steps"
        + (f"; ± is the 95% interval over {runs} runs." if runs > 1 else ", from a single run."),
        "greedy: the learned policy's payoff per game, without exploration.",
        "steps to converge: until the payoff settles, which is not before the learner's exploration has.",
    ]
    if not all(row["optimum_proved"] for row in rows):
        notes.append("optimum: where it is not proved, from the best value found to an upper bound.")
    return "\n".join(notes)
