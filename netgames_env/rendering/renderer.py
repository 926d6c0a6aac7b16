"""An environment's `render`, in each of its modes."""

import sys
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.networks.network import Network
from netgames_env.rendering.picture import Picture
from netgames_env.rendering.text import as_text
from netgames_env.rendering.window import NoDisplayError, Window
from netgames_env.simulation import Simulation


class Renderer:
    def __init__(self, simulation: Simulation, fps: float) -> None:
        self._fps = fps
        self.follow(simulation)

    def follow(self, simulation: Simulation) -> None:
        """Draw this simulation from now on, in the same window."""
        self._simulation = simulation
        self._pictures: dict[Network, Picture] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy draws the same, and opens a window of its own."""
        return Renderer, (self._simulation, self._fps)

    def render(self, replicas: Sequence[int], mode: str) -> tuple[np.ndarray | str | None, ...]:
        """Return a frame for each of the replicas."""
        simulation = self._simulation
        if len(replicas) > 1:
            frame_bytes = sys.getsizeof(self._frame(0, np.zeros(simulation.network.n_agents, np.uint8), "", mode))
            remedy = "Render an environment with fewer replicas, or read env.stats.actions."
            checks.fits(f"The frames of {len(replicas):,} replicas", frame_bytes * len(replicas), remedy)
        stats = simulation.stats() if simulation.shows_a_round else None
        if stats is None:
            return tuple(self._frame(replica, None, "round 0", mode) for replica in replicas)
        which = f"round {simulation.round:,}" if simulation.round else "last round"
        return tuple(
            self._frame(
                replica, stats.actions[replica], f"{which}    payoff per game {stats.payoff[replica]:.3g}", mode
            )
            for replica in replicas
        )

    def _frame(self, replica: int, actions: np.ndarray | None, caption: str, mode: str) -> np.ndarray | str | None:
        simulation = self._simulation
        networks = simulation.network.parts
        network = networks[replica if len(networks) > 1 else 0]
        if mode == "ansi":
            return as_text(network, simulation.description.actions, actions, caption)
        if mode == "rgb_array":
            return self._picture_of(network).draw(actions, caption)
        if self._window is not None and self._window.is_open:
            self._window.show(self._picture_of(network).draw(actions, caption))
        return None

    def close(self) -> None:
        if window := vars(self).pop("_window", None):
            window.close()

    def _picture_of(self, network: Network) -> Picture:
        if network not in self._pictures:
            self._pictures[network] = Picture(network, self._simulation.description.actions)
        return self._pictures[network]

    @cached_property
    def _window(self) -> Window | None:
        try:
            return Window(self._fps)
        except NoDisplayError as error:
            warnings.warn(f"{error} Nothing is shown. Use render_mode='rgb_array' or 'ansi'.", stacklevel=2)
            return None
