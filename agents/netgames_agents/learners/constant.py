"""The same action in every round."""

from typing import Any, NamedTuple

from netgames_agents.core.learner import Agents
from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import Turn
from netgames_env import checks
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.randomness import Seed


class Favorite(NamedTuple):
    action: int


@inline
def choose(state: Favorite, turn: Turn, lane: Any) -> int:
    return state.action


class Constant(RuleLearner):
    """Always plays `action`."""

    choose = choose
    rounds_read = 0
    _traits = Traits(steady=True, divisible=True)

    @checks.known_arguments
    def __init__(self, env: Any, *, action: int | str = 0, agents: Agents = None, seed: Seed = None) -> None:
        super().__init__(env, agents=agents, seed=seed)
        self.state = Favorite(self._action(action))
