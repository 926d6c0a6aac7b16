"""The learners. The command line and study files know each by the name of its file."""

from netgames_agents.core.learner import Learner
from netgames_agents.learners.best_imitation import BestImitation
from netgames_agents.learners.best_response import BestResponse
from netgames_agents.learners.bush_mosteller import BushMosteller
from netgames_agents.learners.constant import Constant
from netgames_agents.learners.coordinated_q import CoordinatedQ
from netgames_agents.learners.death_birth import DeathBirth
from netgames_agents.learners.fermi import FermiImitation
from netgames_agents.learners.fictitious_play import FictitiousPlay
from netgames_agents.learners.giga import GIGA
from netgames_agents.learners.giga_wolf import GIGAWoLF
from netgames_agents.learners.hysteretic_q import HystereticQ
from netgames_agents.learners.independent_q import IndependentQ
from netgames_agents.learners.individual_action import IndividualActionLearner
from netgames_agents.learners.joint_action import JointActionLearner
from netgames_agents.learners.proportional_imitation import ProportionalImitation
from netgames_agents.learners.random import Random
from netgames_agents.learners.tit_for_tat import TitForTat
from netgames_agents.learners.win_stay_lose_shift import WinStayLoseShift
from netgames_agents.learners.wolf_phc import WoLFPHC
from netgames_agents.learners.wpl import WPL

__all__ = [  # noqa: RUF022
    "IndependentQ",
    "CoordinatedQ",
    "IndividualActionLearner",
    "JointActionLearner",
    "HystereticQ",
    "GIGA",
    "GIGAWoLF",
    "WPL",
    "WoLFPHC",
    "BushMosteller",
    "FictitiousPlay",
    "FermiImitation",
    "BestImitation",
    "ProportionalImitation",
    "DeathBirth",
    "BestResponse",
    "Constant",
    "Random",
    "TitForTat",
    "WinStayLoseShift",
]

_CLASSES = [globals()[name] for name in __all__]
LEARNERS: dict[str, type[Learner]] = {kind.__module__.rpartition(".")[2]: kind for kind in _CLASSES}
