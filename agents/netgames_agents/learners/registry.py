"""The learners, by the names that the command line knows them by."""

from netgames_agents.core.learner import Learner
from netgames_agents.learners.coordinated_q import CoordinatedQ
from netgames_agents.learners.independent_q import IndependentQ

LEARNERS: dict[str, type[Learner]] = {
    "independent_q": IndependentQ,
    "coordinated_q": CoordinatedQ,
}
