"""A uniformly random action in every round."""

from typing import Any

from netgames_agents.rules import (
    Agents,
    RuleLearner,
    Seed,
    Traits,
    Turn,
    below,
    inline,
    known_arguments,
    n_actions_of,
    random_bits,
)


@inline
def choose(state: tuple[()], turn: Turn, lane: Any) -> int:
    return below(random_bits(turn, lane), n_actions_of(turn, lane))


class Random(RuleLearner, traits=Traits(rounds_read=0, divisible=True, ignores_state=True)):
    """Plays each of its actions equally often. `act(explore=False)` repeats one draw, as it changes nothing."""

    choose = choose

    @known_arguments
    def __init__(self, env: Any, *, agents: Agents = None, seed: Seed = None) -> None:
        super().__init__(env, agents=agents, seed=seed)
        self.state = ()
