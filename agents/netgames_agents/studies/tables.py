"""A stored study as rows, read one run at a time."""

import math
from collections.abc import Iterator

import numpy as np

from netgames_agents.studies.store import Store
from netgames_agents.studies.summaries import Row, summaries

_INTERNAL = ("noise", "payoff_range", "payoff_limits")


def run_rows(store: Store) -> Iterator[Row]:
    for cell in store.cells():
        for result in store.results(cell):
            figures = {name: value for name, value in result.figures.items() if name not in _INTERNAL}
            if figures.get("time_to_consensus", 0) is None:  # so that it is a column of numbers even if none has one
                figures["time_to_consensus"] = math.nan
            yield cell.columns | {"run": result.run} | figures | dict(result.measures)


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
