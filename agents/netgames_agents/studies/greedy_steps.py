"""The steps of a run after which its greedy policy is scored."""

import math
from functools import cache

import numpy as np

from netgames_agents.core.strategy_learner import StrategyLearner
from netgames_agents.evaluation.rollout import usual_rounds
from netgames_agents.studies.cells import Cell
from netgames_agents.studies.players import Member
from netgames_agents.studies.statistics import bin_edges

_PER_DECADE = 3
_PER_DECADE_IF_IT_REACTS = 1.5  # each of those scores takes a whole episode
_STEPS_PER_SCORE = 50  # of training, at least
_STEPS_PER_SCORED_ROUND = 10  # likewise


def greedy_steps(cell: Cell) -> list[int]:
    """Return ends of bins, the last step among them: all with `greedy_curve`, else few enough to cost little."""
    steps = cell.protocol.steps
    if cell.protocol.greedy_curve:
        return bin_edges(steps)[1:].tolist()
    if cell.update == "sequential" and all(map(_plays_its_strategy, cell.player.members)):
        return [steps]  # the played curve tells the same, and one score takes as long as a hundred sweeps
    if cell.is_steady and cell.setting.has_game:
        return _on_a_log_axis(steps, _PER_DECADE, steps // _STEPS_PER_SCORE)
    rounds = usual_rounds(cell.setting.arguments.get("max_cycles") if cell.setting.is_ours else None)
    affordable = steps // max(_STEPS_PER_SCORE, _STEPS_PER_SCORED_ROUND * rounds)
    return _on_a_log_axis(steps, _PER_DECADE_IF_IT_REACTS, affordable)


def _plays_its_strategy(member: Member) -> bool:
    return issubclass(member.make, StrategyLearner) and np.all(member.options.get("epsilon", 0) == 0).item()


@cache
def _on_a_log_axis(steps: int, per_decade: float, most_before_the_end: int) -> list[int]:
    """Return the ends of bins that are nearest to evenly spaced points on a log axis."""
    ends = bin_edges(steps)[1:]
    count = min(math.ceil(per_decade * math.log10(steps / ends[0])), most_before_the_end)
    wanted = np.geomspace(steps, ends[0], 1 + count)
    nearest = np.abs(ends - wanted[:, None]).argmin(axis=1)
    return np.unique(ends[nearest]).tolist()
