"""The same action in every round."""

from typing import Any, NamedTuple

from netgames_agents.rules import (
    Agents,
    RuleLearner,
    Seed,
    Traits,
    Turn,
    inline,
    known_arguments,
)


class Favorite(NamedTuple):
    action: int


@inline
def choose(state: Favorite, turn: Turn, lane: Any) -> int:
    return state.action


@inline
def stays(state: Favorite, turn: Turn, lane: Any) -> bool:
    return True


class Constant(RuleLearner, traits=Traits(rounds_read=0, steady=True, divisible=True, ignores_state=True)):
    """Always plays `action`."""

    choose = choose
    stays = stays

    @known_arguments
    def __init__(self, env: Any, *, action: int | str = 0, agents: Agents = None, seed: Seed = None) -> None:
        super().__init__(env, agents=agents, seed=seed)
        self.state = Favorite(self.action_number(action))
