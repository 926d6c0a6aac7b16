"""A stored study as rows, read one run at a time."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.studies.statistics import SHARES, Moments, bin_edges, steps_to_converge
from netgames_agents.studies.store import Store, StoredCell
from netgames_env.runner import ARGUMENTS

Row = dict[str, Any]
_AVERAGED = ("payoff", "greedy_payoff", "optimum", "upper_bound", "nash_gap", "agents", "links", "payoff_range")
_DERIVED = ("payoff_low", "payoff_high", "steps_to_converge", "steps_to_converge_actions", "actual_degree")
_OF_A_CELL = ("optimum_proved", "estimated", "runs", "planned_runs", "steps", "final_steps", "seed", "format_version")
_OF_A_ROW = ("run", "step", "agent", "node", "degree")
_TAKEN_COLUMNS = (*_AVERAGED, *_DERIVED, *_OF_A_CELL, *_OF_A_ROW, *ARGUMENTS)
_INTERNAL = ("noise", "payoff_range")


class Summary(NamedTuple):
    """One cell, over its finished runs."""

    cell: StoredCell
    figures: Row
    curves: np.ndarray  # (rows, bins) means, as in `Result.curves`
    margins: np.ndarray  # half their 95% intervals

    @property
    def row(self) -> Row:
        return self.cell.columns | self.figures

    @property
    def ends(self) -> np.ndarray:
        """The last step of each bin, counting from 1. The greedy policy is scored at some of them."""
        return bin_edges(self.cell.protocol["steps"])[1:]

    @property
    def middles(self) -> np.ndarray:
        return self.ends - (np.diff(self.ends, prepend=0) - 1) / 2


def option_column(option: str) -> str:
    """Return the column for a learner's option, which a user may have named like a figure or another setting."""
    taken = option in _TAKEN_COLUMNS or re.fullmatch(r"(greedy_)?share_\d+", option)
    return f"learner.{option}" if taken else option


def summaries(store: Store) -> Iterator[Summary]:
    for cell in store.cells():
        names = [*_AVERAGED, *(f"share_{action}" for action in range(len(cell.actions)))]
        figures, curves, variance, proved, estimated = Moments(), Moments(), 0.0, True, False
        for result in store.results(cell):
            figures.add(np.array([result.figures[name] for name in names], float))
            curves.add(result.curves)
            variance += result.figures["noise"] ** 2
            proved, estimated = proved and result.figures["optimum_proved"], estimated or result.figures["estimated"]
        if not figures.count:
            continue
        mean = dict(zip(names, figures.mean.tolist(), strict=True))
        payoff, margin = mean.pop("payoff"), figures.margin[0].item()
        links = mean.pop("links")
        noise = math.sqrt(variance) / figures.count
        steps = cell.protocol["steps"]
        row = {
            "payoff": payoff,
            "payoff_low": payoff - margin,
            "payoff_high": payoff + margin,
            "steps_to_converge": steps_to_converge(curves.mean[0], steps, payoff, noise, mean.pop("payoff_range")),
            "steps_to_converge_actions": _actions_converge(cell, curves.mean, mean, mean["agents"] * figures.count),
            **mean,
            "agents": round(mean["agents"]),
            "links": links,
            "actual_degree": 2 * links / mean["agents"],
            "optimum_proved": proved,
            "estimated": estimated,
            "runs": figures.count,
            "planned_runs": cell.runs,
            "steps": steps,
            "final_steps": cell.protocol["final_steps"],
            "seed": cell.protocol["seed"],
        }
        yield Summary(cell, row, curves.mean, curves.margin)


def _actions_converge(cell: StoredCell, curves: np.ndarray, final: Row, samples: float) -> int | None:
    """A payoff can be level while the whole population changes its action."""
    steps = [
        steps_to_converge(curve, cell.protocol["steps"], final[f"share_{action}"], 0.5 / math.sqrt(samples), SHARES)
        for action, curve in enumerate(curves[1 : 1 + len(cell.actions)])
    ]
    return None if None in steps else max(step or 0 for step in steps)


def run_rows(store: Store) -> Iterator[Row]:
    for cell in store.cells():
        for result in store.results(cell):
            figures = {name: value for name, value in result.figures.items() if name not in _INTERNAL}
            yield cell.columns | {"run": result.run} | figures


def curve_rows(store: Store) -> Iterator[Row]:
    for cell in store.cells():
        names = ["payoff", *(f"share_{action}" for action in range(len(cell.actions))), "greedy_payoff"]
        ends = bin_edges(cell.protocol["steps"])[1:].tolist()
        for result in store.results(cell):
            for step, values in zip(ends, result.curves.T.tolist(), strict=True):
                yield cell.columns | {"run": result.run, "step": step} | dict(zip(names, values, strict=True))


def agent_rows(store: Store) -> Iterator[Row]:
    for cell in store.cells():
        names = [f"greedy_share_{action}" for action in range(len(cell.actions))]
        for result in store.results(cell) if cell.protocol["per_agent"] else ():
            for agent, (degree, payoff, *shares) in enumerate(result.agents.T.tolist()):
                who = {"run": result.run, "agent": agent, "node": agent if cell.nodes is None else cell.nodes[agent]}
                figures = {"degree": int(degree), "greedy_payoff": payoff} | dict(zip(names, shares, strict=True))
                yield cell.columns | who | figures


TABLES = {
    "runs": run_rows,
    "summary": lambda store: (summary.row for summary in summaries(store)),
    "curves": curve_rows,
    "agents": agent_rows,
}
