"""Letting all the agents of a ParallelEnv play at random, and recording what follows."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete

ABSENT = -1  # the action and the state of an agent that does not act

_MOST_STATES = 256
_STEPS_PER_STATE = 20  # at least, on average, for an agent's states to be worth telling apart


class Play(NamedTuple):
    actions: np.ndarray  # (agents, steps) counted from 0
    rewards: np.ndarray  # (agents, steps) 0 where the environment gave none
    states: np.ndarray  # (agents, steps) each agent's different observations, numbered; all 0 if it has too many
    allowed: list[np.ndarray]  # by agent, (steps, its actions): those among which its action was drawn
    ended: np.ndarray  # (steps,) whether the episode was over after the step
    truncated: np.ndarray  # (steps,) whether that was only for lack of time


def play_at_random(env: Any, spaces: list[Discrete], steps: int, seed: int) -> Play:
    """Play with a reset after each episode. `spaces` are the action spaces of `env.possible_agents`."""
    numbers = {name: agent for agent, name in enumerate(env.possible_agents)}
    starts = [int(space.start) for space in spaces]
    # The environment may make a generator from the same seed, and the actions must be independent of its draws.
    rng = np.random.default_rng([seed, *b"random play"])
    drawn = np.array([rng.integers(space.n, size=steps) for space in spaces])
    play = Play(
        actions=np.full(drawn.shape, ABSENT),
        rewards=np.zeros(drawn.shape),
        states=np.full(drawn.shape, ABSENT),
        allowed=[np.ones((steps, space.n), bool) for space in spaces],
        ended=np.zeros(steps, bool),
        truncated=np.zeros(steps, bool),
    )
    seen: list[dict[Hashable, int]] = [{} for _ in spaces]
    most_states = min(_MOST_STATES, steps // _STEPS_PER_STATE)

    observations, infos = env.reset(seed=seed)
    for step in range(steps):
        if step and play.ended[step - 1]:
            observations, infos = env.reset()
        actions = {}
        for name in env.agents:
            agent = numbers[name]
            observation = observations.get(name)
            action = drawn.item(agent, step)
            if (mask := _action_mask(observation, infos.get(name))) is not None:
                play.allowed[agent][step] = mask
                action = int(rng.choice(np.flatnonzero(mask)))
            if len(seen[agent]) <= most_states:
                play.states[agent, step] = seen[agent].setdefault(_as_key(observation), len(seen[agent]))
            play.actions[agent, step] = action
            actions[name] = starts[agent] + action
        observations, rewards, _, truncations, infos = env.step(actions)
        play.rewards[:, step] = [rewards.get(name, 0) for name in numbers]
        _check_finite(play.rewards[:, step], env)
        play.ended[step] = _has_ended(env)
        play.truncated[step] = play.ended[step] and any(truncations.values())
    play.states[[len(states) > most_states for states in seen]] = 0
    return play


def _has_ended(env: Any) -> bool:
    """Whether the episode is over. A wrapper may end one early, or list its agents beyond the end."""
    inner = getattr(env, "unwrapped", env)
    return not (env.agents and getattr(inner, "agents", True))


def _action_mask(observation: Any, info: Any) -> Any:
    """Return the mask from either of PettingZoo's two places for it, or None. One that allows nothing is no guide."""
    for place in (observation, info):
        if isinstance(place, dict) and "action_mask" in place and np.any(place["action_mask"]):
            return place["action_mask"]
    return None


def _as_key(observation: Any) -> Hashable:
    """Return something that is equal for equal observations, of any space."""
    if isinstance(observation, np.ndarray):
        return observation.tobytes()
    if isinstance(observation, Mapping):
        return frozenset((key, _as_key(part)) for key, part in observation.items())
    if isinstance(observation, tuple | list):
        return tuple(map(_as_key, observation))
    return observation if isinstance(observation, Hashable) else None


def _check_finite(rewards: np.ndarray, env: Any) -> None:
    if not np.isfinite(rewards).all():
        agent = np.isfinite(rewards).argmin()
        raise ValueError(f"Rewards must be finite, but that of {env.possible_agents[agent]} is {rewards[agent]}.")
