"""What some evolutionary rules read of the payoffs: their range, and the reward of each reply."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.neighbors import place_of
from netgames_agents.core.turn import Turn
from netgames_env.games import limits_of_payoffs
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import in_lanes
from netgames_env.runner import Place, Replies, Runner, payoff_of_reply, replies_in, topology_in


class Stakes(NamedTuple):
    """The range of an agent's rewards. Each is (lanes,)."""

    lowest: np.ndarray  # the lowest payoff of one game
    highest: np.ndarray
    games: np.ndarray  # the most games that a reward sums, by weight. A mean counts as one. Blended as rewards are.


def stakes_of(env: Any) -> Stakes:
    """Return each agent's lowest and highest payoff in one game, and the most games that its reward sums."""
    runner = Runner(env)
    description = runner.description
    games = runner.most_games
    if description.reward == "mean":
        games[:] = 1.0
    elif description.reward == "team":
        games[:] = games.mean(axis=1, keepdims=True)
    settings = list(zip(runner.games, runner.networks, strict=True))
    limits = {(game, part): limits_of_payoffs(game, part.degrees) for game, part in set(settings)}
    lowest, highest = np.tile(np.transpose([limits[setting] for setting in settings]), description.network.n_agents)
    return Stakes(lowest, highest, in_lanes(runner.blended(games), runner.replicas))


def rounding_of(env: Any) -> np.ndarray:
    """Return (lanes,) the most that rounding can put between equal rewards, such as 3 × 0.1 and 0.3."""
    lowest, highest, games = stakes_of(env)
    most_games = games.reshape(-1, Runner(env).replicas).max(axis=0)
    return 1e-14 * np.maximum(np.abs(lowest), np.abs(highest)) * np.resize(most_games, len(games))


class Rewards(NamedTuple):
    replies: Replies
    scale: np.ndarray  # (lanes,) from a sum of payoffs to a reward


def replies_of(env: Any) -> Rewards:
    """Return what `reward_for` needs to know of the game."""
    runner = Runner(env)
    description = runner.description
    if description.interaction != "all_neighbors" or description.reward == "team":
        raise ValueError(
            "A best response is to all the neighbors' actions, for the agent's own payoff. Use "
            "interaction='all_neighbors', and reward='sum' or 'mean' in place of 'team'."
        )
    if description.prosocial:
        raise ValueError("A best response is for the agent's own payoff. Leave prosocial out, or use another learner.")
    if description.action_noise:
        raise ValueError(
            "A best response takes it that actions are played as chosen. Leave action_noise out, and give the learner "
            "an epsilon instead."
        )
    games = runner.most_games
    scale = 1 / np.where((games > 0) & (description.reward == "mean"), games, 1)
    return Rewards(replies_in(description, runner.games), in_lanes(scale, runner.replicas))


@inline
def reward_for(game: Rewards, turn: Turn, lane: Any, action: int) -> float:
    """Return the expected reward of this action, if the others keep those in `turn.actions`."""
    agent, replica = place_of(turn, lane)
    place = Place(topology_in(turn.neighbors, replica), turn.actions, turn.action_set, agent, replica, turn.replicas)
    return game.scale[lane] * payoff_of_reply(game.replies, place, action)
