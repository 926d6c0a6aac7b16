"""What a learner promises about its rules, so that training and scoring may take shortcuts."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Traits:
    """A class states these once, as in `class Mine(RuleLearner, traits=Traits(...))`. Each default is always safe.

    A subclass with a rule of its own loses the promises in the first five and `ignores_state`, unless it states
    its traits anew.

    Attributes:
        rounds_read: The past rounds that it reads from observations. With 0, `train` does not compute them.
        steady: Once it stops learning, its greedy actions change only with the past rounds that it reads.
        reads_only_to_learn: Those rounds do not change its greedy actions either.
        divisible: Threads may share one replica, because an agent reads no state that another agent writes.
        only_copies: An agent only ever takes an action that a neighbor plays, so `fixation` can run it.
        learns_first: Under sequential updating its event is to learn from what the current actions pay, and then to
            choose, as an imitator does. False is to choose, be paid and learn. A rule that looks at neighbors must say.
        uses_network: It is made for one network, and refuses another. Rules that ask for neighbors need not say so.
        runs_anywhere: It also takes other environments than ours, where a rule sees only actions and rewards.
        ignores_state: It is meant to play without regard to any state, so it also serves as a baseline in our tasks.
        vectorised: Neighboring replicas run faster together. This changes no result.
        replicas_share_a_cap: One replica can use up the memory of all, so a study runs each on its own.
    """

    rounds_read: int = 1
    steady: bool = False
    reads_only_to_learn: bool = False
    divisible: bool = False
    only_copies: bool = False
    learns_first: bool | None = None
    uses_network: bool = False
    runs_anywhere: bool = False
    ignores_state: bool = False
    vectorised: bool = True
    replicas_share_a_cap: bool = False

    def without_promises(self) -> "Traits":
        promises = ["steady", "reads_only_to_learn", "divisible", "only_copies", "ignores_state"]
        return replace(self, rounds_read=1, **dict.fromkeys(promises, False))
