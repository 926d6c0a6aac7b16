"""The learners, training, scoring, Max-Sum and studies."""

from netgames_agents.coordination.learn_graph import learn_graph
from netgames_agents.core.group import Group
from netgames_agents.core.schedules import Exponential, Linear
from netgames_agents.evaluation.evaluate import Score, evaluate
from netgames_agents.learners.constant import Constant
from netgames_agents.learners.coordinated_q import CoordinatedQ
from netgames_agents.learners.fermi import FermiImitation
from netgames_agents.learners.giga import GIGA
from netgames_agents.learners.giga_wolf import GIGAWoLF
from netgames_agents.learners.hysteretic_q import HystereticQ
from netgames_agents.learners.independent_q import IndependentQ
from netgames_agents.learners.individual_action import IndividualActionLearner
from netgames_agents.learners.joint_action import JointActionLearner
from netgames_agents.learners.population import Population
from netgames_agents.learners.tit_for_tat import TitForTat
from netgames_agents.learners.uniform_random import Random
from netgames_agents.learners.win_stay_lose_shift import WinStayLoseShift
from netgames_agents.learners.wpl import WPL
from netgames_agents.maxsum.solver import MaxSum, Solution
from netgames_agents.studies.study import StudyError, read_study, run_study
from netgames_agents.training.train import History, train

__all__ = [
    "GIGA",
    "WPL",
    "Constant",
    "CoordinatedQ",
    "Exponential",
    "FermiImitation",
    "GIGAWoLF",
    "Group",
    "History",
    "HystereticQ",
    "IndependentQ",
    "IndividualActionLearner",
    "JointActionLearner",
    "Linear",
    "MaxSum",
    "Population",
    "Random",
    "Score",
    "Solution",
    "StudyError",
    "TitForTat",
    "WinStayLoseShift",
    "evaluate",
    "learn_graph",
    "read_study",
    "run_study",
    "train",
]
