"""Frames for a terminal. Each action has a symbol as well as a color."""

import string
from collections.abc import Sequence

import numpy as np

from netgames_env.networks.network import Network
from netgames_env.rendering.layout import agent_grid
from netgames_env.rendering.style import palette

_SYMBOLS = string.digits + string.ascii_letters + "+*"
_MOST_ROWS = _MOST_COLUMNS = 50


def as_text(network: Network, names: Sequence[str], actions: np.ndarray | None, caption: str) -> str:
    """Return the caption, the agents' actions in rows (a lattice's own), and a legend."""
    colors = palette(len(names)).tolist()
    marks = ["\x1b[38;2;{};{};{}m{}\x1b[0m".format(*colors[a], _SYMBOLS[a]) for a in range(len(names))] + ["."]
    played = np.full(network.n_agents, -1) if actions is None else actions
    grid = agent_grid(network)
    if grid is None:
        grid = np.append(np.arange(network.n_agents), [-1] * (-network.n_agents % _MOST_COLUMNS)).astype(int)
        grid = grid.reshape(-1, _MOST_COLUMNS)
    shown = grid[:_MOST_ROWS, :_MOST_COLUMNS]
    lines = [caption]
    for row in shown.tolist():
        lines.append(" ".join(" " if agent < 0 else marks[played[agent]] for agent in row).rstrip())
    if hidden := network.n_agents - np.count_nonzero(shown >= 0):
        lines.append(f"and {hidden:,} more agents")
    legend = (f"{marks[a]} {name} {np.mean(played == a):.0%}" for a, name in enumerate(names))
    return "\n".join([*lines, "   ".join(legend)])
