"""`learn_graph`: who affects whom, from play alone (after Zhang, Abdallah and Lesser 2010)."""

import numbers
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Discrete
from pettingzoo import AECEnv

from netgames_agents.coordination.dependence import Contrasts, contrasts_of, p_values, unexplained
from netgames_agents.coordination.random_play import ABSENT, Play, play_at_random
from netgames_agents.core.environments import game_in
from netgames_env import checks

if TYPE_CHECKING:
    import networkx as nx

FALSE_ALARM = 0.01  # about the chance of any false link in a graph
DELAYS = (0, 1, 2)  # the rounds from an action to the reward that it may change
MIN_STEPS = 100
MAX_WORK = 10**11  # agents × all their actions × steps

_CONTEXTS = 3  # that each pair is tested in, at most
_ROUNDING = 1e-6  # of the spread of the rewards

Link = tuple[int, int]


@checks.known_arguments
def learn_graph(env: Any, steps: int = 2_000, *, seed: int = 0) -> "nx.Graph":
    """Play at random, and link two agents if the action of one changes the mean reward of the other.

    The effect may depend on the other's own action and observation, and may come up to two rounds later. Where all
    agents get the same reward, two are linked if the effect of one's action depends on the other's.

    Args:
        env: Any ParallelEnv with Discrete actions. It is reset and played.
        steps: The rounds to play. Weaker effects need more.
        seed: For the actions and the environment.

    Returns:
        A networkx graph for `CoordinatedQ(env, graph=...)`. Its nodes are the agents' numbers, in the order of
        `possible_agents`. They are the agents' names where those, or the network's labels, are other numbers.
    """
    import networkx as nx

    steps = checks.integer("steps", steps, MIN_STEPS)
    seed = checks.integer("seed", seed, 0)
    play = play_at_random(env, _action_spaces(env, steps), steps, seed)
    contrasts = contrasts_of(play)
    n_agents = len(play.actions)
    level = FALSE_ALARM / (n_agents**2 * len(DELAYS) * _CONTEXTS)  # Bonferroni's correction
    team_reward = _team_reward(play)
    if team_reward is not None:
        play.rewards[:] = team_reward
    find_links = _links if team_reward is None else _team_links

    nodes = _nodes(env)
    graph = nx.empty_graph(nodes)
    for delay in DELAYS:
        links = find_links(play, _rewards_after(play, delay), contrasts, level)
        graph.add_edges_from((nodes[agent], nodes[other]) for agent, other in links)
    return graph


def _team_reward(play: Play) -> np.ndarray | None:
    """Return the reward of each step, if all who are paid in it get the same. Agents who are away may get none."""
    is_paid = (play.actions != ABSENT) | (play.rewards != 0)
    shared = play.rewards[is_paid.argmax(axis=0), np.arange(len(play.ended))]
    agree = (np.abs(play.rewards - shared)[is_paid] <= _ROUNDING * np.ptp(shared)).all()
    # Agents who take turns agree only because their rewards never meet.
    busiest = is_paid.sum(axis=1).argmax()
    meets_the_busiest = is_paid[:, is_paid[busiest] & (shared != 0)].any(axis=1)
    all_meet = meets_the_busiest[is_paid.any(axis=1)].all()
    return shared if agree and all_meet else None


def _links(play: Play, rewards: np.ndarray, contrasts: Contrasts, level: float) -> Iterator[Link]:
    """Yield each agent with those whose actions change its reward.

    What has been found is subtracted from the reward before the others are tested again. So a weak effect shows
    beside strong ones, and one neighbor of a hub beside all the rest.
    """
    for agent, left in enumerate(rewards):
        actions = play.actions[agent]
        states = play.states[agent]
        causes = np.zeros(0, int)
        for contexts in _finer_and_finer(actions == ABSENT, actions, states):
            while _is_more_than_rounding(left := unexplained(left, contexts, contrasts.of(causes))):
                significant = np.flatnonzero(p_values(left[None], contexts, contrasts) < level)
                new = np.setdiff1d(significant, [agent, *causes])
                if not len(new):
                    break
                causes = np.append(causes, new)
        yield from ((agent, other) for other in causes.tolist())


def _team_links(play: Play, rewards: np.ndarray, contrasts: Contrasts, level: float) -> set[Link]:
    """Return the pairs whose actions change the shared reward by more, or less, than the sum of their own effects."""
    links: set[Link] = set()
    everywhere = np.zeros(len(play.ended), int)
    causes = [contrasts.values.astype(float)]
    while _is_more_than_rounding(left := unexplained(rewards[0], everywhere, np.hstack(causes))):
        new = set(_interactions(play, left, contrasts, level)) - links
        if not new:
            break
        links |= new
        for agent, other in sorted(new):
            products = contrasts.of(agent)[:, :, None] * contrasts.of(other)[:, None, :]
            causes.append(products.reshape(len(left), -1))
    return links


def _interactions(play: Play, reward: np.ndarray, contrasts: Contrasts, level: float) -> Iterator[Link]:
    for agent in np.unique(contrasts.agent).tolist():
        outcomes = reward * contrasts.of(agent).T
        for contexts in _finer_and_finer(play.actions[agent] == ABSENT, play.states[agent]):
            significant = np.flatnonzero(p_values(outcomes, contexts, contrasts) < level).tolist()
            yield from ((min(agent, other), max(agent, other)) for other in significant if other != agent)


def _finer_and_finer(*facts: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the steps' contexts by the first fact, then by the first two, and so on, as long as that divides them.

    A coarse context has more steps to show a weak effect. Only a fine one shows effects that cancel out on average.
    """
    contexts = np.zeros(len(facts[0]), int)
    count = 0
    for fact in facts:
        kinds, contexts = np.unique(contexts + count * (fact - ABSENT), return_inverse=True)
        if len(kinds) > count:
            yield contexts
        count = len(kinds)


def _rewards_after(play: Play, delay: int) -> np.ndarray:
    """Return each agent's reward `delay` rounds after each step, less its usual one, and scaled to at most 1.

    Nothing is paid after a termination. What a truncation has cut off counts as usual.
    """
    usual = np.median(play.rewards, axis=1, keepdims=True)
    later = play.rewards
    for _ in range(delay):
        later = np.hstack([later[:, 1:], usual])
        later[:, play.ended] = usual * play.truncated[play.ended]
    later = later - usual
    spread = np.abs(later).max(axis=1, keepdims=True)
    return later / np.where(spread > 0, spread, 1)


def _is_more_than_rounding(left: np.ndarray) -> bool:
    return bool(np.abs(left).max() > _ROUNDING)


def _action_spaces(env: Any, steps: int) -> list[Discrete]:
    """Return the agents' action spaces, unless the environment is of another kind or too large."""
    if isinstance(env, AECEnv) or not (hasattr(env, "possible_agents") and callable(getattr(env, "action_space", 0))):
        hint = " Use parallel_env with the same arguments." if game_in(env) is not None else ""
        raise TypeError(f"learn_graph takes a ParallelEnv, not {type(env).__name__}.{hint}")
    n_agents = checks.integer("The number of agents", len(env.possible_agents), 1)
    spaces = []
    n_actions = 0
    for name in env.possible_agents:
        space = env.action_space(name)
        if not isinstance(space, Discrete):
            raise TypeError(
                f"The action space of {name} is {space}. learn_graph needs Discrete actions: wrap the environment."
            )
        spaces.append(space)
        n_actions += int(space.n)
        if n_agents * n_actions * steps > MAX_WORK:
            raise ValueError(
                f"learn_graph tests every pair of agents. With {n_agents:,} agents and {steps:,} steps, agents × all "
                f"their actions × steps is past the limit of {MAX_WORK:,}. Use fewer agents or steps."
            )
    checks.fits(f"A record of {steps:,} steps", steps * (64 * n_agents + 32 * n_actions), "Use fewer steps.")
    return spaces


def _nodes(env: Any) -> list[Any]:
    """Return the agents' numbers, or their names where `graph=` could take a number for another agent."""
    game = game_in(env)
    labels = [] if game is None else game.description.network.labels
    for agent, label in (*enumerate(env.possible_agents), *enumerate(labels)):
        is_number = isinstance(label, numbers.Number) or str(label).isdecimal()
        if is_number and label not in (agent, str(agent)):
            return list(env.possible_agents)
    return list(range(len(env.possible_agents)))
