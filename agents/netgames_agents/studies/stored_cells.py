"""A cell as a study's file describes it. It holds only JSON data, so it can be read without the user's code."""

import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from netgames_agents.studies.cells import Cell
from netgames_agents.studies.protocol import Protocol
from netgames_agents.studies.statistics import consensus_share
from netgames_env.runner import Network

_ABOUT = ("columns", "settings", "protocol", "runs", "actions", "nodes", "members")  # the fields that are kept as JSON


class StoredCell(NamedTuple):
    key: str
    columns: dict[str, Any]  # the settings, as tables show them
    settings: dict[str, Any]  # in full, with networks and code as hashes
    protocol: dict[str, Any]
    runs: int
    actions: list[str]  # of its game. Empty where there is no payoff table
    nodes: list[str] | None  # the user's labels, where per-agent results are kept
    members: Sequence[str] = ()  # the names of those of a mix
    error: str | None = None
    payoff_limits: tuple[float, float] = (-math.inf, math.inf)  # a summary's cell has those of its runs
    measures: Sequence[str] = ()  # likewise, the columns of its learner's own measures

    @property
    def has_game(self) -> bool:
        """Whether it has a payoff table. If not, its payoffs are rewards, and it has no optimum, Nash gap or shares."""
        return bool(self.actions)

    @property
    def played(self) -> str:
        """The name of its game, or else of its environment. Payoffs under one name have one scale."""
        return self.columns["env" if "env" in self.columns else "game"]

    @property
    def consensus(self) -> float:
        """The share of one action that counts as a consensus."""
        return consensus_share(self.protocol["until_consensus"])


def as_stored(cell: Cell, code: dict[Any, str]) -> StoredCell:
    """Describe a cell. `code` has the hash of each learner's code, from `code_by_learner`."""
    settings = {
        "env": cell.setting.stated,
        "learners": cell.player.stated,
        "code": [code[member.make] for member in cell.player.members],
        **cell.stated,
    }
    if cell.setting.code:
        settings["env_code"] = cell.setting.code
    network: Any = cell.setting.arguments.get("network")
    keeps_labels = cell.protocol.per_agent and isinstance(network, Network)
    return StoredCell(
        key=cell.key,
        columns=cell.columns,
        settings=settings,
        protocol=_protocol_as_stored(cell.protocol),
        runs=cell.runs,
        actions=list(cell.setting.actions),
        nodes=list(map(str, network.labels)) if keeps_labels else None,
        members=cell.player.member_names,
    )


def about_as_json(cell: StoredCell) -> str:
    return json.dumps({field: getattr(cell, field) for field in _ABOUT})


def cell_from_json(key: str, about: str, error: str | None) -> StoredCell:
    """Read a cell back. Settings that 0.1.0 did not have get their defaults."""
    cell = StoredCell(key, **json.loads(about), error=error)
    return cell._replace(protocol=_protocol_as_stored(Protocol(**cell.protocol)))


def _protocol_as_stored(protocol: Protocol) -> dict[str, Any]:
    return protocol._asdict() | {"snapshots": list(protocol.snapshots)}


def describe(columns: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in columns.items())
