"""A uniformly random action in every round."""

from typing import Any

from netgames_agents.core.learner import Agents
from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import CHOICE, Turn, chance, note_chance
from netgames_env import checks
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.randomness import Seed, below


@inline
def choose(state: tuple[()], turn: Turn, lane: Any) -> int:
    note_chance(turn, lane, len(turn.action_set) > 1)
    return below(chance(turn, lane, CHOICE, turn.acts), len(turn.action_set))


class Random(RuleLearner):
    """Plays each action with the same probability. `act(explore=False)` repeats one draw, as it changes nothing."""

    choose = choose
    rounds_read = 0
    _traits = Traits(divisible=True)

    @checks.known_arguments
    def __init__(self, env: Any, *, agents: Agents = None, seed: Seed = None) -> None:
        super().__init__(env, agents=agents, seed=seed)
        self.state = ()
