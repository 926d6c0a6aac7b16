"""Whether the runs of a cell that each have a network of their own are made together."""

from typing import Any

from netgames_agents.studies.cells import Cell
from netgames_env.runner import Runner

MOST_AGENTS = 2_000  # with more, the time that a batch saves in Python no longer counts


def joins_networks(cell: Cell, env: Any) -> bool:
    """Decide it from `env`, the environment of one run."""
    if not (cell.is_ours and cell.setting.has_game):  # a user's learner may read the network, and a task has only one
        return False
    if any(member.hubs is not None for member in cell.player.members):  # each network has other hubs
        return False
    return env.n_agents <= MOST_AGENTS and Runner(env).joins_networks
