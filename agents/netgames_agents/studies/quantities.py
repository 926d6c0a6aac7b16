"""The quantities that can be a study's result."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from netgames_agents.studies.column_names import MEASURE_PREFIX
from netgames_agents.studies.stored_cells import StoredCell
from netgames_env import checks

NAMES = ("payoff", "greedy_payoff", "share:ACTION", "majority", "time_to_consensus", "nash_gap")
_COOPERATE = "cooperate"
_PLAYERS = {_COOPERATE: "cooperators", "defect": "defectors"}


class Quantity(NamedTuple):
    """Summaries have the columns `column`, `column_low` and `column_high`, and runs have `column`.

    Runs that 0.1.0 stored have neither the majority's share nor the time to consensus, so those columns are absent.
    """

    name: str  # as users write it
    column: str
    label: str  # for an axis
    range: tuple[float, float]  # the lowest and the highest possible value, which may be infinite

    @property
    def has_curve(self) -> bool:
        return self.column != "time_to_consensus"


def quantities(cell: StoredCell) -> list[Quantity]:
    """Return all that a cell has. Only the `cell` of a `Summary` knows the range of payoffs and the own measures."""
    own = [Quantity(column, column, _measure_label(column), (-math.inf, math.inf)) for column in cell.measures]
    return [*_our_quantities(cell), *own]


def _measure_label(column: str) -> str:
    words = column.removeprefix(MEASURE_PREFIX).replace("_", " ").strip()
    return f"{words[:1].upper()}{words[1:]} at the end of a run"


def _our_quantities(cell: StoredCell) -> list[Quantity]:
    if not cell.has_game:
        return [
            Quantity("reward", "payoff", "Reward per agent and round", cell.payoff_limits),
            Quantity("greedy_reward", "greedy_payoff", "Greedy reward per agent and round", cell.payoff_limits),
        ]
    shares = [
        Quantity(f"share:{action}", f"share_{number}", _share_label(action, cell.actions), (0.0, 1.0))
        for number, action in enumerate(cell.actions)
    ]
    consensus = f"Steps to {100 * cell.consensus:.10g}% consensus, in runs that reach it"
    return [
        Quantity("payoff", "payoff", "Payoff per game", cell.payoff_limits),
        Quantity("greedy_payoff", "greedy_payoff", "Greedy payoff per game", cell.payoff_limits),
        *shares,
        Quantity("majority", "majority_share", "Share of the majority", (1 / len(cell.actions), 1.0)),
        Quantity("time_to_consensus", "time_to_consensus", consensus, (1.0, float(cell.protocol["steps"]))),
        Quantity("nash_gap", "nash_gap", "Nash gap", (0.0, math.inf)),
    ]


def quantity(name: str, cell: StoredCell) -> Quantity:
    """Return the quantity of one of `NAMES`, or of a column. An action goes by its name, or else by its number."""
    known = quantities(cell)
    by_name = {one.column: one for one in known} | {one.name: one for one in known}
    if name in by_name:
        return by_name[name]
    if not cell.has_game:
        raise ValueError(f"{cell.played} has no payoff table, and so no {name}. Choose reward or greedy_reward.")
    kind, _, action = name.partition(":")
    if kind != "share":
        checks.one_of("quantity", name, NAMES)
    if f"share_{action}" not in by_name:
        raise ValueError(
            f"{name} is no action's share in the game {cell.played}. Write share:ACTION, with one of "
            f"{', '.join(cell.actions)}, or a number from 0 to {len(cell.actions) - 1}."
        )
    return by_name[f"share_{action}"]


def leading_quantity(cells: Sequence[StoredCell]) -> Quantity:
    """Return what a table or a report of these cells leads with, as the first of them has it.

    A dilemma is a game with an action called "cooperate". Runs that stop at a consensus lead with their time even
    there, since their final shares only repeat the rule that stopped them.

    Without a payoff table it is the greedy reward. The played one would rank learners by how much they still explore.
    """
    if not cells[0].has_game:
        return quantity("greedy_reward", cells[0])
    if cells[0].protocol["until_consensus"] is not None:
        return quantity("time_to_consensus", cells[0])
    if all(_COOPERATE in cell.actions for cell in cells):
        return quantity(f"share:{_COOPERATE}", cells[0])
    return quantity("payoff", cells[0])


def _share_label(action: str, actions: Sequence[str]) -> str:
    """Speak of cooperators and defectors only in a game of two actions. A third, as a punisher's, may cooperate too."""
    if len(actions) == 2 and action in _PLAYERS:
        return f"Share of {_PLAYERS[action]}"
    return f"Share playing {action}"
