"""Frames for a terminal. Each action has a symbol as well as a color."""

import math
import string
from collections.abc import Sequence

import numpy as np

from netgames_env.networks.network import Network
from netgames_env.rendering.layout import agent_grid
from netgames_env.rendering.style import palette

_SYMBOLS = string.digits + string.ascii_letters + "+*"
_MOST_ROWS = 50
_MOST_COLUMNS = 50


def as_text(network: Network, names: Sequence[str], actions: np.ndarray | None, caption: str) -> str:
    """Return the caption, the agents' actions in rows (a lattice's own), and a legend."""
    colors = palette(len(names)).tolist()
    marks = [_colored(_SYMBOLS[action], colors[action]) for action in range(len(names))]
    marks.append(".")  # for an agent that has not acted
    played = np.full(network.n_agents, -1) if actions is None else actions
    grid = agent_grid(network)
    if grid is None:
        n_rows = math.ceil(network.n_agents / _MOST_COLUMNS)
        grid = np.arange(n_rows * _MOST_COLUMNS).reshape(n_rows, _MOST_COLUMNS)
        grid[grid >= network.n_agents] = -1
    shown = grid[:_MOST_ROWS, :_MOST_COLUMNS]
    lines = [caption]
    for row in shown.tolist():
        lines.append(" ".join(" " if agent < 0 else marks[played[agent]] for agent in row).rstrip())
    if hidden := network.n_agents - np.count_nonzero(shown >= 0):
        lines.append(f"and {hidden:,} more agents")
    legend = (f"{marks[action]} {name} {np.mean(played == action):.0%}" for action, name in enumerate(names))
    return "\n".join([*lines, "   ".join(legend)])


def _colored(symbol: str, color: Sequence[int]) -> str:
    red, green, blue = color
    return f"\x1b[38;2;{red};{green};{blue}m{symbol}\x1b[0m"
