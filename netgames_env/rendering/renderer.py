"""An environment's `render`, in each of its modes."""

import sys
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.rendering.picture import Picture
from netgames_env.rendering.text import as_text
from netgames_env.rendering.window import NoDisplayError, Window
from netgames_env.simulation import Simulation


class Renderer:
    def __init__(self, simulation: Simulation, fps: float) -> None:
        self._simulation, self._fps = simulation, fps

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy draws the same, and opens a window of its own."""
        return Renderer, (self._simulation, self._fps)

    def render(self, replicas: Sequence[int], mode: str) -> tuple[np.ndarray | str | None, ...]:
        """Return a frame for each of the replicas."""
        simulation = self._simulation
        if len(replicas) > 1:
            frame_bytes = sys.getsizeof(self._frame(np.zeros(simulation.network.n_agents, np.uint8), "", mode))
            remedy = "Render an environment with fewer replicas, or read env.stats.actions."
            checks.fits(f"The frames of {len(replicas):,} replicas", frame_bytes * len(replicas), remedy)
        stats = simulation.stats() if simulation.shows_a_round else None
        if stats is None:
            return tuple(self._frame(None, "round 0", mode) for _ in replicas)
        which = f"round {simulation.round:,}" if simulation.round else "last round"
        return tuple(
            self._frame(stats.actions[replica], f"{which}    payoff per game {stats.payoff[replica]:.3g}", mode)
            for replica in replicas
        )

    def _frame(self, actions: np.ndarray | None, caption: str, mode: str) -> np.ndarray | str | None:
        simulation = self._simulation
        if mode == "ansi":
            return as_text(simulation.network, simulation.description.actions, actions, caption)
        if mode == "rgb_array":
            return self._picture.draw(actions, caption)
        if self._window is not None and self._window.is_open:
            self._window.show(self._picture.draw(actions, caption))
        return None

    def close(self) -> None:
        if window := vars(self).pop("_window", None):
            window.close()

    @cached_property
    def _picture(self) -> Picture:
        return Picture(self._simulation.network, self._simulation.description.actions)

    @cached_property
    def _window(self) -> Window | None:
        try:
            return Window(self._fps)
        except NoDisplayError as error:
            warnings.warn(f"{error} Nothing is shown. Use render_mode='rgb_array' or 'ansi'.", stacklevel=2)
            return None
