"""The learners, training, scoring, Max-Sum and studies."""

from netgames_agents.coalescence import critical_ratio
from netgames_agents.coordination.learn_graph import learn_graph
from netgames_agents.core.group import Group
from netgames_agents.core.schedules import Exponential, Linear
from netgames_agents.evaluation.evaluate import evaluate
from netgames_agents.evaluation.score import Score
from netgames_agents.learners import registry
from netgames_agents.learners.population import Population
from netgames_agents.learners.registry import *  # noqa: F403
from netgames_agents.maxsum.solver import MaxSum, Solution
from netgames_agents.reporting.plot import plot_study
from netgames_agents.studies.study import StudyError, read_study, run_study
from netgames_agents.training.fixation import Fixation, fixation
from netgames_agents.training.history import History
from netgames_agents.training.train import train

__all__ = [
    "Exponential",
    "Fixation",
    "Group",
    "History",
    "Linear",
    "MaxSum",
    "Population",
    "Score",
    "Solution",
    "StudyError",
    "critical_ratio",
    "evaluate",
    "fixation",
    "learn_graph",
    "plot_study",
    "read_study",
    "run_study",
    "train",
]
__all__ += registry.__all__
