"""What a learner promises about its rules, so that training and scoring may take shortcuts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    """Each default is safe for any rule. A promise holds only for the rules of the class that makes it.

    Attributes:
        steady: Once it stops learning, its greedy actions change only with the past rounds that it reads.
        divisible: Threads may share one replica, because an agent reads no state that another agent writes.
        vectorised: Neighboring replicas run faster together. This changes no result.
    """

    steady: bool = False
    divisible: bool = False
    vectorised: bool = True


NO_PROMISES = Traits()
