"""What the environment allows and trainers cannot take."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from netgames_env.faces.common import NetworkGame

_FLOAT32_MAX = float(np.finfo(np.float32).max)


def check_autoreset(envs: Any) -> None:
    if envs.autoreset_mode is not AutoresetMode.SAME_STEP:
        raise ValueError("An adapter resets episodes in the way that its trainer expects. Leave out autoreset_mode.")


def check_rewards_fit(env: NetworkGame) -> None:
    """Refuse a game in which a reward could become infinite as a float32."""
    bound = reward_bound(env)
    if bound > _FLOAT32_MAX:
        raise ValueError(
            f"A reward could be as large as ±{bound:.3g}, but trainers keep rewards as float32, which ends at "
            f"{_FLOAT32_MAX:.3g}. Scale down the payoffs or the links' weights."
        )


def as_float32(values: Any, what: str) -> np.ndarray:
    """Return a float32 copy of values from a user's code, which `check_rewards_fit` cannot foresee."""
    values = np.asarray(values)
    fits = np.abs(values) <= _FLOAT32_MAX
    if not fits.all():
        raise ValueError(f"{what} is {values[~fits][0]:.3g}, but trainers need a finite float32. Scale it down.")
    return values.astype(np.float32)


def reward_bound(env: NetworkGame) -> float:
    """Return the size of the reward if the most games that can be played each gave the largest payoff."""
    per_game, per_round = env._simulation.mechanism.largest_payoffs()
    by_reward = {"mean": per_game, "sum": per_round.max(), "team": per_round.mean()}
    return float(by_reward[env.description.reward])
