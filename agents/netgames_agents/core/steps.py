"""What a kind of learner does for each lane between its rules, such as finding the agent's state."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from netgames_agents.core.turn import Turn
from netgames_env.kernels.compiler import inline


@inline
def nothing(state: Any, turn: Turn, lane: Any) -> Any:
    pass


class Step(NamedTuple):
    """One pass over the lanes. Both functions take (state, turn, lane)."""

    rule: Any
    shortcut: Any  # runs instead of `rule` in a round that `follows_on` from the last


class Steps(NamedTuple):
    """The passes around a learner's rules. Each has run for all the lanes before the next begins."""

    before_choose: Sequence[Step] = ()
    before_prepare: Sequence[Step] = ()
    before_learn: Any = nothing
    after_learn: Any = nothing  # in the same pass as `learn`, and only in a synchronous round
    remembers_first: bool = False  # `remember` runs before `before_learn`, and not after `learn`

    def around_learn(self, remember: Any) -> dict[str, Any]:
        """Return the callees of a template that learns."""
        return {
            "remember_first": remember if self.remembers_first else nothing,
            "before_learn": self.before_learn,
            "remember": nothing if self.remembers_first else remember,
        }
