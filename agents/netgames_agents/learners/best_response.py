"""Myopic best responses, and with noise the logit dynamics (Blume 1993)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.rules import (
    Agents,
    OwnRate,
    Rate,
    Seed,
    Start,
    StrategyLearner,
    Traits,
    Turn,
    actions_of,
    any_flagged,
    highest,
    inline,
    known_arguments,
    rate_of,
    replies_of,
    reward_for,
    rounding_of,
    shows_strategy,
    softmax,
    tie_bits,
)


class ResponseState(NamedTuple):
    strategy: np.ndarray  # (lanes,)
    noise: OwnRate
    rewards: np.ndarray  # (1, actions, lanes) room for what each action would have got, and 0 outside a rule
    rounding: np.ndarray  # (lanes,) within which those are tied
    game: Any  # its payoff tables, from `replies_of`
    extra: Any = None  # of a subclass, from `keep`


@inline
def learn(state: ResponseState, turn: Turn, lane: Any) -> None:
    """Take action a with a probability in proportion to exp(its reward against the neighbors' actions / noise)."""
    _try_all(state, turn, lane)
    noise = rate_of(state.noise, turn, lane)
    if noise > 0:
        state.strategy[lane] = softmax(state.rewards, 0, turn, lane, noise)
    else:
        state.strategy[lane] = any_flagged(_best_actions(state, turn, lane), turn, tie_bits(turn, lane))
    _clear(state, turn, lane)


@inline
def stays(state: ResponseState, turn: Turn, lane: Any) -> bool:
    if rate_of(state.noise, turn, lane) > 0 or not shows_strategy(state, turn, lane):
        return False
    _try_all(state, turn, lane)
    best = _best_actions(state, turn, lane)
    _clear(state, turn, lane)
    return best == np.uint64(1) << np.uint64(state.strategy[lane])


@inline
def _try_all(state: ResponseState, turn: Turn, lane: Any) -> None:
    """Fill `state.rewards` for this lane."""
    for action in actions_of(turn):
        state.rewards[0, action, lane] = reward_for(state.game, turn, lane, action)


@inline
def _clear(state: ResponseState, turn: Turn, lane: Any) -> None:
    """Leave no trace, so that a run which stops by itself ends in the same state as one that is played out."""
    for action in actions_of(turn):
        state.rewards[0, action, lane] = 0


@inline
def _best_actions(state: ResponseState, turn: Turn, lane: Any) -> Any:
    """Return the actions with the highest of `state.rewards`, as a set with a bit for each action."""
    enough = highest(state.rewards, 0, turn, lane) - state.rounding[lane]
    best = np.uint64(0)
    for action in actions_of(turn):
        best |= np.uint64(state.rewards[0, action, lane] >= enough) << np.uint64(action)
    return best


TRAITS = Traits(rounds_read=0, steady=True, divisible=True, learns_first=True, uses_network=True)


class BestResponse(StrategyLearner, traits=TRAITS):
    """Each agent knows the game, and answers its neighbors' actions. See `FermiImitation` for the other options.

    Args:
        noise: In units of reward. At 0 it takes one of the best actions, at random.
    """

    learn = learn
    stays = stays
    state: ResponseState

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        noise: Rate = 0.0,
        epsilon: Rate = 0.0,
        initial: Sequence[float] | None = None,
        start: Start = None,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed, epsilon=epsilon)
        game = self.read_game(env, replies_of)
        strategy = self.first_strategies(initial, start)
        self.state = ResponseState(
            strategy=strategy,
            noise=self.rate("noise", noise, 0),
            rewards=self.table(rows=1),
            rounding=rounding_of(env),
            game=game,
        )
