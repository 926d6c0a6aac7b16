"""The learners, by the names that the command line knows them by."""

from netgames_agents.core.learner import Learner
from netgames_agents.learners.constant import Constant
from netgames_agents.learners.coordinated_q import CoordinatedQ
from netgames_agents.learners.fermi import FermiImitation
from netgames_agents.learners.giga import GIGA
from netgames_agents.learners.giga_wolf import GIGAWoLF
from netgames_agents.learners.hysteretic_q import HystereticQ
from netgames_agents.learners.independent_q import IndependentQ
from netgames_agents.learners.individual_action import IndividualActionLearner
from netgames_agents.learners.joint_action import JointActionLearner
from netgames_agents.learners.tit_for_tat import TitForTat
from netgames_agents.learners.uniform_random import Random
from netgames_agents.learners.win_stay_lose_shift import WinStayLoseShift
from netgames_agents.learners.wpl import WPL

LEARNERS: dict[str, type[Learner]] = {
    "independent_q": IndependentQ,
    "coordinated_q": CoordinatedQ,
    "individual_action": IndividualActionLearner,
    "joint_action": JointActionLearner,
    "hysteretic_q": HystereticQ,
    "giga": GIGA,
    "giga_wolf": GIGAWoLF,
    "wpl": WPL,
    "fermi": FermiImitation,
    "constant": Constant,
    "random": Random,
    "tit_for_tat": TitForTat,
    "win_stay_lose_shift": WinStayLoseShift,
}
